//! A rough look at a cell, enough to tell a header from data and one dialect from another.

use loadbay_schema::text::{DateOrder, DecimalMark, SpelledMoment, SpelledNumber};

use super::{BoolWords, is_null_word};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Blank,
    Bool,
    Number,
    Moment,
    /// Text that nobody would name a column: an address, a link, a code made mostly of digits.
    Datum,
    Text,
}

impl Kind {
    pub(crate) fn of(cell: &str) -> Self {
        let cell = cell.trim();
        let digits = cell.bytes().filter(u8::is_ascii_digit).count();
        let is_number = |mark| SpelledNumber::read(cell, mark).is_some();
        let is_moment = |order| SpelledMoment::read(cell, order).is_some();
        let is_clock =
            || cell.contains(':') && cell.bytes().all(|byte| byte == b':' || byte.is_ascii_digit());
        if cell.is_empty() || is_null_word(cell) {
            Self::Blank
        } else if BoolWords::of(cell).0 != 0 {
            Self::Bool
        } else if is_number(DecimalMark::Point) || is_number(DecimalMark::Comma) || cell == "NaN" {
            Self::Number
        } else if digits > 0
            && (is_moment(DateOrder::DayFirst) || is_moment(DateOrder::MonthFirst) || is_clock())
        {
            Self::Moment
        } else if digits >= 3 && 2 * digits >= cell.len()
            || cell.contains("://")
            || cell.starts_with("0x")
            || is_address(cell)
        {
            Self::Datum
        } else {
            Self::Text
        }
    }

    pub(crate) fn is_typed(self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::Moment)
    }
}

fn is_address(cell: &str) -> bool {
    cell.split_once('@').is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
}
