//! Expressions.

use datafusion::logical_expr::{Expr, Operator, binary_expr};
use loadbay_schema::{Error, Result, Type};
use sqlparser::ast::{self, BinaryOperator, CastKind, InTarget, UnaryOperator};

use super::scope::{self, Named, Scope};
use super::{Binder, literal};
use crate::coerce::as_condition;
use crate::error::{Fallible, error_at, syntax_error, unsupported};
use crate::functions::{self, operators};
use crate::syntax::{MAX_DEPTH, left_operand, too_deep};
use crate::typed::Typed;

/// The place in a query where an expression stands, which decides what it may refer to.
pub(super) struct Clause<'a> {
    pub(super) binder: &'a Binder<'a>,
    pub(super) name: &'static str,
    scope: &'a Scope,
    /// The SELECT list, where it is visible. Its names hide those of the FROM clause.
    pub(super) aliases: &'a [Named],
    pub(super) allows_aggregates: bool,
}

impl<'a> Clause<'a> {
    pub(super) fn scalar(binder: &'a Binder<'a>, name: &'static str, scope: &'a Scope) -> Self {
        Self { binder, name, scope, aliases: &[], allows_aggregates: false }
    }

    pub(super) fn aggregating(
        binder: &'a Binder<'a>,
        name: &'static str,
        scope: &'a Scope,
        aliases: &'a [Named],
    ) -> Self {
        Self { binder, name, scope, aliases, allows_aggregates: true }
    }

    pub(super) fn condition(&self, expr: &ast::Expr) -> Result<Expr> {
        let value = self.expr(expr)?;
        let ty = value.ty.sql_name();
        let problem = || format!("{} clause should return type BOOL, but returns {ty}", self.name);
        self.place(expr, as_condition(value).ok_or_else(problem))
    }

    pub(super) fn expr(&self, expr: &ast::Expr) -> Result<Typed> {
        let depth = self.binder.depth.get();
        if depth == MAX_DEPTH {
            return Err(too_deep(self.binder.source.start(expr)));
        }
        self.binder.depth.set(depth + 1);
        let value = self.node(expr);
        self.binder.depth.set(depth);
        value
    }

    /// Gives a failure the place where `expr` starts.
    pub(super) fn place<T>(&self, expr: &ast::Expr, outcome: Fallible<T>) -> Result<T> {
        outcome.map_err(|message| error_at(self.binder.source.start(expr), message))
    }

    pub(super) fn refuse(&self, expr: &ast::Expr, what: impl std::fmt::Display) -> Error {
        unsupported(self.binder.source.start(expr), what)
    }

    fn node(&self, expr: &ast::Expr) -> Result<Typed> {
        use ast::Expr as E;

        let is = |name, negated, operand| self.comparison(expr, name, negated, &[operand]);
        let is_distinct =
            |negated, a, b| self.comparison(expr, "IS DISTINCT FROM", negated, &[a, b]);
        match expr {
            E::Identifier(name) => self.path(std::slice::from_ref(name)),
            E::CompoundIdentifier(path) => self.path(path),
            E::Value(ast::ValueWithSpan { value: ast::Value::Placeholder(written), span }) => {
                self.binder.parameter(written, span.start)
            }
            E::Value(value) => literal::literal(value),
            E::TypedString(literal) => self.place(expr, literal::typed_literal(literal)),
            E::Nested(inner) => self.expr(inner),
            E::UnaryOp { op, expr: operand } => self.unary(expr, *op, operand),
            E::BinaryOp { left, op, right } => self.binary(expr, left, op, right),
            E::IsNull(operand) => is("IS NULL", false, operand),
            E::IsNotNull(operand) => is("IS NULL", true, operand),
            E::IsTrue(operand) => is("IS TRUE", false, operand),
            E::IsNotTrue(operand) => is("IS TRUE", true, operand),
            E::IsFalse(operand) => is("IS FALSE", false, operand),
            E::IsNotFalse(operand) => is("IS FALSE", true, operand),
            E::IsUnknown(operand) => is("IS UNKNOWN", false, operand),
            E::IsNotUnknown(operand) => is("IS UNKNOWN", true, operand),
            E::IsDistinctFrom(left, right) => is_distinct(false, left, right),
            E::IsNotDistinctFrom(left, right) => is_distinct(true, left, right),
            E::In { expr: probe, target: InTarget::List(list), negated, global: false } => {
                let operands: Vec<_> = [probe.as_ref()].into_iter().chain(list).collect();
                self.comparison(expr, "IN", *negated, &operands)
            }
            E::Between { expr: value, negated, low, high } => {
                self.comparison(expr, "BETWEEN", *negated, &[value, low, high])
            }
            E::Like { negated, any: false, expr: text, pattern, escape_char: None } => {
                self.comparison(expr, "LIKE", *negated, &[text, pattern])
            }
            E::Case { case_token: _, end_token: _, operand, conditions, else_result } => {
                self.case(expr, operand.as_deref(), conditions, else_result.as_deref())
            }
            E::Cast { kind, expr: value, data_type, format: None }
                if matches!(kind, CastKind::Cast | CastKind::SafeCast) =>
            {
                let (value, to) = (self.expr(value)?, literal::named_type(data_type));
                let safe = *kind == CastKind::SafeCast;
                self.place(expr, to.and_then(|to| functions::cast(value, to, safe)))
            }
            E::Extract { field, syntax: ast::ExtractSyntax::From, expr: value } => {
                let (value, zone) = match value.as_ref() {
                    E::AtTimeZone { timestamp, time_zone } => {
                        (self.expr(timestamp)?, Some(self.expr(time_zone)?))
                    }
                    value => (self.expr(value)?, None),
                };
                self.place(expr, functions::extract(&field.to_string(), value, zone))
            }
            E::Function(function) => self.function(expr, function),
            _ => Err(self.refuse(expr, name_of(expr))),
        }
    }

