//! Which proxy takes which requests.

use loadbay_schema::{Error, Result};
use reqwest::{NoProxy, Proxy, Url};

use super::is_loopback;

/// Secrets go to these in clear text, so a proxy on another machine must not see their requests.
const THIS_MACHINE: &str = "localhost,127.0.0.0/8,::1,169.254.0.0/16";

/// The proxies for `https://` and `http://`, from `given` or else the usual variables.
pub(super) fn proxies(given: Option<&str>) -> Result<Vec<Proxy>> {
    let mut proxies = Vec::new();
    for name in ["HTTPS_PROXY", "HTTP_PROXY"] {
        let (text, mut exempt) = match given {
            Some(given) => (Some(given.to_owned()), String::new()),
            None => {
                (variable(name).or(variable("ALL_PROXY")), variable("NO_PROXY").unwrap_or_default())
            }
        };
        let Some(text) = text else { continue };
        // The text may hold a password, so the error does not quote it.
        let invalid = || {
            let origin = given.map_or(name, |_| "--proxy");
            Error::invalid(format!("{origin} must be an http:// or https:// URL"))
        };
        let text = if text.contains("://") { text } else { format!("http://{text}") };
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(invalid)?;
        if !is_loopback(&url) {
            exempt = format!("{THIS_MACHINE},{exempt}");
        }
        let proxy = if name == "HTTP_PROXY" { Proxy::http(url) } else { Proxy::https(url) };
        proxies.push(proxy.map_err(|_| invalid())?.no_proxy(NoProxy::from_string(&exempt)));
    }
    Ok(proxies)
}

fn variable(name: &str) -> Option<String> {
    [name, &name.to_lowercase()].into_iter().find_map(crate::credentials::variable)
}
