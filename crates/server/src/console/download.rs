//! A query's whole result as a file, streamed as it is spelled.

use std::iter::zip;
use std::thread;

use arrow_array::ArrayRef;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use loadbay_api::{Backend, JobState};
use loadbay_load::extract::write_lines;
use loadbay_schema::text::{JsonWriter, Value, value_at, write_value};
use loadbay_schema::{Error, Field, Result, TableRef, Type};
use loadbay_warehouse::{Warehouse, access};
use tokio::sync::mpsc;

use super::spreadsheet;
use crate::app::App;
use crate::auth::{Caller, Role};
use crate::bigquery::Named;
use crate::error::{ApiError, ApiResult};
use crate::extract::Params;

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

    let first = receive(&mut receiver).await?;
    let others = stream::try_unfold(receiver, |mut receiver| async {
        receive(&mut receiver).await.map(|piece| piece.map(|piece| (piece, receiver)))
    });
    let body = Body::from_stream(stream::iter(first.map(Ok)).chain(others));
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
        let fields = rows.schema.fields.clone();
        send(self.head(&fields).as_bytes())?;
        let line = |columns: &[ArrayRef], row, out: &mut String| {
            match self {
                Self::Csv => write_record(columns, row, &fields, out),
                Self::Jsonl => JsonWriter(spell).object(columns, row, &fields, out),
            }
            out.push('\n');
        };
        write_lines(rows, line, send)
    }

    fn head(self, fields: &[Field]) -> String {
        let mut head = String::new();
        if let Self::Csv = self {
            for (index, field) in fields.iter().enumerate() {
                // The byte order mark makes spreadsheets read UTF-8.
                head.push(if index == 0 { '\u{FEFF}' } else { ',' });
                spreadsheet::write_text(&mut head, |out| out.push_str(&field.name));
            }
            head.push('\n');
        }
        head
    }
}

/// As the console's grid shows it.
fn spell(value: &Value<'_>, ty: Type, out: &mut String) {
    write_value(value, ty, out);
    if ty == Type::Timestamp {
        out.push_str(" UTC");
    }
}

/// NULL is an empty field, a number is bare, and all else is quoted.
fn write_record(columns: &[ArrayRef], row: usize, fields: &[Field], out: &mut String) {
    for (index, (array, field)) in zip(columns, fields).enumerate() {
        if index > 0 {
            out.push(',');
        }
        let array = array.as_ref();
        if field.is_nested() {
            let mut json = String::new();
            JsonWriter(spell).column(array, row, field, &mut json);
            if json != "null" {
                spreadsheet::write_text(out, |out| out.push_str(&json));
            }
        } else if let Some(value) = value_at(array, row) {
            let is_number = match value {
                Value::Float(number) => number.is_finite(),
                _ => matches!(field.ty, Type::Int64 | Type::Numeric | Type::BigNumeric),
            };
            if is_number {
                write_value(&value, field.ty, out);
            } else {
                spreadsheet::write_text(out, |out| spell(&value, field.ty, out));
            }
        }
    }
}
