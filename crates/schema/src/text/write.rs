//! Values as text.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Value, decimal, float};
use crate::Type;
use crate::calendar::{self, MICROS_PER_SECOND};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// As `bq` prints.
    Output,
    /// As `CAST(value AS STRING)` gives.
    Cast,
}

/// Appends `value` as `bq` prints it in tables, JSON and CSV. A load reads it back unchanged.
pub fn write_value(value: &Value<'_>, ty: Type, out: &mut String) {
    write(value, ty, Style::Output, out);
}

pub(super) fn write(value: &Value<'_>, ty: Type, style: Style, out: &mut String) {
    match (value, ty, style) {
        (Value::Bool(value), ..) => out.push_str(if *value { "true" } else { "false" }),
        (Value::Int(days), Type::Date, _) => write_date(*days as i32, out),
        (Value::Int(micros), Type::Time, _) => write_time(*micros, style, out),
        (Value::Int(micros), Type::DateTime | Type::Timestamp, _) => {
            let (days, time) = calendar::split_days(*micros);
            write_date(days, out);
            out.push(if (ty, style) == (Type::DateTime, Style::Output) { 'T' } else { ' ' });
            write_time(time, style, out);
            if (ty, style) == (Type::Timestamp, Style::Cast) {
                out.push_str("+00");
            }
        }
        (Value::Int(number), ..) => out.push_str(itoa::Buffer::new().format(*number)),
        (Value::Float(number), _, Style::Output) => float::write_shortest(*number, out),
        (Value::Float(number), _, Style::Cast) => float::write_cast(*number, out),
        (Value::Numeric(units), ..) => decimal::write(units, decimal::NUMERIC_SCALE, out),
        (Value::BigNumeric(units), ..) => decimal::write(units, decimal::BIGNUMERIC_SCALE, out),
        (Value::Bytes(bytes), Type::Bytes, Style::Output) => STANDARD.encode_string(bytes, out),
        (Value::Bytes(text), ..) => out.push_str(&String::from_utf8_lossy(text)),
    }
}

fn write_date(days: i32, out: &mut String) {
    let (year, month, day) = calendar::civil_from_days(days);
    write_digits::<4>(year as u32, out);
    for part in [month, day] {
        out.push('-');
        write_digits::<2>(part, out);
    }
}

fn write_time(micros: i64, style: Style, out: &mut String) {
    let (seconds, fraction) = (micros / MICROS_PER_SECOND, micros % MICROS_PER_SECOND);
    let (seconds, fraction) = (seconds as u32, fraction as u32);
    write_digits::<2>(seconds / 3600, out);
    for part in [seconds / 60 % 60, seconds % 60] {
        out.push(':');
        write_digits::<2>(part, out);
    }
    if fraction == 0 {
        return;
    }
    out.push('.');
    if style == Style::Cast && fraction % 1000 == 0 {
        write_digits::<3>(fraction / 1000, out);
    } else {
        write_digits::<6>(fraction, out);
    }
}

/// Pads `number` with zeros. An extract writes millions, for which `write!` is too slow.
fn write_digits<const WIDTH: usize>(number: u32, out: &mut String) {
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(number);
    out.extend((digits.len()..WIDTH).map(|_| '0'));
    out.push_str(digits);
}
