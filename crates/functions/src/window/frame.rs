//! The rows in each row's frame.

use std::cmp::Ordering;
use std::iter::{repeat_n, zip};
use std::ops::Range;
use std::slice;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::partition;
use arrow::datatypes::Float64Type;
use datafusion::logical_expr::Expr;
use datafusion::scalar::ScalarValue;
use loadbay_schema::{Type, i256};

use crate::aggregate::{constant, is_negative};
use crate::coerce::try_coerce;
use crate::math::exact::Exact;
use crate::values::Input;
use crate::{Bound, Fallible, Frame, SortKey, Typed, Unit, Window, keys};

/// A frame clause that has been checked.
#[derive(Debug, Hash)]
pub(crate) struct Framing {
    start: Edge,
    end: Edge,
}

#[derive(Debug, Hash)]
enum Edge {
    Partition,
    /// So many rows after the current one.
    Rows(i64),
    Peers,
    /// Where the sort key is `offset` above the current row's, or below it.
    Distance {
        offset: ScalarValue,
        is_above: bool,
        ascending: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Start,
    End,
}

pub(crate) fn is_whole_partition(window: &Window) -> bool {
    window.frame.as_ref().map_or(window.order_by.is_empty(), is_unbounded)
}

fn is_unbounded(frame: &Frame) -> bool {
    matches!((&frame.start, &frame.end), (Bound::UnboundedPreceding, Bound::UnboundedFollowing))
}

impl Framing {
    pub(crate) fn new(frame: Option<Frame>, order: &[SortKey]) -> Fallible<Self> {
        let Some(frame) = frame else {
            let end = if order.is_empty() { Edge::Partition } else { Edge::Peers };
            return Ok(Self { start: Edge::Partition, end });
        };
        let problem = match (&frame.start, &frame.end) {
            (Bound::UnboundedFollowing, _) => "cannot start at UNBOUNDED FOLLOWING",
            (_, Bound::UnboundedPreceding) => "cannot end at UNBOUNDED PRECEDING",
            (Bound::CurrentRow | Bound::Following(_), Bound::Preceding(_))
            | (Bound::Following(_), Bound::CurrentRow) => "cannot start after it ends",
            _ if frame.unit == Unit::Range && order.is_empty() && !is_unbounded(&frame) => {
                "that is RANGE-based and has a boundary requires an ORDER BY"
            }
            _ => {
                let Frame { unit, start, end } = frame;
                return Ok(Self {
                    start: Edge::new(unit, start, order)?,
                    end: Edge::new(unit, end, order)?,
                });
            }
        };
        Err(format!("A window frame {problem}"))
    }

    /// The columns that [`Self::frames`] needs.
    pub(crate) fn keys(&self, order: &[SortKey]) -> Vec<Expr> {
        let reads_keys = |edge: &Edge| matches!(edge, Edge::Peers | Edge::Distance { .. });
        let order = order.iter().filter(|_| reads_keys(&self.start) || reads_keys(&self.end));
        order.map(|key| keys::exact(key.value.clone())).collect()
    }

    /// The frame of each of a partition's `rows`.
    pub(crate) fn frames(&self, keys: &[ArrayRef], rows: usize) -> Fallible<Vec<Range<usize>>> {
        let starts = self.start.places(Side::Start, keys, rows)?;
        let ends = self.end.places(Side::End, keys, rows)?;
        Ok(zip(starts, ends).map(|(start, end)| start..end.max(start)).collect())
    }
}

impl Edge {
    fn new(unit: Unit, bound: Bound, order: &[SortKey]) -> Fallible<Self> {
        let (offset, follows) = match (bound, unit) {
            (Bound::UnboundedPreceding | Bound::UnboundedFollowing, _) => {
                return Ok(Self::Partition);
            }
            (Bound::CurrentRow, Unit::Rows) => return Ok(Self::Rows(0)),
            (Bound::CurrentRow, Unit::Range) => return Ok(Self::Peers),
            (Bound::Preceding(offset), _) => (offset, false),
            (Bound::Following(offset), _) => (offset, true),
        };
        let ty = match (unit, order) {
            (Unit::Rows, _) => Type::Int64,
            (Unit::Range, [key]) => match key.value.ty.scalar() {
                Some(ty @ (Type::Int64 | Type::Float64 | Type::Numeric | Type::BigNumeric)) => ty,
                _ => {
                    return Err(format!(
                        "ORDER BY key must be numeric in a RANGE-based window with an offset, but has type {}",
                        key.value.ty
                    ));
                }
            },
            (Unit::Range, _) => {
                return Err(
                    "A RANGE-based window with an offset must have exactly one ORDER BY key".into(),
                );
            }
        };
        let offset = Self::offset(offset, ty)?;
        Ok(match (unit, offset) {
            (Unit::Rows, ScalarValue::Int64(Some(rows))) => {
                Self::Rows(if follows { rows } else { -rows })
            }
            (_, offset) => {
                let ascending = order[0].ascending;
                Self::Distance { offset, is_above: follows == ascending, ascending }
            }
        })
    }

