//! Values as text.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Value, decimal, float};
use crate::Type;
use crate::calendar::{self, MICROS_PER_SECOND};

/// Where text goes. Bytes are quicker than a `String`, which has to check what it is given.
pub trait TextOut {
    fn push_text(&mut self, text: &str);
    fn push_ascii(&mut self, text: &[u8]);
}

impl TextOut for String {
    #[inline]
    fn push_text(&mut self, text: &str) {
        self.push_str(text);
    }

    #[inline]
    fn push_ascii(&mut self, text: &[u8]) {
        self.push_str(str::from_utf8(text).expect("ASCII is UTF-8"));
    }
}

impl TextOut for Vec<u8> {
    #[inline]
    fn push_text(&mut self, text: &str) {
        self.extend_from_slice(text.as_bytes());
    }

    #[inline]
    fn push_ascii(&mut self, text: &[u8]) {
        self.extend_from_slice(text);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// As `bq` prints.
    Output,
    /// As `CAST(value AS STRING)` gives.
    Cast,
}

/// Appends `value` as `bq` prints it in tables, JSON and CSV. A load reads it back unchanged.
#[inline]
pub fn write_value(value: &Value<'_>, ty: Type, out: &mut impl TextOut) {
    write(value, ty, Style::Output, out);
}

#[inline(always)]
pub(super) fn write(value: &Value<'_>, ty: Type, style: Style, out: &mut impl TextOut) {
    match (value, ty, style) {
        (Value::Bool(value), ..) => out.push_text(if *value { "true" } else { "false" }),
        (Value::Int(days), Type::Date, _) => write_date(*days as i32, out),
        (Value::Int(micros), Type::Time, _) => write_time(*micros, style, out),
        (Value::Int(micros), Type::DateTime | Type::Timestamp, _) => {
            let (days, time) = calendar::split_days(*micros);
            write_date(days, out);
            out.push_text(if (ty, style) == (Type::DateTime, Style::Output) { "T" } else { " " });
            write_time(time, style, out);
            if (ty, style) == (Type::Timestamp, Style::Cast) {
                out.push_text("+00");
            }
        }
        (Value::Int(number), ..) => out.push_text(itoa::Buffer::new().format(*number)),
        (Value::Float(number), _, Style::Output) => float::write_shortest(*number, out),
        (Value::Float(number), _, Style::Cast) => out.push_text(&float::cast_to_text(*number)),
        (Value::Numeric(units), ..) => {
            let mut buffer = itoa::Buffer::new();
            let units = match i64::try_from(*units) {
                Ok(narrow) => buffer.format(narrow),
                Err(_) => buffer.format(*units),
            };
            decimal::write(units, decimal::NUMERIC_SCALE, out);
        }
        (Value::BigNumeric(units), ..) => {
            decimal::write(&units.to_string(), decimal::BIGNUMERIC_SCALE, out);
        }
        (Value::Bytes(bytes), Type::Bytes, Style::Output) => out.push_text(&STANDARD.encode(bytes)),
        (Value::Bytes(text), ..) => out.push_text(&String::from_utf8_lossy(text)),
    }
}

#[inline]
fn write_date(days: i32, out: &mut impl TextOut) {
    let (year, month, day) = calendar::civil_from_days(days);
    let year = year as u32;
    if year > 9999 {
        out.push_text(itoa::Buffer::new().format(year / 10_000));
    }
    let [[a, b], [c, d], [e, f], [g, h]] = [year / 100, year, month, day].map(last_two_digits);
    out.push_ascii(&[a, b, c, d, b'-', e, f, b'-', g, h]);
}

#[inline]
fn write_time(micros: i64, style: Style, out: &mut impl TextOut) {
    let (seconds, fraction) = (micros / MICROS_PER_SECOND, micros % MICROS_PER_SECOND);
    let (seconds, fraction) = (seconds as u32, fraction as u32);
    let [[a, b], [c, d], [e, f]] =
        [seconds / 3600, seconds / 60 % 60, seconds % 60].map(last_two_digits);
    out.push_ascii(&[a, b, b':', c, d, b':', e, f]);
    if fraction == 0 {
        return;
    }
    let [[a, b], [c, d], [e, f]] =
        [fraction / 10_000, fraction / 100, fraction].map(last_two_digits);
    if style == Style::Cast && fraction % 1000 == 0 {
        out.push_ascii(&[b'.', a, b, c]);
    } else {
        out.push_ascii(&[b'.', a, b, c, d, e, f]);
    }
}

/// An extract writes millions, for which `write!` is too slow.
#[inline(always)]
fn last_two_digits(number: u32) -> [u8; 2] {
    const PAIRS: [[u8; 2]; 100] = {
        let (mut pairs, mut number) = ([[0; 2]; 100], 0);
        while number < 100 {
            pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
            number += 1;
        }
        pairs
    };
    PAIRS[number as usize % 100]
}
