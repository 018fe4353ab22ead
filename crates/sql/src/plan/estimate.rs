//! Guesses at how many rows an operator gives, from the ranges of tables' columns.

use std::collections::{HashMap, HashSet};

use arrow::datatypes::DataType;
use datafusion::logical_expr::{BinaryExpr, Expr, JoinType, Operator};
use datafusion::scalar::ScalarValue;

use super::ids::{Id, reads};
use super::rel::{Op, Source};
use crate::scan::StoredTable;

/// The rows of a source that does not know.
pub(super) const UNKNOWN_ROWS: f64 = 1e6;
const GIVEN_ROWS: f64 = 1e3;
const ELEMENTS_PER_ARRAY: f64 = 10.0;
/// The share of rows that pass a test for equality, and any other, if nothing more is known.
const EQUAL: f64 = 0.1;
const OTHER: f64 = 0.33;

/// What a table knows of a column.
#[derive(Debug, Clone, Copy)]
struct Known {
    /// The column as it is scanned.
    origin: Option<Id>,
    rows: f64,
    /// The least and greatest value, of a type that is stored as an integer.
    range: Option<(f64, f64)>,
}

impl Known {
    fn distinct(self) -> f64 {
        self.range.map_or(self.rows, |(least, greatest)| self.rows.min(greatest - least + 1.0))
    }
}

#[derive(Default)]
pub(super) struct Estimates {
    columns: HashMap<Id, Known>,
    /// The most rows that any operator has been guessed to give.
    pub(super) most: f64,
    /// The most that any join has been guessed to hold in memory.
    pub(super) most_held: f64,
    /// Scanned columns by which nearly all rows are dropped. Their scans filter as they decode,
    /// which is slower for the rows that pass.
    pub(super) sieves: HashSet<Id>,
}

impl Estimates {
    /// The rows of `op`, given those of its inputs.
    pub(super) fn rows(&mut self, op: &Op, inputs: &[f64]) -> f64 {
        if let Op::Extend(columns) | Op::Aggregate { keys: columns, .. } = op {
            let copies = columns.iter().filter_map(|(id, expr)| Some((*id, self.known(expr)?)));
            self.columns.extend(Vec::from_iter(copies));
        }
        let rows = match op {
            Op::One => 1.0,
            Op::Scan(source, columns) => self.scan(source, columns),
            Op::Extend(_) | Op::Window(_) | Op::Sort(_) => inputs[0],
            Op::Filter(conditions) => inputs[0] * self.share_of_all(conditions),
            Op::Join(kind, conditions) => self.join(*kind, conditions, inputs[0], inputs[1]),
            Op::Aggregate { keys, .. } => {
                let distinct = |key| self.known(key).map_or(inputs[0] * EQUAL, Known::distinct);
                keys.iter().map(|(_, key)| distinct(key)).product::<f64>().min(inputs[0])
            }
            Op::Limit { fetch, .. } => inputs[0].min(*fetch as f64),
            Op::Unnest { arrays, .. } => match arrays[0].1.as_literal() {
                Some(ScalarValue::List(array)) => inputs[0] * f64::from(array.value_length(0)),
                _ => inputs[0] * ELEMENTS_PER_ARRAY,
            },
            Op::Union(_) | Op::Recursion { .. } => inputs.iter().sum(),
        };
        let rows = rows.clamp(1.0, f64::MAX);
        self.most = self.most.max(rows);
        rows
    }

    fn scan(&mut self, source: &Source, columns: &[(Id, usize)]) -> f64 {
        let table = match source {
            Source::Table(table) => table,
            Source::Defined(_) => return UNKNOWN_ROWS * EQUAL,
            Source::Given(_) => return GIVEN_ROWS,
        };
        let Some(stored) = table.downcast_ref::<StoredTable>() else { return UNKNOWN_ROWS };
        let rows = stored.rows() as f64;
        for &(id, position) in columns {
            let range = stored.range(position).map(|(least, most)| (least as f64, most as f64));
            self.columns.insert(id, Known { origin: Some(id), rows, range });
        }
        rows
    }

    pub(super) fn sieve_by(&mut self, column: Id) {
        self.sieves.extend(self.columns.get(&column).and_then(|known| known.origin));
    }

