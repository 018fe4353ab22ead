//! Which field fills which column.

use std::ops::Range;

use loadbay_schema::text::{FieldParser, Spelling};
use loadbay_schema::{Field, Mode, Schema, Type};

use crate::bigquery::STANDARD_TYPES;
use crate::{Evidence, Options};

/// How to read one column, in whichever file.
#[derive(Debug, Clone, PartialEq)]
pub struct ColumnPlan {
    pub field: Field,
    /// With a spelling, values may be written in more ways than BigQuery takes.
    pub spelling: Option<Spelling>,
    /// Present when the type or spelling is a guess that reading must verify: what the guess was
    /// made from.
    pub evidence: Option<Evidence>,
}

impl ColumnPlan {
    /// Values as BigQuery takes them.
    pub fn declared(field: &Field) -> Self {
        Self { field: field.clone(), spelling: None, evidence: None }
    }
}

/// Everything needed to read the blocks of one file.
#[derive(Debug, Clone)]
pub struct Layout {
    pub(crate) options: Options,
    pub(crate) targets: Vec<Target>,
    /// Columns that are not converted, but that an error about a whole record may name.
    pub(crate) unread: Vec<Target>,
    /// How many fields a record has.
    pub(crate) width: usize,
    /// How many more it may have if they are empty, as when a delimiter ends every line.
    pub(crate) spare_fields: usize,
    /// The null markers as they appear in a block.
    pub(crate) markers: Vec<Vec<u8>>,
    /// A parser for each type that was given a format.
    pub(crate) formats: Vec<(Type, FieldParser)>,
    /// In an audit, parsers that between them take all that declared columns take.
    pub(crate) standard_parsers: Vec<FieldParser>,
}

/// A column and the field that fills it.
#[derive(Debug, Clone)]
pub(crate) struct Target {
    pub(crate) plan: ColumnPlan,
    /// Absent when the file does not have the column.
    pub(crate) position: Option<usize>,
    pub(crate) parser: FieldParser,
    /// In an audit, a parser that refuses what the other rounds.
    pub(crate) strict: Option<FieldParser>,
    /// The values whose partitions have expired.
    pub(crate) expired: Option<Range<i64>>,
}

impl Layout {
    /// Each column comes with the position of its field in a record of `width` fields.
    pub fn new(
        columns: impl IntoIterator<Item = (ColumnPlan, Option<usize>)>,
        width: usize,
        options: Options,
    ) -> Self {
        let parser = |field: &Field| FieldParser::new(field, &options.formats);
        let target = |(plan, position): (ColumnPlan, _)| Target {
            parser: parser(&plan.field),
            strict: options.audits.then(|| parser(&plan.field).strict()),
            expired: options.expired.as_ref().and_then(|keys| keys.in_column(&plan.field)),
            plan,
            position,
        };
        let targets = columns.into_iter().map(target).collect();
        let markers = options.null_markers.texts.iter();
        let markers = markers.filter_map(|marker| options.encoding.encode(marker)).collect();
        let formats =
            options.formats.formatted_types().map(|ty| (ty, parser(&Field::new("", ty)))).collect();
        let standard = options.formats.formatted_types().chain(STANDARD_TYPES);
        let standard_parsers =
            standard.filter(|_| options.audits).map(|ty| parser(&Field::new("", ty))).collect();
        let unread = Vec::new();
        Self {
            options,
            targets,
            unread,
            width,
            spare_fields: 0,
            markers,
            formats,
            standard_parsers,
        }
    }

    pub fn by_position(schema: &Schema, options: Options) -> Self {
        let columns = schema.fields.iter().map(ColumnPlan::declared).zip((0..).map(Some));
        Self::new(columns, schema.fields.len(), options)
    }

    #[must_use]
    pub fn with_spare_fields(self, spare_fields: usize) -> Self {
        Self { spare_fields, ..self }
    }

    /// Converts only `columns`, which must be in order.
    #[must_use]
    pub fn keeping(mut self, columns: &[usize]) -> Self {
        let mut is_kept = (0..).map(|column| columns.binary_search(&column).is_ok());
        self.unread.extend(self.targets.extract_if(.., |_| is_kept.next() == Some(false)));
        self
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// A batch has a cell for every column of every row, however short the rows are written. This
    /// many lines a block keep its memory bounded.
    pub fn max_block_lines(&self) -> u64 {
        const MAX_CELLS: usize = 2 << 20;
        (MAX_CELLS / self.width.max(self.targets.len())).min(64 << 10) as u64
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Each column with the position of its field, in the schema's order.
    pub fn columns(&self) -> impl Iterator<Item = (&Field, Option<usize>)> {
        self.targets.iter().map(|target| (&target.plan.field, target.position))
    }

    pub(crate) fn is_marker(&self, content: &[u8]) -> bool {
        self.markers.iter().any(|marker| marker == content)
    }

    /// Whether a record, given without its line end, is no row at all. In a file of one column a
    /// blank line is one, since that is how a NULL is written there.
    #[inline]
    pub(crate) fn skips(&self, record: &[u8]) -> bool {
        let is_filler =
            |&byte: &u8| byte == self.options.dialect.delimiter || byte == b' ' || byte == b'\t';
        match self.width {
            1 => record.is_empty() && self.options.exact,
            _ => record.is_empty() || self.options.skip_empty_rows && record.iter().all(is_filler),
        }
    }

    /// `surplus_bytes` counts from the delimiter after the last expected field to the line end.
    pub(crate) fn accepts_width(
        &self,
        found: usize,
        surplus_bytes: impl FnOnce() -> usize,
    ) -> bool {
        match found.checked_sub(self.width) {
            None => self.options.allow_jagged_rows,
            Some(0) => true,
            Some(_) if self.options.ignore_unknown_values => true,
            Some(surplus) => surplus <= self.spare_fields && surplus_bytes() == surplus,
        }
    }
}

impl Target {
    /// Whether the empty text is a value of the column's type.
    pub(crate) fn is_text(&self) -> bool {
        matches!(self.plan.field.ty, Type::String | Type::Bytes)
    }

    /// BigQuery reads a text field that a short row lacks as it reads an empty one.
    pub(crate) fn fills_missing(&self, empty_is_null: bool) -> bool {
        self.is_text() && !empty_is_null && self.plan.field.mode == Mode::Nullable
    }
}
