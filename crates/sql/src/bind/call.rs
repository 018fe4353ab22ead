//! Calls of functions and operators.

use loadbay_schema::text::Value;
use loadbay_schema::{Result, Type};
use sqlparser::ast::{
    self, DuplicateTreatment, FunctionArg, FunctionArgExpr, FunctionArgumentClause,
    FunctionArguments, Spanned,
};

use super::expr::Clause;
use super::grouping::has_aggregate;
use crate::error::error_at;
use crate::functions::{FUNCTIONS, Function};
use crate::typed::Typed;

impl Clause<'_> {
    pub(super) fn function(&self, expr: &ast::Expr, call: &ast::Function) -> Result<Typed> {
        let ast::Function {
            name,
            uses_odbc_syntax,
            parameters,
            args,
            within_group,
            filter,
            null_treatment,
            over,
        } = call;
        let source = self.binder.source;
        let start = || name.span().start;
        source.refuse(
            start,
            &[
                (over.is_some(), "OVER (a window function)"),
                (*uses_odbc_syntax || *parameters != FunctionArguments::None, "This form of call"),
                (!within_group.is_empty(), "WITHIN GROUP"),
                (filter.is_some(), "FILTER"),
                (null_treatment.is_some(), "IGNORE NULLS or RESPECT NULLS"),
            ],
        )?;
        let function = self.look_up(expr, name)?;
        let FunctionArguments::List(ast::FunctionArgumentList {
            duplicate_treatment,
            args,
            clauses,
        }) = args
        else {
            return Err(self.refuse(expr, format_args!("{name} without a list of arguments")));
        };
        if let Some(clause) = clauses.first() {
            source.refuse(start, &[(true, &format!("{} in a call", clause_name(clause)))])?;
        }

        let fail = |message: String| Err(error_at(start(), message));
        let name = function.name;
        let distinct = *duplicate_treatment == Some(DuplicateTreatment::Distinct);
        if function.is_aggregate() && !self.allows_aggregates {
            return fail(format!("Aggregate function {name} not allowed in {} clause", self.name));
        }
        if !function.is_aggregate() && duplicate_treatment.is_some() {
            return fail(format!("Non-aggregate function {name} cannot be called with DISTINCT"));
        }
        let args = match args.as_slice() {
            [FunctionArg::Unnamed(FunctionArgExpr::Wildcard)] if name == "COUNT" && !distinct => {
                vec![Typed::constant(Some(Value::Int(1)), Type::Int64)]
            }
            args => args.iter().map(|arg| self.argument(expr, arg)).collect::<Result<_>>()?,
        };
        if function.is_aggregate() && args.iter().any(|arg| has_aggregate(&arg.expr)) {
            return fail("Aggregations of aggregations are not allowed".to_owned());
        }
        self.apply(expr, function, args, distinct)
    }

    fn look_up(&self, expr: &ast::Expr, name: &ast::ObjectName) -> Result<&'static Function> {
        let parts = name.0.iter().map(|part| part.as_ident().map_or("", |ident| &ident.value));
        let name = parts.collect::<Vec<_>>().join(".").to_ascii_uppercase();
        if let Some(function) = FUNCTIONS.iter().find(|function| function.name == name) {
            return Ok(function);
        }
        Err(match name.as_str() {
            "ALL" | "SOME" => self.refuse(expr, format_args!("LIKE {name}")),
            _ if name.starts_with("SAFE.") => self.refuse(expr, "The SAFE. prefix"),
            _ => self.refuse(expr, format_args!("Function {name}")),
        })
    }

    fn argument(&self, call: &ast::Expr, argument: &FunctionArg) -> Result<Typed> {
        match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => self.expr(expr),
            FunctionArg::Unnamed(_) => {
                self.place(call, Err("Argument * can only be used in COUNT(*)".to_owned()))
            }
            FunctionArg::Named { .. } | FunctionArg::ExprNamed { .. } => {
                Err(self.refuse(call, "A named argument"))
            }
        }
    }

    pub(super) fn apply(
        &self,
        expr: &ast::Expr,
        function: &'static Function,
        args: Vec<Typed>,
        distinct: bool,
    ) -> Result<Typed> {
        if function.copies_arguments() {
            for arg in &args {
                self.binder.allow_copy(&arg.expr, || self.binder.source.start(expr))?;
            }
        }
        self.place(expr, function.call(args, distinct))
    }
}

fn clause_name(clause: &FunctionArgumentClause) -> String {
    match clause {
        FunctionArgumentClause::OrderBy(_) => "ORDER BY".to_owned(),
        FunctionArgumentClause::Limit(_) => "LIMIT".to_owned(),
        FunctionArgumentClause::Where(_) => "WHERE".to_owned(),
        FunctionArgumentClause::Having(_) => "HAVING".to_owned(),
        other => other.to_string(),
    }
}
