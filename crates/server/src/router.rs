//! Both APIs on one origin, and what happens to every request before it is routed.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, Uri};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use loadbay_schema::Error;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::decompression::RequestDecompressionLayer;

use crate::app::App;
use crate::error::{ApiError, ApiResult};
use crate::guard::Hosts;
use crate::{auth, bigquery, body, console, storage, transfer, upload};

pub(crate) fn build(app: App, hosts: Hosts) -> Router {
    let gate = (app.scheme, Arc::new(hosts));
    let routes = Router::new()
        .nest("/bigquery/v2", bigquery::routes())
        .merge(bigquery::routes())
        .merge(bigquery::root_routes())
        .merge(console::routes())
        .merge(storage::routes())
        .merge(transfer::routes())
        .merge(upload::routes())
        .merge(auth::routes());
    // A router's own layers run after it has chosen a route, and these may change the method.
    Router::new()
        .fallback_service(refuse_the_rest(routes).with_state(app))
        .layer(RequestDecompressionLayer::new())
        .layer(CatchPanicLayer::custom(|_| {
            ApiError::from(Error::internal("the request's handler failed")).into_response()
        }))
        .layer(middleware::from_fn_with_state(gate, admit))
        .layer(middleware::map_response(defuse))
}

pub(crate) fn refuse_the_rest(routes: Router<App>) -> Router<App> {
    let refuse = |method: Method, uri: Uri| async move { ApiError::unknown_call(&method, &uri) };
    routes.fallback(refuse).method_not_allowed_fallback(refuse)
}

async fn admit(
    State((scheme, hosts)): State<(&'static str, Arc<Hosts>)>,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    hosts.admit(scheme, request.uri(), request.headers())?;
    // Java's clients send PATCH this way.
    if request.method() == Method::POST
        && let Some(method) = request.headers().get("x-http-method-override")
    {
        *request.method_mut() = Method::from_bytes(method.as_bytes())
            .map_err(|_| ApiError::invalid("Invalid X-HTTP-Method-Override"))?;
    }
    Ok(next.run(request.map(body::supervise)).await)
}

/// Whatever a response holds, a browser does not lend it to another site. Nor does it run it,
/// unless it is the console's page, which states a policy of its own.
async fn defuse(mut response: Response) -> Response {
    for (name, value) in [
        ("x-content-type-options", "nosniff"),
        ("content-security-policy", "sandbox; default-src 'none'"),
        ("cross-origin-resource-policy", "same-origin"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
