//! A table's rows, a page at a time.

use axum::body::Body;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use loadbay_api::Rows;
use loadbay_schema::{Error, Result, TableRef};
use loadbay_warehouse::{RowLayout, Warehouse};
use ring::digest::{Context, SHA256};
use serde_json::{Value, json};

use super::arrow;
use super::rows::{Encoder, Selection, Timestamps};
use crate::app::App;
use crate::auth::{Caller, Role};
use crate::error::{ApiError, ApiResult};
use crate::extract::{Params, Path};

const MAX_PAGE_ROWS: u64 = 100_000;
/// A page ends with the row that takes it past this size.
const MAX_PAGE_BYTES: usize = 10 << 20;

pub(super) async fn list(
    State(app): State<App>,
    caller: Caller,
    params: Params,
    Path(table): Path<TableRef>,
) -> ApiResult<Response> {
    caller.require(Role::DataViewer)?;
    let page = Page { selection: Selection::new(&params), ..Page::from_params(&params)? };
    let head = json!({"kind": "bigquery#tableDataList"});
    app.call(move |warehouse| page.answer(warehouse, &table, head)).await
}

/// Which rows a request asks for, and in what form.
#[derive(Default)]
pub(super) struct Page {
    pub(super) start: u64,
    /// The token that gave `start`, if one did.
    pub(super) token: Option<Token>,
    pub(super) max_rows: Option<u64>,
    pub(super) timestamps: Timestamps,
    pub(super) selection: Selection,
    pub(super) with_schema: bool,
    /// Present if the rows are to be Arrow.
    pub(super) arrow: Option<arrow::Options>,
}

impl Page {
    pub(super) fn from_params(params: &Params) -> ApiResult<Self> {
        let read = |text| {
            let invalid = || ApiError::invalid(format!("Invalid value for pageToken: {text}"));
            Token::parse(text).ok_or_else(invalid)
        };
        let token = params.get("pageToken").map(read).transpose()?;
        let start = match &token {
            Some(token) => token.start,
            None => params.parse("startIndex")?.unwrap_or(0),
        };
        Ok(Self {
            start,
            token,
            max_rows: params.parse("maxResults")?,
            timestamps: Timestamps::new(
                params.flag("formatOptions.useInt64Timestamp")?,
                params.get("formatOptions.timestampOutputFormat"),
            )?,
            ..Self::default()
        })
    }

    /// The members of `head`, with this page of `table`.
    pub(super) fn answer(
        &self,
        warehouse: &Warehouse,
        table: &TableRef,
        mut head: Value,
    ) -> Result<Response> {
        let most_rows = if self.arrow.is_some() { u64::MAX } else { MAX_PAGE_ROWS };
        let max_rows = self.max_rows.unwrap_or(u64::MAX).min(most_rows);
        let read = |earlier| warehouse.page_of_rows(table, self.start, max_rows, earlier);
        let (mut rows, mut layout) = read(None)?;
        // After a compaction, the listing goes on in the files that were merged.
        if let Some(token) = self.token.as_ref().filter(|token| !token.fits(&layout)) {
            (rows, layout) = read(Some(token.snapshot))?;
        }
        if self.token.as_ref().is_some_and(|token| !token.fits(&layout)) {
            return Err(Error::invalid(format!(
                "The pageToken is out of date: rows of {table} that came before it have been removed or replaced. Start again from the first page."
            )));
        }
        head["totalRows"] = layout.total_rows.to_string().into();
        if self.with_schema {
            head["schema"] = json!(rows.schema);
        }
        let finish_head = |count: u64| {
            if self.start + count < layout.total_rows {
                head["pageToken"] = Token::new(&layout, self.start + count).text().into();
            }
            head
        };
        let body = match self.arrow {
            Some(options) => {
                let encoded = arrow::Encoded::new(rows, options)?;
                let head = finish_head(encoded.rows);
                encoded.into_body(head)
            }
            None => self.json_body(rows, finish_head)?,
        };
        Ok(([(header::CONTENT_TYPE, "application/json")], body).into_response())
    }

    /// `head` gives the other members, once it is told how many rows fit.
    fn json_body(&self, rows: Rows<'_>, head: impl FnOnce(u64) -> Value) -> Result<Body> {
        let columns = self.selection.positions(&rows.schema)?;
        let mut encoder = Encoder::new(self.timestamps, br#"{"rows":["#.into());
        let mut count = 0;
        'page: for batch in rows.batches {
            let batch = batch?;
            let cells = columns.iter().map(|&at| (batch.column(at), &rows.schema.fields[at]));
            for row in 0..batch.num_rows() {
                encoder.row(cells.clone(), row)?;
                encoder.out.push(b',');
                count += 1;
                if encoder.out.len() > MAX_PAGE_BYTES {
                    break 'page;
                }
            }
        }

        let head = serde_json::to_vec(&head(count)).map_err(Error::internal)?;
        let mut body = encoder.out;
        if count == 0 {
            body = head;
        } else {
            // The last row's comma and the head's opening brace give way to the joint.
            body.pop();
            body.extend(b"],".iter().chain(&head[1..]));
        }
        Ok(body.into())
    }
}

/// An offset, and a hash of the files before it. Files never change, and new ones come last.
pub(super) struct Token {
    start: u64,
    /// The one that had those files.
    snapshot: i64,
    hash: String,
}

impl Token {
    fn new(layout: &RowLayout, start: u64) -> Self {
        let mut hash = Context::new(&SHA256);
        for name in layout.files_before(start) {
            hash.update(name.as_encoded_bytes());
        }
        let hash = BASE64_URL_SAFE_NO_PAD.encode(&hash.finish().as_ref()[..15]);
        Self { start, snapshot: layout.snapshot, hash }
    }

    fn parse(text: &str) -> Option<Self> {
        let (start, rest) = text.split_once('-')?;
        let (snapshot, hash) = rest.split_once('-')?;
        Some(Self {
            start: start.parse().ok()?,
            snapshot: snapshot.parse().ok()?,
            hash: hash.into(),
        })
    }

    fn text(&self) -> String {
        format!("{}-{}-{}", self.start, self.snapshot, self.hash)
    }

    fn fits(&self, layout: &RowLayout) -> bool {
        self.hash == Self::new(layout, self.start).hash
    }
}
