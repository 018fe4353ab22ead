//! A query's whole result as a file, streamed as it is spelled.

use std::thread;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use loadbay_api::{Backend, JobState};
use loadbay_load::extract::{JsonObjects, write_lines};
use loadbay_schema::{Error, Result, TableRef};
use loadbay_warehouse::{Warehouse, access};
use tokio::sync::mpsc;

use super::spreadsheet::{self, Spreadsheet};
use crate::app::App;
use crate::auth::{Caller, Role};
use crate::bigquery::Named;
use crate::error::{ApiError, ApiResult};
use crate::extract::Params;

/// Values are spelled as the console's grid shows them.
const JSON_LINES: JsonObjects = JsonObjects { before_row: "{", after_row: "}\n", names_zone: true };

#[derive(Clone, Copy)]
enum Format {
    Csv,
    Jsonl,
}

/// `None` follows the last piece, so that a file that is cut short never looks whole.
type Piece = Result<Option<Vec<u8>>>;

pub(super) async fn results(
    State(app): State<App>,
    caller: Caller,
    params: Params,
    Named(reference): Named,
) -> ApiResult<Response> {
    caller.require(Role::JobUser)?;
    let (format, content_type) = match params.get("format") {
        Some("csv") => (Format::Csv, "text/csv; charset=utf-8"),
        Some("jsonl") => (Format::Jsonl, "application/x-ndjson"),
        _ => return Err(ApiError::invalid("The format must be csv or jsonl")),
    };
    let job = app.call(move |warehouse| warehouse.get_job(&reference)).await?;
    access::require_results(&caller, &job)?;
    let is_done = job.status.state == JobState::Done;
    let Some(table) = job.result_table().filter(|_| is_done).cloned() else {
        return Err(ApiError::invalid(format!("Job {} has no result", job.job_reference)));
    };

    // A slow client holds this thread, and none that other requests need.
    let (sender, mut receiver) = mpsc::channel::<Piece>(1);
    let write = move || {
        let send = |piece| sender.blocking_send(piece).map_err(|_| Error::cancelled());
        let written = format.write(&app.warehouse, &table, |text| send(Ok(Some(text.into()))));
        send(written.map(|()| None))
    };
    let spawned = thread::Builder::new().name("loadbay-download".into()).spawn(write);
    spawned.map_err(|cause| Error::io("start a download", &cause))?;

    // An early failure can still have a status of its own.
    let body = match receive(&mut receiver).await? {
        Some(first) => {
            let others = stream::try_unfold(receiver, |mut receiver| async {
                receive(&mut receiver).await.map(|piece| piece.map(|piece| (piece, receiver)))
            });
            Body::from_stream(stream::iter([Ok(first)]).chain(others))
        }
        None => Body::empty(),
    };
    Ok(([(CONTENT_TYPE, content_type), (CONTENT_DISPOSITION, "attachment")], body).into_response())
}

async fn receive(receiver: &mut mpsc::Receiver<Piece>) -> Piece {
    receiver.recv().await.unwrap_or_else(|| Err(Error::internal("the download's thread failed")))
}

impl Format {
    fn write(
        self,
        warehouse: &Warehouse,
        table: &TableRef,
        send: impl Fn(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let rows = warehouse.list_rows(table, 0, u64::MAX)?;
        match self {
            Self::Csv => {
                send(&spreadsheet::header(&rows.schema))?;
                write_lines(rows, &Spreadsheet(&JSON_LINES), send)
            }
            Self::Jsonl => write_lines(rows, &JSON_LINES, send),
        }
    }
}
