//! Puts credentials on a request.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Request;
use reqwest::header::{AUTHORIZATION, HeaderValue};

use super::command::CommandCache;
use super::secret::{Redactor, one_line};
use super::{Auth, AwsKeys, AwsSource, Error, Secret, SecretSource, sigv4};

/// Room for a large bundle of certificates.
const LARGEST_FILE: u64 = 4 << 20;
/// Where OAuth, the Azure CLI, kubectl's plugins and others put the token in their JSON.
const TOKEN_FIELDS: [&str; 4] = ["/access_token", "/accessToken", "/status/token", "/token"];

pub(super) struct Authorizer {
    auth: Auth,
    timeout: Duration,
    cache: CommandCache,
}

impl Authorizer {
    pub fn new(auth: Auth, timeout: Duration) -> Self {
        Self { auth, timeout, cache: CommandCache::default() }
    }

    pub async fn authorize(&self, request: &mut Request, redactor: &Redactor) -> Result<(), Error> {
        let value = match &self.auth {
            Auth::Bearer(source) => {
                let text = self.fetch(source).await?;
                format!("Bearer {}", token_in(text.expose())?)
            }
            Auth::Basic { user, password } => {
                let password = self.fetch(password).await?;
                // Some services take their key as the user name.
                redactor.remember(user.expose());
                redactor.remember(password.expose());
                let pair = format!("{}:{}", user.expose(), password.expose());
                format!("Basic {}", BASE64_STANDARD.encode(pair))
            }
            Auth::SigV4 { region, keys } => {
                let keys = match keys {
                    AwsSource::Keys(keys) => keys.clone(),
                    AwsSource::Command(command) => {
                        AwsKeys::from_json(&self.cache.output(command, self.timeout).await?)?
                    }
                };
                keys.secrets().for_each(|secret| redactor.remember(secret));
                let scope = sigv4::Scope { region, service: "aps", now: jiff::Timestamp::now() };
                return sigv4::sign(request, &keys, &scope);
            }
        };
        redactor.remember(&value);
        request.headers_mut().insert(AUTHORIZATION, sensitive("the token", &value)?);
        Ok(())
    }

    /// After a refusal, drops a command's cached output. Returns whether to try again.
    pub async fn renew(&self) -> bool {
        self.cache.forget().await
    }

    async fn fetch(&self, source: &SecretSource) -> Result<Secret, Error> {
        match source {
            SecretSource::Value(secret) => Ok(secret.clone()),
            SecretSource::Command(command) => self.cache.output(command, self.timeout).await,
            SecretSource::File(path) => {
                let bytes = read_file(path)?;
                let text = String::from_utf8_lossy(&bytes);
                Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
            }
        }
    }
}

fn token_in(text: &str) -> Result<String, Error> {
    let text = text.trim();
    if text.starts_with('{') {
        let json: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
        let token = TOKEN_FIELDS.iter().find_map(|field| json.pointer(field)?.as_str());
        return token.map(str::to_owned).ok_or_else(|| {
            let cause =
                "the token is JSON with no access_token, accessToken, token or status.token";
            Error::Credentials(cause.into())
        });
    }
    match text.strip_prefix("Bearer ").unwrap_or(text) {
        "" => Err(Error::Credentials("the token is empty".into())),
        token => Ok(token.to_owned()),
    }
}

/// A header value that the HTTP library will not log.
pub(super) fn sensitive(what: &str, text: &str) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::from_str(text).map_err(|_| {
        Error::Credentials(format!("{what} holds a line break or another control character"))
    })?;
    value.set_sensitive(true);
    Ok(value)
}

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    let refuse = |cause: String| {
        Error::Credentials(format!("cannot read {}: {cause}", one_line(&path.to_string_lossy())))
    };
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(|cause| refuse(cause.to_string()))?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(refuse(format!("it is larger than {} MiB", LARGEST_FILE >> 20)));
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_found_however_it_is_wrapped() {
        for text in [
            " abc\n",
            "Bearer abc",
            r#"{"accessToken": "abc", "tokenType": "Bearer"}"#,
            r#"{"kind": "ExecCredential", "status": {"token": "abc"}}"#,
        ] {
            assert_eq!(token_in(text).unwrap(), "abc");
        }
        assert!(token_in("\n").is_err() && token_in(r#"{"other": "abc"}"#).is_err());
    }
}
