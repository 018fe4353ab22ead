//! Checks a call of an aggregate, and turns it into an expression.

use std::mem;
use std::sync::Arc;

use arrow::array::{RecordBatch, StructArray};
use arrow::compute::SortOptions;
use datafusion::common::DFSchema;
use datafusion::error::DataFusionError;
use datafusion::execution::context::ExecutionProps;
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::physical_expr::create_physical_expr;
use loadbay_schema::Type;
use loadbay_schema::text::Value;

use super::function::{Definition, Grouped, unique_name};
use super::selection::Selection;
use super::{Aggregate, Order, Shortcut};
use crate::signature::Invocation;
use crate::window::{self, Framing};
use crate::{Constant, Fallible, Modifiers, Nulls, Ty, Typed, Window, keys, time};

impl Aggregate {
    pub(crate) fn call(self, call: Invocation<'_>) -> Fallible<Typed> {
        self.check(&call)?;
        let Invocation { name, mut args, returns, mut modifiers, .. } = call;
        if let (Some(Shortcut::Builtin(builtin)), None, None) =
            (&self.shortcut, &modifiers.having, &modifiers.over)
        {
            let distinct = modifiers.distinct;
            let args =
                args.into_iter().map(|arg| if distinct { keys::exact(arg) } else { arg.expr });
            let call = AggregateFunction::new_udf(
                builtin.clone(),
                args.collect(),
                distinct,
                None,
                vec![],
                None,
            );
            return Ok(Typed::new(Expr::AggregateFunction(call), returns));
        }
        let types = Vec::from_iter(args.iter().map(|arg| arg.ty.clone()));
        let constants = Vec::from_iter(args.drain(self.columns..).map(|arg| arg.expr));
        let (safe, over) = (modifiers.safe, modifiers.over.take());
        let (mut inputs, mut selection) = (Inputs(args), Selection::default());
        self.select(modifiers, &mut inputs, &mut selection);
        if over.is_none() && matches!(self.shortcut, Some(Shortcut::FirstRow)) {
            selection.limit = Some(1);
        }
        let name = unique_name(name, (types, constants, &selection, safe));
        let (args, types) =
            inputs.0.into_iter().map(|input| (input.expr, input.ty.arrow())).unzip();
        let definition = Definition { aggregate: self, selection, returns: returns.clone(), safe };
        match over {
            Some(window) => over_window(name, definition, args, window),
            None => {
                let function = Arc::new(Grouped::new(name, definition, types).into());
                let call = AggregateFunction::new_udf(function, args, false, None, vec![], None);
                Ok(Typed::new(Expr::AggregateFunction(call), returns))
            }
        }
    }

    fn check(&self, call: &Invocation<'_>) -> Fallible<()> {
        let Invocation { name, args, modifiers, .. } = call;
        let Modifiers { distinct, nulls, having, order_by, limit, over, .. } = modifiers;
        let takes_order = self.order == Order::Chosen;
        refuse(name, "DISTINCT", *distinct && self.columns > 1)?;
        refuse(name, "IGNORE NULLS or RESPECT NULLS", nulls.is_some() && !self.takes_nulls_clause)?;
        refuse(name, "ORDER BY in arguments", !order_by.is_empty() && !takes_order)?;
        refuse(name, "LIMIT in arguments", limit.is_some() && !takes_order)?;
        if let Some(window) = over {
            refuse(name, "HAVING MAX or HAVING MIN with OVER", having.is_some())?;
            refuse(name, "ORDER BY in arguments with OVER", !order_by.is_empty())?;
            refuse(name, "LIMIT in arguments with OVER", limit.is_some())?;
            if *distinct && !window.order_by.is_empty() {
                return Err("Window ORDER BY is not allowed if DISTINCT is specified".into());
            }
            if *distinct && !window::is_whole_partition(window) {
                return Err("Window framing clause is not allowed if DISTINCT is specified".into());
            }
            if self.order == Order::Sorted && !window::is_whole_partition(window) {
                return Err(format!("{name} over less than a whole partition is not supported"));
            }
        }
        if let Some((_, key)) = having.as_ref().filter(|(_, key)| !key.ty.is_orderable()) {
            return Err(format!("HAVING modifier does not support expressions of type {}", key.ty));
        }
        if *distinct && !args[0].ty.is_groupable() {
            return Err(format!(
                "Aggregate functions with DISTINCT cannot be used with arguments of type {}",
                args[0].ty
            ));
        }
        if *distinct && order_by.iter().any(|key| key.value.expr != args[0].expr) {
            return Err("An aggregate function that has both DISTINCT and ORDER BY arguments can \
                        only ORDER BY expressions that are arguments to the function"
                .into());
        }
        Ok(())
    }

