//! Lets `x != 0 AND 1 / x > 2` pass over the rows where `x` is 0, as it does in BigQuery.
//!
//! Computing both sides for all rows is faster, so that is tried first. Only a batch that fails is
//! computed again, each condition for the rows that the earlier ones left undecided.

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch};
use arrow::compute::{and_kleene, or_kleene};
use arrow::datatypes::{DataType, Field, Schema};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, ExprSchema};
use datafusion::error::Result;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::utils::{merge_schema, split_binary};
use datafusion::logical_expr::{BinaryExpr, ColumnarValue, Expr, LogicalPlan, Operator, ident};
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use loadbay_functions::balanced;

use super::ids::has;
use crate::run;

/// Kernels that take any value.
const INFALLIBLE: [&str; 4] = ["nan_highest", "nan_lowest", "read", "unsigned_zero"];

fn can_fail(expr: &Expr) -> bool {
    has(expr, |node| matches!(node, Expr::ScalarFunction(it) if !INFALLIBLE.contains(&it.name())))
}

pub(super) fn guard(plan: LogicalPlan) -> Result<LogicalPlan> {
    let guarded = plan.transform_up(|node| {
        let mut is_needed = false;
        node.apply_expressions(|expr| {
            is_needed |=
                has(expr, |it| matches!(it, Expr::BinaryExpr(it) if it.op.is_logic_operator()));
            Ok(TreeNodeRecursion::Continue)
        })?;
        if !is_needed || node.inputs().is_empty() {
            return Ok(Transformed::no(node));
        }
        let schema = merge_schema(&node.inputs());
        let is_filter = matches!(node, LogicalPlan::Filter(_));
        node.map_expressions(|expr| match is_filter {
            true => guard_filter(expr, &schema).map(Transformed::yes),
            false => guard_all(expr, &schema),
        })
    });
    Ok(guarded?.data)
}

/// Conditions that cannot fail stay as they are, for scans to prune by.
fn guard_filter(filter: Expr, schema: &DFSchema) -> Result<Expr> {
    let conditions = guard_parts(&filter, Operator::And, schema)?;
    let (fallible, mut plain): (Vec<_>, Vec<_>) = conditions.into_iter().partition(can_fail);
    if fallible.is_empty() || fallible.len() + plain.len() == 1 {
        plain.extend(fallible);
    } else {
        let all = [plain.clone(), fallible].concat();
        plain.push(junction(Operator::And, all, plain.len(), schema)?);
    }
    Ok(balanced(plain, Operator::And).unwrap_or(filter))
}

fn guard_parts(chain: &Expr, op: Operator, schema: &DFSchema) -> Result<Vec<Expr>> {
    let parts = split_binary(chain, op).into_iter();
    parts.map(|part| Ok(guard_all(part.clone(), schema)?.data)).collect()
}

pub(super) fn guard_all(expr: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    expr.transform_down(|node| match &node {
        Expr::BinaryExpr(BinaryExpr { op, .. }) if op.is_logic_operator() && can_fail(&node) => {
            let guarded = junction(*op, guard_parts(&node, *op, schema)?, 0, schema)?;
            Ok(Transformed::new(guarded, true, TreeNodeRecursion::Jump))
        }
        _ => Ok(Transformed::no(node)),
    })
}

/// Joins `parts` with `op`. The first `applied` of them are also applied elsewhere.
fn junction(op: Operator, parts: Vec<Expr>, applied: usize, schema: &DFSchema) -> Result<Expr> {
    let columns = Vec::from_iter(BTreeSet::from_iter(parts.iter().flat_map(Expr::column_refs)));
    let fields = columns
        .iter()
        .map(|it| Ok(Field::new(it.flat_name(), schema.data_type(it)?.clone(), true)));
    let own = Arc::new(Schema::new(fields.collect::<Result<Vec<_>>>()?));
    let own_schema = DFSchema::try_from(Arc::clone(&own))?;
    let compile = |expr: Expr| {
        let flat = expr.transform_up(|node| match node {
            Expr::Column(column) => Ok(Transformed::yes(ident(column.flat_name()))),
            other => Ok(Transformed::no(other)),
        });
        create_physical_expr(&flat?.data, &own_schema, &ExecutionProps::new(), &Default::default())
    };
    let whole = balanced(parts[applied..].to_vec(), op).unwrap_or_default();
    let (name, is_volatile) = (whole.to_string(), whole.is_volatile() || columns.is_empty());
    let whole = compile(whole)?;
    let each = parts.iter().cloned().map(compile).collect::<Result<Vec<_>>>()?;
    let function = run::function(name, DataType::Boolean, is_volatile, move |columns, rows| {
        let batch = run::batch(&own, columns, rows)?;
        whole.evaluate(&batch).or_else(|_| carefully(op, &each, &batch).map(ColumnarValue::Array))
    });
    Ok(function.call(columns.into_iter().cloned().map(Expr::Column).collect()))
}

fn carefully(
    op: Operator,
    parts: &[Arc<dyn PhysicalExpr>],
    batch: &RecordBatch,
) -> Result<ArrayRef> {
    let decisive = op == Operator::Or;
    let mut outcome = BooleanArray::from(vec![!decisive; batch.num_rows()]);
    for part in parts {
        let open = BooleanArray::from_iter(outcome.iter().map(|it| Some(it != Some(decisive))));
        let next = part.evaluate_selection(batch, &open)?.into_array(batch.num_rows())?;
        let combine = if decisive { or_kleene } else { and_kleene };
        outcome = combine(&outcome, next.as_boolean())?;
    }
    Ok(Arc::new(outcome))
}
