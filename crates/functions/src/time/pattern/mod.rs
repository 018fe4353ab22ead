//! The FORMAT and PARSE functions, whose patterns are made of elements such as `%Y`.

mod read;
mod write;

use arrow::array::ArrayRef;
use loadbay_schema::Type;
use loadbay_schema::calendar::split_days;
use loadbay_schema::text::Cursor;

use super::values::{Micros, moment_type};
use super::zone::Zones;
use crate::Fallible;
use crate::kernel::Call;
use crate::memo::Memo;
pub(super) use write::Local;

/// What an element tells of.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    Date,
    Time,
    DateAndTime,
    Zone,
}

impl Subject {
    pub(super) fn is_in(self, ty: Type) -> bool {
        match self {
            Self::Date => ty != Type::Time,
            Self::Time => ty != Type::Date,
            Self::DateAndTime => matches!(ty, Type::DateTime | Type::Timestamp),
            Self::Zone => ty == Type::Timestamp,
        }
    }
}

enum Piece<'a> {
    Text(char),
    Element(Element<'a>),
    /// An element that the type does not have, as it is written.
    Foreign(&'a str),
}

#[derive(Clone, Copy)]
struct Element<'a> {
    written: &'a str,
    /// One of C's, which change the padding or the case.
    flag: Option<u8>,
    width: Option<usize>,
    extension: Extension,
    letter: char,
}

/// What stands between `%` and the letter.
#[derive(Clone, Copy, PartialEq)]
enum Extension {
    None,
    /// `E`.
    Plain,
    /// `E3`.
    Digits(usize),
    /// `E*`.
    Full,
}

impl<'a> Element<'a> {
    /// `cursor` is at a `%`. `None` if the pattern ends before the element does.
    fn read(cursor: &mut Cursor<'a>) -> Option<Self> {
        let start = cursor.rest;
        cursor.eat(b'%');
        let flag = cursor.one_of(b"-_0^");
        let width = cursor.number(1..=2).map(|width| width as usize);
        let extension = match cursor.one_of(b"EO:") {
            None | Some(b'O') => Extension::None,
            Some(_) if cursor.eat(b'*') => Extension::Full,
            Some(_) => {
                cursor.number(1..=2).map_or(Extension::Plain, |it| Extension::Digits(it as usize))
            }
        };
        let letter = cursor.rest.chars().next()?;
        cursor.rest = &cursor.rest[letter.len_utf8()..];
        let written = &start[..start.len() - cursor.rest.len()];
        Some(Self { written, flag, width, extension, letter })
    }

    fn subject(self) -> Option<Subject> {
        let is_among = |letters: &str| letters.contains(self.letter);
        match self.letter {
            'T' if self.extension == Extension::Plain => None,
            'c' | 's' => Some(Subject::DateAndTime),
            'Z' | 'z' => Some(Subject::Zone),
            _ if is_among("AaBbhCDdeFGgJjmQUuVWwxYy") => Some(Subject::Date),
            _ if is_among("fHIklMPpRrSTX") => Some(Subject::Time),
            _ => None,
        }
    }

    /// The pattern that the element is short for.
    fn expansion(self) -> Option<&'static str> {
        Some(match self.letter {
            'c' => "%a %b %e %H:%M:%S %Y",
            'D' | 'x' => "%m/%d/%y",
            'F' => "%Y-%m-%d",
            'R' => "%H:%M",
            'r' => "%I:%M:%S %p",
            'T' if self.extension == Extension::Plain => "T",
            'T' | 'X' => "%H:%M:%S",
            'n' => "\n",
            't' => "\t",
            _ => return None,
        })
    }
}

fn compile(pattern: &str, ty: Type) -> Vec<Piece<'_>> {
    let (mut cursor, mut pieces) = (Cursor::new(pattern), Vec::new());
    while let Some(first) = cursor.rest.chars().next() {
        let rest = cursor.rest;
        if first != '%' {
            cursor.rest = &rest[first.len_utf8()..];
            pieces.push(Piece::Text(first));
            continue;
        }
        match Element::read(&mut cursor) {
            None => pieces.push(Piece::Foreign(rest)),
            Some(element) if element.letter == '%' => pieces.push(Piece::Text('%')),
            Some(element) if element.subject().is_some_and(|subject| !subject.is_in(ty)) => {
                pieces.push(Piece::Foreign(element.written));
            }
            Some(element) => match element.expansion() {
                Some(pattern) => pieces.extend(compile(pattern, ty)),
                None => pieces.push(Piece::Element(element)),
            },
        }
    }
    pieces
}

/// An element that the type does not have is copied as text.
pub(super) fn format(call: Call<'_>) -> Fallible<ArrayRef> {
    let (ty, mut zones, mut patterns) = (moment_type(&call.types[1]), Zones::new(), Memo::new());
    call.map(|(pattern, Micros(moment), zone): (&str, Micros, Option<&str>)| {
        let pieces = patterns.get(pattern, |pattern| Ok(compile(pattern, ty)))?;
        Ok(Local::new(moment, zones.minutes_east(moment, zone)?).text(pieces))
    })
}

pub(super) fn parse(call: Call<'_>) -> Fallible<ArrayRef> {
    let (ty, mut zones, mut patterns) = (moment_type(call.returns), Zones::new(), Memo::new());
    let checked = |pattern| {
        let pieces = compile(pattern, ty);
        match pieces
            .iter()
            .find_map(|it| if let Piece::Foreign(it) = it { Some(*it) } else { None })
        {
            Some("%") => Err("Format string cannot end with a single '%'".to_owned()),
            Some(element) => Err(format!(
                "Invalid format: {element} is not allowed for the {} type.",
                ty.sql_name()
            )),
            None => Ok(pieces),
        }
    };
    call.map(|(pattern, text, zone): (&str, &str, Option<&str>)| {
        let moment = read::moment(text, patterns.get(pattern, checked)?, zone, &mut zones)?;
        Ok(Micros(if ty == Type::Time { split_days(moment).1 } else { moment }))
    })
}