    /// An item of a SELECT list, which alone may be a column of any type.
    pub(super) fn item(&self, expr: &ast::Expr) -> Result<Typed> {
        match expr {
            ast::Expr::Identifier(name) => self.any_path(std::slice::from_ref(name)),
            ast::Expr::CompoundIdentifier(path) => self.any_path(path),
            _ => self.expr(expr),
        }
    }

    fn path(&self, idents: &[ast::Ident]) -> Result<Typed> {
        let value = self.any_path(idents)?;
        let Some(column) = &value.opaque else { return Ok(value) };
        let is_array = column.mode == loadbay_schema::Mode::Repeated;
        let kind = if is_array { "ARRAY" } else { column.ty.sql_name() };
        let what = format_args!("Using the {kind} column {} in an expression", column.name);
        Err(unsupported(idents[0].span.start, what))
    }

    fn any_path(&self, idents: &[ast::Ident]) -> Result<Typed> {
        let path = idents.iter().map(|it| Ok((self.binder.identifier(it)?, it.span.start)));
        let path = path.collect::<Result<Vec<_>>>()?;
        if let [(name, at)] = path[..]
            && let Some(item) = scope::find(self.aliases, name, at)?
        {
            self.binder.allow_copy(&item.value.expr, || at)?;
            return Ok(item.value.clone());
        }
        self.scope.resolve(&path, self.aliases)
    }

    fn unary(&self, expr: &ast::Expr, op: UnaryOperator, operand: &ast::Expr) -> Result<Typed> {
        match (op, operand) {
            // The sign belongs to the literal, or the smallest INT64 could not be written.
            (UnaryOperator::Minus, ast::Expr::Value(value))
                if matches!(value.value, ast::Value::Number(..)) =>
            {
                self.place(expr, literal::number(&format!("-{value}")))
            }
            _ => self.operator(expr, &op.to_string(), &[operand]),
        }
    }

    fn binary(
        &self,
        expr: &ast::Expr,
        left: &ast::Expr,
        op: &BinaryOperator,
        right: &ast::Expr,
    ) -> Result<Typed> {
        match op {
            BinaryOperator::And => self.logical(expr, op, Operator::And),
            BinaryOperator::Or => self.logical(expr, op, Operator::Or),
            _ if is_comparison(expr) => {
                self.comparison(expr, &op.to_string(), false, &[left, right])
            }
            _ => self.operator(expr, &op.to_string(), &[left, right]),
        }
    }

    fn operator(&self, expr: &ast::Expr, name: &str, operands: &[&ast::Expr]) -> Result<Typed> {
        let Some(operator) = operators::find(name) else {
            return Err(self.refuse(expr, format_args!("Operator {name}")));
        };
        let operands = operands.iter().map(|operand| self.expr(operand));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        // GoogleSQL has this, but it gives an INTERVAL.
        if let ("-", [_, subtracted]) = (name, &operands[..])
            && matches!(subtracted.ty, Type::Date | Type::Time | Type::DateTime | Type::Timestamp)
        {
            return Err(self.refuse(expr, "Subtracting one date or time from another"));
        }
        self.apply(expr, operator, operands, false)
    }

