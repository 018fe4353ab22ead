//! Where secrets may go, and how they are kept out of messages.

use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};

use loadbay_schema::{Error, Result};
use reqwest::Url;

/// A shorter text is a placeholder such as `any`, and hiding it would garble messages.
const MIN_SECRET_BYTES: usize = 8;

/// Every secret in use. No message of ours holds one, but a server's may quote its request.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Arc<Mutex<Vec<String>>>);

impl Secrets {
    pub(crate) fn add(&self, secret: &str) {
        if secret.len() >= MIN_SECRET_BYTES {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push(secret.into());
        }
    }

    pub(crate) fn hide(&self, message: &str) -> String {
        let secrets = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        secrets.iter().fold(message.into(), |text, secret| text.replace(secret, "<hidden>"))
    }
}

/// A password, a signature and an upload's session id all lie outside it.
pub(crate) fn public_part(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// Refuses to let `what` cross a network in clear text.
pub(crate) fn check_private(url: &Url, what: &str) -> Result<()> {
    if url.scheme() == "https" || url.scheme() == "http" && is_loopback(url) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{what} would travel in clear text to {}. Use https://, or a loopback address.",
        url.host_str().unwrap_or_default()
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clear_text_stays_on_this_machine() {
        let is_private = |url: &str| check_private(&url.parse().unwrap(), "It").is_ok();
        let private =
            ["https://a.invalid", "http://localhost:1", "http://127.0.0.2", "http://[::1]"];
        assert!(private.into_iter().all(is_private));
        let open = [
            "http://a.invalid",
            "http://localhost.a.invalid",
            "http://127.0.0.1.a.invalid",
            "http://localhost@a.invalid",
            "http://192.0.2.1",
            "ftp://localhost",
        ];
        assert!(!open.into_iter().any(is_private));
    }
}
