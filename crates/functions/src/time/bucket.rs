//! DATE_BUCKET, DATETIME_BUCKET and TIMESTAMP_BUCKET.

use arrow::array::ArrayRef;
use loadbay_schema::Type;
use loadbay_schema::calendar::{civil_from_days, days_from_civil, split_days};
use loadbay_schema::text::Interval;

use super::civil::{self, midnight, month_number};
use super::interval;
use super::values::{Micros, moment_type};
use crate::Fallible;
use crate::kernel::Call;

const DEFAULT_ORIGIN: i32 = days_from_civil(1950, 1, 1);

pub(super) fn start(call: Call<'_>) -> Fallible<ArrayRef> {
    let ty = moment_type(call.returns);
    call.map(|(moment, width, origin): (Micros, Interval, Option<Micros>)| {
        check(width, ty)?;
        let origin = origin.map_or(midnight(DEFAULT_ORIGIN), |origin| origin.0);
        let start = match width.months {
            0 => civil::checked(moment.0 - (moment.0 - origin).rem_euclid(interval::length(width))),
            months => start_in_months(moment.0, months, origin),
        };
        start
            .map(Micros)
            .ok_or_else(|| format!("Bucket for {} is out of range", moment.described(ty)))
    })
}

fn check(Interval { months, days, micros }: Interval, ty: Type) -> Result<(), &'static str> {
    let parts = [months, days, micros];
    match ty {
        Type::Date if micros != 0 => {
            Err("Only MONTH and DAY parts are allowed in bucket width INTERVAL")
        }
        Type::Timestamp if months != 0 => {
            Err("Bucket width INTERVAL with non-zero MONTH part is not allowed")
        }
        _ if parts.iter().any(|&part| part < 0) => {
            Err("Negative bucket width INTERVAL is not allowed")
        }
        _ if parts.iter().filter(|&&part| part > 0).count() != 1 => {
            Err("Exactly one non-zero INTERVAL part in bucket width is required")
        }
        _ => Ok(()),
    }
}

fn start_in_months(moment: i64, width: i64, origin: i64) -> Option<i64> {
    let ((days, time), (origin_days, origin_time)) = (split_days(moment), split_days(origin));
    let day = |days| civil_from_days(days).2;
    // The last days of two months are level with each other.
    let is_earlier_in_month = match day(days + 1) == 1 && day(origin_days + 1) == 1 {
        true => time < origin_time,
        false => (day(days), time) < (day(origin_days), origin_time),
    };
    let months = month_number(days) - month_number(origin_days) - i32::from(is_earlier_in_month);
    civil::add_months(origin, (i64::from(months).div_euclid(width) * width).into())
}
