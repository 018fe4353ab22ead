//! Which field fills which column, and what one field's text means.

use std::borrow::Cow;
use std::collections::HashMap;

use loadbay_schema::text::{FieldParser, Value};
use loadbay_schema::{Cause, Field, Mode, Schema, Type, names};

use crate::Options;
use crate::batch::owned;

/// Everything needed to read the blocks of one file.
#[derive(Debug, Clone)]
pub struct Layout {
    pub(crate) options: Options,
    pub(crate) targets: Vec<Target>,
    /// How many fields a record has.
    pub(crate) width: usize,
    /// The null markers as they appear in a block.
    pub(crate) markers: Vec<Vec<u8>>,
}

/// A column and the field that fills it.
#[derive(Debug, Clone)]
pub(crate) struct Target {
    pub(crate) field: Field,
    /// Absent when the file does not have the column.
    pub(crate) position: Option<usize>,
    pub(crate) parser: FieldParser,
}

/// What a record holds at one position.
pub(crate) enum Cell<'a> {
    /// The record is too short.
    Missing,
    Text {
        content: &'a [u8],
        quoted: bool,
    },
}

impl Layout {
    pub fn by_position(schema: &Schema, options: Options) -> Self {
        let width = schema.fields.len();
        Self::new(schema, options, (0..width).map(Some).collect(), width)
    }

    /// Matches a header's names to the schema's, ignoring case. The error is a job error's detail.
    pub fn by_name(schema: &Schema, options: Options, header: &[String]) -> Result<Self, String> {
        let columns: HashMap<_, _> = (schema.fields.iter().enumerate())
            .map(|(column, field)| (names::fold(&field.name), column))
            .collect();
        let mut positions = vec![None; schema.fields.len()];
        for (position, name) in header.iter().enumerate() {
            match columns.get(&names::fold(name)) {
                Some(&column) if positions[column].replace(position).is_some() => {
                    return Err(format!("The header names the column \"{name}\" twice."));
                }
                None if !options.ignore_unknown_values => {
                    return Err(format!(
                        "The header's column \"{name}\" is not in the schema. Use --ignore_unknown_values to leave it out."
                    ));
                }
                _ => {}
            }
        }
        let mut absent = schema.fields.iter().zip(&positions).filter(|(_, at)| at.is_none());
        if let Some((field, _)) = absent.find(|(field, _)| field.mode == Mode::Required) {
            return Err(format!("The header lacks the required column \"{}\".", field.name));
        }
        if positions.iter().all(Option::is_none) {
            return Err("The header names none of the schema's columns.".into());
        }
        Ok(Self::new(schema, options, positions, header.len()))
    }

    fn new(schema: &Schema, options: Options, positions: Vec<Option<usize>>, width: usize) -> Self {
        let target = |(field, position): (&Field, _)| Target {
            field: field.clone(),
            position,
            parser: FieldParser::new(field, &options.formats),
        };
        let targets = schema.fields.iter().zip(positions).map(target).collect();
        let markers = options.null_markers.texts.iter();
        let markers = markers.filter_map(|marker| options.encoding.encode(marker)).collect();
        Self { options, targets, width, markers }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The columns that the file does not have.
    pub fn absent_columns(&self) -> impl Iterator<Item = &Field> {
        self.targets.iter().filter(|target| target.position.is_none()).map(|target| &target.field)
    }

    /// In a file of one column, a blank line is how a NULL is written.
    pub(crate) fn keeps_blank_lines(&self) -> bool {
        self.width == 1 && !self.options.exact
    }

    pub(crate) fn accepts_width(&self, found: usize) -> bool {
        (found >= self.width || self.options.allow_jagged_rows)
            && (found <= self.width || self.options.ignore_unknown_values)
    }

    pub(crate) fn read_cell(
        &self,
        target: &Target,
        cell: Cell<'_>,
    ) -> Result<Option<Value<'static>>, Cause> {
        let empty_is_null = self.options.null_markers.empty;
        let null = || match target.field.mode {
            Mode::Nullable => Ok(None),
            Mode::Required => Err(Cause::RequiredMissing),
        };
        match cell {
            Cell::Missing if target.fills_missing(empty_is_null) => {
                self.parse(target, b"").map(Some)
            }
            Cell::Missing => null(),
            Cell::Text { content: [], quoted }
                if empty_is_null && !(quoted && target.is_text()) =>
            {
                null()
            }
            Cell::Text { content: [], .. } if !target.is_text() => {
                Err(Cause::EmptyWithNullMarker {
                    marker: self.options.null_markers.texts.join(","),
                })
            }
            Cell::Text { content, .. } if self.markers.iter().any(|marker| marker == content) => {
                null()
            }
            Cell::Text { content, .. } => self.parse(target, content).map(Some),
        }
    }

    /// Converts a field that is not NULL.
    pub(crate) fn parse(&self, target: &Target, content: &[u8]) -> Result<Value<'static>, Cause> {
        let encoding = self.options.encoding;
        let text = match encoding.decode(content) {
            Some(text) if !self.options.exact => text,
            None if !self.options.exact => {
                return Err(Cause::Undecodable { encoding: encoding.name().into() });
            }
            _ => self.as_bigquery_stores(encoding.decode_lossy(content)),
        };
        target.parser.parse(&text).map(owned).map_err(|detail| Cause::BadValue { detail })
    }

    fn as_bigquery_stores<'a>(&self, mut text: Cow<'a, str>) -> Cow<'a, str> {
        if text.contains("\r\n") {
            text = text.replace("\r\n", "\n").into();
        }
        let blanked = |character: char| u8::try_from(character).is_ok_and(is_blanked_control);
        if !self.options.preserve_control_characters && text.contains(blanked) {
            text = text.replace(blanked, " ").into();
        }
        text
    }
}

/// Whether BigQuery stores this byte as a space.
pub(crate) fn is_blanked_control(byte: u8) -> bool {
    byte.is_ascii_control() && !matches!(byte, b'\t' | b'\n' | b'\r')
}

impl Target {
    /// Whether the empty text is a value of the column's type.
    pub(crate) fn is_text(&self) -> bool {
        matches!(self.field.ty, Type::String | Type::Bytes)
    }

    /// BigQuery reads a text field that a short row lacks as it reads an empty one.
    pub(crate) fn fills_missing(&self, empty_is_null: bool) -> bool {
        self.is_text() && !empty_is_null && self.field.mode == Mode::Nullable
    }
}
