//! Which calls keep the order of a moment, so that a filter on them can rule out partitions.

use datafusion::logical_expr::Expr;
use datafusion::logical_expr::expr::ScalarFunction;
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use loadbay_schema::text::parse_time_zone;

use super::unit::Unit;
use crate::kernel::Kernel;

/// Whether the result of `call` never falls as its first argument grows, and is NULL only for NULL.
pub fn never_falls(call: &ScalarFunction) -> bool {
    let constants = call.args.iter().skip(1).map(text_of).collect::<Option<Vec<_>>>();
    let Some(constants) = constants else { return false };
    if call.func.inner().downcast_ref::<Kernel>().is_none_or(Kernel::is_safe) {
        return false;
    }
    let keeps_dates = |zone| parse_time_zone(zone).is_some_and(|zone| keeps_dates_in_order(&zone));
    match (call.name(), &constants[..]) {
        ("CAST_DATE" | "CAST_DATETIME" | "CAST_TIMESTAMP" | "DATETIME" | "TIMESTAMP", [])
        | ("UNIX_DATE" | "UNIX_SECONDS" | "UNIX_MILLIS" | "UNIX_MICROS", [])
        | ("DATE" | "EXTRACT_DATE" | "EXTRACT_YEAR" | "EXTRACT_ISOYEAR" | "LAST_DAY", [])
        | ("DATE_TRUNC" | "DATETIME_TRUNC" | "TIMESTAMP_TRUNC" | "LAST_DAY", [_]) => true,
        ("DATE" | "EXTRACT_DATE" | "EXTRACT_YEAR" | "EXTRACT_ISOYEAR", [zone]) => keeps_dates(zone),
        ("DATE_TRUNC" | "DATETIME_TRUNC" | "TIMESTAMP_TRUNC", [unit, zone]) => {
            Unit::from_name(unit).is_some_and(|unit| !unit.is_within_day()) && keeps_dates(zone)
        }
        _ => false,
    }
}

fn text_of(argument: &Expr) -> Option<&str> {
    argument.as_literal()?.try_as_str()?
}

/// A few zones have put their clocks back across midnight, and so seen a date twice.
fn keeps_dates_in_order(zone: &TimeZone) -> bool {
    /// The start of 2100, by when every zone follows a yearly rule.
    const HORIZON: Timestamp = Timestamp::constant(4_102_444_800, 0);
    let day =
        |second: i64, offset: Offset| (second + i64::from(offset.seconds())).div_euclid(86_400);
    let mut before = zone.to_offset(Timestamp::MIN);
    zone.following(Timestamp::MIN).take_while(|change| change.timestamp() < HORIZON).all(|change| {
        let (second, old) = (change.timestamp().as_second(), before);
        before = change.offset();
        day(second - 1, old) <= day(second, change.offset())
    })
}