    fn offset(offset: Typed, ty: Type) -> Fallible<ScalarValue> {
        const WHAT: &str = "Window framing expression";
        let given = offset.ty.clone();
        let offset = try_coerce(offset, &ty.into()).unwrap_or_else(|| {
            Err(format!("{WHAT} must be of type {}, but has type {given}", ty.sql_name()))
        })?;
        let offset = constant(&offset, WHAT)?;
        if offset.as_value().as_ref().is_some_and(is_negative) {
            return Err(format!("{WHAT} cannot be negative or NaN"));
        }
        ScalarValue::try_from_array(&offset.value, 0).map_err(|error| error.to_string())
    }

    /// For each row, the first row of its frame or the first after it.
    fn places(&self, side: Side, keys: &[ArrayRef], rows: usize) -> Fallible<Vec<usize>> {
        let past = usize::from(side == Side::End);
        let (offset, is_above, ascending) = match self {
            Self::Partition => return Ok(vec![past * rows; rows]),
            Self::Rows(offset) => {
                let place =
                    |row: usize| (row + past).saturating_add_signed(*offset as isize).min(rows);
                return Ok((0..rows).map(place).collect());
            }
            Self::Peers => return peers(side, keys),
            Self::Distance { offset, is_above, ascending } => (offset, *is_above, *ascending),
        };
        // NULL and NaN are at no distance from a number, so their frames end with their peers.
        let (key, mut places) = (&keys[0], peers(side, keys)?);
        let floats = key.as_primitive_opt::<Float64Type>();
        let is_number =
            |&row: &usize| key.is_valid(row) && floats.is_none_or(|it| !it.value(row).is_nan());
        let first = (0..rows).find(is_number).unwrap_or(0);
        let numbers = first..(0..rows).rfind(is_number).map_or(0, |last| last + 1);
        let sweep = Sweep { key, numbers, side, is_above, ascending };
        match *offset {
            ScalarValue::Int64(Some(offset)) => sweep.exact(offset, &mut places),
            ScalarValue::Decimal128(Some(offset), ..) => sweep.exact(offset, &mut places),
            ScalarValue::Decimal256(Some(offset), ..) => sweep.exact::<i256>(offset, &mut places),
            ScalarValue::Float64(Some(offset)) => sweep.float(offset, &mut places)?,
            _ => unreachable!("an offset is a number"),
        }
        Ok(places)
    }
}

fn peers(side: Side, keys: &[ArrayRef]) -> Fallible<Vec<usize>> {
    let runs = partition(keys).map_err(|error| error.to_string())?.ranges();
    let places = |run: Range<usize>| {
        repeat_n(if side == Side::End { run.end } else { run.start }, run.len())
    };
    Ok(runs.into_iter().flat_map(places).collect())
}

/// One pass of an edge at a distance over the rows whose keys are `numbers`.
struct Sweep<'a> {
    key: &'a ArrayRef,
    numbers: Range<usize>,
    side: Side,
    is_above: bool,
    ascending: bool,
}

impl Sweep<'_> {
    /// `compare(other, own)` tells whether the key `other` is above the edge of the frame of `own`.
    fn run<T: for<'a> Input<'a>>(&self, places: &mut [usize], compare: impl Fn(T, T) -> Ordering) {
        let (read, mut place) = (T::reader(slice::from_ref(self.key)), self.numbers.start);
        for row in self.numbers.clone() {
            while place < self.numbers.end {
                let order = compare(read(place), read(row));
                match if self.ascending { order } else { order.reverse() } {
                    Ordering::Less => place += 1,
                    Ordering::Equal if self.side == Side::End => place += 1,
                    _ => break,
                }
            }
            places[row] = place;
        }
    }

    fn exact<T: Exact>(&self, offset: T, places: &mut [usize]) {
        self.run(places, |other: T, own: T| match self.is_above {
            true => own.add_checked(offset).map_or(Ordering::Less, |edge| other.cmp(&edge)),
            false => own.sub_checked(offset).map_or(Ordering::Greater, |edge| other.cmp(&edge)),
        });
    }

    fn float(&self, offset: f64, places: &mut [usize]) -> Fallible<()> {
        let offset = if self.is_above { offset } else { -offset };
        let keys = &self.key.as_primitive::<Float64Type>().values()[self.numbers.clone()];
        if offset.is_infinite() && keys.contains(&-offset) {
            return Err(
                "Offset value cannot be infinity when there is an infinite ORDER BY key".into()
            );
        }
        self.run(places, |other: f64, own: f64| {
            // An edge that overflows still lies short of infinity.
            let edge = own + offset;
            let overflows = edge.is_infinite() && own.is_finite() && offset.is_finite();
            let beyond = if overflows { -edge } else { 0.0 };
            (other, 0.0).partial_cmp(&(edge, beyond)).unwrap_or(Ordering::Equal)
        });
        Ok(())
    }
}