    fn select(&self, modifiers: Modifiers, inputs: &mut Inputs, selection: &mut Selection) {
        let first = inputs.0[0].clone();
        if modifiers.distinct || matches!(self.order, Order::Compared | Order::Sorted) {
            selection.key = inputs.key(first);
        }
        if modifiers.nulls.unwrap_or(self.nulls) == Nulls::Ignore {
            selection.required = self.columns;
        }
        if self.order == Order::Sorted {
            selection.order.push((selection.key, SortOptions::default()));
        }
        for key in modifiers.order_by {
            let options = SortOptions::new(!key.ascending, key.nulls_first);
            selection.order.push((inputs.key(key.value), options));
        }
        selection.having = modifiers.having.map(|(extreme, key)| (extreme, inputs.key(key)));
        selection.distinct = modifiers.distinct;
        selection.limit = modifiers.limit.map(|limit| limit.try_into().unwrap_or(usize::MAX));
    }
}

/// The columns that an aggregate reads: its arguments, and then the keys of its clauses.
struct Inputs(Vec<Typed>);

impl Inputs {
    /// The position of a column that compares as `value` does, but for NaNs and the sign of zero.
    fn key(&mut self, mut value: Typed) -> usize {
        if let Ty::Range(_) | Ty::Scalar(Type::Interval) = value.ty {
            value = time::order_key(value);
        } else if value.ty.contains(&|ty| *ty == Type::Interval) {
            value = value.read_from(keys::exact(value.clone()));
        }
        self.0.iter().position(|input| input.expr == value.expr).unwrap_or_else(|| {
            self.0.push(value);
            self.0.len() - 1
        })
    }
}

fn over_window(
    name: String,
    definition: Definition,
    mut args: Vec<Expr>,
    mut window: Window,
) -> Fallible<Typed> {
    let (own, returns) = (args.len(), definition.returns.clone());
    let framing = Framing::new(mem::take(&mut window.frame), &window.order_by)?;
    args.extend(framing.keys(&window.order_by));
    Ok(window::call(unique_name(&name, &framing), args, window, returns, move |columns| {
        let (columns, keys) = columns.split_at(own);
        definition.over(columns, framing.frames(keys, columns[0].len())?)
    }))
}

pub(crate) fn refuse(name: &str, clause: &str, is_present: bool) -> Fallible<()> {
    if is_present { Err(format!("{name} does not support {clause}")) } else { Ok(()) }
}

/// The value of an expression that must be constant and not NULL, which errors call `what`.
pub(crate) fn constant(value: &Typed, what: &str) -> Fallible<Constant> {
    let (props, context) = (ExecutionProps::new(), Default::default());
    let expr = create_physical_expr(&value.expr, &DFSchema::empty(), &props, &context).ok();
    let expr = expr
        .filter(|_| !value.expr.is_volatile())
        .ok_or_else(|| format!("{what} must be a literal or query parameter"))?;
    let row = RecordBatch::from(StructArray::new_empty_fields(1, None));
    let array = expr.evaluate(&row).and_then(|result| result.into_array(1));
    let array = array.map_err(|error| match error {
        DataFusionError::External(error) => error.to_string(),
        error => error.to_string(),
    })?;
    let value = Constant { ty: value.ty.clone(), value: array };
    if value.is_null() { Err(format!("{what} cannot be NULL")) } else { Ok(value) }
}

/// The value of a constant INT64 that must be `least` or more.
pub(crate) fn integer_from(least: i64, value: &Typed, what: &str) -> Fallible<usize> {
    match constant(value, what)?.as_value() {
        Some(Value::Int(number)) if number >= least => Ok(number.try_into().unwrap_or(usize::MAX)),
        _ => Err(format!("{what} must be at least {least}")),
    }
}
