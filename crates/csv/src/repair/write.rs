//! Writes rows as UTF-8 CSV. A value keeps its text wherever BigQuery reads that text rightly.

use loadbay_schema::text::{DecimalMark, FieldParser, LoadFormats, Value, write_value};
use loadbay_schema::{Schema, Type};
use memchr::{memchr, memchr_iter, memchr2, memchr2_iter, memchr3};

use super::Rows;
use crate::convert::is_blanked_control;
use crate::layout::Target;
use crate::{Dialect, Layout, NullMarkers, Values};

/// Whole records, and what loading them takes.
#[derive(Debug, Default)]
pub struct Written {
    pub text: Vec<u8>,
    pub rows: u64,
    /// For each column, how many values were given another spelling.
    pub respelled: Vec<u64>,
    pub has_line_breaks: bool,
    /// Within a value, where BigQuery drops it from a CRLF.
    pub has_carriage_returns: bool,
    pub has_control_characters: bool,
    /// BigQuery skips blank lines, so a lone text column's NULL is written as two empty fields.
    pub has_surplus_fields: bool,
}

pub struct CsvWriter {
    dialect: Dialect,
    /// For each column, what BigQuery makes of a text when it is given no options.
    parsers: Vec<FieldParser>,
}

impl CsvWriter {
    pub fn new(schema: &Schema, delimiter: u8) -> Self {
        let parser = |field| FieldParser::new(field, &LoadFormats::default());
        let dialect = Dialect { delimiter, quote: Some(b'"'), quoted_newlines: true };
        Self { dialect, parsers: schema.fields.iter().map(parser).collect() }
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn header(&self, names: &[String]) -> Written {
        let mut written = Written::default();
        for name in names {
            self.push(&mut written, name.as_bytes(), names.len() == 1);
        }
        written.end_record();
        written.note_control_characters();
        written
    }

    /// `rows` were read with mending, by a layout that marks respellings.
    pub fn rows(&self, layout: &Layout, rows: &Rows<'_>) -> Written {
        let mut written = Written {
            text: Vec::with_capacity(rows.block.len + 1),
            rows: rows.batch.rows as u64,
            respelled: vec![0; self.parsers.len()],
            ..Written::default()
        };
        let mut may_differ: Vec<_> = layout.targets.iter().map(may_differ_unmarked).collect();
        rows.batch.changes.iter().for_each(|&(_, column, _)| may_differ[column as usize] = true);
        if may_differ.contains(&true) || !self.copy(layout, rows, &mut written) {
            self.rewrite(layout, rows, &may_differ, &mut written);
        }
        written.note_control_characters();
        written
    }

    /// Copies the block's text, if its line ends are all that could need changing.
    fn copy(&self, layout: &Layout, rows: &Rows<'_>, written: &mut Written) -> bool {
        let (options, text) = (&layout.options, rows.block.text());
        let is_same_form = Dialect { quoted_newlines: true, ..options.dialect } == self.dialect
            && layout.width > 1
            && layout.columns().map(|(_, position)| position).eq((0..layout.width).map(Some))
            && (layout.spare_fields, rows.batch.empty_rows) == (0, 0)
            && !options.allow_jagged_rows
            && !options.ignore_unknown_values
            && options.null_markers == NullMarkers::default()
            && options.encoding.is_utf8_already(text);
        if !is_same_form {
            return false;
        }
        let other_lines = rows.block.lines() - written.rows;
        if other_lines > 0 && line_feeds_in_values(rows) != Some(other_lines) {
            return false;
        }
        written.has_line_breaks = other_lines > 0;
        let mut copied = 0;
        for at in memchr_iter(b'\r', text) {
            written.text.extend_from_slice(&text[copied..at]);
            written.text.extend((text.get(at + 1) != Some(&b'\n')).then_some(b'\n'));
            copied = at + 1;
        }
        written.text.extend_from_slice(&text[copied..]);
        written.text.extend(written.text.last().is_some_and(|&it| it != b'\n').then_some(b'\n'));
        true
    }

    fn rewrite(&self, layout: &Layout, rows: &Rows<'_>, may_differ: &[bool], out: &mut Written) {
        let (options, text) = (&layout.options, rows.block.text());
        let columns = rows.batch.columns.iter().map(|column| column.iter(rows.block.heap()));
        let mut columns: Vec<_> = columns.collect();
        let (mut start, mut fields, mut spelled) = (0, Vec::new(), String::new());
        while start < text.len() {
            fields.clear();
            fields.extend(options.dialect.fields(text, start));
            let record = crate::Record::new(text, start..fields[fields.len() - 1].bytes.end);
            start = record.next;
            if layout.skips(&text[record.bytes]) {
                continue;
            }
            for (column, (target, values)) in layout.targets.iter().zip(&mut columns).enumerate() {
                let ty = target.plan.field.ty;
                match values.next().flatten() {
                    None if self.parsers.len() == 1 && target.is_text() => {
                        out.text.extend([self.dialect.delimiter; 2]);
                        out.has_surplus_fields = true;
                    }
                    None => self.push(out, b"", self.parsers.len() == 1),
                    Some(Value::Bytes(value)) if ty == Type::String => self.push(out, &value, true),
                    Some(value) => {
                        let field = target.position.and_then(|position| fields.get(position));
                        let content = field.map(|field| field.content(text)).unwrap_or_default();
                        if !may_differ[column] && content.is_ascii() {
                            self.push(out, &content, true);
                            continue;
                        }
                        let own = options.encoding.decode_lossy(&content);
                        spelled.clear();
                        if self.parsers[column].parse(&own).is_ok_and(|read| read == value) {
                            spelled.push_str(&own);
                        } else {
                            write_value(&value, ty, &mut spelled);
                            out.respelled[column] += u64::from(spelled != own);
                        }
                        self.push(out, spelled.as_bytes(), true);
                    }
                }
            }
            out.end_record();
        }
    }

    fn push(&self, out: &mut Written, text: &[u8], quotes_empty: bool) {
        if push_field(&mut out.text, text, quotes_empty, self.dialect) {
            out.has_line_breaks |= memchr2(b'\n', b'\r', text).is_some();
            out.has_carriage_returns |= memchr(b'\r', text).is_some();
        }
        out.text.push(self.dialect.delimiter);
    }
}

impl Written {
    /// Takes in all but the text of `other`.
    pub fn add_facts(&mut self, other: &Self) {
        self.rows += other.rows;
        self.respelled.iter_mut().zip(&other.respelled).for_each(|(sum, count)| *sum += count);
        self.has_line_breaks |= other.has_line_breaks;
        self.has_carriage_returns |= other.has_carriage_returns;
        self.has_control_characters |= other.has_control_characters;
        self.has_surplus_fields |= other.has_surplus_fields;
    }

