//! Findings about the columns that BigQuery detects.

use loadbay_api::CharacterMap;
use loadbay_csv::bigquery::Sample;
use loadbay_csv::detect::{Decision, Doubt};
use loadbay_csv::{Evidence, Layout};
use loadbay_schema::text::DecimalMark;
use loadbay_schema::{RowError, Type};

use super::finding::{Effect, Finding, Problem};
use super::glance::show;
use crate::naming::{self, NameFault};

/// Every name that fails the job, where BigQuery stops at the first.
pub(super) fn bad_names(sample: &Sample, layout: &Layout, map: CharacterMap) -> Vec<Finding> {
    let names = naming::bigquery_names(sample.header.as_deref().unwrap_or_default(), map);
    let finding = |(column, name): (usize, Result<_, _>)| {
        let (fault, error) = name.err()?;
        let problem = match fault {
            NameFault::Illegal => Problem::IllegalName,
            NameFault::Reserved => Problem::ReservedName,
            NameFault::Duplicate => Problem::DuplicateName,
        };
        let place = show(layout, &sample.block, 0, Some(column));
        // The column has a stand-in for a name, which would only confuse.
        Some(Finding {
            place: Some(RowError { column: None, ..place }),
            ..Finding::failure(problem, error)
        })
    };
    names.enumerate().filter_map(finding).collect()
}

/// Whether a column's values all fit the type that BigQuery detects, and yet mean something else.
pub(super) fn doubtful_type(
    sample: &Sample,
    layout: &Layout,
    column: usize,
    (evidence, decision): &(Evidence, Decision),
) -> Option<Finding> {
    let ty = sample.types[column];
    let (effect, message) = match decision.doubt {
        _ if ty != Type::Bool && !ty.is_number() => return None,
        Some(Doubt::DecimalMark) => (
            Effect::Harmless,
            "BigQuery reads a point as the decimal mark and a comma as grouping thousands. The file does not show whether that is right.",
        ),
        _ if decision.spelling.mark == DecimalMark::Comma => (
            Effect::Damages,
            "The file uses decimal commas, but BigQuery reads a point as the decimal mark and a comma as grouping thousands.",
        ),
        _ if decision.ty != Type::String || !evidence.is_open() => return None,
        _ if ty == Type::Bool => {
            (Effect::Damages, "These seem to be codes, but they become true or false.")
        }
        _ => (Effect::Damages, "These seem to be codes, but they become numbers."),
    };
    let (text, dialect) = (sample.block.text(), sample.dialect);
    let has_value = |&start: &usize| {
        dialect.fields(text, start).nth(column).is_some_and(|field| !field.content(text).is_empty())
    };
    let rows = dialect.records(text).skip(usize::from(sample.header.is_some()));
    let place = rows.map(|row| row.bytes.start).find(has_value);
    Some(Finding {
        column: Some(column),
        place: place.map(|start| show(layout, &sample.block, start, Some(column))),
        ..Finding::general(Problem::DoubtfulType, effect, message)
    })
}
