//! Views and SQL functions, whose text is bound in the place of each use.

use std::iter::zip;

use loadbay_functions::coerce::try_coerce;
use loadbay_functions::{Ty, Typed};
use loadbay_schema::{DatasetRef, Error, Reason, Result, TableRef};
use loadbay_syntax::ast::{self, Location};
use loadbay_syntax::{error_at, parse_expression, parse_query, unsupported};

use super::call::is_plain;
use super::expr::Clause;
use super::scope::{Named, Scope};
use super::{Binder, Place, Relation};
use crate::SqlFunction;

/// BigQuery's limit on views.
const MAX_NESTING: usize = 16;

/// The view or function that some text belongs to.
pub(super) struct Body<'a> {
    name: String,
    pub(super) dataset: Option<DatasetRef>,
    user: Option<&'a Body<'a>>,
}

impl Binder<'_> {
    /// Binds the text of `name`, which sees nothing of the statement around it.
    fn within<T>(
        &self,
        name: String,
        dataset: Option<DatasetRef>,
        (text, at): (&str, Location),
        bind: impl FnOnce(Binder<'_>) -> Result<T>,
    ) -> Result<T> {
        let users = Vec::from_iter(std::iter::successors(self.body, |body| body.user));
        if users.iter().any(|body| body.name == name) {
            return Err(format!("The {name} refers to itself")).at(at);
        } else if users.len() == MAX_NESTING {
            return Err(unsupported(
                at,
                format_args!("Nesting views and functions more than {MAX_NESTING} deep"),
            ));
        }
        self.allow_nodes(1 + text.len() / 32, at)?;
        let body = Body { name, dataset, user: self.body };
        bind(Binder { with: None, outer: None, body: Some(&body), ..*self }).map_err(
            |error: Error| match error.reason {
                Reason::InvalidQuery => {
                    error_at(at, format_args!("{}; in the {}", error.message, body.name))
                }
                _ => error,
            },
        )
    }

    /// `names` are those that the view gives its columns, if it does.
    pub(super) fn view(
        &self,
        view: &TableRef,
        text: &str,
        names: Option<Vec<String>>,
        at: Location,
    ) -> Result<Relation> {
        let name = format!("view {}.{}.{}", view.project_id, view.dataset_id, view.table_id);
        let mut relation = self.within(name, Some(view.dataset()), (text, at), |binder| {
            Ok(binder.flattened(binder.query(&parse_query(text)?)?))
        })?;
        if let Some(names) = names {
            if names.len() != relation.columns.len() {
                return Err(format!(
                    "The view {view} names {} columns, but its query has another number",
                    names.len()
                ))
                .at(at);
            }
            relation.columns = zip(names, relation.columns)
                .map(|(name, it)| Named::new(Some(&name), it.value))
                .collect();
        }
        Ok(relation)
    }

    /// The body of `function`, with `args` in the place of its parameters.
    fn inline(&self, function: &SqlFunction, args: Vec<Typed>, at: Location) -> Result<Typed> {
        let SqlFunction { name, dataset, parameters, returns, body } = function;
        let locals = Vec::from_iter(
            zip(parameters, args).map(|((name, _), arg)| Named::new(Some(name), arg)),
        );
        self.within(format!("function {name}"), dataset.clone(), (body, at), |binder| {
            let (scope, body) = (Scope::default(), parse_expression(body)?);
            let value = Clause { locals: &locals, ..binder.clause("SQL function body", &scope) }.expr(&body)?;
            let Some(ty) = returns else { return Ok(value.read_from(value.expr.clone())) };
            let problem = format!("Function declared to return {ty} but the function body produces incompatible type {}", value.ty);
            let value = try_coerce(value, ty).unwrap_or(Err(problem)).at(body.at)?;
            Ok(Typed { literal: None, ..value })
        })
    }

    /// The type of what `function` returns, unless that depends on its arguments.
    pub(crate) fn check_function(&self, function: &SqlFunction) -> Result<Option<Ty>> {
        let types = function.parameters.iter().map(|(_, ty)| ty.clone());
        let Some(types) = types.collect::<Option<Vec<_>>>() else {
            return parse_expression(&function.body).map(|_| None);
        };
        let args = types.into_iter().map(|ty| Typed::new(self.ids.fresh(ty.arrow()).expr(), ty));
        Ok(Some(self.inline(function, args.collect(), Location { line: 1, column: 1 })?.ty))
    }
}

impl Clause<'_> {
    /// `None` if there is no such function.
    pub(super) fn call_routine(&self, call: &ast::Call, at: Location) -> Result<Option<Typed>> {
        let within = self.binder.body.and_then(|body| body.dataset.as_ref());
        let Some(function) = self.binder.statement.catalog.function(&call.name.names(), within)?
        else {
            return Ok(None);
        };
        let (name, parameters) = (&call.name, &function.parameters);
        if call.safe
            || !is_plain(&ast::Call { named_args: Vec::new(), args: Vec::new(), ..call.clone() })
        {
            return Err(unsupported(at, "SAFE. or a modifier in a call of a SQL function"));
        }
        let wanted = parameters.len();
        let miscounted = || {
            error_at(
                at,
                format_args!(
                    "Number of arguments does not match for function {name}, which takes {wanted}"
                ),
            )
        };
        if call.args.len() + call.named_args.len() != wanted {
            return Err(miscounted());
        }
        let args = parameters.iter().enumerate().map(|(position, (parameter, ty))| {
            let named = call.named_args.iter().find(|(name, _)| name.is(parameter));
            let arg =
                call.args.get(position).or(named.map(|(_, arg)| arg)).ok_or_else(miscounted)?;
            let value = self.expr(arg)?;
            let Some(ty) = ty else { return Ok(value) };
            let problem = format!(
                "No matching signature for function {name}: argument {parameter} is {ty}, not {}",
                value.ty
            );
            try_coerce(value, ty).unwrap_or(Err(problem)).at(arg.at)
        });
        self.binder.inline(&function, args.collect::<Result<_>>()?, at).map(Some)
    }
}