    /// Turns the delimiter after the last field into a line end.
    fn end_record(&mut self) {
        self.text.pop();
        self.text.push(b'\n');
    }

    fn note_control_characters(&mut self) {
        self.has_control_characters =
            self.text.iter().fold(false, |found, &byte| found | is_blanked_control(byte));
    }
}

/// Whether values can need another spelling without the reader marking them.
fn may_differ_unmarked(target: &Target) -> bool {
    target.plan.field.ty != Type::String
        && (!target.parser.reads_standard_form()
            || target.plan.spelling.is_some_and(|spelling| spelling.mark == DecimalMark::Comma))
}

/// Unknown if a value holds a carriage return.
fn line_feeds_in_values(rows: &Rows<'_>) -> Option<u64> {
    let mut count = 0;
    for column in &rows.batch.columns {
        let Values::Bytes(spans) = &column.values else { continue };
        for value in spans.iter().map(|&span| rows.block.heap().get(span)) {
            for at in memchr2_iter(b'\n', b'\r', value) {
                count += (value[at] == b'\n').then_some(1)?;
            }
        }
    }
    Some(count)
}

/// Appends a field, in quotes if it needs them, and returns whether it did.
pub fn push_field(out: &mut Vec<u8>, text: &[u8], quotes_empty: bool, dialect: Dialect) -> bool {
    let needs = |&quote: &u8| match text.len() {
        0 => quotes_empty,
        // At the start of a file it would pass for a byte order mark.
        _ if text.starts_with("\u{FEFF}".as_bytes()) => true,
        1..32 => text.iter().any(|&byte| byte == quote || dialect.ends_field(byte)),
        _ => memchr3(dialect.delimiter, b'\n', b'\r', text).or(memchr(quote, text)).is_some(),
    };
    let Some(quote) = dialect.quote.filter(needs) else {
        out.extend_from_slice(text);
        return false;
    };
    out.push(quote);
    let mut copied = 0;
    for at in memchr_iter(quote, text) {
        out.extend_from_slice(&text[copied..=at]);
        copied = at;
    }
    out.extend_from_slice(&text[copied..]);
    out.push(quote);
    true
}
