//! The server's URL, taken apart into what may be shown and what may not.

use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use reqwest::Url;

use super::{Error, Secret};

/// What people leave on the end when they copy the URL from a browser or a script.
const PASTED_PATHS: [&str; 5] =
    ["/api/v1/query_range", "/api/v1/query", "/api/v1", "/graph", "/query"];

pub(super) struct Endpoint {
    /// Scheme, host, port and path prefix, and nothing else.
    base: Url,
    /// What messages call it, if not by its URL.
    pub name: Option<String>,
    pub login: Option<(Secret, Secret)>,
    pub parameters: Vec<(String, Secret)>,
}

impl Endpoint {
    /// Errors never repeat the URL, because one that cannot be parsed cannot be redacted.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let refuse = |cause: &str| Error::Setup(format!("the Prometheus URL {cause}"));
        let text = text.trim();
        let has_scheme = text.contains("://");
        let mut url = Url::parse(&if has_scheme { text.into() } else { format!("http://{text}") })
            .map_err(|cause| refuse(&format!("cannot be read: {cause}")))?;
        // Guessing http for another machine could send a token there in the clear.
        if !matches!(url.scheme(), "http" | "https") || !(has_scheme || is_loopback(&url)) {
            return Err(refuse("must begin with http:// or https://"));
        }
        // In http://me:12/34@host the password would pass for a port and a path, and be shown.
        if [Some(url.path()), url.query(), url.fragment()].iter().flatten().any(|s| s.contains('@'))
        {
            return Err(refuse(
                "has an @ after the host; write it as %40, and a password's / ? # as %2F %3F %23",
            ));
        }

        let decode = |text| Secret::from(&*percent_decode_str(text).decode_utf8_lossy());
        let login = (!url.username().is_empty() || url.password().is_some())
            .then(|| (decode(url.username()), decode(url.password().unwrap_or_default())));
        let parameters = url.query_pairs().map(|(name, value)| (name.into(), (&*value).into()));
        let parameters = parameters.collect();

        let path = url.path().trim_end_matches('/');
        let prefix = PASTED_PATHS.iter().find_map(|end| path.strip_suffix(end)).unwrap_or(path);
        url = Url::parse(&format!("{}{prefix}", url.origin().ascii_serialization()))
            .map_err(|cause| refuse(&format!("cannot be read: {cause}")))?;
        Ok(Self { base: url, name: None, login, parameters })
    }

    pub fn shown(&self) -> &str {
        self.name.as_deref().unwrap_or(self.base.as_str().trim_end_matches('/'))
    }

    pub fn query_range(&self) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/api/v1/query_range", self.base.path().trim_end_matches('/')));
        url
    }

    pub fn is_https(&self) -> bool {
        self.base.scheme() == "https"
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.base)
    }

    /// Whether the path ends as a VictoriaMetrics cluster's does: `/select/TENANT/prometheus`.
    pub fn is_vmselect(&self) -> bool {
        let last: Vec<_> = self.base.path().rsplit('/').take(3).collect();
        matches!(last[..], ["prometheus", _, "select"])
    }
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prefix_is_kept_and_a_pasted_path_is_not() {
        for (given, base) in [
            ("localhost:9090", "http://localhost:9090"),
            ("http://[::1]:9090/graph?g0.expr=up", "http://[::1]:9090"),
            (" https://m.example/prometheus/ ", "https://m.example/prometheus"),
            ("https://m.example/a/b/api/v1/query", "https://m.example/a/b"),
        ] {
            let url = Endpoint::parse(given).unwrap().query_range();
            assert_eq!(url.as_str(), format!("{base}/api/v1/query_range"));
        }
    }

    #[test]
    fn credentials_are_decoded_and_not_shown() {
        let endpoint = Endpoint::parse("https://me:p%40ss@m.example/p?key=a%20b#c").unwrap();
        assert_eq!(endpoint.shown(), "https://m.example/p");
        assert_eq!(endpoint.login, Some(("me".into(), "p@ss".into())));
        assert_eq!(endpoint.parameters, [("key".to_owned(), "a b".into())]);
    }

    #[test]
    fn a_bad_url_is_refused_without_being_repeated() {
        for url in [
            "http://me:12/hunter2@m.example",
            "http://me:hunter2/x@m.example",
            "http://me:12#hunter2@m.example",
            "me:hunter2@m.example",
            "ftp://me:hunter2@m.example",
            "",
        ] {
            let message = Endpoint::parse(url).err().unwrap().to_string();
            assert!(message.contains("URL") && !message.contains("hunter2"), "{message}");
        }
    }
}
