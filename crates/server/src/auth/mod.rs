//! Who is calling, and what they may do.

mod authority;
mod credentials;
mod oauth;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use jiff::Timestamp;
pub(crate) use loadbay_api::{Caller, Role};

pub(crate) use self::authority::Authority;
pub(crate) use self::oauth::routes;
use crate::app::App;
use crate::error::{ApiError, ApiResult};
use crate::extract::header_text;

/// On a server without credentials, whoever sends a request has every role.
impl FromRequestParts<App> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
        let Some(authority) = &app.authority else {
            return Ok(Self::default());
        };
        let refuse = |reason, message| ApiError::new(StatusCode::UNAUTHORIZED, reason, message);
        let (_, token) = header_text(&parts.headers, header::AUTHORIZATION)
            .and_then(|text| text.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or_else(|| refuse("required", "Login Required: send a bearer token."))?;
        authority.identify(token.trim(), Timestamp::now().as_second()).ok_or_else(|| {
            refuse("authError", "Invalid Credentials: the token is not known, or has expired.")
        })
    }
}