    fn known(&self, expr: &Expr) -> Option<Known> {
        self.columns.get(&Id::of(expr)?).copied()
    }

    pub(super) fn join<'e>(
        &self,
        kind: JoinType,
        conditions: impl IntoIterator<Item = &'e Expr>,
        left: f64,
        right: f64,
    ) -> f64 {
        let (mut share, mut keys) = (1.0, Vec::new());
        for condition in conditions {
            match condition {
                Expr::BinaryExpr(BinaryExpr { left: a, op: Operator::Eq, right: b })
                    if !reads(a).is_empty() && !reads(b).is_empty() =>
                {
                    let unknown = Known { origin: None, rows: left.min(right), range: None };
                    let [a, b] = [a, b].map(|key| self.known(key).unwrap_or(unknown));
                    // Without a range, the smaller table is taken for the one whose key it is.
                    let rows = a.rows.min(b.rows);
                    let distinct =
                        [a, b].map(|it| if it.range.is_some() { it.distinct() } else { rows });
                    keys.push((distinct[0].min(distinct[1]).max(1.0), rows));
                }
                other => share *= self.share(other),
            }
        }
        // Several keys have no more combinations than their smaller table has rows.
        let most_rows = keys.iter().map(|key| key.1).fold(1.0, f64::max);
        let values = keys.iter().map(|key| key.0).product::<f64>().min(most_rows);
        let pairs = left * right * share / values;
        match kind {
            JoinType::Left => pairs.max(left),
            JoinType::Right => pairs.max(right),
            JoinType::Full => pairs.max(left + right),
            JoinType::LeftSemi => pairs.min(left),
            JoinType::LeftAnti => left * OTHER,
            _ => pairs,
        }
    }

    /// The share of rows that pass all `conditions`. Bounds on one column overlap.
    fn share_of_all<'e>(&self, conditions: impl IntoIterator<Item = &'e Expr>) -> f64 {
        let (mut share, mut bounded) = (1.0, HashMap::new());
        for condition in conditions {
            match self.share_in_range(condition) {
                Some((id, part)) => *bounded.entry(id).or_insert(1.0) -= 1.0 - part,
                None => share *= self.share(condition),
            }
        }
        bounded.into_values().map(|part: f64| part.max(1e-4)).product::<f64>() * share
    }

    fn share(&self, condition: &Expr) -> f64 {
        let equal = |value| self.known(value).filter(|it| it.range.is_some()).map(Known::distinct);
        let equal = |value| equal(value).map_or(EQUAL, f64::recip);
        match condition {
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => match op {
                Operator::And => self.share_of_all([left.as_ref(), right]),
                Operator::Or => (self.share(left) + self.share(right)).min(1.0),
                Operator::Eq => equal(left),
                Operator::NotEq => 1.0 - EQUAL,
                _ => OTHER,
            },
            Expr::InList(list) if list.negated => 1.0 - EQUAL,
            Expr::InList(list) => (equal(&list.expr) * list.list.len() as f64).min(0.5),
            Expr::Like(like) if like.negated => 1.0 - EQUAL,
            Expr::Like(_) | Expr::IsNull(_) => EQUAL,
            Expr::IsNotNull(_) => 1.0 - EQUAL,
            Expr::Not(negated) => 1.0 - self.share(negated),
            _ => OTHER,
        }
    }

    fn share_in_range(&self, condition: &Expr) -> Option<(Id, f64)> {
        let Expr::BinaryExpr(BinaryExpr { left, op, right }) = condition else { return None };
        let (least, greatest) = self.known(left)?.range?;
        let ScalarValue::Int64(Some(bound)) = right.as_literal()?.cast_to(&DataType::Int64).ok()?
        else {
            return None;
        };
        let below = ((bound as f64 - least + 0.5) / (greatest - least + 1.0)).clamp(0.0, 1.0);
        match op {
            Operator::Lt | Operator::LtEq => Some((Id::of(left)?, below)),
            Operator::Gt | Operator::GtEq => Some((Id::of(left)?, 1.0 - below)),
            _ => None,
        }
    }
}
