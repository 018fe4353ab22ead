//! Expressions.

use std::iter::zip;

use datafusion::logical_expr::{Expr, Operator};
use loadbay_functions::coerce::{as_condition, try_coerce};
use loadbay_functions::{self as functions, Literal, Ty, Typed, balanced, nested, operators};
use loadbay_schema::{Result, Type};
use loadbay_syntax::ast::{self, Candidates, ExprKind, Ident, IsTest, Location, SubscriptKind};
use loadbay_syntax::error_at;

use super::call::keyword;
use super::names::{as_path, implicit_alias};
use super::scope::{Named, Scope};
use super::types::plain_type;
use super::{Binder, Place, literal};
use crate::stack::{OPERATOR_BYTES, VALUE_BYTES, bytes_for_members};

/// The place in a query where an expression stands, which decides what it may refer to.
#[derive(Clone, Copy)]
pub(super) struct Clause<'a> {
    pub(super) binder: Binder<'a>,
    pub(super) name: &'static str,
    pub(super) scope: &'a Scope,
    /// The SELECT list, where it is visible. Its names hide those of the FROM clause.
    pub(super) aliases: &'a [Named],
    /// The variables of WITH expressions and a function's arguments, innermost last.
    pub(super) locals: &'a [Named],
    pub(super) allows_aggregates: bool,
    /// The WINDOW clause, where window functions are allowed.
    pub(super) windows: Option<&'a [(Ident, ast::Window)]>,
}

impl<'a> Binder<'a> {
    /// A clause that allows neither aggregates nor window functions.
    pub(super) fn clause(self, name: &'static str, scope: &'a Scope) -> Clause<'a> {
        let (aliases, locals) = (&[], &[]);
        Clause {
            binder: self,
            name,
            scope,
            aliases,
            locals,
            allows_aggregates: false,
            windows: None,
        }
    }
}

pub(super) fn negate(value: Typed, negated: bool) -> Typed {
    if negated { Typed::new(Expr::Not(Box::new(value.expr)), Type::Bool) } else { value }
}

