//! AWS Signature Version 4, for Amazon Managed Service for Prometheus.

use jiff::Timestamp;
use reqwest::Request;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use ring::{digest, hmac};

use super::auth::sensitive;
use super::secret::url_encode;
use super::{Error, Secret};

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

#[derive(Clone, Debug, serde::Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct AwsKeys {
    pub access_key_id: Secret,
    pub secret_access_key: Secret,
    pub session_token: Option<Secret>,
}

impl AwsKeys {
    /// From `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and, if it is set, `AWS_SESSION_TOKEN`.
    pub fn from_env() -> Option<Self> {
        let variable = |name| std::env::var(name).ok().filter(|v| !v.is_empty()).map(Secret::from);
        Some(Self {
            access_key_id: variable("AWS_ACCESS_KEY_ID")?,
            secret_access_key: variable("AWS_SECRET_ACCESS_KEY")?,
            session_token: variable("AWS_SESSION_TOKEN"),
        })
    }

    pub(super) fn from_json(json: &Secret) -> Result<Self, Error> {
        // The parser's own message may quote a key.
        serde_json::from_str(json.expose()).map_err(|_| {
            let cause =
                "the credential command must print JSON with AccessKeyId and SecretAccessKey";
            Error::Credentials(cause.into())
        })
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = &str> {
        let keys = [&self.access_key_id, &self.secret_access_key];
        keys.into_iter().chain(&self.session_token).map(Secret::expose)
    }
}

pub(super) struct Scope<'a> {
    pub region: &'a str,
    pub service: &'a str,
    pub now: Timestamp,
}

/// Adds the date, session token and signature to a request that is otherwise complete.
pub(super) fn sign(request: &mut Request, keys: &AwsKeys, scope: &Scope) -> Result<(), Error> {
    let instant = scope.now.strftime("%Y%m%dT%H%M%SZ").to_string();
    let day = scope.now.strftime("%Y%m%d").to_string();
    request.headers_mut().insert("x-amz-date", sensitive("the date", &instant)?);
    if let Some(token) = &keys.session_token {
        let token = sensitive("the session token", token.expose())?;
        request.headers_mut().insert("x-amz-security-token", token);
    }

    let (canonical, signed_names) = canonical_request(request);
    let path = [day.as_str(), scope.region, scope.service, "aws4_request"];
    let credential = path.join("/");
    let statement =
        format!("{ALGORITHM}\n{instant}\n{credential}\n{}", sha256(canonical.as_bytes()));
    let root = format!("AWS4{}", keys.secret_access_key.expose()).into_bytes();
    let key = path.iter().fold(root, |key, part| mac(&key, part));
    let authorization = format!(
        "{ALGORITHM} Credential={}/{credential}, SignedHeaders={signed_names}, Signature={}",
        keys.access_key_id.expose(),
        hex(&mac(&key, &statement))
    );
    request.headers_mut().insert(AUTHORIZATION, sensitive("the key or region", &authorization)?);
    Ok(())
}

/// The request in the one spelling that both sides hash, and the names of the headers in it.
fn canonical_request(request: &Request) -> (String, String) {
    let url = request.url();
    // Each segment is escaped a second time, as for every service but S3.
    let path = url.path().split('/').map(url_encode).collect::<Vec<_>>().join("/");

    let mut pairs: Vec<_> =
        url.query_pairs().map(|(name, value)| (url_encode(&name), url_encode(&value))).collect();
    pairs.sort();
    let query: Vec<_> = pairs.iter().map(|(name, value)| format!("{name}={value}")).collect();

    let mut headers = std::collections::BTreeMap::from([("host", url.authority().to_owned())]);
    for name in request.headers().keys() {
        if name == HOST || name == CONTENT_TYPE || name.as_str().starts_with("x-amz-") {
            let values = request.headers().get_all(name).iter().map(|value| {
                let text = String::from_utf8_lossy(value.as_bytes());
                text.split_whitespace().collect::<Vec<_>>().join(" ")
            });
            headers.insert(name.as_str(), values.collect::<Vec<_>>().join(","));
        }
    }
    let lines: String = headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
    let names = headers.into_keys().collect::<Vec<_>>().join(";");

    let body = sha256(request.body().and_then(|body| body.as_bytes()).unwrap_or_default());
    let method = request.method();
    (format!("{method}\n{path}\n{}\n{lines}\n{names}\n{body}", query.join("&")), names)
}

fn mac(key: &[u8], text: &str) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), text.as_bytes()).as_ref().to_vec()
}

fn sha256(bytes: &[u8]) -> String {
    hex(digest::digest(&digest::SHA256, bytes).as_ref())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The keys, requests and signatures are those of AWS's published Signature Version 4 test suite.
#[cfg(test)]
mod tests {
    use reqwest::Method;

    use super::*;

    fn request(method: Method, query: &str) -> Request {
        Request::new(method, format!("https://example.amazonaws.com/{query}").parse().unwrap())
    }

    fn assert_signs(mut request: Request, names: &str, signature: &str) {
        let keys = AwsKeys {
            access_key_id: "AKIDEXAMPLE".into(),
            secret_access_key: "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY".into(),
            session_token: None,
        };
        let now = "2015-08-30T12:36:00Z".parse().unwrap();
        sign(&mut request, &keys, &Scope { region: "us-east-1", service: "service", now }).unwrap();
        let expected = format!(
            "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request, \
             SignedHeaders={names}, Signature={signature}"
        );
        assert_eq!(request.headers()[AUTHORIZATION].to_str().unwrap(), expected);
    }

    #[test]
    fn get_vanilla() {
        let signature = "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31";
        assert_signs(request(Method::GET, ""), "host;x-amz-date", signature);
    }

    #[test]
    fn get_vanilla_query_order_key_case() {
        let signature = "b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500";
        let unsorted = request(Method::GET, "?Param2=value2&Param1=value1");
        assert_signs(unsorted, "host;x-amz-date", signature);
    }

    #[test]
    fn get_vanilla_utf8_query() {
        let signature = "2cdec8eed098649ff3a119c94853b13c643bcf08f8b0a1d91e12c9027818dd04";
        assert_signs(request(Method::GET, "?ሴ=bar"), "host;x-amz-date", signature);
    }

    #[test]
    fn post_x_www_form_urlencoded() {
        let signature = "ff11897932ad3f4e8b18135d722051e5ac45fc38421b1da7b9d196a0fe09473a";
        let mut form = request(Method::POST, "");
        let content_type = "application/x-www-form-urlencoded".parse().unwrap();
        form.headers_mut().insert(CONTENT_TYPE, content_type);
        *form.body_mut() = Some("Param1=value1".into());
        assert_signs(form, "content-type;host;x-amz-date", signature);
    }
}
