//! Calls of functions.

use datafusion::functions_aggregate::grouping::grouping;
use loadbay_functions::{
    Arguments, Extreme, FUNCTIONS, Function, Modifiers, Nulls, Role, SortKey, Typed, find,
};
use loadbay_schema::{Result, Type};
use loadbay_syntax::ast::{self, ExprKind, Location, NullHandling};
use loadbay_syntax::{error_at, unsupported};

use super::Place;
use super::expr::Clause;
use super::lift::{has_aggregate, has_window};
use crate::error::suggestion;

/// What stands before a dot in the names of BigQuery's own functions.
const NAMESPACES: [&str; 8] =
    ["AEAD", "AI", "HLL_COUNT", "KEYS", "KLL_QUANTILES", "ML", "NET", "OBJ"];

/// A date part or the like, in upper case: `DAY`, `WEEK(MONDAY)`.
pub(super) fn keyword(expr: &ast::Expr) -> Option<String> {
    match &expr.kind {
        ExprKind::Name(name) => Some(name.value.to_ascii_uppercase()),
        ExprKind::Call(call) if call.name.last().is("WEEK") && call.args.len() == 1 => {
            Some(format!("WEEK({})", keyword(&call.args[0])?))
        }
        _ => None,
    }
}

impl Clause<'_> {
    pub(super) fn call(&self, call: &ast::Call, at: Location) -> Result<Typed> {
        let name = call.name.to_string().to_ascii_uppercase();
        if name == "GROUPING" {
            return self.grouping(call, at);
        }
        match find(&name) {
            Some(function) => self.call_builtin(function, call, at),
            None if call.name.parts.len() > 1
                && !NAMESPACES.iter().any(|it| call.name.parts[0].is(it)) =>
            {
                let missing = || error_at(at, format_args!("Function not found: {}", call.name));
                self.call_routine(call, at)?.ok_or_else(missing)
            }
            None => self.call_routine(call, at)?.ok_or_else(|| {
                let hint = suggestion(&name, FUNCTIONS.iter().map(|function| function.name));
                error_at(at, format_args!("Function {name} is not supported{hint}"))
            }),
        }
    }

    fn call_builtin(&self, function: &Function, call: &ast::Call, at: Location) -> Result<Typed> {
        let name = function.name;
        let is_aggregate = function.role() == Role::Aggregate && call.over.is_none();
        if is_aggregate {
            self.check_aggregate(name, at)?;
        }
        if call.over.is_some() && function.role() != Role::Scalar && self.windows.is_none() {
            return Err(format!("Analytic function not allowed in {} clause", self.name)).at(at);
        }
        let positional = call.args.iter().enumerate().map(|(position, arg)| {
            match function.takes_keyword_at(position).then(|| keyword(arg)).flatten() {
                Some(word) => Ok(Typed::keyword(&word)),
                None => self.expr(arg),
            }
        });
        let positional = match call.star {
            true if name == "COUNT" && !call.distinct => vec![Typed::integer_literal(1)],
            true => return Err(error_at(at, "Argument * can only be used in COUNT(*)")),
            false => positional.collect::<Result<_>>()?,
        };
        let named =
            call.named_args.iter().map(|(name, arg)| Ok((name.value.clone(), self.expr(arg)?)));
        let mut arguments = Arguments {
            positional,
            named: named.collect::<Result<_>>()?,
            modifiers: self.modifiers(call)?,
        };

        let joins_values = matches!(name, "ARRAY_AGG" | "ARRAY_CONCAT_AGG" | "STRING_AGG");
        if joins_values && is_aggregate && !call.distinct && call.order_by.is_empty() {
            arguments.modifiers.order_by.clone_from(&self.scope.order);
        }
        for value in operands(&arguments) {
            if is_aggregate && has_aggregate(&value.expr) {
                return Err(error_at(at, "Aggregations of aggregations are not allowed"));
            } else if function.role() != Role::Scalar && has_window(&value.expr) {
                return Err(format!("Analytic functions cannot be arguments of {name}")).at(at);
            } else if function.copies_arguments() {
                self.binder.allow_copy(&value.expr, at)?;
            }
        }
        function.call(arguments, &self.binder.statement.environment).at(at)
    }

    fn check_aggregate(&self, name: &str, at: Location) -> Result<()> {
        match self.allows_aggregates {
            true => Ok(()),
            false => {
                Err(format!("Aggregate function {name} not allowed in {} clause", self.name)).at(at)
            }
        }
    }

    /// A mark, which grouping replaces.
    fn grouping(&self, call: &ast::Call, at: Location) -> Result<Typed> {
        self.check_aggregate("GROUPING", at)?;
        match (&call.args[..], is_plain(call)) {
            ([key], true) => Ok(Typed::new(grouping(self.expr(key)?.expr), Type::Int64)),
            _ => Err(unsupported(at, "GROUPING of other than one expression")),
        }
    }

    fn modifiers(&self, call: &ast::Call) -> Result<Modifiers> {
        let having = call.having.as_ref().map(|ast::HavingExtreme { max, expr }| {
            let extreme = if *max { Extreme::Max } else { Extreme::Min };
            self.expr(expr).map(|value| (extreme, value))
        });
        Ok(Modifiers {
            safe: call.safe,
            distinct: call.distinct,
            nulls: call
                .nulls
                .map(|it| if it == NullHandling::Ignore { Nulls::Ignore } else { Nulls::Respect }),
            having: having.transpose()?,
            order_by: self.sort_keys(&call.order_by)?,
            limit: call.limit.as_ref().map(|it| self.binder.row_count(it, "LIMIT")).transpose()?,
            over: call.over.as_ref().map(|window| self.window(window)).transpose()?,
        })
    }

    pub(super) fn sort_keys(&self, items: &[ast::OrderItem]) -> Result<Vec<SortKey>> {
        items.iter().map(|item| sort_key(item, self.expr(&item.expr)?)).collect()
    }
}

/// Whether `call` has nothing but positional arguments, and perhaps `SAFE.`.
pub(super) fn is_plain(call: &ast::Call) -> bool {
    let ast::Call {
        name: _,
        safe: _,
        args: _,
        star,
        distinct,
        named_args,
        nulls,
        having,
        order_by,
        limit,
        over,
    } = call;
    !(*star
        || *distinct
        || nulls.is_some()
        || having.is_some()
        || limit.is_some()
        || over.is_some())
        && named_args.is_empty()
        && order_by.is_empty()
}

pub(super) fn sort_key(item: &ast::OrderItem, value: Typed) -> Result<SortKey> {
    if !value.ty.is_orderable() {
        return Err(format!("ORDER BY does not allow expressions of type {}", value.ty))
            .at(item.expr.at);
    }
    let ascending = !item.descending;
    Ok(SortKey { value, ascending, nulls_first: item.nulls_first.unwrap_or(ascending) })
}

fn operands(
    Arguments { positional, named, modifiers }: &Arguments,
) -> impl Iterator<Item = &Typed> {
    let window = modifiers.over.iter();
    let keys = window.clone().flat_map(|window| &window.order_by).chain(&modifiers.order_by);
    (positional.iter().chain(named.iter().map(|(_, value)| value)))
        .chain(modifiers.having.iter().map(|(_, value)| value))
        .chain(window.flat_map(|window| &window.partition_by))
        .chain(keys.map(|key| &key.value))
}
