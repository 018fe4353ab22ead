//! The aggregates that compare their values: extremes, quantiles and the most frequent.

use std::collections::VecDeque;
use std::ops::Range;

use arrow::array::{Array, ArrayRef, DynComparator, UInt64Array, make_comparator};
use arrow::compute::SortOptions;
use datafusion::functions_aggregate::min_max::{max_udaf, min_udaf};
use loadbay_schema::Type;
use loadbay_schema::text::Value;

use super::frames::take_rows;
use super::function::only;
use super::{Aggregate, Frames, Order, Shortcut, count, integer_from};
use crate::kernel::kernel;
use crate::keys::{self, HIGHEST_NAN, LOWEST_NAN, with_one_nan};
use crate::nested::records;
use crate::signature::Invocation;
use crate::{Extreme, Fallible, Member, Nulls, Ty, Typed};

/// The most quantiles or top values that a call can ask for.
const MAX_NUMBER: usize = 100_000;

fn comparator(values: &ArrayRef, nan: f64, options: SortOptions) -> Fallible<DynComparator> {
    let values = with_one_nan(values, nan);
    make_comparator(&values, &values, options).map_err(|error| error.to_string())
}

/// MIN or MAX. Either is NaN if some value is.
pub(super) fn extreme(mut call: Invocation<'_>, extreme: Extreme) -> Fallible<Typed> {
    let (builtin, nan, with_nan): (_, _, fn(_) -> _) = match extreme {
        Extreme::Min => (min_udaf(), LOWEST_NAN, keys::nan_lowest),
        Extreme::Max => (max_udaf(), HIGHEST_NAN, keys::nan_highest),
    };
    let mut aggregate = Aggregate::new(move |frames| {
        let compare =
            comparator(frames.key, nan, SortOptions::new(extreme == Extreme::Max, false))?;
        // The rows that no later row beats, the best of them first.
        let (mut contenders, mut end) = (VecDeque::new(), 0);
        frames.pick(|frame| {
            for row in end..frame.end {
                while contenders.pop_back_if(|last| compare(row, *last).is_lt()).is_some() {}
                contenders.push_back(row);
            }
            end = frame.end;
            while contenders.pop_front_if(|first| *first < frame.start).is_some() {}
            contenders.front().copied()
        })
    });
    aggregate.order = Order::Compared;
    let value = &mut call.args[0];
    if !matches!(value.ty, Ty::Range(_) | Ty::Scalar(Type::Interval)) {
        value.expr = with_nan(value.clone());
        aggregate.shortcut = Some(Shortcut::Builtin(builtin));
    }
    call.modifiers.distinct = false;
    aggregate.call(call)
}

/// The last argument, which says how many values are wanted.
fn number(call: &Invocation<'_>) -> Fallible<usize> {
    let what = format!("Argument {} to {}", call.args.len(), call.name);
    let number = integer_from(1, &call.args[call.args.len() - 1], &what)?;
    if number > MAX_NUMBER {
        Err(format!("{what} must be at most {MAX_NUMBER}"))
    } else {
        Ok(number)
    }
}

pub(super) fn quantiles(call: Invocation<'_>) -> Fallible<Typed> {
    let number = number(&call)?;
    let reduce = move |frames: Frames<'_>| {
        let values = &frames.columns[0];
        frames.lists(values, |rows| {
            rows.clone().next_back().filter(|&last| values.is_valid(last))?;
            let (start, count) = (rows.start, rows.len());
            let below = move |nth: usize| (nth * count).div_ceil(number).saturating_sub(1);
            Some((0..number + 1).map(move |nth| start + below(nth)))
        })
    };
    Aggregate::new(reduce).sorted().by_default(Nulls::Ignore).call(call)
}

pub(super) fn top_count(call: Invocation<'_>) -> Fallible<Typed> {
    let score = Member { name: Some("count".into()), ty: Type::Int64.into() };
    top(call, score, |runs| (count::rows().reduce)(runs))
}

pub(super) fn top_sum(mut call: Invocation<'_>, total: Aggregate) -> Fallible<Typed> {
    if call.modifiers.safe {
        return Err("SAFE.APPROX_TOP_SUM is not supported".into());
    }
    let ty = call.args[1].ty.clone();
    call.args[1] = kernel("weight", vec![call.args[1].clone()], ty.clone(), |call| {
        call.map(|weight: Value<'_>| match is_negative(&weight) {
            true => Err("APPROX_TOP_SUM does not support negative or NaN weights".into()),
            false => Ok(weight),
        })
    });
    top(call, Member { name: Some("sum".into()), ty }, move |runs| {
        let weights = &runs.columns[1];
        let (columns, ranges) = match weights.nulls() {
            Some(nulls) => {
                let kept = only(nulls, &runs.columns[1..2], runs.ranges.to_vec())?;
                (kept.columns, kept.ranges)
            }
            None => (vec![weights.clone()], runs.ranges.to_vec()),
        };
        (total.reduce)(Frames { columns: &columns, ranges: &ranges, ..runs })
    })
}

/// Whether a number is below zero, or NaN.
pub(crate) fn is_negative(number: &Value<'_>) -> bool {
    match number {
        Value::Int(number) => *number < 0,
        Value::Float(number) => *number < 0.0 || number.is_nan(),
        Value::Numeric(number) => *number < 0,
        Value::BigNumeric(number) => number.is_negative(),
        _ => false,
    }
}

/// The values with the highest scores. `scores` gives those of runs of equal values.
fn top(
    mut call: Invocation<'_>,
    score: Member,
    scores: impl Fn(Frames<'_>) -> Fallible<ArrayRef> + Send + Sync + 'static,
) -> Fallible<Typed> {
    let (number, columns) = (number(&call)?, call.args.len() - 1);
    let members = [Member { name: Some("value".into()), ty: call.args[0].ty.clone() }, score];
    call.returns = Ty::Struct(members.clone().into()).array();
    let reduce = move |frames: Frames<'_>| {
        let (runs, groups) = runs(frames)?;
        let scores = scores(Frames { ranges: &runs, returns: &members[1].ty, ..frames })?;
        let compare = comparator(&scores, LOWEST_NAN, SortOptions::new(true, false))?;
        let mut ranking = Vec::from_iter(0..runs.len());
        groups.iter().for_each(|group| ranking[group.clone()].sort_by(|&a, &b| compare(a, b)));
        let firsts = UInt64Array::from_iter_values(runs.iter().map(|run| run.start as u64));
        let columns = vec![take_rows(&frames.columns[0], &firsts)?, scores];
        Frames { ranges: &groups, ..frames }
            .lists(&records(&members, columns, None, runs.len()), |runs| {
                (!runs.is_empty()).then(|| ranking[runs].iter().copied().take(number))
            })
    };
    Aggregate { columns, nulls: Nulls::Respect, ..Aggregate::new(reduce) }.sorted().call(call)
}

type Ranges = Vec<Range<usize>>;

/// The runs of equal values in sorted frames, and which of the runs each frame has.
fn runs(frames: Frames<'_>) -> Fallible<(Ranges, Ranges)> {
    let compare = comparator(frames.key, LOWEST_NAN, SortOptions::default())?;
    let (mut runs, mut groups) = (Ranges::new(), Ranges::new());
    for frame in frames.ranges {
        let first = runs.len();
        for row in frame.clone() {
            match runs[first..].last_mut() {
                Some(run) if compare(run.start, row).is_eq() => run.end += 1,
                _ => runs.push(row..row + 1),
            }
        }
        groups.push(first..runs.len());
    }
    Ok((runs, groups))
}
