//! Who is calling, and what they may do.

mod role;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;

pub(crate) use self::role::Role;
use crate::app::App;
use crate::error::{ApiError, ApiResult};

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

    async fn from_request_parts(_: &mut Parts, _: &App) -> ApiResult<Self> {
        Ok(Self { name: "anonymous".into(), roles: Role::ALL.into() })
    }
}
