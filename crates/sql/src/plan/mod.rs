//! From what the binder emits to a plan that runs.
//!
//! Subqueries and the order of joins are settled here, on our own algebra. DataFusion then
//! optimises what is left and picks the operators.

mod batched;
mod decorrelate;
mod estimate;
mod first_rows;
mod guard;
pub(crate) mod ids;
mod joins;
pub(crate) mod keyed;
mod lower;
mod prune;
pub(crate) mod rel;
mod rewrites;
mod session;
pub(crate) mod subquery;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use datafusion::catalog::TableProvider;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{Expr, ScalarUDF};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::physical_expr::create_physical_expr;
use futures::executor::block_on;
use loadbay_schema::{Error, Result};

use crate::error::from_datafusion;
use crate::run::{self, Planned, Resources};
use crate::scan::Bill;
use estimate::Estimates;
use ids::{Id, Ids, reads, replace};
use rel::{Definition, Op, Rel, Source};
use session::Style;
use subquery::Subquery;

/// Tables of WITH clauses that name each other twice double a plan at each level.
const MAX_COLUMNS: usize = 1_000_000;
const MAX_EXPANSIONS: usize = 10_000;
/// DataFusion turns the terms of conditions, even of those that lie above each other, into a tree
/// with a level for each.
const MAX_TERMS: usize = 10_000;
/// Below this many rows, more cores cost more than they save.
const FEW_ROWS: f64 = 20_000.0;
const MANY_ROWS: f64 = 4e6;

/// The rows of a definition, and that itself, so that no other comes to have its address.
type Kept = (Arc<Definition>, Arc<dyn TableProvider>);

pub(crate) struct Planner<'a> {
    ids: &'a Ids,
    resources: &'a Resources,
    /// Whether to use only operators that can spill, although they are slower.
    is_frugal: bool,
    bill: RefCell<Bill>,
    subqueries: RefCell<HashMap<Id, Arc<ScalarUDF>>>,
    kept: RefCell<Vec<Kept>>,
    expansions: RefCell<usize>,
}

/// The value of `expr`, if it needs no rows.
pub(crate) fn fold(expr: &Expr) -> Result<Option<ScalarValue>> {
    if expr.any_column_refs() || Subquery::is_in(expr) {
        return Ok(None);
    }
    let value = || {
        let (schema, props) = (DFSchema::empty(), ExecutionProps::new());
        let expr = guard::guard_all(expr.clone(), &schema)?.data;
        let expr = create_physical_expr(&expr, &schema, &props, &Default::default())?;
        let value = expr.evaluate(&run::batch(schema.inner(), Vec::new(), 1)?)?;
        ScalarValue::try_from_array(&value.into_array(1)?, 0)
    };
    value().map(Some).map_err(from_datafusion)
}

fn count_terms(condition: &Expr) -> usize {
    let mut terms = 1;
    ids::walk(condition, |node| {
        terms += usize::from(matches!(node, Expr::BinaryExpr(it) if it.op.is_logic_operator()));
    });
    terms
}

impl<'a> Planner<'a> {
    pub(crate) fn new(ids: &'a Ids, resources: &'a Resources, is_frugal: bool) -> Self {
        let (bill, subqueries, kept, expansions) = Default::default();
        Self { ids, resources, is_frugal, bill, subqueries, kept, expansions }
    }

    pub(crate) fn into_bytes_processed(self) -> u64 {
        self.bill.into_inner().bytes
    }

    /// A plan that gives `columns` of `rel`.
    pub(crate) fn plan(&self, rel: Rel, columns: &[Id]) -> Result<Planned> {
        self.plan_to_run(rel, columns, false)
    }

    fn plan_to_run(&self, mut rel: Rel, columns: &[Id], is_repeated: bool) -> Result<Planned> {
        self.expand(&mut rel, &mut columns.iter().copied().collect())?;
        self.finish_expressions(&mut rel, 0)?;
        if !is_repeated {
            self.pick_first_rows(&mut rel)?;
        }
        rewrites::group_distinct_values(self.ids, &mut rel)?;
        let has_chain = rewrites::bound_inlining(self.ids, &mut rel, &mut HashMap::new());
        let mut estimates = Estimates::default();
        let rel = rewrites::keep_order(joins::arrange(rel, &mut estimates));

        let is_serial = is_repeated || estimates.most < FEW_ROWS;
        let has_large_join = estimates.most_held > MANY_ROWS;
        let style =
            Style { is_serial, is_repeated, is_frugal: self.is_frugal, has_large_join, has_chain };
        let session = session::session(self.resources, style);
        let outputs = columns.iter().zip(0..).map(|(id, at)| id.expr().alias(format!("{at}")));
        let physical = || {
            let plan =
                lower::project(self.lower(rel, &estimates.sieves)?.into(), outputs.collect())?;
            let plan = guard::guard(session.optimize(&plan)?)?;
            let physical = block_on(session.query_planner().create_physical_plan(&plan, &session))?;
            self.bill.borrow_mut().add(&plan)?;
            run::stream_windows(physical)
        };
        Ok(Planned::new(physical().map_err(from_datafusion)?, session.task_ctx(), is_serial))
    }

