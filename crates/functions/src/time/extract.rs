//! EXTRACT.

use std::iter::zip;

use arrow::array::ArrayRef;
use loadbay_schema::Type;
use loadbay_schema::calendar::{
    MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, civil_from_days,
    split_days,
};
use loadbay_schema::text::Interval;

use super::civil::{self, SUNDAY};
use super::convert::{map_civil, to_civil};
use super::unit::{Unit, invalid_part};
use crate::coerce::{self, coerce, type_names};
use crate::kernel::{Call, kernel};
use crate::{Fallible, Typed};

/// What EXTRACT takes from a civil time.
#[derive(Clone, Copy)]
enum Part {
    /// A kernel of its own, so that no row pays for a call.
    OfDate(fn(Call<'_>) -> Fallible<ArrayRef>),
    /// The week of the year, where weeks start on this day.
    Week(i32),
    /// A count of `unit` microseconds within the next larger unit.
    OfTime { unit: i64, within: i64 },
    /// A DATE, a TIME or a DATETIME.
    Whole(Type),
}

impl Part {
    fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "YEAR" => Self::OfDate(|call| of_days(call, |days| civil_from_days(days).0)),
            "QUARTER" => {
                Self::OfDate(|call| of_days(call, |days| civil_from_days(days).1.div_ceil(3)))
            }
            "MONTH" => Self::OfDate(|call| of_days(call, |days| civil_from_days(days).1)),
            "DAY" => Self::OfDate(|call| of_days(call, |days| civil_from_days(days).2)),
            "DAYOFWEEK" => {
                Self::OfDate(|call| of_days(call, |days| civil::days_since(SUNDAY, days) + 1))
            }
            "DAYOFYEAR" => {
                Self::OfDate(|call| of_days(call, |days| civil::days_into_year(days) + 1))
            }
            "ISOYEAR" => Self::OfDate(|call| of_days(call, civil::iso_year)),
            "ISOWEEK" => Self::OfDate(|call| of_days(call, civil::iso_week)),
            "DATE" => Self::Whole(Type::Date),
            "TIME" => Self::Whole(Type::Time),
            "DATETIME" => Self::Whole(Type::DateTime),
            _ => match Unit::from_name(name)? {
                Unit::Week(first) => Self::Week(first),
                Unit::Fixed(unit) => {
                    let larger = [MICROS_PER_SECOND, MICROS_PER_MINUTE, MICROS_PER_HOUR];
                    let within = larger.into_iter().find(|&larger| larger > unit);
                    Self::OfTime { unit, within: within.unwrap_or(MICROS_PER_DAY) }
                }
                Unit::Months(_) | Unit::IsoYear => return None,
            },
        })
    }

    fn is_in(self, ty: Type) -> bool {
        match self {
            _ if ty == Type::Timestamp => true,
            Self::OfDate(_) | Self::Week(_) => ty != Type::Time,
            Self::OfTime { .. } => ty != Type::Date,
            Self::Whole(part) => ty == Type::DateTime && part != ty,
        }
    }

    fn extract(self, call: Call<'_>) -> Fallible<ArrayRef> {
        match self {
            Self::OfDate(kernel) => kernel(call),
            Self::Week(first) => of_days(call, |days| civil::week_of_year(first, days)),
            Self::OfTime { unit, within } => {
                map_civil(call, |civil| Ok(civil.rem_euclid(within) / unit))
            }
            Self::Whole(_) => to_civil(call),
        }
    }
}

/// `part` takes the days since 1970.
fn of_days<N: Into<i64>>(call: Call<'_>, part: impl Fn(i32) -> N) -> Fallible<ArrayRef> {
    map_civil(call, |civil| Ok(part(split_days(civil).0).into()))
}

pub(super) fn is_part(name: &str) -> bool {
    Part::from_name(name).is_some()
}

/// Each field has the sign of the part that it lies in.
fn interval_field(name: &str) -> Option<fn(Interval) -> i64> {
    Some(match name {
        "YEAR" => |it| it.months / 12,
        "MONTH" => |it| it.months % 12,
        "DAY" => |it| it.days,
        "HOUR" => |it| it.micros / MICROS_PER_HOUR,
        "MINUTE" => |it| it.micros / MICROS_PER_MINUTE % 60,
        "SECOND" => |it| it.micros / MICROS_PER_SECOND % 60,
        "MILLISECOND" => |it| it.micros % MICROS_PER_SECOND / 1000,
        "MICROSECOND" => |it| it.micros % MICROS_PER_SECOND,
        _ => return None,
    })
}

/// `EXTRACT(part FROM value [AT TIME ZONE zone])`.
pub fn extract(part: &str, value: Typed, zone: Option<Typed>) -> Fallible<Typed> {
    let name = part.to_ascii_uppercase();
    let part = Part::from_name(&name).ok_or_else(|| invalid_part(&name))?;
    let ty = match coerce::cost(&value, &Type::Timestamp.into()) {
        Some(_) => Type::Timestamp,
        None => value.ty.scalar().unwrap_or(Type::Struct),
    };
    let fits = match &zone {
        Some(zone) => ty == Type::Timestamp && coerce::cost(zone, &Type::String.into()).is_some(),
        None => ty.is_temporal() || ty == Type::Interval,
    };
    let args: Vec<_> = [value].into_iter().chain(zone).collect();
    if !fits {
        let types = type_names(&args);
        return Err(format!(
            "No matching signature for function EXTRACT for argument types: {types}"
        ));
    }
    let args = zip(args, [ty, Type::String]).map(|(arg, ty)| coerce(arg, &ty.into()));
    let (args, label) = (args.collect::<Fallible<_>>()?, format!("EXTRACT_{name}"));
    let extracted = if ty == Type::Interval {
        interval_field(&name)
            .map(|field| kernel(label, args, Type::Int64, move |call| call.map(|it| Ok(field(it)))))
    } else {
        let returns = if let Part::Whole(ty) = part { ty } else { Type::Int64 };
        part.is_in(ty).then(|| kernel(label, args, returns, move |call| part.extract(call)))
    };
    extracted.ok_or_else(|| {
        format!("EXTRACT from {} does not support the {name} date part", ty.sql_name())
    })
}