    /// Comparisons share one precedence and do not chain. sqlparser ranks them and lets them.
    fn comparison(
        &self,
        expr: &ast::Expr,
        name: &str,
        negated: bool,
        operands: &[&ast::Expr],
    ) -> Result<Typed> {
        let bare = if name == "IN" { &operands[..1] } else { operands };
        if let Some(operand) = bare.iter().find(|operand| is_comparison(operand)) {
            let message = format_args!("A comparison next to {name} must be parenthesized");
            return Err(syntax_error(self.binder.source.start(operand), message));
        }
        let value = self.operator(expr, name, operands)?;
        Ok(if negated { Typed::new(Expr::Not(Box::new(value.expr)), Type::Bool) } else { value })
    }

    /// Binds a chain of ANDs or ORs without recursion, so that it can be long.
    fn logical(&self, chain: &ast::Expr, link: &BinaryOperator, op: Operator) -> Result<Typed> {
        let (mut first, mut rest) = (chain, Vec::new());
        while let ast::Expr::BinaryOp { left, op, right } = first
            && op == link
        {
            rest.push(right.as_ref());
            first = left;
        }
        let mut conditions = Vec::new();
        for operand in [first].into_iter().chain(rest.into_iter().rev()) {
            let value = self.expr(operand)?;
            let ty = value.ty.sql_name();
            let problem =
                || format!("No matching signature for operator {link} for argument type {ty}");
            conditions.push(self.place(operand, as_condition(value).ok_or_else(problem))?);
        }
        Ok(Typed::new(balanced(conditions, op), Type::Bool))
    }

    fn case(
        &self,
        expr: &ast::Expr,
        operand: Option<&ast::Expr>,
        arms: &[ast::CaseWhen],
        otherwise: Option<&ast::Expr>,
    ) -> Result<Typed> {
        let operand = operand.map(|operand| self.expr(operand)).transpose()?;
        let (mut tests, mut results) = (Vec::new(), Vec::new());
        for ast::CaseWhen { condition, result } in arms {
            tests.push(self.expr(condition)?);
            results.push(self.expr(result)?);
        }
        results.extend(otherwise.map(|otherwise| self.expr(otherwise)).transpose()?);
        self.place(expr, functions::case(operand, tests, results))
    }
}

/// Joins one or more conditions, in order, in a tree of the least depth.
fn balanced(mut conditions: Vec<Expr>, op: Operator) -> Expr {
    if conditions.len() == 1 {
        return conditions.remove(0);
    }
    let right = conditions.split_off(conditions.len().div_ceil(2));
    binary_expr(balanced(conditions, op), op, balanced(right, op))
}

fn is_comparison(expr: &ast::Expr) -> bool {
    use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
    use ast::Expr as E;

    match expr {
        E::BinaryOp { op, .. } => matches!(op, Eq | NotEq | Lt | LtEq | Gt | GtEq),
        _ => left_operand(expr).is_some(),
    }
}

/// What to call an expression that is refused.
fn name_of(expr: &ast::Expr) -> String {
    use ast::Expr as E;

    let name = match expr {
        E::Subquery(_) => "A subquery",
        E::Exists { .. } => "EXISTS",
        E::In { target: InTarget::Subquery(_), .. } => "IN with a subquery",
        E::In { target: InTarget::Unnest(_), .. } => "IN UNNEST",
        E::Like { any: true, .. } => "LIKE ANY",
        E::Like { .. } => "LIKE with ESCAPE",
        E::AtTimeZone { .. } => "AT TIME ZONE, other than on the whole operand of EXTRACT,",
        E::Array(_) => "ARRAY",
        E::Tuple(_) => "STRUCT",
        E::Interval(_) => "INTERVAL",
        E::CompoundFieldAccess { .. } => "Access to a field or an element",
        E::Collate { .. } => "COLLATE",
        E::Rollup(_) => "ROLLUP",
        E::Cube(_) => "CUBE",
        E::GroupingSets(_) => "GROUPING SETS",
        other => return format!("Expression {other}"),
    };
    name.to_owned()
}
