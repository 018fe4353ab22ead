//! COUNT and its kin.

use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef};
use datafusion::error::Result;
use datafusion::functions_aggregate::count::{Count, count_udaf};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{Accumulator, AggregateUDFImpl, GroupsAccumulator, Signature, lit};
use datafusion::scalar::ScalarValue;
use loadbay_schema::Type;

use super::collector::Collector;
use super::function::Definition;
use super::selection::Selection;
use super::{Aggregate, Shortcut};
use crate::signature::Invocation;
use crate::{Fallible, Typed, conditional};

pub(super) fn rows() -> Aggregate {
    Aggregate::new(|frames| frames.map(|rows| Ok(Some(rows.len() as i64))))
}

pub(super) fn values(call: Invocation<'_>) -> Fallible<Typed> {
    let builtin = match call.args[0].ty.scalar() {
        _ if !call.modifiers.distinct => Some(count_udaf()),
        Some(_) => Some(Arc::new(DistinctCount::default().into())),
        // DataFusion would make an allocation for each array or struct.
        None => None,
    };
    Aggregate { shortcut: builtin.map(Shortcut::Builtin), ..rows() }.call(call)
}

pub(super) fn distinct(mut call: Invocation<'_>) -> Fallible<Typed> {
    call.modifiers.distinct = true;
    values(call)
}

pub(super) fn trues(mut call: Invocation<'_>) -> Fallible<Typed> {
    let test = &mut call.args[0].expr;
    *test = conditional::choose(vec![(test.clone(), lit(true))], None);
    values(call)
}

/// DataFusion's COUNT, except where that would keep a hash table for each group. Where it can, the
/// optimizer groups by the argument first, and then calls this without DISTINCT.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
struct DistinctCount(Count);

impl AggregateUDFImpl for DistinctCount {
    fn name(&self) -> &str {
        "distinct_count"
    }

    fn signature(&self) -> &Signature {
        self.0.signature()
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        self.0.return_type(types)
    }

    /// With DISTINCT it is a list of the values, as a [`Collector`]'s is.
    fn state_fields(&self, args: StateFieldsArgs<'_>) -> Result<Vec<FieldRef>> {
        self.0.state_fields(args)
    }

    fn accumulator(&self, args: AccumulatorArgs<'_>) -> Result<Box<dyn Accumulator>> {
        self.0.accumulator(args)
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs<'_>) -> bool {
        true
    }

    /// The optimizer asks this to learn whether grouping first pays.
    fn groups_accumulator_supported_for_types(
        &self,
        types: &[DataType],
        is_distinct: bool,
    ) -> Option<bool> {
        self.0.groups_accumulator_supported_for_types(types, is_distinct)
    }

    fn create_groups_accumulator(
        &self,
        args: AccumulatorArgs<'_>,
    ) -> Result<Box<dyn GroupsAccumulator>> {
        if self.0.groups_accumulator_supported(args.clone()) {
            return self.0.create_groups_accumulator(args);
        }
        let selection = Selection { required: 1, distinct: true, ..Selection::default() };
        let definition =
            Definition { aggregate: rows(), selection, returns: Type::Int64.into(), safe: false };
        Ok(Box::new(Collector::new(
            Arc::new(definition),
            &[args.expr_fields[0].data_type().clone()],
        )))
    }

    fn default_value(&self, ty: &DataType) -> Result<ScalarValue> {
        self.0.default_value(ty)
    }
}
