//! Finds a load that takes every row as it is, or says that the file must be cleaned first.
//!
//! A load is advised only once a pass has read every row with its dialect. The pass that made the
//! prediction serves if it had that dialect already.

use std::ops::ControlFlow;

use loadbay_api::{ColumnMatch, LoadConfig, Progress};
use loadbay_csv::detect::Decision;
use loadbay_csv::{Dialect, Evidence};
use loadbay_schema::text::DecimalMark;
use loadbay_schema::{Field, Mode, Result, Schema, Type};

use super::glance::Glance;
use super::inspect::{Need, Rules, Totals};
use super::survey::Survey;
use super::{audit, unless_invalid};
use crate::reading::Reading;
use crate::source::Sources;
use crate::{Load, naming};

#[derive(Debug, Clone, PartialEq)]
pub enum Advice {
    Load {
        /// With a schema that holds for every row.
        config: Box<LoadConfig>,
        /// The STRING columns that cleaning would give another type, with that type.
        typed_by_cleaning: Vec<Field>,
        /// Whether a CRLF inside quotes becomes LF, which no flag prevents.
        changes_crlf: bool,
    },
    Clean {
        /// The options that were given, as far as they are right.
        config: Box<LoadConfig>,
        /// Whether its encoding is a guess, the file not being in the one that it was read with.
        guesses_encoding: bool,
        /// Whether it is too large for BigQuery in one piece.
        split: bool,
    },
}

impl Advice {
    pub(super) fn as_given(config: &LoadConfig) -> Self {
        Self::Load {
            config: Box::new(config.clone()),
            typed_by_cleaning: Vec::new(),
            changes_crlf: false,
        }
    }

    /// Cleaning detects whatever was not given.
    fn clean(given: &LoadConfig, right: LoadConfig, encoding: Option<&str>, split: bool) -> Self {
        let config = LoadConfig {
            autodetect: None,
            column_name_character_map: None,
            allow_quoted_newlines: None,
            schema: given.schema.clone().filter(|_| right.schema == given.schema),
            skip_leading_rows: given
                .skip_leading_rows
                .map(|_| right.skip_leading_rows.unwrap_or(0)),
            field_delimiter: given.field_delimiter.as_ref().and(right.field_delimiter),
            encoding: encoding.map(String::from).or(right.encoding),
            ..right
        };
        Self::Clean { config: Box::new(config), guesses_encoding: encoding.is_some(), split }
    }
}

/// What a pass has shown.
pub(super) struct Surveyed {
    pub(super) totals: Totals,
    /// Empty if the pass had no witnesses.
    pub(super) columns: Vec<(Evidence, Decision)>,
}

/// BigQuery's reading of the sources with the flags as they were given.
pub(super) struct Prediction<'a> {
    pub(super) given: &'a LoadConfig,
    pub(super) load: &'a Load,
    pub(super) dialect: Dialect,
    pub(super) skipped: u64,
    pub(super) schema: &'a Schema,
    pub(super) surveyed: Surveyed,
}

pub(super) fn advise(
    prediction: Prediction<'_>,
    glance: Option<&Glance>,
    sources: Sources<'_>,
    progress: &Progress,
) -> Result<Advice> {
    let Prediction { given, load, dialect, skipped, schema, mut surveyed } = prediction;
    let encoding = glance.and_then(|glance| glance.wide_encoding);
    if encoding.is_some() || glance.is_some_and(Glance::mark_spoils_data) {
        return Ok(Advice::clean(given, given.clone(), encoding, false));
    }
    let (jagged, width) = (given.allow_jagged_rows == Some(true), schema.fields.len());
    let right_dialect = glance.map_or(dialect, |glance| glance.dialect(load, dialect, width));
    let skip = glance.map_or(skipped, |glance| glance.skip);
    let right_width = glance.map_or(width, |glance| glance.width(jagged));
    let is_reordered = glance.is_some_and(|glance| glance.is_reordered);

    let mut config = with_dialect(given, right_dialect, skip);
    if is_reordered {
        config.source_column_match = Some(ColumnMatch::Name);
    }
    let keeps_schema = given.schema.is_some()
        && (right_width == width
            || config.source_column_match == Some(ColumnMatch::Name)
            || jagged && right_width < width
            || given.ignore_unknown_values == Some(true) && right_width > width);
    if !keeps_schema {
        config.schema = Some(text_columns(glance.and_then(Glance::header), right_width)?);
        config.source_column_match = None;
    }

    let needs = &surveyed.totals.needs;
    let was_read_rightly = (right_dialect, skip) == (dialect, skipped)
        && !is_reordered
        && (keeps_schema || given.schema.is_none() && right_width == width)
        && (dialect.quoted_newlines || !needs.contains(&Need::QuotedNewlines));
    let lacks_types =
        surveyed.columns.is_empty() && needs.iter().any(|need| matches!(need, Need::OtherType(_)));
    if needs.contains(&Need::MatchingByName) && !keeps_schema {
        // BigQuery's detection matches by name, which a schema can do only with the same names.
        let names = config.schema.iter().flat_map(|schema| &schema.fields).map(|field| &field.name);
        let has_same_names = glance.and_then(Glance::header).is_some_and(|header| names.eq(header));
        config.source_column_match = has_same_names.then_some(ColumnMatch::Name);
    }
    if !was_read_rightly || lacks_types && !is_beyond_flags(&config, &surveyed.totals) {
        match unless_invalid(survey_again(&config, sources, progress))? {
            Ok(again) => surveyed = again,
            Err(_) => return Ok(Advice::clean(given, config, None, false)),
        }
    }
    Ok(conclude(given, config, keeps_schema, &surveyed))
}

