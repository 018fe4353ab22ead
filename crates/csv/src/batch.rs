use std::borrow::Cow;

use loadbay_schema::text::Value;
use loadbay_schema::{Type, i256};

use crate::{BadRecord, Heap, Span};

/// The rows and bad records of one block.
#[derive(Debug, Default)]
pub struct Batch {
    pub rows: usize,
    /// In the schema's order.
    pub columns: Vec<Column>,
    /// In the file's order.
    pub bad_records: Vec<BadRecord>,
    /// Lines of bare delimiters or spaces that were skipped.
    pub empty_rows: usize,
    /// How many fields each record has that was short and was padded. Noted only in an audit.
    pub short_rows: Vec<u32>,
    /// For each value that was not stored as written, its row, its column and why.
    pub changes: Vec<(u32, u32, Change)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// The guessed type or spelling cannot read the value. The batch is good only as evidence.
    Deferred,
    /// `NA` or the like.
    WordAsNull,
    NotANumberAsNull,
    Floored,
    KeyClamped,
    KeyAsNull,
    /// Noted only on request.
    Respelled,
    /// Noted only in an audit.
    Lost(crate::bigquery::Loss),
}

/// Values are held as Parquet holds them, with no gaps for NULLs.
#[derive(Debug)]
pub struct Column {
    /// Which rows have a value. May be empty when all do.
    pub present: Vec<bool>,
    pub values: Values,
}

#[derive(Debug)]
pub enum Values {
    Bool(Vec<bool>),
    /// INT64 and the date and time types.
    Int(Vec<i64>),
    Float(Vec<f64>),
    Numeric(Vec<i128>),
    BigNumeric(Vec<i256>),
    /// Spans of the block's heap.
    Bytes(Vec<Span>),
}

macro_rules! each_kind {
    ($values:expr, $vec:ident => $body:expr) => {
        match $values {
            Values::Bool($vec) => $body,
            Values::Int($vec) => $body,
            Values::Float($vec) => $body,
            Values::Numeric($vec) => $body,
            Values::BigNumeric($vec) => $body,
            Values::Bytes($vec) => $body,
        }
    };
}

impl Column {
    pub fn new(ty: Type) -> Self {
        let values = match ty {
            Type::Bool => Values::Bool(Vec::new()),
            Type::Int64 | Type::Date | Type::Time | Type::DateTime | Type::Timestamp => {
                Values::Int(Vec::new())
            }
            Type::Float64 => Values::Float(Vec::new()),
            Type::Numeric => Values::Numeric(Vec::new()),
            Type::BigNumeric => Values::BigNumeric(Vec::new()),
            _ => Values::Bytes(Vec::new()),
        };
        Self { present: Vec::new(), values }
    }

    /// Adds a row to a column that was built by this method alone.
    pub fn push(&mut self, value: Option<Value<'_>>, heap: &mut Heap) {
        self.present.push(value.is_some());
        if let Some(value) = value {
            let index = self.values.len();
            self.values.resize(index + 1);
            self.values.set(index, value, heap);
        }
    }

    /// Each row's value, for callers that are in no hurry.
    pub fn iter<'a>(&'a self, heap: &'a Heap) -> impl Iterator<Item = Option<Value<'a>>> {
        let mut values = (0..self.values.len()).map(|index| self.values.get(index, heap));
        let rows = self.present.len().max(self.values.len());
        (0..rows).map(move |row| self.is_present(row).then(|| values.next()).flatten())
    }

    fn is_present(&self, row: usize) -> bool {
        self.present.get(row).is_none_or(|&present| present)
    }

    /// Drops the rows whose flag is false.
    pub(crate) fn retain(&mut self, keep: &[bool]) {
        self.retain_values(keep);
        if !self.present.is_empty() {
            retain(&mut self.present, keep.iter().copied());
        }
    }

    /// Makes NULL the rows whose flag is false.
    pub(crate) fn nullify(&mut self, keep: &[bool]) {
        self.retain_values(keep);
        self.present.resize(keep.len(), true);
        self.present.iter_mut().zip(keep).for_each(|(present, keep)| *present &= keep);
    }

    fn retain_values(&mut self, keep: &[bool]) {
        if self.values.len() == keep.len() {
            return each_kind!(&mut self.values, values => retain(values, keep.iter().copied()));
        }
        let rows =
            keep.iter().enumerate().filter(|&(row, _)| self.present.get(row) != Some(&false));
        each_kind!(&mut self.values, values => retain(values, rows.map(|(_, keep)| *keep)));
    }
}

/// Like `Vec::retain`, without a branch on each flag.
#[inline(always)]
pub(crate) fn retain<T: Copy>(items: &mut Vec<T>, keep: impl Iterator<Item = bool>) {
    let (mut kept, slots) = (0, &mut items[..]);
    for (index, keep) in (0..slots.len()).zip(keep) {
        slots[kept] = slots[index];
        kept += usize::from(keep);
    }
    items.truncate(kept);
}

impl Values {
    pub fn len(&self) -> usize {
        each_kind!(self, values => values.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn resize(&mut self, len: usize) {
        each_kind!(self, values => values.resize(len, Default::default()));
    }

    fn get<'a>(&self, index: usize, heap: &'a Heap) -> Value<'a> {
        match self {
            Self::Bool(values) => Value::Bool(values[index]),
            Self::Int(values) => Value::Int(values[index]),
            Self::Float(values) => Value::Float(values[index]),
            Self::Numeric(values) => Value::Numeric(values[index]),
            Self::BigNumeric(values) => Value::BigNumeric(values[index]),
            Self::Bytes(spans) => Value::Bytes(Cow::Borrowed(heap.get(spans[index]))),
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, index: usize, value: Value<'_>, heap: &mut Heap) {
        match (self, value) {
            (Self::Bool(values), Value::Bool(value)) => values[index] = value,
            (Self::Int(values), Value::Int(value)) => values[index] = value,
            (Self::Float(values), Value::Float(value)) => values[index] = value,
            (Self::Numeric(values), Value::Numeric(value)) => values[index] = value,
            (Self::BigNumeric(values), Value::BigNumeric(value)) => values[index] = value,
            (Self::Bytes(spans), Value::Bytes(value)) => spans[index] = heap.push(&value),
            _ => unreachable!("a column's parser gives values of the column's type"),
        }
    }
}