    /// Puts the tables of WITH clauses in place, and turns subqueries into joins where possible.
    /// Those in columns that are not `needed` are dropped first.
    fn expand(&self, rel: &mut Rel, needed: &mut HashSet<Id>) -> Result<()> {
        prune::prune_top(rel, needed);
        if let Op::Scan(Source::Defined(definition), columns) = &rel.op
            && !self.is_worth_keeping(definition)
        {
            let expansions = self.expansions.replace_with(|count| *count + 1);
            if self.ids.count() > MAX_COLUMNS || expansions > MAX_EXPANSIONS {
                return Err(Error::invalid_query("The query is too complex to plan"));
            }
            let mut renamed =
                columns.iter().map(|&(id, at)| (definition.columns[at], id)).collect();
            *rel = definition.rel.clone();
            rel.refresh(self.ids, &mut renamed)?;
            return self.expand(rel, needed);
        }
        if decorrelate::decorrelate(self.ids, rel)? {
            return self.expand(rel, needed);
        }
        // Each part of a recursion is planned by itself.
        if matches!(rel.op, Op::Recursion { .. }) {
            return Ok(());
        }
        needed.extend(rel.op.reads());
        rel.inputs.iter_mut().try_for_each(|input| self.expand(input, needed))
    }

    /// An aggregation is likely to give far fewer rows than it reads, and uses of RAND should agree.
    fn is_worth_keeping(&self, definition: &Definition) -> bool {
        let mut top = &definition.rel;
        while matches!(top.op, Op::Extend(_) | Op::Filter(_) | Op::Sort(_)) {
            top = &top.inputs[0];
        }
        let is_reduced = matches!(top.op, Op::Aggregate { .. } | Op::Recursion { .. });
        let is_better_kept = definition.is_volatile || (is_reduced && !self.is_frugal);
        definition.is_kept || (is_better_kept && definition.uses.load(Relaxed) > 1)
    }

    /// Plans the subqueries that are left, and folds the constants of conditions.
    /// `terms` counts those of the conditions above `rel`.
    fn finish_expressions(&self, rel: &mut Rel, mut terms: usize) -> Result<()> {
        if matches!(rel.op, Op::Recursion { .. }) {
            return Ok(());
        }
        rel.op.exprs_mut().into_iter().try_for_each(|expr| self.plan_subqueries(expr))?;
        if let Op::Filter(conditions) | Op::Join(_, conditions) = &mut rel.op {
            for condition in mem::take(conditions) {
                let schema = Arc::new(self.ids.schema_for(&condition)?);
                let context = SimplifyContext::builder().with_schema(schema).build();
                let simple = ExprSimplifier::new(context).simplify(condition);
                conditions.extend(split_conjunction_owned(simple.map_err(from_datafusion)?));
            }
            terms += conditions.iter().map(count_terms).sum::<usize>();
            if terms > MAX_TERMS {
                return Err(Error::invalid_query(format!(
                    "The query is too complex to plan: its conditions have more than {MAX_TERMS} \
                     terms. A list after IN counts as one, unless it is of structs"
                )));
            }
        }
        rel.inputs.iter_mut().try_for_each(|input| self.finish_expressions(input, terms))
    }

    fn plan_subqueries(&self, expr: &mut Expr) -> Result<()> {
        replace(expr, |node| {
            let Some((subquery, args)) = Subquery::of(node) else { return Ok(None) };
            let mut args = args.to_vec();
            args.iter_mut().try_for_each(|arg| self.plan_subqueries(arg))?;
            let known = self.subqueries.borrow().get(&subquery.id).cloned();
            let function = match known {
                Some(function) => function,
                None => Arc::new(self.plan_subquery(subquery.clone())?),
            };
            self.subqueries.borrow_mut().insert(subquery.id, Arc::clone(&function));
            Ok(Some(function.call(args)))
        })
    }

    fn plan_subquery(&self, mut subquery: Subquery) -> Result<ScalarUDF> {
        let (name, returns) = (subquery.id.name(), self.ids.ty(subquery.id));
        if subquery.parameters.is_empty() {
            if subquery.is_exists {
                let rows = &mut subquery.rel.inputs[0];
                *rows = mem::take(rows).then(Op::Limit { skip: 0, fetch: 1 });
            }
            let rel = subquery.rel.extend(vec![(subquery.id, subquery.result)]);
            return Ok(run::constant_subquery(name, returns, self.plan(rel, &[subquery.id])?));
        }
        prune::prune(&mut subquery.rel, &mut reads(&subquery.result).into_iter().collect());
        let (rel, columns) = batched::batched(self.ids, subquery)?;
        Ok(run::correlated_subquery(name, returns, self.plan_to_run(rel, &columns, true)?))
    }

    fn kept(&self, definition: &Arc<Definition>) -> Result<Arc<dyn TableProvider>> {
        let is_it = |entry: &&(Arc<_>, _)| Arc::ptr_eq(&entry.0, definition);
        if let Some((_, table)) = self.kept.borrow().iter().find(is_it) {
            return Ok(Arc::clone(table));
        }
        let planned = self.plan(definition.rel.clone(), &definition.columns)?;
        let schema = self.ids.schema(definition.columns.iter().copied());
        let table = run::kept(schema, planned).map_err(from_datafusion)?;
        self.kept.borrow_mut().push((Arc::clone(definition), Arc::clone(&table)));
        Ok(table)
    }

    fn recursion(
        &self,
        mut inputs: Vec<Rel>,
        columns: &[(Id, Vec<Id>)],
        distinct: bool,
    ) -> Result<Arc<dyn TableProvider>> {
        let sources = |at: usize| Vec::from_iter(columns.iter().map(|(_, sources)| sources[at]));
        let base = self.plan(inputs.remove(0), &sources(0))?;
        let step = self.plan_to_run(inputs.remove(0), &sources(1), true)?;
        let schema = self.ids.schema(columns.iter().map(|(id, _)| *id));
        run::recursion(schema, base, step, distinct).map_err(from_datafusion)
    }
}
