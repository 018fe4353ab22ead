//! Reads rows straight into columns, with no tree of values in between.

use std::iter::zip;
use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, RecordBatch, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::DataType;
use arrow::error::ArrowError;
use loadbay_csv::{Batch, Column, Heap, Values};
use loadbay_schema::text::{FormatOptions, LoadFormats, shown};
use loadbay_schema::{Error, ExpiredKeys, Field, Mode, Result, Schema, Type};

use super::deferred::Deferred;
use super::keys::Keys;
use super::leaf::Leaf;
use super::lexer::{Fault, Kind, Lexer, Parsed};
use crate::members::Matching;
use crate::{BatchWriter, arrays};

/// A digit may become 32 bytes, and an empty object a NULL in each member, so the length of a row's
/// text does not bound its memory. Writing the row takes about six times this.
const MAX_ROW_BYTES: usize = 100 << 20;

#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    pub(super) formats: LoadFormats,
    pub(super) ignore_unknown_values: bool,
    /// The first of an object's equal keys wins.
    pub(super) exact: bool,
    /// BigQuery detected the columns, so they take more spellings than declared ones.
    pub(super) sampled: bool,
    /// A string for a JSON column holds JSON text, instead of being a JSON string.
    pub(super) quoted_json: bool,
    pub(super) matching: Matching,
    /// A row whose partition has expired is a bad row.
    pub(crate) expired: Option<ExpiredKeys>,
}

/// Turns JSON objects into rows of a schema.
pub struct JsonDecoder {
    schema: Schema,
    root: Record,
    rows: usize,
    /// The size of the rows' values, as [`value_bytes`] counts it.
    bytes: usize,
    shared: Shared,
}

/// Why a row was left out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BadRow {
    /// BigQuery's wording.
    pub message: String,
    /// The path of the field at fault, if one is.
    pub field: Option<String>,
    /// How far the row had been read, in bytes.
    pub offset: usize,
}

pub(super) struct Shared {
    pub(super) options: Options,
    pub(super) heap: Heap,
    pub(super) scratch: String,
    /// The size so far of the values of the row that is being read.
    row_bytes: usize,
    /// While conversions are being deferred, where the row starts in the heap.
    row_start: Option<usize>,
}

impl Shared {
    #[inline(always)]
    fn grow_row(&mut self, bytes: usize) -> Parsed {
        self.row_bytes += bytes;
        if self.row_bytes <= MAX_ROW_BYTES { Ok(()) } else { Err(row_too_large()) }
    }
}

#[cold]
fn row_too_large() -> Fault {
    let megabytes = MAX_ROW_BYTES >> 20;
    let message = format!(
        "The row's values take more than {megabytes} MB, at 8 to 32 bytes for each value or NULL."
    );
    Fault::new(None, message)
}

/// What a value or a NULL takes in a batch, besides any text.
fn value_bytes(column: &Column) -> usize {
    match column.values {
        Values::Bool(_) | Values::Int(_) | Values::Float(_) => 8,
        Values::Numeric(_) | Values::Bytes(_) => 16,
        Values::BigNumeric(_) => 32,
    }
}

impl JsonDecoder {
    /// A decoder for streamed rows, in which a JSON column's value is a string of JSON text.
    /// With `exact`, values change wherever BigQuery changes them.
    pub fn new(
        schema: &Schema,
        ignore_unknown_values: bool,
        exact: bool,
        expired: Option<ExpiredKeys>,
    ) -> Result<Self> {
        let formats = LoadFormats::new(FormatOptions { exact, ..FormatOptions::default() })?;
        let options = Options {
            formats,
            ignore_unknown_values,
            exact,
            quoted_json: true,
            expired,
            ..Options::default()
        };
        Ok(Self::with_options(schema, options))
    }

    pub(super) fn with_options(schema: &Schema, options: Options) -> Self {
        let root = Record::new(&schema.fields, "", &options);
        let shared = Shared {
            options,
            heap: Heap::default(),
            scratch: String::new(),
            row_bytes: 0,
            row_start: None,
        };
        Self { schema: schema.clone(), root, rows: 0, bytes: 0, shared }
    }

