//! The clauses of a call, which decide the rows that an aggregate sees and their order.

use std::iter::zip;
use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt64Array};
use arrow::buffer::NullBuffer;
use arrow::compute::SortOptions;
use arrow::datatypes::Float64Type;
use arrow::row::{RowConverter, Rows, SortField};
use datafusion::common::HashSet;

use super::frames::take_rows;
use crate::keys::{HIGHEST_NAN, LOWEST_NAN, with_one_nan};
use crate::{Extreme, Fallible};

/// The clauses, in the order in which they apply. They name columns by position.
#[derive(Debug, Clone, Default, Hash)]
pub(super) struct Selection {
    pub(super) having: Option<(Extreme, usize)>,
    /// A row is left out if it has a NULL in this many of the first columns.
    pub(super) required: usize,
    pub(super) distinct: bool,
    /// What stands for the first argument in comparisons.
    pub(super) key: usize,
    pub(super) order: Vec<(usize, SortOptions)>,
    pub(super) limit: Option<usize>,
}

/// Whether more rows may follow.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Partial,
    Final,
}

/// Rows, group after group.
pub(super) struct Selected {
    pub(super) columns: Vec<ArrayRef>,
    pub(super) ranges: Vec<Range<usize>>,
}

impl Selection {
    /// Whether a row can displace another.
    pub(super) fn is_competitive(&self) -> bool {
        self.having.is_some() || self.distinct || self.limit.is_some()
    }

    /// Whether the only clause is about NULLs.
    pub(super) fn is_plain(&self) -> bool {
        !self.is_competitive() && self.order.is_empty()
    }

    /// The rows that are not left out for their NULLs, unless that is all of them.
    pub(super) fn complete_rows(&self, columns: &[ArrayRef]) -> Option<NullBuffer> {
        let nulls = columns[..self.required].iter().map(|column| column.nulls());
        let nulls = nulls.fold(None, |all, nulls| NullBuffer::union(all.as_ref(), nulls));
        nulls.filter(|nulls| nulls.null_count() > 0)
    }

    /// The rows for which `filter` is TRUE and that may matter, unless that is all of them.
    pub(super) fn wanted_rows(
        &self,
        columns: &[ArrayRef],
        filter: Option<&BooleanArray>,
    ) -> Option<NullBuffer> {
        let complete = self.complete_rows(columns).filter(|_| self.having.is_none());
        let passing = filter.and_then(|filter| {
            NullBuffer::union(Some(&NullBuffer::new(filter.values().clone())), filter.nulls())
        });
        NullBuffer::union(complete.as_ref(), passing.as_ref())
    }

    /// Applies the clauses to each of `group_count` groups. `groups` has each row's.
    pub(super) fn apply(
        &self,
        columns: &[ArrayRef],
        groups: &[usize],
        group_count: usize,
        stage: Stage,
    ) -> Fallible<Selected> {
        let sorts = stage == Stage::Final || self.limit.is_some();
        let order = encode(columns, if sorts { &self.order } else { &[] }, LOWEST_NAN)?;
        let key = [(self.key, SortOptions::default())];
        let distinct = encode(columns, if self.distinct { &key } else { &[] }, LOWEST_NAN)?;
        let having = self.having.map(|having| Having::new(columns, having)).transpose()?;
        let complete = self.complete_rows(columns);

        let (by_group, ends) = sort_by_group(groups, group_count);
        let (mut kept, mut ranges) = (Vec::new(), Vec::with_capacity(group_count));
        let (mut rows, mut seen, mut start) = (Vec::new(), HashSet::new(), 0);
        for end in ends {
            rows.clear();
            rows.extend_from_slice(&by_group[start..end]);
            start = end;
            let extreme = having.as_ref().and_then(|having| having.retain(&mut rows));
            if let Some(complete) = &complete {
                rows.retain(|&row| complete.is_valid(row));
            }
            if let Some(keys) = distinct.as_ref().filter(|_| rows.len() > 1) {
                seen.clear();
                seen.shrink_to(rows.len());
                rows.retain(|&row| seen.insert(keys.row(row).data()));
            }
            let limit = self.limit.unwrap_or(usize::MAX);
            if let Some(keys) = &order {
                let key = |&row: &usize| (keys.row(row).data(), row);
                if limit < rows.len() {
                    rows.select_nth_unstable_by_key(limit, key);
                    rows.truncate(limit);
                }
                rows.sort_unstable_by_key(key);
            }
            rows.truncate(limit);
            if rows.is_empty() && stage == Stage::Partial {
                // Though it gives no value, it goes on to displace the rows that are less extreme.
                rows.extend(extreme);
            }
            ranges.push(kept.len()..kept.len() + rows.len());
            kept.extend(rows.iter().map(|&row| row as u64));
        }
        let kept = UInt64Array::from(kept);
        let columns = columns.iter().map(|column| take_rows(column, &kept));
        Ok(Selected { columns: columns.collect::<Fallible<_>>()?, ranges })
    }
}

/// The rows of one group after another, each in their order, and where each group ends.
fn sort_by_group(groups: &[usize], group_count: usize) -> (Vec<usize>, Vec<usize>) {
    let mut places = vec![0; group_count];
    groups.iter().for_each(|&group| places[group] += 1);
    let mut total = 0;
    for place in &mut places {
        (*place, total) = (total, total + *place);
    }
    let mut rows = vec![0; groups.len()];
    for (row, &group) in zip(0.., groups) {
        rows[places[group]] = row;
        places[group] += 1;
    }
    (rows, places)
}

/// Each row's `keys`, if there are any, as bytes that sort as they do.
fn encode(columns: &[ArrayRef], keys: &[(usize, SortOptions)], nan: f64) -> Fallible<Option<Rows>> {
    if keys.is_empty() {
        return Ok(None);
    }
    let (fields, columns): (_, Vec<_>) = keys
        .iter()
        .map(|&(at, options)| {
            let field = SortField::new_with_options(columns[at].data_type().clone(), options);
            (field, with_one_nan(&columns[at], nan))
        })
        .unzip();
    let rows = RowConverter::new(fields).and_then(|it| it.convert_columns(&columns));
    rows.map(Some).map_err(|error| error.to_string())
}

/// `HAVING MAX` or `HAVING MIN`.
struct Having<'a> {
    column: &'a ArrayRef,
    /// The most extreme sorts first, and that is NaN if there is one.
    keys: Rows,
}

impl<'a> Having<'a> {
    fn new(columns: &'a [ArrayRef], (extreme, at): (Extreme, usize)) -> Fallible<Self> {
        let descending = extreme == Extreme::Max;
        let nan = if descending { HIGHEST_NAN } else { LOWEST_NAN };
        let keys = encode(columns, &[(at, SortOptions::new(descending, false))], nan)?;
        Ok(Self { column: &columns[at], keys: keys.expect("there is a key") })
    }

    /// Keeps the rows whose key equals the extreme, which NULL and NaN do not. Gives one that has it.
    fn retain(&self, rows: &mut Vec<usize>) -> Option<usize> {
        let best = *rows.iter().min_by_key(|&&row| self.keys.row(row))?;
        let floats = self.column.as_primitive_opt::<Float64Type>();
        if self.column.is_null(best) || floats.is_some_and(|floats| floats.value(best).is_nan()) {
            rows.clear();
        }
        rows.retain(|&row| self.keys.row(row) == self.keys.row(best));
        Some(best)
    }
}
