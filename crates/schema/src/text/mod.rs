//! The text form of each value, shared by CSV loads, `CAST` and output.
//!
//! Loads ([`FieldParser`]) and casts ([`cast_from_string`]) accept different spellings and word
//! their errors differently, but read digits, dates and JSON with the same code.

mod cast;
mod cursor;
mod decimal;
mod field_parser;
mod float;
mod format;
mod geography;
mod interval;
mod json;
mod load_formats;
mod nested;
mod range;
mod spelling;
mod temporal;
mod value;
mod write;
mod zone;

use std::borrow::Cow;

pub use cast::{cast_from_string, cast_to_string};
pub use cursor::Cursor;
pub use field_parser::{FieldParser, UNABLE_TO_PARSE};
pub use format::{Format, read_quoted};
pub use interval::Interval;
pub use json::parse_json;
pub use load_formats::{FormatOptions, LoadFormats};
pub use nested::{JsonWriter, write_json};
pub use range::Range;
pub use spelling::{DateOrder, DecimalMark, SpelledMoment, SpelledNumber, Spelling};
pub use value::{Value, value_at};
pub use write::{TextOut, write_value};
pub use zone::parse_time_zone;

/// `text` as an error message quotes it. A field can be 100 MB long, and jobs keep their errors.
pub fn shown(text: &str) -> Cow<'_, str> {
    const MAX_BYTES: usize = 1000;
    if text.len() <= MAX_BYTES {
        return text.into();
    }
    format!("{}...", &text[..text.floor_char_boundary(MAX_BYTES)]).into()
}
