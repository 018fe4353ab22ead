//! Expected values come from BigQuery's documentation, from jiff and from the standard library.

mod arrow;
mod calendar;
mod canonical;
mod casts;
mod formats;
mod json;
mod loads;
mod names;
mod nested;
mod numbers;
mod schemas;

use loadbay_schema::text::{FieldParser, FormatOptions, LoadFormats, Value, write_value};
use loadbay_schema::{Field, Schema};

/// One column under one load's options.
struct Column {
    field: Field,
    parser: FieldParser,
}

impl Column {
    fn new(type_text: &str) -> Self {
        Self::with(type_text, FormatOptions::default())
    }

    fn exact(type_text: &str) -> Self {
        Self::with(type_text, FormatOptions { exact: true, ..FormatOptions::default() })
    }

    fn with(type_text: &str, options: FormatOptions) -> Self {
        Self::of(Schema::parse_inline(&format!("c:{type_text}")).unwrap().fields.remove(0), options)
    }

    fn of(field: Field, options: FormatOptions) -> Self {
        Self { parser: FieldParser::new(&field, &LoadFormats::new(options).unwrap()), field }
    }

    fn print(&self, value: &Value) -> String {
        let mut text = String::new();
        write_value(value, self.field.ty, &mut text);
        text
    }

    /// Each text loads, and prints as its partner.
    #[track_caller]
    fn reads(&self, cases: &[(&str, &str)]) {
        for &(text, expected) in cases {
            let printed = self.parser.parse(text).map(|value| self.print(&value));
            assert_eq!(printed.as_deref(), Ok(expected), "{text:?}");
        }
    }

    /// Each text is refused with `detail`, in which `{}` stands for the text.
    #[track_caller]
    fn refuses(&self, detail: &str, texts: &[&str]) {
        for text in texts {
            assert_eq!(self.parser.parse(text), Err(detail.replace("{}", text)), "{text:?}");
        }
    }
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, impl ToString>, part: &str) {
    let message = result.map_err(|error| error.to_string()).expect_err(part);
    assert!(message.contains(part), "{message:?} lacks {part:?}");
}
