//! From our algebra to DataFusion's.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::catalog::TableProvider;
use datafusion::common::{Column, NullEquality, NullHandling, TableReference, UnnestOptions};
use datafusion::datasource::provider_as_source;
use datafusion::error::Result;
use datafusion::logical_expr::{
    Aggregate, Expr, Filter, Join, JoinConstraint, Limit, LogicalPlan, LogicalPlanBuilder,
    Operator, Projection, Sort, Union, Unnest, Window, lit,
};
use loadbay_functions::balanced;

use super::Planner;
use super::ids::Id;
use super::rel::{Computed, Op, Rel, Source};
use crate::error::wrap;
use crate::run;
use crate::scan::StoredTable;

impl Planner<'_> {
    pub(super) fn lower(
        &self,
        Rel { op, inputs }: Rel,
        sieves: &HashSet<Id>,
    ) -> Result<LogicalPlan> {
        if let Op::Recursion { columns, distinct } = op {
            let table = self.recursion(inputs, &columns, distinct).map_err(wrap)?;
            return self.scan(table, columns.iter().map(|(id, _)| *id).zip(0..).collect());
        }
        let inputs = inputs.into_iter().map(|input| self.lower(input, sieves).map(Arc::new));
        let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
        let mut input = || inputs.remove(0);
        Ok(match op {
            Op::One | Op::Recursion { .. } => LogicalPlanBuilder::empty(true).build()?,
            Op::Scan(source, columns) => {
                let table = match source {
                    Source::Table(table) => match table.downcast_ref::<StoredTable>() {
                        Some(stored) if columns.iter().any(|(id, _)| sieves.contains(id)) => {
                            Arc::new(stored.sieved())
                        }
                        _ => table,
                    },
                    Source::Defined(definition) => self.kept(&definition).map_err(wrap)?,
                    Source::Given(like) => run::given(self.ids.schema(like.iter().copied()))?,
                };
                self.scan(table, columns)?
            }
            Op::Extend(columns) => extend(input(), columns)?,
            Op::Filter(conditions) => {
                let all = balanced(conditions, Operator::And).unwrap_or_else(|| lit(true));
                LogicalPlan::Filter(Filter::try_new(all, input())?)
            }
            Op::Join(kind, conditions) => LogicalPlan::Join(Join::try_new(
                input(),
                input(),
                Vec::new(),
                balanced(conditions, Operator::And),
                kind,
                JoinConstraint::On,
                NullEquality::NullEqualsNothing,
                false,
            )?),
            Op::Aggregate { keys, aggregates } => {
                LogicalPlan::Aggregate(Aggregate::try_new(input(), named(keys), named(aggregates))?)
            }
            Op::Window(functions) => {
                LogicalPlan::Window(Window::try_new(named(functions), input())?)
            }
            Op::Sort(expr) => LogicalPlan::Sort(Sort { expr, input: input(), fetch: None }),
            Op::Limit { skip, fetch } => {
                let count = |rows: u64| Box::new(lit(rows.min(MAX_ROWS) as i64));
                let (skip, fetch) = (Some(count(skip)), Some(count(fetch)));
                LogicalPlan::Limit(Limit { skip, fetch, input: input() })
            }
            Op::Unnest { arrays, outer } => {
                let columns = arrays.iter().map(|(id, _)| Column::new_unqualified(id.name()));
                let columns = columns.collect();
                let empty =
                    if outer { NullHandling::PreserveAndExpandEmpty } else { NullHandling::Drop };
                let options = UnnestOptions::new().with_null_handling(empty);
                LogicalPlan::Unnest(Unnest::try_new(
                    extend(input(), arrays)?.into(),
                    columns,
                    options,
                )?)
            }
            Op::Union(columns) => {
                let inputs = inputs.into_iter().enumerate().map(|(at, input)| {
                    let sources = columns.iter().map(|(id, sources)| (*id, sources[at].expr()));
                    project(input, named(sources.collect())).map(Arc::new)
                });
                match inputs.collect::<Result<Vec<_>>>()? {
                    only if only.len() == 1 => LogicalPlan::clone(&only[0]),
                    inputs => LogicalPlan::Union(Union::try_new(inputs)?),
                }
            }
        })
    }

    fn scan(
        &self,
        table: Arc<dyn TableProvider>,
        columns: Vec<(Id, usize)>,
    ) -> Result<LogicalPlan> {
        let (ids, positions): (Vec<_>, _) = columns.into_iter().unzip();
        let name = TableReference::bare(self.ids.fresh(DataType::Null).name());
        let scan =
            LogicalPlanBuilder::scan(name, provider_as_source(table), Some(positions))?.build()?;
        let columns = ids.into_iter().zip(scan.schema().columns().into_iter().map(Expr::Column));
        project(scan.into(), named(columns.collect()))
    }
}

/// DataFusion adds a LIMIT to an OFFSET without checking for overflow.
const MAX_ROWS: u64 = 1 << 60;

fn named(columns: Computed) -> Vec<Expr> {
    columns.into_iter().map(|(id, expr)| expr.alias(id.name())).collect()
}

fn extend(input: Arc<LogicalPlan>, columns: Computed) -> Result<LogicalPlan> {
    let kept = input.schema().columns().into_iter().map(Expr::Column);
    project(input, kept.chain(named(columns)).collect())
}

pub(super) fn project(input: Arc<LogicalPlan>, exprs: Vec<Expr>) -> Result<LogicalPlan> {
    Projection::try_new(exprs, input).map(LogicalPlan::Projection)
}
