//! The pseudo-columns of a partitioned table, and which of its files a filter can do without.

use std::iter::zip;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch};
use arrow::compute::cast;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::error::Result;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator, binary_expr, ident};
use datafusion::physical_expr::create_physical_expr;
use loadbay_functions::{balanced, never_falls, to_datafusion};
use loadbay_schema::calendar::split_days;
use loadbay_schema::{Bound, Field, Partition, Partitioning, Period, TableFile, TableRef, Type};

use crate::TableData;

const TIME: &str = "_PARTITIONTIME";
const DATE: &str = "_PARTITIONDATE";
/// The names of a file's least and greatest key. No column has a `$` in its name.
const LEAST: &str = "$least";
const GREATEST: &str = "$greatest";

#[derive(Debug, Clone)]
pub(super) struct Partitions {
    /// The partitioning column, or the pseudo-columns.
    keys: Vec<Field>,
    /// The partitioning column's position in the table.
    position: Option<usize>,
    /// Whether all rows of an ordinary partition have the same key.
    is_uniform: bool,
    /// The table's name, if it requires a partition filter.
    demanding: Option<TableRef>,
}

impl Partitions {
    pub(super) fn of(table: &TableRef, data: &TableData) -> Option<Self> {
        let partitioning = data.arrangement.partitioning.as_ref()?;
        let is_daily = matches!(partitioning, Partitioning::Time { period: Period::Day, .. });
        let position = partitioning.field().and_then(|name| data.schema.position(name));
        let keys = match position {
            Some(position) => vec![data.schema.fields[position].clone()],
            None if is_daily => {
                vec![Field::new(TIME, Type::Timestamp), Field::new(DATE, Type::Date)]
            }
            None => vec![Field::new(TIME, Type::Timestamp)],
        };
        let is_uniform = position.is_none() || is_daily && keys[0].ty == Type::Date;
        let demanding = data.arrangement.requires_filter.then(|| table.clone());
        Some(Self { keys, position, is_uniform, demanding })
    }

    pub(super) fn pseudo_columns(&self) -> &[Field] {
        if self.position.is_none() { &self.keys } else { &[] }
    }

    pub(super) fn pseudo_values(&self, file: &TableFile) -> Result<Vec<ScalarValue>> {
        let value =
            |key: &Field| ScalarValue::Int64(self.bounds(file, key).0).cast_to(&key.ty.arrow());
        self.pseudo_columns().iter().map(value).collect()
    }

    /// For each of `files`, whether it may hold a row that passes all `filters`.
    pub(super) fn needed(&self, files: &[TableFile], filters: &[Expr]) -> Result<Vec<bool>> {
        let filters = filters.iter().cloned().map(unnormalize_col);
        let tests = Vec::from_iter(filters.filter_map(|filter| self.may_hold(&filter)));
        if let Some(TableRef { project_id, dataset_id, table_id }) = &self.demanding
            && tests.is_empty()
        {
            let columns = match self.position {
                Some(_) => format!("'{}'", self.keys[0].name),
                None => format!("'_PARTITION_LOAD_TIME', '{DATE}', '{TIME}'"),
            };
            return Err(to_datafusion(format!(
                "Cannot query over table '{project_id}.{dataset_id}.{table_id}' without a filter \
                 over column(s) {columns} that can be used for partition elimination"
            )));
        }
        let (summary, mut needed) = (self.summarize(files)?, vec![true; files.len()]);
        // A test that fails here prunes nothing, and fails again if a row gets as far as that.
        for passed in tests.iter().filter_map(|test| evaluate(test, &summary).ok()) {
            zip(&mut needed, &passed).for_each(|(needed, passed)| *needed &= passed == Some(true));
        }
        Ok(needed)
    }