    /// Adds the row that `text` holds, or nothing.
    pub fn push(&mut self, text: &str) -> Result<(), BadRow> {
        self.shared.row_bytes = 0;
        let (mut lexer, heap_len) = (Lexer::new(text), self.shared.heap.len());
        let Err(Fault(fault)) = lexer.row(|it| self.root.read(it, self.rows, &mut self.shared))
        else {
            self.rows += 1;
            self.bytes += self.shared.row_bytes;
            return Ok(());
        };
        // After a fault, rows with deferred values are all thrown away.
        if self.shared.row_start.is_none() {
            self.root.truncate(self.rows);
        }
        self.shared.heap.truncate(heap_len);
        Err(BadRow { message: fault.message, field: fault.field, offset: lexer.at })
    }

    /// Adds every line of `text` to an empty decoder, quickly. If any is bad or out of the ordinary,
    /// or they come to `max_bytes`, it adds none and returns false.
    pub(super) fn push_all(&mut self, text: &str, max_bytes: usize) -> bool {
        let start = self.shared.heap.push(text.as_bytes()).start as usize;
        let mut next = 0;
        let mut ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]);
        let is_read = ends.all(|end| {
            self.shared.row_start = Some(start + next);
            let line = &text[std::mem::replace(&mut next, end + 1)..end];
            line.is_empty() || self.push(line).is_ok() && self.bytes < max_bytes
        });
        self.shared.row_start = None;
        let Shared { options, heap, .. } = &self.shared;
        let is_good = is_read
            && self.root.members.iter_mut().all(|node| match (&node.deferred, &node.content) {
                (Some(deferred), Content::Leaf(leaf)) => {
                    deferred.convert(leaf, options, heap, &mut node.column.values)
                }
                _ => true,
            });
        self.root.members.iter_mut().flat_map(|node| &mut node.deferred).for_each(Deferred::clear);
        if !is_good {
            self.root = Record::new(&self.schema.fields, "", &self.shared.options);
            self.clear();
        }
        is_good
    }

    /// How many rows have been added and not yet taken.
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// The rows that were added since the last call.
    pub fn take_batch(&mut self) -> Result<RecordBatch> {
        let columns = self.root.to_arrays(&self.schema.fields, &self.shared.heap);
        self.clear();
        let batch = columns.and_then(|columns| RecordBatch::try_new(self.schema.arrow(), columns));
        batch.map_err(Error::internal)
    }

    /// Hands over the rows, without passing through Arrow if they are flat.
    pub(super) fn drain_into(&mut self, writer: &mut BatchWriter<'_>) -> Result<()> {
        if self.rows == 0 {
            return Ok(());
        }
        let Some(flat) = writer.flat() else { return writer.write(&self.take_batch()?) };
        let lend = |node: &mut Node| std::mem::replace(&mut node.column, Column::new(Type::Bool));
        let columns = self.root.members.iter_mut().map(lend).collect();
        let batch = Batch { rows: self.rows, columns, ..Batch::default() };
        let written = flat.write(&batch, &self.shared.heap);
        zip(&mut self.root.members, batch.columns).for_each(|(node, column)| node.column = column);
        self.clear();
        written
    }

    fn clear(&mut self) {
        (self.rows, self.bytes) = (0, 0);
        self.root.truncate(0);
        self.shared.heap.clear();
    }
}

/// The row itself, or the members of a RECORD.
struct Record {
    /// The path that the members' names follow.
    prefix: String,
    members: Vec<Node>,
    keys: Keys,
    /// The size of the values that an object makes, outside its arrays.
    width: usize,
}

/// The values of one field.
struct Node {
    path: String,
    mode: Mode,
    /// Of a REPEATED field: where each row's elements start, and where the last row's end.
    offsets: Vec<i32>,
    /// The rows, or their elements. A record has no values of its own.
    column: Column,
    content: Content,
    deferred: Option<Deferred>,
}

