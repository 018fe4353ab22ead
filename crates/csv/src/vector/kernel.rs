//! Picks the kernel for a column.

use fearless_simd::{Level, dispatch};
use loadbay_schema::{ConversionRules, Type};

use super::lanes::{Lanes, first_bytes, repeat, text};
use super::{float, number, time};
use crate::detect::{BoolWords, Limits};
use crate::layout::Target;
use crate::{Layout, Values};

/// Converts the fields that a kernel is sure of, and lists the others as undecided.
pub(super) fn convert(
    level: Level,
    layout: &Layout,
    target: &Target,
    limits: Limits,
    lanes: &mut Lanes<'_>,
    values: &mut Values,
) {
    let field = &target.plan.field;
    let point = target.plan.spelling.unwrap_or_default().mark.byte();
    let standard = target.parser.reads_standard_form();
    match (field.ty, &mut *values) {
        (_, Values::Bool(values)) => dispatch!(level, _ => bools(lanes, limits.bool_words, values)),
        (_, Values::Float(values)) => {
            dispatch!(level, _ => float::plain(lanes, point, limits, values));
            if lanes.undecided.len() >= 4 && limits.largest_unit > 1.0 {
                dispatch!(level, _ => float::scientific(lanes, point, limits, values));
            }
        }
        (Type::Int64, Values::Int(values)) => {
            let range = match layout.options.rules.on_key_out_of_range {
                Some(_) => (0, ConversionRules::MAX_KEY),
                None if limits.round_trip => {
                    (1 - number::FLOAT_SAFE as i64, number::FLOAT_SAFE as i64 - 1)
                }
                None => (i64::MIN, i64::MAX),
            };
            dispatch!(level, _ => number::ints(lanes, range, values));
        }
        (Type::Date, Values::Int(values)) if standard => {
            dispatch!(level, _ => time::dates(lanes, values))
        }
        (Type::Time, Values::Int(values)) if standard => {
            dispatch!(level, _ => time::times(lanes, values))
        }
        (ty, Values::Int(values)) if standard => {
            dispatch!(level, _ => time::date_times(lanes, ty == Type::Timestamp, values));
        }
        (_, Values::Numeric(values)) => {
            dispatch!(level, _ => number::numerics(lanes, field, point, limits, values));
        }
        (_, Values::BigNumeric(values)) => {
            let mut numerics = Vec::new();
            dispatch!(level, _ => number::numerics(lanes, field, point, limits, &mut numerics));
            *values = numerics.into_iter().map(number::widen).collect();
        }
        (_, values) => {
            values.resize(lanes.spans.len());
            lanes.undecided.extend(0..lanes.spans.len() as u32);
        }
    }
    if let (Some(expired), Values::Int(keys)) = (&target.expired, values) {
        let found = (0..).zip(&*keys).filter(|(_, key)| expired.contains(key));
        lanes.undecided.extend(found.map(|(index, _)| index));
        lanes.undecided.sort_unstable();
        lanes.undecided.dedup();
    }
}

#[inline(always)]
fn bools(lanes: &mut Lanes<'_>, allowed: BoolWords, values: &mut Vec<bool>) {
    lanes.convert(
        values,
        |_| [0],
        #[inline(always)]
        |[word], len| {
            // Only letters have this bit, so no control character turns into a digit.
            let lower = first_bytes(word | (word & repeat(0x40)) >> 1, len);
            let mut found = 0;
            for (position, spelling) in BoolWords::ALL.iter().enumerate() {
                let is_it = (lower == text(spelling.as_bytes())) & (len == spelling.len() as u64);
                found |= u64::from(is_it) << position;
            }
            (found & u64::from(BoolWords::TRUE) != 0, found & u64::from(allowed.0) != 0)
        },
    );
}
