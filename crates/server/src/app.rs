//! What every request shares.

use std::sync::Arc;

use loadbay_schema::Error;
use loadbay_warehouse::Warehouse;

use crate::auth::Authority;
use crate::error::{ApiError, ApiResult};
use crate::upload::Sessions;

/// The routers' state. Clones are cheap.
#[derive(Clone)]
pub(crate) struct App {
    pub(crate) warehouse: Arc<Warehouse>,
    pub(crate) uploads: Arc<Sessions>,
    /// Absent when the server asks for no credentials.
    pub(crate) authority: Option<Arc<Authority>>,
    /// `http` or `https`.
    pub(crate) scheme: &'static str,
}

impl App {
    pub(crate) fn new(
        warehouse: Warehouse,
        authority: Option<Authority>,
        scheme: &'static str,
    ) -> Self {
        Self {
            warehouse: Arc::new(warehouse),
            uploads: Arc::default(),
            authority: authority.map(Arc::new),
            scheme,
        }
    }

    /// Uses the warehouse on a thread that may block. The call runs to its end even if the client
    /// hangs up.
    pub(crate) async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Warehouse) -> Result<T, Error> + Send + 'static,
    ) -> ApiResult<T> {
        let warehouse = self.warehouse.clone();
        blocking(move || call(&warehouse).map_err(ApiError::from)).await
    }
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> ApiResult<T> + Send + 'static,
) -> ApiResult<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}
