//! INTERVAL text: `Y-M D H:M:S[.F]`, or an ISO 8601 duration.

use std::fmt::Write;

use super::cursor::Cursor;
use super::shown;
use crate::calendar::MICROS_PER_SECOND;

const SECOND: i128 = MICROS_PER_SECOND as i128;
const MINUTE: i128 = 60 * SECOND;
const HOUR: i128 = 60 * MINUTE;
const MAX_YEARS: i128 = 10_000;
const MAX_DAYS: i128 = 366 * MAX_YEARS;

/// The three parts never carry into each other, and each has its own sign.
#[derive(Default)]
struct Interval {
    months: i128,
    days: i128,
    micros: i128,
}

pub(super) fn canonical(text: &str) -> Result<String, String> {
    let read = |cursor: &mut Cursor| if cursor.eat(b'P') { iso(cursor) } else { standard(cursor) };
    let Interval { months, days, micros } = Cursor::whole(text.trim_ascii(), read)
        .ok_or_else(|| format!("Invalid INTERVAL value '{}'", shown(text)))?;
    if months.abs() > 12 * MAX_YEARS || days.abs() > MAX_DAYS || micros.abs() > 24 * MAX_DAYS * HOUR
    {
        return Err(format!("Value {} is out of range of INTERVAL", shown(text)));
    }
    let split = |part: i128| (if part < 0 { "-" } else { "" }, part.abs());
    let ((month_sign, months), (sign, micros)) = (split(months), split(micros));
    let mut out = format!("{month_sign}{}-{} {days} ", months / 12, months % 12);
    let _ =
        write!(out, "{sign}{}:{}:{}", micros / HOUR, micros / MINUTE % 60, micros / SECOND % 60);
    let _ = match micros % SECOND {
        0 => Ok(()),
        fraction if fraction % 1000 == 0 => write!(out, ".{:03}", fraction / 1000),
        fraction => write!(out, ".{fraction:06}"),
    };
    Ok(out)
}

fn standard(cursor: &mut Cursor) -> Option<Interval> {
    let months = sign(cursor) * (12 * part(cursor, b'-')? + part(cursor, b' ')?);
    let days = sign(cursor) * part(cursor, b' ')?;
    let micros = sign(cursor)
        * (HOUR * part(cursor, b':')?
            + MINUTE * part(cursor, b':')?
            + SECOND * whole(cursor)?
            + fraction(cursor)?);
    Some(Interval { months, days, micros })
}

fn iso(cursor: &mut Cursor) -> Option<Interval> {
    let (mut interval, mut in_time) = (Interval::default(), false);
    loop {
        in_time = in_time || cursor.eat(b'T');
        let (sign, count, fraction) = (sign(cursor), whole(cursor)?, fraction(cursor)?);
        match (in_time, cursor.one_of(b"YMWDHS")?, fraction) {
            (false, b'Y', 0) => interval.months += sign * count * 12,
            (false, b'M', 0) => interval.months += sign * count,
            (false, b'W', 0) => interval.days += sign * count * 7,
            (false, b'D', 0) => interval.days += sign * count,
            (true, b'H', 0) => interval.micros += sign * count * HOUR,
            (true, b'M', 0) => interval.micros += sign * count * MINUTE,
            (true, b'S', _) => interval.micros += sign * (count * SECOND + fraction),
            _ => return None,
        }
        if cursor.rest.is_empty() {
            return Some(interval);
        }
    }
}

fn sign(cursor: &mut Cursor) -> i128 {
    if cursor.one_of(b"+-") == Some(b'-') { -1 } else { 1 }
}

fn whole(cursor: &mut Cursor) -> Option<i128> {
    cursor.digits().parse::<i64>().ok().map(i128::from)
}

/// A number and the mark that ends it.
fn part(cursor: &mut Cursor, end: u8) -> Option<i128> {
    whole(cursor).filter(|_| cursor.eat(end))
}

/// The microseconds after a decimal point, if there is one.
fn fraction(cursor: &mut Cursor) -> Option<i128> {
    let nanos = if cursor.eat(b'.') { cursor.nanoseconds(1..=9)? } else { 0 };
    nanos.is_multiple_of(1000).then(|| (nanos / 1000).into())
}
