//! `ORDER BY ... LIMIT` over a large table: finds where the first rows are from the columns that
//! filter and sort, and reads the other columns only there.

use std::collections::HashSet;
use std::iter::zip;
use std::mem;
use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::catalog::TableProvider;
use datafusion::logical_expr::{Expr, SortExpr, lit};
use loadbay_schema::Result;

use super::Planner;
use super::ids::Id;
use super::prune::prune;
use super::rel::{Op, Rel, Source};
use crate::scan::StoredTable;

/// Reading one row costs a page of each column, so most pages must hold none of the first rows.
const ROWS_PER_PAGE: u64 = 64 << 10;
const MIN_SPARED_COLUMNS: usize = 2;

type Scan<'r> = (&'r mut Arc<dyn TableProvider>, &'r mut Vec<(Id, usize)>);

impl Planner<'_> {
    pub(super) fn pick_first_rows(&self, rel: &mut Rel) -> Result<()> {
        match (&rel.op, rel.inputs.first().map(|input| &input.op)) {
            (Op::Recursion { .. }, _) => return Ok(()),
            (Op::Limit { skip, fetch }, Some(Op::Sort(_))) => {
                self.pick(skip.saturating_add(*fetch), &mut rel.inputs[0])?;
            }
            _ => {}
        }
        rel.inputs.iter_mut().try_for_each(|input| self.pick_first_rows(input))
    }

    /// Narrows the scan below `sorted` to the rows that come first. It sorts those again.
    fn pick(&self, count: u64, sorted: &mut Rel) -> Result<()> {
        let Some((table, _)) = scan_below(sorted) else { return Ok(()) };
        let Some(stored) = table.downcast_ref::<StoredTable>() else { return Ok(()) };
        if stored.rows() / ROWS_PER_PAGE < count.max(1) || stored.tells_places() {
            return Ok(());
        }
        let (stored, mut search) = (stored.clone(), sorted.clone());
        let place = [(); 2].map(|()| self.ids.fresh(DataType::Int64));
        let (table, columns) = scan_below(&mut search).expect("it is a copy of `sorted`");
        columns.extend(zip(place, stored.schema().fields().len()..));
        *table = Arc::new(stored.clone().searched());
        let mut needed = HashSet::from(place);
        prune(&mut search, &mut needed);

        let (table, columns) = scan_below(sorted).expect("it was found above");
        if columns.iter().filter(|(id, _)| !needed.contains(id)).count() >= MIN_SPARED_COLUMNS {
            if let Some(condition) = within_bound(&search, &stored, count) {
                search.inputs[0] = mem::take(&mut search.inputs[0]).filter(vec![condition]);
            }
            let places = self.plan(search.then(Op::Limit { skip: 0, fetch: count }), &place)?;
            *table = Arc::new(stored.only_at(places));
        }
        Ok(())
    }
}

/// A condition that the first `count` rows of a whole table meet, and few of its row groups.
fn within_bound(sorted: &Rel, table: &StoredTable, count: u64) -> Option<Expr> {
    let mut rows = &sorted.inputs[0];
    while let Op::Extend(_) = rows.op {
        rows = &rows.inputs[0];
    }
    let (Op::Sort(keys), Op::Scan(_, columns)) = (&sorted.op, &rows.op) else { return None };
    let SortExpr { expr: key, asc, nulls_first } = keys.first()?;
    let (_, column) = columns.iter().find(|(id, _)| Id::of(key) == Some(*id))?;
    let bound = lit(table.bound(*column, *asc, count as usize)?);
    let within = if *asc { key.clone().lt_eq(bound) } else { key.clone().gt_eq(bound) };
    Some(if *nulls_first { within.or(key.clone().is_null()) } else { within })
}

/// The table that `rel` filters and sorts, if it would do that in the same way a second time.
fn scan_below(rel: &mut Rel) -> Option<Scan<'_>> {
    if rel.op.exprs().into_iter().any(Expr::is_volatile) {
        return None;
    }
    match &mut rel.op {
        Op::Scan(Source::Table(table), columns) => Some((table, columns)),
        Op::Extend(_) | Op::Filter(_) | Op::Sort(_) => scan_below(&mut rel.inputs[0]),
        _ => None,
    }
}
