//! What each cause is called, by programs and by people.

use loadbay_schema::Cause;

use super::{Effect, Finding, Group, Loss, Problem, Verdict};
use crate::counted;

impl Verdict {
    pub fn code(self) -> &'static str {
        match self {
            Self::Loads => "loads",
            Self::Damages => "damages",
            Self::Fails => "fails",
        }
    }
}

impl Effect {
    pub fn code(self) -> &'static str {
        match self {
            Self::FailsJob => "failsJob",
            Self::RefusesRow => "refusesRow",
            Self::Damages => "damages",
            Self::Harmless => "harmless",
        }
    }
}

impl Problem {
    /// The name that programs know a cause by.
    pub fn code(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::SizeLimit => "sizeLimit",
            Self::Encoding => "encoding",
            Self::ByteOrderMark => "byteOrderMark",
            Self::Delimiter => "delimiter",
            Self::QuoteCharacter => "quoteCharacter",
            Self::TitleAsData => "titleAsData",
            Self::HeaderAsData => "headerAsData",
            Self::DataAsHeader => "dataAsHeader",
            Self::ColumnOrder => "columnOrder",
            Self::IllegalName => "illegalName",
            Self::DuplicateName => "duplicateName",
            Self::ReservedName => "reservedName",
            Self::GeneratedNames => "generatedNames",
            Self::NulByte => "nulByte",
            Self::BackslashQuote => "backslashQuote",
            Self::UnclosedQuote => "unclosedQuote",
            Self::StrayQuote => "strayQuote",
            Self::LongRow => "longRow",
            Self::MissingColumn => "missingColumn",
            Self::ShortRow => "shortRow",
            Self::TypeChange => "typeChange",
            Self::BadValue => "badValue",
            Self::RequiredMissing => "requiredMissing",
            Self::EmptyWithNullMarker => "emptyWithNullMarker",
            Self::DoubtfulType => "doubtfulType",
            Self::Lost(Loss::Undecodable) => "undecodable",
            Self::Lost(Loss::ControlCharacter) => "controlCharacter",
            Self::Lost(Loss::QuotedCrlf) => "quotedCrlf",
            Self::Lost(Loss::ReplacementCharacter) => "replacementCharacter",
            Self::Lost(Loss::LeadingZeros) => "leadingZeros",
            Self::Lost(Loss::PlusSign) => "plusSign",
            Self::Lost(Loss::Hexadecimal) => "hexadecimal",
            Self::Lost(Loss::Digits) => "lostDigits",
            Self::Lost(Loss::TimePrecision) => "timePrecision",
            Self::Lost(Loss::Rounding) => "rounding",
            Self::Lost(Loss::Json) => "jsonLoss",
        }
    }
}

impl Group {
    pub fn title(&self) -> String {
        let column = self.column.as_ref();
        let place = column.map(|column| format!(" in `{}` ({})", column.name, column.type_text()));
        let place = place.unwrap_or_default();
        let rows = |what: &str| format!("{} with {what}{place}", counted(self.count, "row"));
        let names = |what: &str| counted(self.count, &format!("{what} column name"));
        match self.problem {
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
                format!("{} with values out of line", counted(self.count, "short row"))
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
}

impl Finding {
    /// What to say at the caret.
    pub fn label(&self) -> String {
        let fields = |found: usize, expected| {
            format!("{} instead of {expected}", counted(found as u64, "field"))
        };
        let is_loaded = self.effect != Effect::RefusesRow;
        match (self.problem, self.place.as_ref().map(|place| &place.cause)) {
            (Problem::ShortRow, Some(&Cause::ShortRow { found, expected })) => {
                fields(found, expected) + if is_loaded { "; the rest become NULL" } else { "" }
            }
            (Problem::LongRow, Some(&Cause::LongRow { found, expected })) => {
                fields(found, expected)
                    + if is_loaded { "; the surplus gets a column of its own" } else { "" }
            }
            _ => self.message.clone(),
        }
    }
}