enum Content {
    Leaf(Leaf),
    Record(Record),
}

impl Record {
    fn new(fields: &[Field], prefix: &str, options: &Options) -> Self {
        let node = |field: &Field| {
            let path = format!("{prefix}{}", field.name);
            let content = match field.ty {
                Type::Struct => {
                    Content::Record(Self::new(&field.fields, &format!("{path}."), options))
                }
                _ => Content::Leaf(Leaf::new(field, &path, options)),
            };
            Node {
                path,
                mode: field.mode,
                offsets: vec![0],
                column: Column::new(field.ty),
                content,
                deferred: prefix.is_empty().then(|| Deferred::new(field, options)).flatten(),
            }
        };
        let members = Vec::from_iter(fields.iter().map(node));
        let width = |node: &Node| match &node.content {
            Content::Record(record) if node.mode != Mode::Repeated => 8 + record.width,
            _ => value_bytes(&node.column),
        };
        let width = members.iter().map(width).sum();
        Self { prefix: prefix.into(), members, keys: Keys::new(fields, options.matching), width }
    }

    /// Reads an object into members that hold `rows` rows so far.
    fn read(&mut self, lexer: &mut Lexer<'_>, rows: usize, shared: &mut Shared) -> Parsed {
        shared.grow_row(self.width)?;
        let (mut previous, mut found) = (None, 0);
        lexer.object(
            #[inline(always)]
            |lexer| {
                let index = match self.keys.read(lexer, previous, &mut shared.scratch)? {
                    Ok(index) => index,
                    Err(_) if shared.options.ignore_unknown_values => {
                        return lexer.skip(&mut shared.scratch).map(drop);
                    }
                    Err(key) => {
                        let path = format!("{}{}", self.prefix, shown(key));
                        return Err(Fault::new(Some(&path), format!("No such field: {path}.")));
                    }
                };
                let member = &mut self.members[index];
                previous = Some(index);
                if member.rows() == rows {
                    found += 1;
                    member.read(lexer, shared)
                } else if shared.options.exact {
                    lexer.skip(&mut shared.scratch).map(drop)
                } else {
                    Err(member.fault("Multiple definitions of field. Field: {}"))
                }
            },
        )?;
        if found < self.members.len() {
            for member in self.members.iter_mut().filter(|member| member.rows() == rows) {
                if member.mode == Mode::Required {
                    return Err(member.fault("Missing required field: {}."));
                }
                member.push_null();
            }
        }
        Ok(())
    }

    fn truncate(&mut self, rows: usize) {
        self.members.iter_mut().for_each(|member| member.truncate(rows));
    }

    fn to_arrays(&self, fields: &[Field], heap: &Heap) -> Result<Vec<ArrayRef>, ArrowError> {
        let convert =
            |(node, field): (&Node, &Field)| node.to_array(field, field.arrow().data_type(), heap);
        zip(&self.members, fields).map(convert).collect()
    }
}

impl Node {
    #[inline(always)]
    fn rows(&self) -> usize {
        if self.mode == Mode::Repeated { self.offsets.len() - 1 } else { self.column.present.len() }
    }

    #[inline(always)]
    fn read(&mut self, lexer: &mut Lexer<'_>, shared: &mut Shared) -> Parsed {
        match lexer.kind()? {
            kind if self.mode == Mode::Repeated => self.read_array(kind, lexer, shared),
            kind => self.read_value(kind, lexer, shared),
        }
    }

    fn read_array(&mut self, kind: Kind, lexer: &mut Lexer<'_>, shared: &mut Shared) -> Parsed {
        match kind {
            Kind::Null => lexer.skip(&mut shared.scratch).map(drop)?,
            Kind::Array => {
                let bytes = value_bytes(&self.column);
                lexer.array(|lexer| {
                    shared.grow_row(bytes)?;
                    self.read_value(lexer.kind()?, lexer, shared)
                })?;
            }
            _ => {
                return Err(
                    self.fault("Repeated field must be imported as a JSON array. Field: {}.")
                );
            }
        }
        self.offsets.push(self.column.present.len() as i32);
        Ok(())
    }

