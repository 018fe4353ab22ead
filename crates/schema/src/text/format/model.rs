//! Splits a format into elements and checks that they make sense together.

use crate::Type;
use crate::text::cursor::Cursor;

#[derive(Debug)]
pub(super) enum Token {
    Literal(String),
    Whitespace,
    /// A `packed` element touches another run of digits, so it must fill its width.
    Element {
        element: Element,
        packed: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Element {
    Year,
    /// So many digits, which replace the end of the current year.
    YearEnd(u8),
    /// Two digits, in the hundred years around the nearest turn of a century.
    NearestYear,
    YearWithComma,
    Month,
    MonthAbbreviation,
    MonthName,
    Day,
    DayOfYear,
    Hour24,
    Hour12,
    Meridian,
    Minute,
    Second,
    SecondOfDay,
    Fraction(u8),
    OffsetHours,
    OffsetMinutes,
}

/// Each name comes before those that it starts with.
const NAMES: [(&str, Element); 33] = [
    ("YYYY", Element::Year),
    ("YYY", Element::YearEnd(3)),
    ("YY", Element::YearEnd(2)),
    ("Y,YYY", Element::YearWithComma),
    ("Y", Element::YearEnd(1)),
    ("RRRR", Element::Year),
    ("RR", Element::NearestYear),
    ("MM", Element::Month),
    ("MONTH", Element::MonthName),
    ("MON", Element::MonthAbbreviation),
    ("DDD", Element::DayOfYear),
    ("DD", Element::Day),
    ("HH24", Element::Hour24),
    ("HH12", Element::Hour12),
    ("HH", Element::Hour12),
    ("A.M.", Element::Meridian),
    ("P.M.", Element::Meridian),
    ("AM", Element::Meridian),
    ("PM", Element::Meridian),
    ("MI", Element::Minute),
    ("SSSSS", Element::SecondOfDay),
    ("SS", Element::Second),
    ("FF1", Element::Fraction(1)),
    ("FF2", Element::Fraction(2)),
    ("FF3", Element::Fraction(3)),
    ("FF4", Element::Fraction(4)),
    ("FF5", Element::Fraction(5)),
    ("FF6", Element::Fraction(6)),
    ("FF7", Element::Fraction(7)),
    ("FF8", Element::Fraction(8)),
    ("FF9", Element::Fraction(9)),
    ("TZH", Element::OffsetHours),
    ("TZM", Element::OffsetMinutes),
];

impl Element {
    /// The parts of a value that the element sets. No two elements may share one.
    fn parts(self) -> &'static [&'static str] {
        match self {
            Self::Year | Self::YearEnd(_) | Self::NearestYear | Self::YearWithComma => &["YEAR"],
            Self::Month | Self::MonthAbbreviation | Self::MonthName => &["MONTH"],
            Self::Day => &["DAY"],
            Self::DayOfYear => &["DAY", "MONTH"],
            Self::Hour24 => &["HOUR", "MERIDIAN_INDICATOR"],
            Self::Hour12 => &["HOUR"],
            Self::Meridian => &["MERIDIAN_INDICATOR"],
            Self::Minute => &["MINUTE"],
            Self::Second => &["SECOND"],
            Self::SecondOfDay => &["SECOND", "MINUTE", "HOUR", "MERIDIAN_INDICATOR"],
            Self::Fraction(_) => &["SUBSECOND"],
            Self::OffsetHours => &["TIME_ZONE"],
            Self::OffsetMinutes => &["TIME_ZONE_MINUTE"],
        }
    }

    fn suits(self, ty: Type) -> bool {
        match self.parts()[0] {
            "YEAR" | "MONTH" | "DAY" => ty != Type::Time,
            "TIME_ZONE" | "TIME_ZONE_MINUTE" => ty == Type::Timestamp,
            _ => ty != Type::Date,
        }
    }

    fn ends_with_digit(self) -> bool {
        !matches!(self, Self::MonthAbbreviation | Self::MonthName | Self::Meridian)
    }

    fn starts_with_digit(self) -> bool {
        self.ends_with_digit() && self != Self::OffsetHours
    }
}

pub(super) fn compile(source: &str, ty: Type) -> Result<Vec<Token>, String> {
    // Whitespace around a value is ignored, so it is around a format too.
    let source = source.trim_end_matches(' ');
    let mut cursor = Cursor::new(source.trim_start_matches(' '));
    let mut tokens = Vec::new();
    let mut named = Vec::new();
    while !cursor.rest.is_empty() {
        let token = if let Some(&(name, element)) =
            NAMES.iter().find(|(name, _)| cursor.eat_word(name))
        {
            check_element(name, element, ty, &named)?;
            named.push((name, element));
            let mut packed = false;
            if let Some(Token::Element { element: before, packed: before_packed }) =
                tokens.last_mut()
            {
                packed = before.ends_with_digit() && element.starts_with_digit();
                *before_packed |= packed;
            }
            Token::Element { element, packed }
        } else if let Some(mark) = cursor.one_of(b"-./,';:") {
            Token::Literal(char::from(mark).into())
        } else if cursor.eat(b' ') {
            cursor.rest = cursor.rest.trim_start_matches(' ');
            Token::Whitespace
        } else if cursor.eat(b'"') {
            Token::Literal(read_quoted(&mut cursor)?)
        } else {
            return Err(format!(
                "Cannot find matched format element at {}. Write formats like YYYY-MM-DD\"T\"HH24:MI:SS.FF3, with other text in double quotes",
                source.len() - cursor.rest.len()
            ));
        };
        tokens.push(token);
    }
    let has = |wanted| named.iter().any(|&(_, element)| element == wanted);
    match (has(Element::Hour12), has(Element::Meridian)) {
        (true, false) => Err("Format element in category MERIDIAN_INDICATOR is required when format element 'HH' or 'HH12' exists; the 24-hour clock is 'HH24'".into()),
        (false, true) => Err("Format element 'HH' or 'HH12' is required when a format element in category MERIDIAN_INDICATOR exists".into()),
        _ => Ok(tokens),
    }
}

fn check_element(
    name: &str,
    element: Element,
    ty: Type,
    earlier: &[(&str, Element)],
) -> Result<(), String> {
    if !element.suits(ty) {
        return Err(format!(
            "Format element in category {} ('{name}') is not allowed for output type {}",
            element.parts()[0],
            ty.sql_name()
        ));
    }
    for (other_name, other) in earlier {
        if let Some(part) = element.parts().iter().find(|part| other.parts().contains(part)) {
            return Err(format!(
                "More than one format element in category {part} exist: '{other_name}' and '{name}'"
            ));
        }
    }
    Ok(())
}

/// Reads the rest of a quoted literal in a format, with its closing quote.
pub fn read_quoted(cursor: &mut Cursor) -> Result<String, String> {
    let mut literal = String::new();
    let mut chars = cursor.rest.chars();
    loop {
        match chars.next().ok_or("Cannot find matching \" for quoted literal")? {
            '"' => break,
            '\\' => literal.push(
                chars
                    .next()
                    .filter(|c| matches!(c, '"' | '\\'))
                    .ok_or("Unsupported escape sequence in quoted literal")?,
            ),
            c => literal.push(c),
        }
    }
    cursor.rest = chars.as_str();
    Ok(literal)
}
