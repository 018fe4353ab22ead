//! Objects and files that lie elsewhere.

mod download;
mod objects;
mod stores;
mod upload;

use loadbay_api::Stream;
use loadbay_schema::{Error, Result};
use reqwest::Url;

use self::download::Download;
use crate::Network;
use crate::transport::public_part;

/// Which clouds' metadata servers may be asked for this machine's identity.
#[derive(Clone, Copy, Default)]
pub struct SourceSettings {
    pub uses_aws_metadata: bool,
    pub uses_azure_metadata: bool,
}

/// Whether [`open_url`] takes it.
pub fn is_url(text: &str) -> bool {
    ["s3://", "az://", "https://", "http://"].iter().any(|scheme| text.starts_with(scheme))
}

/// The files that `text` names: one, or the matches of a `*` in an object's name.
pub fn open_url(network: &Network, text: &str, settings: SourceSettings) -> Result<Vec<Stream>> {
    if !text.starts_with("http") {
        return stores::open(network, text, settings);
    }
    let url = Url::parse(text).map_err(|cause| Error::invalid(format!("Invalid URL: {cause}")))?;
    let name = public_part(&url);
    let download = Download::from_web(network, url).map_err(|fault| {
        Error::new(fault.error.reason, format!("Cannot read {name}: {}", fault.error))
    })?;
    Ok(vec![Stream::new(name, download.size(), Box::new(download))])
}

/// `text` without the passwords and queries of the web addresses in it, which may be signed.
pub fn without_secrets(text: &str) -> String {
    let word = |word: &str| {
        let start = word.find("https://").or(word.find("http://"))?;
        let url = Url::parse(&word[start..]).ok()?;
        Some(format!("{}{}", &word[..start], public_part(&url)))
    };
    Vec::from_iter(text.split(' ').map(|it| word(it).unwrap_or_else(|| it.into()))).join(" ")
}
