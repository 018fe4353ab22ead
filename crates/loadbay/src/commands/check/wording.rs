//! What each cause is called, and what helps with it.

use loadbay_api::LoadConfig;
use loadbay_load::check::{Effect, Finding, Group, Loss, Problem, SAMPLE_ROWS};
use loadbay_schema::{Cause, Type};

use crate::commands::load::hint_for_row;
use crate::output::counted;

/// The name that programs know a cause by.
pub(super) fn code(problem: Problem) -> &'static str {
    match problem {
        Problem::Unreadable => "unreadable",
        Problem::SizeLimit => "sizeLimit",
        Problem::Encoding => "encoding",
        Problem::ByteOrderMark => "byteOrderMark",
        Problem::Delimiter => "delimiter",
        Problem::QuoteCharacter => "quoteCharacter",
        Problem::TitleAsData => "titleAsData",
        Problem::HeaderAsData => "headerAsData",
        Problem::DataAsHeader => "dataAsHeader",
        Problem::ColumnOrder => "columnOrder",
        Problem::IllegalName => "illegalName",
        Problem::DuplicateName => "duplicateName",
        Problem::ReservedName => "reservedName",
        Problem::GeneratedNames => "generatedNames",
        Problem::NulByte => "nulByte",
        Problem::BackslashQuote => "backslashQuote",
        Problem::UnclosedQuote => "unclosedQuote",
        Problem::StrayQuote => "strayQuote",
        Problem::LongRow => "longRow",
        Problem::MissingColumn => "missingColumn",
        Problem::ShortRow => "shortRow",
        Problem::TypeChange => "typeChange",
        Problem::BadValue => "badValue",
        Problem::RequiredMissing => "requiredMissing",
        Problem::EmptyWithNullMarker => "emptyWithNullMarker",
        Problem::DoubtfulType => "doubtfulType",
        Problem::Lost(Loss::Undecodable) => "undecodable",
        Problem::Lost(Loss::ControlCharacter) => "controlCharacter",
        Problem::Lost(Loss::QuotedCrlf) => "quotedCrlf",
        Problem::Lost(Loss::ReplacementCharacter) => "replacementCharacter",
        Problem::Lost(Loss::LeadingZeros) => "leadingZeros",
        Problem::Lost(Loss::PlusSign) => "plusSign",
        Problem::Lost(Loss::Hexadecimal) => "hexadecimal",
        Problem::Lost(Loss::Digits) => "lostDigits",
        Problem::Lost(Loss::TimePrecision) => "timePrecision",
        Problem::Lost(Loss::Rounding) => "rounding",
        Problem::Lost(Loss::Json) => "jsonLoss",
    }
}

pub(super) fn title(group: &Group) -> String {
    let column = group.column.as_ref();
    let place = column.map(|column| format!(" in `{}` ({})", column.name, column.type_text()));
    let place = place.unwrap_or_default();
    let rows = |what: &str| format!("{} with {what}{place}", counted(group.count, "row"));
    let names = |what: &str| counted(group.count, &format!("{what} column name"));
    match group.problem {
        Problem::Unreadable => "the job stops".into(),
        Problem::SizeLimit => "too large for BigQuery".into(),
        Problem::Encoding => "the encoding is not given".into(),
        Problem::ByteOrderMark => "the file starts with a byte order mark (BOM)".into(),
        Problem::Delimiter => "the delimiter is not recognised".into(),
        Problem::QuoteCharacter => "the quote character is not recognised".into(),
        Problem::TitleAsData => "a title is taken as data".into(),
        Problem::HeaderAsData => "the header is taken as data".into(),
        Problem::DataAsHeader => "a row of data is taken as a header".into(),
        Problem::ColumnOrder => "the columns are not in the schema's order".into(),
        Problem::IllegalName => names("illegal"),
        Problem::DuplicateName => names("duplicate"),
        Problem::ReservedName => names("reserved"),
        Problem::GeneratedNames => "the columns get names such as `string_field_0`".into(),
        Problem::NulByte => rows("a NUL byte"),
        Problem::BackslashQuote => rows("a backslash-escaped quote"),
        Problem::UnclosedQuote => rows("an unclosed quote"),
        Problem::StrayQuote => rows("a stray quote"),
        Problem::LongRow => rows("too many fields"),
        Problem::MissingColumn => {
            format!("{} with values out of line", counted(group.count, "short row"))
        }
        Problem::ShortRow => rows("too few fields"),
        Problem::TypeChange => rows("a value of another type"),
        Problem::BadValue => rows("a bad value"),
        Problem::RequiredMissing => rows("no value"),
        Problem::EmptyWithNullMarker => rows("an empty field that is not NULL"),
        Problem::DoubtfulType => format!("a doubtful type{place}"),
        Problem::Lost(loss) => rows(match loss {
            Loss::Undecodable => "undecodable bytes",
            Loss::ControlCharacter => "a control character",
            Loss::QuotedCrlf => "a quoted CRLF",
            Loss::ReplacementCharacter => "U+FFFD",
            Loss::LeadingZeros => "leading zeros",
            Loss::PlusSign => "a plus sign",
            Loss::Hexadecimal => "a hexadecimal code",
            Loss::Digits => "too many digits",
            Loss::TimePrecision => "too precise a time",
            Loss::Rounding => "too many decimals",
            Loss::Json => "JSON that is not kept whole",
        }),
    }
}

/// What to say at the caret.
pub(super) fn label(finding: &Finding) -> String {
    let fields = |found: usize, expected| {
        format!("{} instead of {expected}", counted(found as u64, "field"))
    };
    let is_loaded = finding.effect != Effect::RefusesRow;
    match (finding.problem, finding.place.as_ref().map(|place| &place.cause)) {
        (Problem::ShortRow, Some(&Cause::ShortRow { found, expected })) => {
            fields(found, expected) + if is_loaded { "; the rest become NULL" } else { "" }
        }
        (Problem::LongRow, Some(&Cause::LongRow { found, expected })) => {
            fields(found, expected)
                + if is_loaded { "; the surplus gets a column of its own" } else { "" }
        }
        _ => finding.message.clone(),
    }
}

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
