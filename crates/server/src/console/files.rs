//! The bundle that `console/` builds. It holds no data, so it needs no credentials.

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::routing::get;

use crate::app::App;

/// The page loads and calls nothing but this server, and no text can become markup or script.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! bundled {
    ($name:literal) => {
        include_str!(concat!("../../../../console/dist/", $name))
    };
}

const FILES: [(&str, &str, &str); 5] = [
    ("/", "text/html; charset=utf-8", bundled!("index.html")),
    ("/console.js", "text/javascript; charset=utf-8", bundled!("console.js")),
    ("/console.css", "text/css; charset=utf-8", bundled!("console.css")),
    ("/icon.svg", "image/svg+xml", bundled!("icon.svg")),
    ("/licenses.txt", "text/plain; charset=utf-8", bundled!("licenses.txt")),
];

pub(super) fn routes() -> Router<App> {
    FILES.into_iter().fold(Router::new(), |router, (path, content_type, content)| {
        let headers = [
            (CONTENT_TYPE, content_type),
            (CONTENT_SECURITY_POLICY, POLICY),
            (CACHE_CONTROL, "no-cache"),
        ];
        router.route(path, get((headers, content)))
    })
}