impl Clause<'_> {
    /// The conditions that must all be TRUE for `expr` to be, where NULL is as good as FALSE.
    pub(super) fn conditions(&self, expr: &ast::Expr) -> Result<Vec<Expr>> {
        let value = match &expr.kind {
            ExprKind::And(operands) => {
                self.binder.take_stack(OPERATOR_BYTES)?;
                let each = operands.iter().map(|operand| self.conditions(operand));
                return Ok(each.collect::<Result<Vec<_>>>()?.concat());
            }
            ExprKind::In { value, negated: false, candidates: Candidates::Query(query) } => {
                self.exists_equal(self.expr(value)?, query)?
            }
            _ => self.expr(expr)?,
        };
        let ty = value.ty.clone();
        let problem = || format!("{} clause should return type BOOL, but returns {ty}", self.name);
        Ok(vec![as_condition(value).ok_or_else(problem).at(expr.at)?])
    }

    pub(super) fn exprs<'e>(
        &self,
        exprs: impl IntoIterator<Item = &'e ast::Expr>,
    ) -> Result<Vec<Typed>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn optional(&self, expr: Option<&ast::Expr>) -> Result<Option<Typed>> {
        expr.map(|expr| self.expr(expr)).transpose()
    }

    pub(super) fn expr(&self, expr: &ast::Expr) -> Result<Typed> {
        let is_leaf = matches!(expr.kind, ExprKind::Literal(_)) || as_path(expr).is_some();
        self.binder.take_stack(if is_leaf { VALUE_BYTES } else { OPERATOR_BYTES })?;
        let value = self.by_kind(expr)?;
        self.binder.take_stack(bytes_for_members(&value.ty)).map(|()| value)
    }

    fn by_kind(&self, expr: &ast::Expr) -> Result<Typed> {
        let (binder, at) = (self.binder, expr.at);
        let operator = |name, operands: &[&ast::Expr]| {
            binder.operator(name, self.exprs(operands.iter().copied())?, at)
        };
        match &expr.kind {
            ExprKind::Literal(written) => literal::literal(written).at(at),
            ExprKind::TypedLiteral { ty, text } => {
                functions::typed_literal(&plain_type(ty)?, text).at(at)
            }
            ExprKind::Interval { value, part, to } => {
                let [first, last] =
                    [Some(part), to.as_ref()].map(|it| Some(it?.value.to_ascii_uppercase()));
                functions::interval(self.expr(value)?, &first.unwrap_or_default(), last.as_deref())
                    .at(at)
            }
            ExprKind::Name(name) => self.path(&[name]),
            ExprKind::Field(value, name) => match as_path(expr) {
                Some(path) => self.path(&path),
                None => binder.member(self.expr(value)?, name),
            },
            ExprKind::NamedParameter(name) => binder.parameter(Ok(name), at),
            ExprKind::PositionalParameter(position) => binder.parameter(Err(*position), at),
            ExprKind::SystemVariable(name) => binder.system_variable(name, at),
            ExprKind::Default => Err(error_at(at, "DEFAULT is not allowed here")),
            ExprKind::Unary(op, operand) => operator(op.symbol(), &[operand]),
            ExprKind::Binary { op, left, right } => operator(op.symbol(), &[left, right]),
            ExprKind::And(operands) => self.logical(operands, Operator::And),
            ExprKind::Or(operands) => self.logical(operands, Operator::Or),
            ExprKind::Is { value, negated, test } => {
                let tested = match test {
                    IsTest::Null => operator("IS NULL", &[value]),
                    IsTest::True => operator("IS TRUE", &[value]),
                    IsTest::False => operator("IS FALSE", &[value]),
                    IsTest::Unknown => operator("IS UNKNOWN", &[value]),
                    IsTest::DistinctFrom(other) => operator("IS DISTINCT FROM", &[value, other]),
                };
                Ok(negate(tested?, *negated))
            }
            ExprKind::Between { value, negated, low, high } => {
                Ok(negate(operator("BETWEEN", &[value, low, high])?, *negated))
            }
            ExprKind::In { value, negated, candidates } => {
                Ok(negate(self.is_in(self.expr(value)?, candidates, at)?, *negated))
            }
            ExprKind::Like { value, negated, pattern } => {
                Ok(negate(operator("LIKE", &[value, pattern])?, *negated))
            }
            ExprKind::QuantifiedLike { value, negated, all, patterns } => {
                self.quantified_like(self.expr(value)?, *negated, *all, patterns, at)
            }
            ExprKind::Case { operand, branches, otherwise } => {
                let operand = self.optional(operand.as_deref())?;
                let tests = self.exprs(branches.iter().map(|(test, _)| test))?;
                let results = branches.iter().map(|(_, result)| result).chain(otherwise.as_deref());
                functions::case(operand, tests, self.exprs(results)?).at(at)
            }
            ExprKind::Cast(cast) => self.cast(cast, at),
            ExprKind::Extract { part, from, time_zone } => {
                let part = keyword(part)
                    .ok_or("A valid date part name is required".to_owned())
                    .at(part.at)?;
                functions::extract(&part, self.expr(from)?, self.optional(time_zone.as_deref())?)
                    .at(at)
            }
            ExprKind::Array { element, items } => {
                let element = element.as_deref().map(plain_type).transpose()?;
                nested::array(element, self.exprs(items)?).at(at)
            }
            ExprKind::Struct { ty, members } => self.record(ty.as_deref(), members, at),
            ExprKind::Tuple(members) => {
                Ok(nested::record(self.exprs(members)?.into_iter().map(|it| (None, it)).collect()))
            }
            ExprKind::Subscript { value, kind, index } => {
                subscript(self.expr(value)?, *kind, self.expr(index)?).at(index.at)
            }
            ExprKind::Subquery(query) => self.scalar_subquery(query),
            ExprKind::ArraySubquery(query) => self.array_subquery(query),
            ExprKind::Exists(query) => self.exists(query),
            ExprKind::With { variables, body } => {
                let mut locals = self.locals.to_vec();
                for (name, value) in variables {
                    let value = Clause { locals: &locals, ..*self }.expr(value)?;
                    locals.push(Named::new(Some(&name.value), value));
                }
                Clause { locals: &locals, ..*self }.expr(body)
            }
            ExprKind::Call(call) => self.call(call, at),
        }
    }

    fn logical(&self, operands: &[ast::Expr], op: Operator) -> Result<Typed> {
        let conditions = operands.iter().map(|operand| {
            let value = self.expr(operand)?;
            let ty = value.ty.clone();
            let problem =
                || format!("No matching signature for operator {op} for argument type {ty}");
            as_condition(value).ok_or_else(problem).at(operand.at)
        });
        Ok(Typed::new(
            balanced(conditions.collect::<Result<_>>()?, op).unwrap_or_default(),
            Type::Bool,
        ))
    }

    fn is_in(&self, value: Typed, candidates: &Candidates, at: Location) -> Result<Typed> {
        match candidates {
            Candidates::List(list) => {
                if value.ty.members().is_some() {
                    list.iter().try_for_each(|_| self.binder.allow_copy(&value.expr, at))?;
                }
                self.binder.operator("IN", [vec![value], self.exprs(list)?].concat(), at)
            }
            Candidates::Query(query) => self.in_subquery(value, query),
            Candidates::Unnest(array) => functions::in_array(value, self.expr(array)?).at(at),
        }
    }

    /// `NOT LIKE ANY` asks whether some pattern does not match.
    fn quantified_like(
        &self,
        value: Typed,
        negated: bool,
        all: bool,
        patterns: &Candidates,
        at: Location,
    ) -> Result<Typed> {
        let test = |value: &Typed, pattern| {
            self.binder.allow_copy(&value.expr, at)?;
            Ok(negate(self.binder.operator("LIKE", vec![value.clone(), pattern], at)?, negated))
        };
        let Candidates::List(patterns) = patterns else {
            return self.quantified(value, all, patterns, test, at);
        };
        let tests = self.exprs(patterns)?.into_iter().map(|it| Ok(test(&value, it)?.expr));
        let op = if all { Operator::And } else { Operator::Or };
        Ok(Typed::new(balanced(tests.collect::<Result<_>>()?, op).unwrap_or_default(), Type::Bool))
    }

    fn cast(&self, cast: &ast::Cast, at: Location) -> Result<Typed> {
        let ast::Cast { value, to, safe, format, time_zone } = cast;
        let to = plain_type(to)?;
        let value = literal::wide_integer(value, &to).map_or_else(|| self.expr(value), Ok)?;
        match self.optional(format.as_ref())? {
            Some(format) => {
                let zone = self.optional(time_zone.as_ref())?;
                let environment = &self.binder.statement.environment;
                functions::cast_with_format(value, &to, format, zone, *safe, environment).at(at)
            }
            None => functions::cast(value, &to, *safe).at(at),
        }
    }

    fn record(
        &self,
        ty: Option<&ast::TypeName>,
        members: &[ast::Aliased],
        at: Location,
    ) -> Result<Typed> {
        let values = self.exprs(members.iter().map(|member| &member.expr))?;
        let Some(ty) = ty.map(plain_type).transpose()? else {
            let names = members.iter().map(|it| it.alias.as_ref().or(implicit_alias(&it.expr)));
            return Ok(nested::record(
                zip(names.map(|it| Some(it?.value.clone())), values).collect(),
            ));
        };
        let wanted = ty.members().unwrap_or_default();
        if wanted.len() != values.len() {
            let (wanted, given) = (wanted.len(), values.len());
            return Err(format!(
                "STRUCT type has {wanted} fields but constructor call has {given} fields"
            ))
            .at(at);
        }
        let coerced = zip(zip(wanted, members), values).map(|((member, written), value)| {
            let problem = format!(
                "Struct field has type {} which does not coerce to {}",
                value.ty, member.ty
            );
            let value =
                try_coerce(value, &member.ty).unwrap_or(Err(problem)).at(written.expr.at)?;
            Ok((member.name.clone(), value))
        });
        Ok(Typed { literal: None, ..nested::record(coerced.collect::<Result<_>>()?) })
    }
}

