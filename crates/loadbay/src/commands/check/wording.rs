//! What helps with each cause.

use loadbay_api::LoadConfig;
use loadbay_load::check::{Effect, Group, Loss, Problem, SAMPLE_ROWS};
use loadbay_schema::Type;

use crate::commands::load::hint_for_row;

pub(super) fn hint(group: &Group, config: &LoadConfig) -> Option<String> {
    let example = group.examples.first()?;
    let for_row = || hint_for_row(example.place.as_ref()?, config).map(|hint| hint.text);
    let as_text = || {
        Some(format!("a STRING column keeps `{}` as it is written", group.column.as_ref()?.name))
    };
    let text = match group.problem {
        Problem::IllegalName => {
            "give a schema, or `--column_name_character_map=V2` to replace such characters"
        }
        Problem::DuplicateName | Problem::ReservedName | Problem::GeneratedNames => {
            "a schema gives the columns their names"
        }
        Problem::ColumnOrder => "`--source_column_match=NAME` follows the header",
        Problem::BackslashQuote => {
            "BigQuery knows no backslash escapes; a quote inside quotes is written twice"
        }
        Problem::LongRow => "a value that holds the delimiter needs quotes",
        Problem::MissingColumn => {
            "`--allow_jagged_rows` hides this, and loads the values into the wrong columns"
        }
        Problem::TypeChange => {
            return Some(format!(
                "BigQuery takes its types from {SAMPLE_ROWS} rows of one file; give it a schema"
            ));
        }
        Problem::NulByte
        | Problem::UnclosedQuote
        | Problem::StrayQuote
        | Problem::ShortRow
        | Problem::BadValue
        | Problem::RequiredMissing
        | Problem::EmptyWithNullMarker
            if group.effect == Effect::RefusesRow =>
        {
            return for_row();
        }
        Problem::Lost(Loss::Undecodable) => "give the file's encoding with `--encoding`",
        Problem::Lost(Loss::ControlCharacter) => "`--preserve_ascii_control_characters` keeps it",
        Problem::Lost(Loss::ReplacementCharacter) => {
            "`loadbay clean --replace_fffd=TEXT` replaces it"
        }
        Problem::DoubtfulType | Problem::Lost(_)
            if group.column.as_ref().is_some_and(|column| column.ty != Type::String) =>
        {
            return as_text();
        }
        _ => return None,
    };
    Some(text.into())
}
