//! What a check finds, one at a time and in groups.

use std::collections::BTreeMap;

use loadbay_csv::bigquery::Loss;
use loadbay_schema::{Error, Field, RowError, Schema};

/// How many findings a group keeps.
pub(super) const EXAMPLES: usize = 3;

/// Causes that concern a whole file come first, since they explain many of the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    /// The job fails before or while reading, so the rest of the input was not checked.
    Unreadable,
    SizeLimit,
    Encoding,
    ByteOrderMark,
    Delimiter,
    QuoteCharacter,
    TitleAsData,
    HeaderAsData,
    DataAsHeader,
    ColumnOrder,
    IllegalName,
    DuplicateName,
    ReservedName,
    GeneratedNames,

    NulByte,
    BackslashQuote,
    UnclosedQuote,
    StrayQuote,
    LongRow,
    /// A short row whose values fit better with the gap in the middle.
    MissingColumn,
    ShortRow,

    /// A value that does not fit the type that was detected from the first rows.
    TypeChange,
    BadValue,
    RequiredMissing,
    EmptyWithNullMarker,
    /// A column that is detected as a type although it seems to hold something else.
    DoubtfulType,
    Lost(Loss),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    FailsJob,
    /// The row is a bad record.
    RefusesRow,
    /// The load goes on without a word, and the table does not say what the file does.
    Damages,
    Harmless,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub problem: Problem,
    pub effect: Effect,
    /// Its index in the load's schema.
    pub column: Option<usize>,
    /// In BigQuery's words, where it has any.
    pub message: String,
    pub place: Option<RowError>,
}

pub(super) type Key = (Problem, Effect, Option<usize>);

impl Finding {
    /// One that has no line to show.
    pub(super) fn general(problem: Problem, effect: Effect, message: impl Into<String>) -> Self {
        Self { problem, effect, column: None, message: message.into(), place: None }
    }

    pub(super) fn failure(problem: Problem, error: Error) -> Self {
        Self::general(problem, Effect::FailsJob, error.message)
    }

    pub(super) fn key(&self) -> Key {
        (self.problem, self.effect, self.column)
    }
}

/// The findings that share a cause and a column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Group {
    pub problem: Problem,
    pub effect: Effect,
    pub column: Option<Field>,
    pub count: u64,
    /// The first few, in the order of the sources.
    pub examples: Vec<Finding>,
}

#[derive(Default)]
pub(super) struct Groups(BTreeMap<Key, (u64, Vec<Finding>)>);

impl Groups {
    pub(super) fn count(&mut self, key: Key, count: u64) {
        self.0.entry(key).or_default().0 += count;
    }

    pub(super) fn offer(&mut self, example: Finding) {
        let (_, examples) = self.0.entry(example.key()).or_default();
        if examples.len() < EXAMPLES {
            examples.push(example);
        }
    }

    pub(super) fn has(&self, wanted: Effect) -> bool {
        self.0.keys().any(|&(_, effect, _)| effect == wanted)
    }

    pub(super) fn into_list(self, schema: Option<&Schema>) -> Vec<Group> {
        let group = |((problem, effect, column), (count, examples)): (Key, _)| {
            let column = column.zip(schema).map(|(column, schema)| schema.fields[column].clone());
            Group { problem, effect, column, count, examples }
        };
        self.0.into_iter().map(group).collect()
    }
}
