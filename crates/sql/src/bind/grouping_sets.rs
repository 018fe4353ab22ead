//! ROLLUP, CUBE and GROUPING SETS, as one aggregation of a copy of each row for each set.

use std::collections::BTreeSet;

use arrow::datatypes::DataType;
use datafusion::logical_expr::{Case, Expr, JoinType, lit};
use loadbay_functions::{Constant, Typed};
use loadbay_schema::text::Value;
use loadbay_schema::{Result, Type};
use loadbay_syntax::ast::{self, GroupItem, Location};
use loadbay_syntax::error_at;

use crate::plan::ids::{Id, Ids};
use crate::plan::keyed::{either, join_groups};
use crate::plan::rel::{Computed, Op, Rel};

/// BigQuery's limit.
const MAX_SETS: usize = 4096;

/// The positions of some keys.
type Set = BTreeSet<usize>;

/// The sets that `items` ask for. `key` gives each key its position.
pub(super) fn expand(
    items: &[GroupItem],
    key: &mut dyn FnMut(&ast::Expr) -> Result<usize>,
) -> Result<Vec<Set>> {
    let mut sets = vec![Set::new()];
    for item in items {
        let (own, at) = expand_item(item, key)?;
        check_count(sets.len() * own.len(), at)?;
        sets = sets.iter().flat_map(|set| own.iter().map(move |other| set | other)).collect();
    }
    Ok(sets)
}

fn expand_item(
    item: &GroupItem,
    key: &mut dyn FnMut(&ast::Expr) -> Result<usize>,
) -> Result<(Vec<Set>, Location)> {
    let mut set = |exprs: &[ast::Expr]| exprs.iter().map(&mut *key).collect::<Result<Set>>();
    Ok(match item {
        GroupItem::Expr(expr) => (vec![set(std::slice::from_ref(expr))?], expr.at),
        GroupItem::Set(exprs, at) => (vec![set(exprs)?], *at),
        GroupItem::Rollup(lists, at) | GroupItem::Cube(lists, at) => {
            let mut sets = vec![Set::new()];
            for list in lists {
                let grown =
                    if matches!(item, GroupItem::Cube(..)) { &sets[..] } else { &sets[..1] };
                let list = set(list)?;
                sets = grown.iter().map(|set| set | &list).chain(sets.iter().cloned()).collect();
                check_count(sets.len(), *at)?;
            }
            (sets, *at)
        }
        GroupItem::GroupingSets(items, at) => {
            let mut sets = Vec::new();
            for item in items {
                sets.extend(expand_item(item, key)?.0);
                check_count(sets.len(), *at)?;
            }
            (sets, *at)
        }
    })
}

fn check_count(sets: usize, at: Location) -> Result<()> {
    match sets {
        ..=MAX_SETS => Ok(()),
        _ => Err(error_at(at, format_args!("At most {MAX_SETS} grouping sets are allowed"))),
    }
}

pub(super) struct Sets {
    sets: Vec<Set>,
    /// The column that tells which set a row is of, before grouping and after.
    before: Id,
    after: Id,
}

impl Sets {
    pub(super) fn new(ids: &Ids, sets: Vec<Set>) -> Self {
        Self { sets, before: ids.fresh(DataType::Int64), after: ids.fresh(DataType::Int64) }
    }

    fn numbers(&self, test: impl Fn(&Set) -> bool) -> impl Iterator<Item = i64> {
        self.sets.iter().zip(0..).filter(move |(set, _)| test(set)).map(|(_, number)| number)
    }

    /// `value` where the set that `column` numbers has the key at `position`.
    fn if_grouped(
        &self,
        column: Id,
        position: usize,
        value: Expr,
        otherwise: Option<Expr>,
    ) -> Expr {
        let numbers = self.numbers(|set| set.contains(&position)).map(lit).collect();
        let arm = (Box::new(column.expr().in_list(numbers, false)), Box::new(value));
        Expr::Case(Case::new(None, vec![arm], otherwise.map(Box::new)))
    }

    /// `key`, or NULL in the sets that lack it.
    pub(super) fn masked(&self, key: Typed, position: usize) -> Typed {
        key.read_from(self.if_grouped(self.before, position, key.expr.clone(), None))
    }

    /// GROUPING of the key at `position`.
    pub(super) fn is_rolled_up(sets: Option<&Self>, position: usize) -> Expr {
        let (no, yes) = (lit(0_i64), lit(1_i64));
        sets.map_or(no.clone(), |sets| sets.if_grouped(sets.after, position, no, Some(yes)))
    }

    pub(super) fn plan(
        self,
        ids: &Ids,
        input: Rel,
        mut keys: Computed,
        aggregates: Computed,
    ) -> Result<Rel> {
        let each = |rel: Rel, id, numbers: Vec<i64>| {
            let numbers =
                numbers.into_iter().map(|it| Constant::scalar(Some(Value::Int(it)), Type::Int64));
            let array = Typed::from(&Constant::array(Type::Int64.into(), numbers.collect()));
            rel.then(Op::Unnest { arrays: vec![(id, array.expr)], outer: false })
        };
        let empty = Vec::from_iter(self.numbers(Set::is_empty));
        let found = if empty.is_empty() { self.after } else { ids.like(self.after) };
        keys.push((found, self.before.expr()));
        let copies = each(input, self.before, self.numbers(|_| true).collect());
        let groups = copies.then(Op::Aggregate { keys, aggregates });
        if empty.is_empty() {
            return Ok(groups);
        }
        // A set without keys has its row even if the input has none.
        let total = ids.like(self.after);
        let totals = each(Rel::default(), total, empty);
        let all =
            join_groups(ids, totals, JoinType::Full, groups, vec![total.expr().eq(found.expr())])?;
        Ok(all.extend(vec![(self.after, either(found.expr(), total.expr())?)]))
    }
}