fn subscript(value: Typed, kind: SubscriptKind, index: Typed) -> functions::Fallible<Typed> {
    let (name, safe) = match kind {
        SubscriptKind::Plain => ("[]", false),
        SubscriptKind::Offset => ("OFFSET", false),
        SubscriptKind::SafeOffset => ("OFFSET", true),
        SubscriptKind::Ordinal => ("ORDINAL", false),
        SubscriptKind::SafeOrdinal => ("ORDINAL", true),
    };
    if let Ty::Struct(members) = &value.ty {
        let Some(Literal::Integer(index)) = index.literal.filter(|_| !safe) else {
            return Err(
                "A field of a STRUCT is picked by OFFSET or ORDINAL and an integer literal".into(),
            );
        };
        let position = usize::try_from(index.saturating_sub((name == "ORDINAL").into())).ok();
        let position = position.filter(|position| *position < members.len());
        let position = position
            .ok_or_else(|| format!("Field index {index} is out of bounds in {}", value.ty))?;
        return Ok(nested::member(value, position));
    }
    let modifiers = functions::Modifiers { safe, ..Default::default() };
    let arguments =
        functions::Arguments { positional: vec![value, index], named: Vec::new(), modifiers };
    let operator =
        operators::find(name).ok_or_else(|| format!("Operator {name} is not supported"))?;
    operator.call(arguments, &Default::default())
}
