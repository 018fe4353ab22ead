//! One JSON value as a value of its column.

use std::ops::Range;

use loadbay_csv::Values;
use loadbay_csv::bigquery::parse_detected;
use loadbay_schema::text::{
    DecimalMark, FieldParser, SpelledNumber, UNABLE_TO_PARSE, Value, cast_from_string, shown,
};
use loadbay_schema::{ExpiredKeys, Field, Type};

use super::decoder::{Options, Shared};
use super::lexer::{Fault, Kind, Lexer, Parsed};
use super::short_decimal::ShortDecimal;

pub(super) struct Leaf {
    path: String,
    ty: Type,
    parser: FieldParser,
    /// Whether the column has no parameter or format to apply.
    is_plain: bool,
    /// The values whose partitions have expired.
    expired: Option<Range<i64>>,
}

impl Leaf {
    pub(super) fn new(field: &Field, path: &str, options: &Options) -> Self {
        let parser = FieldParser::new(field, &options.formats);
        let keys = options.expired.as_ref().filter(|_| path == field.name);
        let expired = keys.and_then(|keys| keys.in_column(field));
        Self {
            path: path.into(),
            ty: field.ty,
            is_plain: parser.reads_standard_form(),
            parser,
            expired,
        }
    }

    /// Whether a value of this kind may be one of the column's.
    #[inline(always)]
    pub(super) fn takes(&self, kind: Kind, shared: &Shared) -> bool {
        match kind {
            Kind::Bool | Kind::Number | Kind::String => true,
            Kind::Null => self.ty == Type::Json && !shared.options.quoted_json,
            Kind::Array => self.ty == Type::Json,
            Kind::Object => matches!(self.ty, Type::Json | Type::Geography | Type::Range),
        }
    }

    #[inline(always)]
    pub(super) fn read(
        &self,
        kind: Kind,
        lexer: &mut Lexer<'_>,
        values: &mut Values,
        shared: &mut Shared,
    ) -> Parsed {
        let Shared { options, heap, scratch, .. } = shared;
        let text = match kind {
            Kind::String if self.ty != Type::Json || options.quoted_json => {
                lexer.scalar(kind, scratch)?
            }
            Kind::Number | Kind::Bool => lexer.scalar(kind, scratch)?,
            _ => lexer.skip(scratch)?,
        };
        match (&mut *values, self.ty, kind) {
            (Values::Bytes(spans), Type::String, _) if self.is_plain => {
                spans.push(heap.push(text.as_bytes()));
                return Ok(());
            }
            (Values::Int(values), Type::Int64, _) if let Ok(value) = text.parse() => {
                values.push(value);
                return Ok(());
            }
            (Values::Numeric(values), ..)
                if self.is_plain
                    && let Some(number) = ShortDecimal::read(text) =>
            {
                values.push(number.numeric());
                return Ok(());
            }
            (Values::Float(values), ..) if let Some(number) = ShortDecimal::read(text) => {
                values.push(number.float());
                return Ok(());
            }
            (Values::Bool(values), _, Kind::Bool) => {
                values.push(text == "true");
                return Ok(());
            }
            _ => {}
        }
        match (values, self.convert(kind, text, options)?) {
            (Values::Bool(values), Value::Bool(value)) => values.push(value),
            (_, Value::Int(key)) if self.expired.as_ref().is_some_and(|it| it.contains(&key)) => {
                return Err(self.fault(ExpiredKeys::DETAIL.into(), text));
            }
            (Values::Int(values), Value::Int(value)) => values.push(value),
            (Values::Float(values), Value::Float(value)) => values.push(value),
            (Values::Numeric(values), Value::Numeric(value)) => values.push(value),
            (Values::BigNumeric(values), Value::BigNumeric(value)) => values.push(value),
            (Values::Bytes(spans), Value::Bytes(value)) => spans.push(heap.push(&value)),
            _ => unreachable!("a column's parser gives values of the column's type"),
        }
        Ok(())
    }

    pub(super) fn convert<'t>(
        &self,
        kind: Kind,
        text: &'t str,
        options: &Options,
    ) -> Parsed<Value<'t>> {
        let value = match (self.ty, kind) {
            (Type::Date | Type::Time | Type::DateTime | Type::Bytes, Kind::Number | Kind::Bool) => {
                let ty = self.ty.sql_name();
                Err(format!("Could not convert non-string JSON value to {ty} type"))
            }
            (Type::Range, Kind::Object) => self.range(text),
            (Type::Int64, Kind::Number) => whole_number(text),
            _ if options.sampled => parse_detected(&self.parser, self.ty, text),
            _ => self.parser.parse(text),
        };
        value.map_err(|detail| self.fault(detail, text))
    }

    /// Reads `{"start": ..., "end": ...}`, where a bound may be null or absent.
    fn range(&self, object: &str) -> Result<Value<'static>, String> {
        let (mut bounds, mut scratch) = ([None, None], String::new());
        let read = Lexer::new(object).object(|lexer| {
            let key = lexer.key(&mut scratch)?;
            let slot = ["start", "end"].iter().position(|name| key.eq_ignore_ascii_case(name));
            let slot = slot.map(|at| &mut bounds[at]).filter(|bound| bound.is_none());
            let slot = slot.ok_or_else(|| Fault::new(None, "A RANGE has one start and one end"))?;
            let kind = lexer.kind()?;
            *slot = Some(lexer.scalar(kind, &mut scratch)?.to_owned());
            Ok(())
        });
        read.map_err(|fault| fault.0.message)?;
        let [start, end] = bounds.each_ref().map(|bound| bound.as_deref().unwrap_or("NULL"));
        self.parser.parse(&format!("[{start}, {end})")).map(Value::into_owned)
    }

    #[cold]
    fn fault(&self, mut detail: String, text: &str) -> Fault {
        if detail == UNABLE_TO_PARSE {
            detail = match self.ty {
                Type::Date => format!("Invalid date: '{}'", shown(text)),
                Type::Float64 => "Could not convert value to double".into(),
                ty => format!("Could not convert value to {}", ty.api_name().to_lowercase()),
            };
        }
        let (detail, path) = (detail.trim_end_matches('.'), &self.path);
        Fault::new(Some(path), format!("{detail}. Field: {path}; Value: {}", shown(text)))
    }
}

/// Reads a number such as `5.0` or `1e3`.
fn whole_number(text: &str) -> Result<Value<'static>, String> {
    const UNITS: i128 = 1_000_000_000;
    let is_exact =
        SpelledNumber::read(text, DecimalMark::Point).is_some_and(|it| it.fits(Type::Numeric));
    let whole = match cast_from_string(text, Type::Numeric) {
        Ok(Value::Numeric(units)) if is_exact && units % UNITS == 0 => {
            i64::try_from(units / UNITS).ok()
        }
        _ => None,
    };
    whole.map(Value::Int).ok_or_else(|| UNABLE_TO_PARSE.into())
}
