//! What keeps web pages and other machines away from a server that asks for no credentials.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, Uri, header};
use loadbay_schema::{Error, Result};

use crate::error::{ApiError, ApiResult};
use crate::extract::{authority, header_text};

/// An address that others can reach needs credentials, or the user's word that none are wanted.
pub(crate) fn check_bind(address: IpAddr, is_protected_or_waived: bool) -> Result<()> {
    if address.to_canonical().is_loopback() || is_protected_or_waived {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "Listening on {address} would let other machines read and change everything. Give \
         --credentials, or --allow_unauthenticated if that is what you want."
    )))
}

pub(crate) fn check_host_name(name: &str) -> Result<()> {
    if host_of(name).is_some_and(|host| host == name) && !name.contains('*') {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "Invalid allowed host \"{name}\". Give a name or an address, with no scheme, port or \
         wildcard."
    )))
}

/// The names that the server answers to, besides loopback's and its own address.
pub(crate) struct Hosts {
    pub(crate) names: Vec<String>,
    pub(crate) address: IpAddr,
}

impl Hosts {
    /// A page on another site gives itself away by its `Origin` or `Sec-Fetch-Site`, or, if it has
    /// pointed its own name at this machine, by its `Host`.
    pub(crate) fn admit(&self, scheme: &str, uri: &Uri, headers: &HeaderMap) -> ApiResult<()> {
        let authority = authority(uri, headers)?;
        if !host_of(authority).is_some_and(|host| self.includes(&host)) {
            return Err(ApiError::access_denied(format!(
                "Access Denied: this server does not answer to the host {authority}. Start it \
                 with --allowed_hosts to admit a name."
            )));
        }
        let own = format!("{scheme}://{authority}");
        let mut origins = headers.get_all(header::ORIGIN).iter();
        if origins.any(|origin| !origin.as_bytes().eq_ignore_ascii_case(own.as_bytes()))
            || !matches!(
                header_text(headers, "sec-fetch-site"),
                None | Some("same-origin" | "none")
            )
        {
            return Err(ApiError::access_denied(
                "Access Denied: this server does not answer web pages from another origin.",
            ));
        }
        Ok(())
    }

    fn includes(&self, host: &str) -> bool {
        let is_own = |address: IpAddr| address.is_loopback() || address == self.address;
        host.eq_ignore_ascii_case("localhost")
            || self.names.iter().any(|name| name.eq_ignore_ascii_case(host))
            || host.trim_matches(['[', ']']).parse().is_ok_and(is_own)
    }
}

fn host_of(authority: &str) -> Option<String> {
    let parsed: Authority = authority.parse().ok()?;
    (!authority.contains('@')).then(|| parsed.host().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_bound_without_credentials() {
        let allows =
            |address: &str, protected| check_bind(address.parse().unwrap(), protected).is_ok();
        for address in ["127.0.0.1", "127.8.0.1", "::1", "::ffff:127.0.0.1"] {
            assert!(allows(address, false), "{address}");
        }
        for address in ["0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1"] {
            assert!(!allows(address, false) && allows(address, true), "{address}");
        }
    }
}
