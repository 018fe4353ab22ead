//! The rejects file: a UTF-8 CSV file with a row for each refused record.
//!
//! People open it in a spreadsheet, a terminal or Loadbay itself, so no cell holds control
//! characters or starts a formula. Wherever that makes `record` differ from the source's bytes,
//! `record_base64` holds them.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use loadbay_csv::{BadRecord, Block, Encoding, Layout};
use loadbay_schema::{Result, RowError};

use crate::Source;
use crate::formulas::{BREAKS, is_formula, is_inner_formula};
use crate::staged::StagedFile;

const HEADER: &str = "file,line,column,cause,record,record_base64\n";

/// Some rows of the file. Any thread can prepare them.
#[derive(Debug, Default)]
pub struct RejectedRows(Vec<u8>);

impl RejectedRows {
    /// `records` are bad records of `block`, in the file's order.
    pub fn of(records: &[BadRecord], layout: &Layout, block: &Block) -> Self {
        let mut rows = Self::default();
        for (record, error) in records.iter().zip(BadRecord::describe(records, layout, block)) {
            rows.push(&error, &block.text()[record.bytes.clone()], layout.options().encoding);
        }
        rows
    }

    /// `record` is without its line end.
    pub fn push(&mut self, error: &RowError, record: &[u8], encoding: Encoding) {
        let text = encoding.decode_lossy(record);
        let shown = inert(&text);
        let cell = |text: &str| format!("\"{}\"", inert(text).replace('"', "\"\""));
        let _ = writeln!(
            self.0,
            "{},{},{},{},{},{}",
            error.file.as_deref().map(cell).unwrap_or_default(),
            error.line,
            error.column.as_ref().map(|column| cell(&column.name)).unwrap_or_default(),
            cell(&error.detail()),
            cell(&shown),
            if shown.as_bytes() == record { String::new() } else { BASE64_STANDARD.encode(record) },
        );
    }

    pub fn memory(&self) -> usize {
        self.0.len()
    }
}

/// `text` in a form that neither a terminal nor a spreadsheet acts on.
fn inert(text: &str) -> Cow<'_, str> {
    let is_active = |character: char| character.is_control() && !matches!(character, '\t' | '\n');
    let mut text = Cow::Borrowed(text);
    if text.contains(is_active) {
        text = text.replace(is_active, "\u{FFFD}").into();
    }
    if is_formula(&text) {
        text.to_mut().insert(0, '\'');
    }
    let pieces = || text.split_inclusive(BREAKS);
    if pieces().any(is_inner_formula) {
        let guarded = |piece| [if is_inner_formula(piece) { "'" } else { "" }, piece];
        return String::from_iter(pieces().flat_map(guarded)).into();
    }
    text
}

/// Appears under its name on [`Self::commit`]. To start again, drop it and create another.
pub struct RejectsFile(StagedFile);

impl RejectsFile {
    /// Refuses a `path` that is one of `sources`.
    pub fn create(path: &Path, sources: &[Source]) -> Result<Self> {
        let mut file = StagedFile::create(path, sources)?;
        file.write(HEADER.as_bytes())?;
        Ok(Self(file))
    }

    /// The caller keeps the order of the sources.
    pub fn append(&mut self, rows: &RejectedRows) -> Result<()> {
        self.0.write(&rows.0)
    }

    pub fn commit(self) -> Result<()> {
        self.0.commit()
    }
}
