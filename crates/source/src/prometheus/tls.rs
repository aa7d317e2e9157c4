use std::path::Path;

use reqwest::{Certificate, ClientBuilder, Identity};

use super::auth::read_file;
use super::secret::one_line;
use super::{Error, Tls};

pub(super) fn configure(
    mut builder: ClientBuilder,
    tls: &Tls,
    https: bool,
) -> Result<ClientBuilder, Error> {
    // This fails only when a provider is installed already, which serves as well.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but kube uses it too")]
    let _ = rustls::crypto::ring::default_provider().install_default();

    if !https {
        if tls.ca.is_some() || tls.certificate.is_some() || tls.key.is_some() {
            return Err(Error::Setup("certificates need a URL that begins with https://".into()));
        }
        // Loading the system's authorities fails in an image that has none.
        return Ok(builder.tls_certs_only([]));
    }
    if let Some(path) = &tls.ca {
        let authorities = Certificate::from_pem_bundle(&read_file(path)?).unwrap_or_default();
        if authorities.is_empty() {
            return Err(lacks(path, "a certificate"));
        }
        builder = builder.tls_certs_only(authorities);
    }
    match (&tls.certificate, &tls.key) {
        (None, None) => Ok(builder),
        (None, Some(_)) => Err(Error::Setup("a client key needs its certificate".into())),
        (Some(certificate), key) => {
            let mut pem = read_file(certificate)?;
            if let Some(key) = key {
                pem.push(b'\n');
                pem.extend(read_file(key)?);
            }
            let identity = Identity::from_pem(&pem)
                .map_err(|_| lacks(certificate, "a certificate with an unencrypted key"))?;
            Ok(builder.identity(identity))
        }
    }
}

fn lacks(path: &Path, what: &str) -> Error {
    Error::Setup(format!("{} is not {what}, in PEM form", one_line(&path.to_string_lossy())))
}

/// The TLS fault behind a failed request, if that is what it was.
pub(super) fn fault<'a>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a rustls::Error> {
    if let Some(found) = error.downcast_ref() {
        return Some(found);
    }
    // An I/O error's `source` skips the error that it wraps.
    match error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref) {
        Some(wrapped) => fault(wrapped),
        None => fault(error.source()?),
    }
}