/// `given`, with flags for what detection would have had to find.
fn with_dialect(given: &LoadConfig, dialect: Dialect, skip: u64) -> LoadConfig {
    let unless = |default: u8, byte: u8| (byte != default).then(|| char::from(byte).to_string());
    LoadConfig {
        autodetect: None,
        column_name_character_map: None,
        skip_leading_rows: Some(skip).filter(|&rows| rows > 0),
        field_delimiter: unless(b',', dialect.delimiter),
        quote: dialect.quote.map_or(Some(String::new()), |quote| unless(b'"', quote)),
        ..given.clone()
    }
}

/// STRING columns with legal names. One that the header leaves unnamed is named for its position.
fn text_columns(header: Option<&[String]>, width: usize) -> Result<Schema> {
    let mut header = header.unwrap_or_default().to_vec();
    header.resize(width, String::new());
    for (position, cell) in header.iter_mut().enumerate() {
        if cell.trim().is_empty() {
            *cell = naming::generated(Type::String, position);
        }
    }
    let fields = naming::columns_for(&header, None)?.into_iter();
    Ok(Schema { fields: fields.map(|field| Field::new(field.name, Type::String)).collect() })
}

fn is_beyond_flags(config: &LoadConfig, totals: &Totals) -> bool {
    totals.malformed_rows > config.max_bad_records.unwrap_or(0)
        || totals.needs.contains(&Need::OtherEncoding)
}

/// Allows quoted line breaks, and notes whether there are any.
fn survey_again(
    config: &LoadConfig,
    sources: Sources<'_>,
    progress: &Progress,
) -> Result<Surveyed> {
    let load = audit(&LoadConfig { allow_quoted_newlines: Some(true), ..config.clone() })?;
    let reading = Reading::new(&load, sources)?;
    let rules = Rules {
        width: None,
        table_offset: 0,
        wants_short_rows: config.allow_jagged_rows == Some(true),
        describes_all: false,
        seeks_quoted_newlines: true,
    };
    let mut totals = Totals::default();
    let columns = Survey::new(&reading, rules, progress).with_witnesses()?.run(|observed| {
        totals.add(observed.totals);
        Ok(if is_beyond_flags(config, &totals) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    })?;
    Ok(Surveyed { totals, columns })
}

fn conclude(
    given: &LoadConfig,
    mut config: LoadConfig,
    keeps_schema: bool,
    surveyed: &Surveyed,
) -> Advice {
    let needs = |need| surveyed.totals.needs.contains(&need);
    if needs(Need::QuotedNewlines) {
        config.allow_quoted_newlines = Some(true);
    }
    if needs(Need::KeptControls) {
        config.preserve_ascii_control_characters = Some(true);
    }
    let split = needs(Need::SmallerFiles)
        || needs(Need::SmallerFilesForQuotedNewlines) && config.allow_quoted_newlines == Some(true);
    let mixes_columns =
        needs(Need::MatchingByName) && !keeps_schema && config.source_column_match.is_none();
    if split || mixes_columns || is_beyond_flags(&config, &surveyed.totals) {
        config.allow_jagged_rows.take_if(|_| needs(Need::WholeRows));
        let encoding = needs(Need::OtherEncoding).then_some("windows-1252");
        return Advice::clean(given, config, encoding, split);
    }

    let mut typed_by_cleaning = Vec::new();
    let fields = config.schema.iter_mut().flat_map(|schema| &mut schema.fields);
    for (column, field) in fields.enumerate() {
        if needs(Need::Nullable(column)) {
            field.mode = Mode::Nullable;
        }
        if keeps_schema && !needs(Need::OtherType(column)) {
            continue;
        }
        let (evidence, decision) = surveyed.columns[column];
        let is_standard =
            !evidence.needs_rewriting() && decision.spelling.mark == DecimalMark::Point;
        let ty = if is_standard { decision.ty } else { Type::String };
        if !keeps_schema && field.name == naming::generated(Type::String, column) {
            field.name = naming::generated(ty, column);
        }
        if ty != decision.ty {
            typed_by_cleaning.push(Field::new(&field.name, decision.ty));
        }
        // A quoted empty field is NULL in every type but text.
        let mode = if ty == Type::String { field.mode } else { Mode::Nullable };
        *field =
            Field { mode, description: field.description.take(), ..Field::new(&field.name, ty) };
    }
    if config.schema.as_ref().is_some_and(|schema| schema.validate().is_err()) {
        return Advice::clean(given, config, None, false);
    }
    Advice::Load {
        config: Box::new(config),
        typed_by_cleaning,
        changes_crlf: needs(Need::KeptCrlf),
    }
}
