//! `tabledata.insertAll`. Each row stays the text that was sent, so that no number is rounded.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use loadbay_schema::TableRef;
use loadbay_warehouse::{StreamOptions, StreamedRow};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::request::{self, Members};
use crate::app::App;
use crate::auth::{Caller, Role};
use crate::body::{JsonBody, parse_json};
use crate::error::ApiResult;
use crate::extract::Path;

/// Members that ask for nothing.
const REMARKS: [&str; 2] = ["kind", "traceId"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Row {
    /// Node's client passes on a number as it is.
    insert_id: Option<Value>,
    json: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Options {
    skip_invalid_rows: bool,
    ignore_unknown_values: bool,
}

pub(super) async fn insert(
    State(app): State<App>,
    caller: Caller,
    Path(table): Path<TableRef>,
    JsonBody(mut body): JsonBody<BTreeMap<String, Box<RawValue>>>,
) -> ApiResult<Json<Value>> {
    caller.require(Role::DataEditor)?;
    let rows = body.remove("rows").map(|rows| parse_json::<Vec<Row>>(rows.get().as_bytes()));
    let rows = rows.transpose()?.unwrap_or_default();
    let options = body.into_iter().map(|(name, raw)| Ok((name, parse_json(raw.get().as_bytes())?)));
    let mut options = options.collect::<ApiResult<Members>>()?;
    request::split_off(&mut options, &REMARKS);
    let Options { skip_invalid_rows, ignore_unknown_values } =
        request::read(options, &table.project_id)?;

    let faults = app.call(move |warehouse| {
        let rows = rows.iter().map(|row| StreamedRow {
            insert_id: row
                .insert_id
                .as_ref()
                .filter(|id| *id != "")
                .map(|id| id.as_str().map_or_else(|| id.to_string(), str::to_owned)),
            json: row.json.as_deref().map_or("{}", RawValue::get),
        });
        let options =
            StreamOptions { user: &caller.name, skip_invalid_rows, ignore_unknown_values };
        warehouse.insert_rows(&table, &Vec::from_iter(rows), options)
    });
    let faults = faults.await?;
    let mut answer = json!({"kind": "bigquery#tableDataInsertAllResponse"});
    if !faults.is_empty() {
        let entries =
            faults.iter().map(|(index, error)| json!({"index": index, "errors": [error]}));
        answer["insertErrors"] = entries.collect();
    }
    Ok(Json(answer))
}
