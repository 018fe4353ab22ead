//! Who is calling, and what they may do.

mod authority;
mod credentials;
mod oauth;
mod role;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use jiff::Timestamp;

pub(crate) use self::authority::Authority;
pub(crate) use self::oauth::routes;
pub(crate) use self::role::Role;
use crate::app::App;
use crate::error::{ApiError, ApiResult};
use crate::extract::header_text;

/// Whoever sent the request. On a server without credentials, that is someone with every role.
#[derive(Clone)]
pub(crate) struct Caller {
    name: String,
    roles: Vec<Role>,
}

impl Caller {
    pub(crate) fn require(&self, needed: Role) -> ApiResult<()> {
        if self.roles.iter().any(|role| role.includes(needed)) {
            return Ok(());
        }
        let name = &self.name;
        Err(ApiError::access_denied(format!("Access Denied: {name} does not have {needed}.")))
    }
}

impl FromRequestParts<App> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
        let Some(authority) = &app.authority else {
            return Ok(Self { name: "anonymous".into(), roles: Role::ALL.into() });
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
