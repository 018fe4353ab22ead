//! What the explorer and a table's page show beyond BigQuery's resources.

use axum::Json;
use axum::extract::State;
use loadbay_schema::TableRef;
use loadbay_warehouse::{Outline, Profile};

use crate::app::App;
use crate::auth::{Caller, Role};
use crate::error::ApiResult;
use crate::extract::{Params, Path};

pub(super) async fn outline(
    State(app): State<App>,
    caller: Caller,
    params: Params,
) -> ApiResult<Json<Outline>> {
    caller.require(Role::DataViewer)?;
    app.call(move |warehouse| warehouse.outline(params.get("version"))).await.map(Json)
}

pub(super) async fn profile(
    State(app): State<App>,
    caller: Caller,
    Path(table): Path<TableRef>,
) -> ApiResult<Json<Profile>> {
    caller.require(Role::DataViewer)?;
    app.call(move |warehouse| warehouse.profile(&table)).await.map(Json)
}
