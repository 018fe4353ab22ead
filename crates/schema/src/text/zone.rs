//! Time zones as GoogleSQL spells them.

use jiff::tz::{Offset, TimeZone};

use super::cursor::Cursor;

/// Reads a name from the tz database, or an offset such as `-8`, `+05:30`, `+0530` or `UTC+1`.
pub fn parse_time_zone(text: &str) -> Option<TimeZone> {
    match parse_offset(text) {
        Some(offset) => Some(TimeZone::fixed(offset)),
        None => TimeZone::get(text).ok().filter(|zone| !zone.is_unknown()),
    }
}

/// Reads `UTC` or `[UTC]{+|-}H[H][[:]MM]`.
pub(super) fn parse_offset(text: &str) -> Option<Offset> {
    Cursor::whole(text, |cursor| {
        if cursor.eat_word("UTC") && cursor.rest.is_empty() {
            return Some(Offset::UTC);
        }
        let negative = cursor.one_of(b"+-")? == b'-';
        let hours = cursor.number(1..=2)?;
        let minutes = if cursor.eat(b':') {
            cursor.number(1..=2)?
        } else {
            cursor.number(2..=2).unwrap_or(0)
        };
        offset(negative, hours, minutes)
    })
}

/// GoogleSQL's offsets reach 14 hours either way.
pub(super) fn offset(negative: bool, hours: u32, minutes: u32) -> Option<Offset> {
    if minutes > 59 || (hours, minutes) > (14, 0) {
        return None;
    }
    let seconds = (hours * 3600 + minutes * 60) as i32;
    Offset::from_seconds(if negative { -seconds } else { seconds }).ok()
}
