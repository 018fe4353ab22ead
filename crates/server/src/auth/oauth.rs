//! The OAuth 2 token endpoint. Its errors have OAuth's shape, not that of Google's APIs.

use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use jiff::Timestamp;
use serde_json::json;

use super::authority::TOKEN_SECONDS;
use crate::app::App;
use crate::body;
use crate::error::ApiResult;
use crate::extract::{Origin, Params};

/// Each path, with the origin at which Google serves it. Clients name Google's URL as the audience
/// even when they are pointed here.
const ENDPOINTS: [(&str, &str); 3] = [
    ("https://oauth2.googleapis.com", "/token"),
    ("https://www.googleapis.com", "/oauth2/v4/token"),
    ("https://accounts.google.com", "/o/oauth2/token"),
];
const JWT_BEARER: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";

pub(crate) fn routes() -> Router<App> {
    ENDPOINTS.iter().fold(Router::new(), |router, (_, path)| router.route(path, post(exchange)))
}

async fn exchange(State(app): State<App>, origin: Origin, body: Body) -> ApiResult<Response> {
    let form = Params::decode(&String::from_utf8_lossy(&body::collect(body).await?))?;
    let field = |name| form.get(name).unwrap_or_default();
    let now = Timestamp::now().as_second();
    let token = match (field("grant_type"), &app.authority) {
        // Without credentials any token will do, but some clients insist on fetching one.
        ("refresh_token" | JWT_BEARER, None) => Some("unchecked".into()),
        ("refresh_token", Some(authority)) => {
            let secrets = ["client_id", "client_secret", "refresh_token"].map(field);
            authority.exchange_refresh_token(&secrets, now)
        }
        (JWT_BEARER, Some(authority)) => {
            let is_audience = |url: &str| {
                ENDPOINTS.iter().any(|(google, path)| {
                    url.strip_suffix(path)
                        .is_some_and(|at| at == *google || at == origin.to_string())
                })
            };
            authority.exchange_assertion(field("assertion"), is_audience, now)
        }
        _ => {
            let why = format!("The grant_type must be refresh_token or {JWT_BEARER}.");
            return Ok(refusal("unsupported_grant_type", &why));
        }
    };
    let Some(token) = token else {
        return Ok(refusal("invalid_grant", "These credentials are not known, or have expired."));
    };
    let grant = json!({"access_token": token, "expires_in": TOKEN_SECONDS, "token_type": "Bearer"});
    Ok(([(header::CACHE_CONTROL, "no-store")], Json(grant)).into_response())
}

fn refusal(error: &str, description: &str) -> Response {
    let body = json!({"error": error, "error_description": description});
    (StatusCode::BAD_REQUEST, Json(body)).into_response()
}
