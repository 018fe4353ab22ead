//! `CAST ... FORMAT` between text and moments. Text is read as a load with a format reads it.

use arrow::array::ArrayRef;
use loadbay_schema::Type;
use loadbay_schema::calendar::split_days;
use loadbay_schema::text::{Cursor, Format, read_quoted, shown};

use super::civil::{SUNDAY, days_since};
use super::pattern::{Local, Subject};
use super::values::{Micros, moment_type};
use super::zone::Zones;
use crate::kernel::{Call, Kernel};
use crate::memo::Memo;
use crate::{Fallible, Ty, Typed};

/// `CAST(value AS to FORMAT format)`, if it is between a STRING and a moment.
pub(crate) fn with_format(value: &Typed, to: &Ty, now: i64) -> Option<Kernel> {
    let name = "CAST_FORMAT";
    match (value.ty.scalar()?, to.scalar()?) {
        (from, Type::String) if from.is_temporal() => Some(Kernel::new(name, to.clone(), to_text)),
        (Type::String, ty) if ty.is_temporal() => {
            Some(Kernel::new(name, to.clone(), move |call| from_text(call, now)))
        }
        _ => None,
    }
}

/// The arguments are the text, the format and perhaps a zone. What the format leaves out of the
/// year and month is taken from `now`.
fn from_text(call: Call<'_>, now: i64) -> Fallible<ArrayRef> {
    let (ty, mut zones, mut formats) = (moment_type(call.returns), Zones::new(), Memo::new());
    let mut last_zone = None;
    call.map(|(text, source, zone): (&str, &str, Option<&str>)| {
        if zone != std::mem::replace(&mut last_zone, zone) {
            formats = Memo::new();
        }
        let format = formats
            .get(source, |source| Format::new(source, ty, split_days(zones.civil(now, zone)?).0))?;
        let stored = format.cast(text, ty, zones.get(zone)?).ok_or_else(|| {
            format!(
                "Failed to parse input string {:?} with format {:?}",
                shown(text),
                shown(source)
            )
        })?;
        Ok(Micros::from_stored(stored, ty))
    })
}

/// The arguments are the moment, the format and perhaps a zone.
fn to_text(call: Call<'_>) -> Fallible<ArrayRef> {
    let (ty, mut zones, mut formats) = (moment_type(&call.types[0]), Zones::new(), Memo::new());
    call.map(|(Micros(moment), source, zone): (Micros, &str, Option<&str>)| {
        let pieces = formats.get(source, |source| compile(source, ty))?;
        let local = Local::new(moment, zones.minutes_east(moment, zone)?);
        Ok(pieces.iter().map(|piece| piece.text(&local)).collect::<String>())
    })
}

type Spell = fn(&Local) -> String;

enum Piece<'a> {
    Text(String),
    /// Letters take their case from the element as it is `written`.
    Element {
        written: &'a str,
        spell: Spell,
    },
    Fraction(usize),
}

/// Each name comes before those that it starts with.
const ELEMENTS: &[(&[&str], Subject, Spell)] = &[
    (&["YYYY", "RRRR"], Subject::Date, |it| format!("{:04}", it.year)),
    (&["YYY"], Subject::Date, |it| format!("{:03}", it.year % 1000)),
    (&["YY", "RR"], Subject::Date, |it| format!("{:02}", it.year % 100)),
    (&["Y"], Subject::Date, |it| format!("{}", it.year % 10)),
    (&["MM"], Subject::Date, |it| format!("{:02}", it.month)),
    (&["MONTH"], Subject::Date, |it| it.month_name().into()),
    (&["MON"], Subject::Date, |it| it.month_name()[..3].into()),
    (&["DAY"], Subject::Date, |it| it.weekday_name().into()),
    (&["DY"], Subject::Date, |it| it.weekday_name()[..3].into()),
    (&["DDD"], Subject::Date, |it| format!("{:03}", it.day_of_year())),
    (&["DD"], Subject::Date, |it| format!("{:02}", it.day)),
    (&["D"], Subject::Date, |it| format!("{}", days_since(SUNDAY, it.days) + 1)),
    (&["HH24"], Subject::Time, |it| format!("{:02}", it.hour)),
    (&["HH12", "HH"], Subject::Time, |it| format!("{:02}", it.hour_of_twelve())),
    (&["MI"], Subject::Time, |it| format!("{:02}", it.minute)),
    (&["SSSSS"], Subject::Time, |it| format!("{:05}", it.hour * 3600 + it.minute * 60 + it.second)),
    (&["SS"], Subject::Time, |it| format!("{:02}", it.second)),
    (&["A.M.", "P.M."], Subject::Time, |it| if it.hour < 12 { "A.M." } else { "P.M." }.into()),
    (&["AM", "PM"], Subject::Time, |it| it.meridian().into()),
    (&["TZH"], Subject::Zone, |it| format!("{}{:02}", it.offset_sign, it.offset_hours)),
    (&["TZM"], Subject::Zone, |it| format!("{:02}", it.offset_minutes)),
];

fn compile(source: &str, ty: Type) -> Fallible<Vec<Piece<'_>>> {
    let (mut cursor, mut pieces) = (Cursor::new(source), Vec::new());
    while !cursor.rest.is_empty() {
        if let Some(mark) = cursor.one_of(b"-./,';: ") {
            pieces.push(Piece::Text(char::from(mark).into()));
        } else if cursor.eat(b'"') {
            pieces.push(Piece::Text(read_quoted(&mut cursor)?));
        } else {
            let start = source.len() - cursor.rest.len();
            let (subject, piece) = element(&mut cursor)
                .ok_or_else(|| format!("Cannot find matched format element at {start}"))?;
            if !subject.is_in(ty) {
                let name = source[start..source.len() - cursor.rest.len()].to_ascii_uppercase();
                return Err(format!("{} does not support '{name}'", ty.sql_name()));
            }
            pieces.push(piece);
        }
    }
    Ok(pieces)
}

fn element<'a>(cursor: &mut Cursor<'a>) -> Option<(Subject, Piece<'a>)> {
    if cursor.eat_word("FF") {
        let digits = cursor.number(1..=1).filter(|&digits| digits > 0)?;
        return Some((Subject::Time, Piece::Fraction(digits as usize)));
    }
    let rest = cursor.rest;
    ELEMENTS.iter().find_map(|&(names, subject, spell)| {
        let name = names.iter().find(|name| cursor.eat_word(name))?;
        Some((subject, Piece::Element { written: &rest[..name.len()], spell }))
    })
}

impl Piece<'_> {
    fn text(&self, local: &Local) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Fraction(digits) => local.fraction(*digits),
            Self::Element { written, spell } => match written.as_bytes() {
                [b'a'..=b'z', ..] => spell(local).to_ascii_lowercase(),
                [_, b'a'..=b'z', ..] => spell(local),
                _ => spell(local).to_ascii_uppercase(),
            },
        }
    }
}