    #[inline(always)]
    fn read_value(&mut self, kind: Kind, lexer: &mut Lexer<'_>, shared: &mut Shared) -> Parsed {
        match (&mut self.content, kind) {
            _ if kind != Kind::Null
                && let (Some(deferred), Some(start)) = (&mut self.deferred, shared.row_start) =>
            {
                if !deferred.take(kind, lexer, start) {
                    return Err(Fault::new(None, "The value cannot be deferred."));
                }
            }
            (Content::Leaf(leaf), _) if leaf.takes(kind, shared) => {
                leaf.read(kind, lexer, &mut self.column.values, shared)?;
            }
            (Content::Record(record), Kind::Object) => {
                record.read(lexer, self.column.present.len(), shared)?;
            }
            (_, Kind::Null) if self.mode == Mode::Nullable => {
                lexer.scalar(kind, &mut shared.scratch)?;
                self.push_null();
                return Ok(());
            }
            _ => return Err(self.misfit(kind, lexer.skip(&mut shared.scratch)?)),
        }
        self.column.present.push(true);
        Ok(())
    }

    fn push_null(&mut self) {
        if self.mode == Mode::Repeated {
            return self.offsets.push(self.column.present.len() as i32);
        }
        self.column.present.push(false);
        if let Content::Record(record) = &mut self.content {
            record.members.iter_mut().for_each(Self::push_null);
        }
    }

    /// Also drops what was read of a row that was not finished.
    fn truncate(&mut self, mut rows: usize) {
        if self.mode == Mode::Repeated {
            self.offsets.truncate(rows + 1);
            rows = self.offsets[rows] as usize;
        }
        let Column { present, values } = &mut self.column;
        let dropped = present.drain(rows..).filter(|&present| present).count();
        let kept = values.len().saturating_sub(dropped);
        match values {
            Values::Bool(values) => values.truncate(kept),
            Values::Int(values) => values.truncate(kept),
            Values::Float(values) => values.truncate(kept),
            Values::Numeric(values) => values.truncate(kept),
            Values::BigNumeric(values) => values.truncate(kept),
            Values::Bytes(values) => values.truncate(kept),
        }
        if let Content::Record(record) = &mut self.content {
            record.truncate(rows);
        }
    }

    fn to_array(&self, field: &Field, ty: &DataType, heap: &Heap) -> Result<ArrayRef, ArrowError> {
        Ok(match (ty, &self.content) {
            (DataType::List(element), _) => {
                let values = self.to_array(field, element.data_type(), heap)?;
                let offsets = OffsetBuffer::new(self.offsets.clone().into());
                Arc::new(ListArray::try_new(Arc::clone(element), offsets, values, None)?)
            }
            (DataType::Struct(members), Content::Record(record)) => {
                let columns = record.to_arrays(&field.fields, heap)?;
                let nulls = Some(self.column.present.as_slice().into());
                Arc::new(StructArray::try_new(members.clone(), columns, nulls)?)
            }
            _ => arrays::to_array(&self.column, field.ty, heap)?,
        })
    }

    #[cold]
    fn misfit(&self, kind: Kind, written: &str) -> Fault {
        let mut fault = self.fault(match kind {
            Kind::Null => "Only optional fields can be set to NULL. Field: {}; Value: NULL",
            Kind::Array if self.mode == Mode::Repeated => "Nested arrays not allowed.",
            Kind::Array => "Array specified for non-repeated field: {}.",
            Kind::Object => "JSON object specified for non-record field: {}",
            _ => "Flat value specified for record field. Field: {}; Value: ",
        });
        if matches!(kind, Kind::Bool | Kind::Number | Kind::String) {
            fault.0.message.push_str(&shown(written.trim_matches('"')));
        }
        fault
    }

    /// `{}` stands for the field's path.
    #[cold]
    fn fault(&self, message: &str) -> Fault {
        Fault::new(Some(&self.path), message.replace("{}", &self.path))
    }
}
