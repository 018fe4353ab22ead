//! Telling an operator's own service of something.

use loadbay_schema::{Error, Result};
use reqwest::{Method, Url};
use serde_json::Value;

use crate::Network;
use crate::client::Call;
use crate::transport::Fault;

/// Its URL counts as a secret, apart from the host.
#[derive(Clone)]
pub struct Webhook(Url);

impl Webhook {
    pub fn new(url: &str) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| {
            matches!(url.scheme(), "http" | "https") && url.authority().find('@').is_none()
        });
        let invalid = || Error::invalid("A webhook is an http:// or https:// URL without a user");
        url.map(Self).ok_or_else(invalid)
    }

    /// It may arrive more than once. The answer's body is not read, since it may quote the URL.
    pub fn post(&self, network: &Network, body: &Value) -> Result<()> {
        network.secrets.add(self.0.path());
        let call = Call::new(Method::POST, self.0.clone()).json(body);
        Ok(network.retry(|| {
            let status = network.send(call.to_request()?)?.status();
            let message = format!("The webhook answered {status}");
            match status.as_u16() {
                200..300 => Ok(()),
                408 | 429 | 500.. => Err(Fault::transient(message)),
                _ => Err(Error::invalid(message).into()),
            }
        })?)
    }
}