    /// A condition on a file's summary that is true if any of its rows passes `filter`.
    pub(super) fn may_hold(&self, filter: &Expr) -> Option<Expr> {
        let columns = filter.column_refs();
        let is_of_keys = !columns.is_empty() && columns.iter().all(|it| self.is_key(&it.name));
        if self.is_uniform && is_of_keys && !filter.is_volatile() {
            // Dates outside the partitioned range share files, for which one key cannot speak.
            return Some(filter.clone().or(ident(LEAST).not_eq(ident(GREATEST))));
        }
        match filter {
            Expr::BinaryExpr(BinaryExpr { left, op: Operator::And, right }) => {
                [left, right].into_iter().filter_map(|side| self.may_hold(side)).reduce(Expr::and)
            }
            Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
                Some(self.may_hold(left)?.or(self.may_hold(right)?))
            }
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => self
                .may_compare(left, *op, right)
                .or_else(|| self.may_compare(right, op.swap()?, left)),
            Expr::InList(list) if !list.negated => {
                let equal = |item| self.may_compare(&list.expr, Operator::Eq, item);
                balanced(list.list.iter().map(equal).collect::<Option<_>>()?, Operator::Or)
            }
            Expr::IsNull(value) => Some(self.at(LEAST, value)?.is_null()),
            Expr::IsNotNull(value) => Some(self.at(LEAST, value)?.is_not_null()),
            _ => None,
        }
    }

    fn may_compare(&self, value: &Expr, op: Operator, constant: &Expr) -> Option<Expr> {
        constant.as_literal()?;
        let test = |bound, op| Some(binary_expr(self.at(bound, value)?, op, constant.clone()));
        match op {
            Operator::Lt | Operator::LtEq => test(LEAST, op),
            Operator::Gt | Operator::GtEq => test(GREATEST, op),
            Operator::Eq => Some(test(LEAST, Operator::LtEq)?.and(test(GREATEST, Operator::GtEq)?)),
            Operator::NotEq => Some(test(LEAST, op)?.or(test(GREATEST, op)?)),
            _ => None,
        }
    }

    /// What `value` is at one bound of a file, if it grows with the partitioning column.
    fn at(&self, bound: &str, value: &Expr) -> Option<Expr> {
        let mut inner = value;
        while let Expr::ScalarFunction(call) = inner {
            inner = call.args.first().filter(|_| never_falls(call))?;
        }
        inner.try_as_col().filter(|column| column.name == self.keys[0].name)?;
        let replaced = value.clone().transform_up(|node| match node {
            Expr::Column(_) => Ok(Transformed::yes(ident(bound))),
            other => Ok(Transformed::no(other)),
        });
        Some(replaced.ok()?.data)
    }

    fn is_key(&self, name: &str) -> bool {
        self.keys.iter().any(|key| key.name == name)
    }

    /// A row for each file. Under a key's own name is its least value.
    fn summarize(&self, files: &[TableFile]) -> Result<RecordBatch> {
        let column = |key: &Field, greatest: bool| -> Result<ArrayRef> {
            let bounds = files.iter().map(|file| self.bounds(file, key));
            let values = Int64Array::from_iter(bounds.map(|it| if greatest { it.1 } else { it.0 }));
            Ok(cast(&values, &key.ty.arrow())?)
        };
        let mut columns =
            vec![(LEAST, column(&self.keys[0], false)?), (GREATEST, column(&self.keys[0], true)?)];
        for key in &self.keys {
            columns.push((key.name.as_str(), column(key, false)?));
        }
        Ok(RecordBatch::try_from_iter(columns)?)
    }

    /// The least and greatest value of `key` in `file`. Either all its values are NULL or none is.
    fn bounds(&self, file: &TableFile, key: &Field) -> (Option<i64>, Option<i64>) {
        let Some(position) = self.position else {
            let Some(Partition::From(start)) = file.partition else { return (None, None) };
            let value = if key.ty == Type::Date { split_days(start).0.into() } else { start };
            return (Some(value), Some(value));
        };
        match file.positions[position].and_then(|at| file.file.columns[at].range.as_ref()) {
            Some(&(Bound::Integer(least), Bound::Integer(greatest))) => {
                (least.try_into().ok(), greatest.try_into().ok())
            }
            _ => (None, None),
        }
    }
}

fn evaluate(test: &Expr, summary: &RecordBatch) -> Result<BooleanArray> {
    let schema = DFSchema::try_from(Arc::clone(summary.schema_ref()))?;
    let test = create_physical_expr(test, &schema, &ExecutionProps::new(), &Default::default())?;
    Ok(test.evaluate(summary)?.into_array(summary.num_rows())?.as_boolean().clone())
}
