//! What a name in an expression refers to.

use std::cell::RefCell;

use datafusion::logical_expr::Expr;
use loadbay_functions::{Constant, Literal, Ty, Typed, nested};
use loadbay_schema::{Result, Type, names};
use loadbay_syntax::ast::{self, ExprKind, Ident, Location};
use loadbay_syntax::error_at;

use super::expr::Clause;
use super::scope::{self, Named};
use super::{Binder, Place};
use crate::error::suggestion;
use crate::plan::ids::Id;

/// The query around a subquery, and the values that the subquery has taken from it.
pub(super) struct Outer<'a> {
    pub(super) clause: &'a Clause<'a>,
    pub(super) captured: RefCell<Vec<(Id, Expr)>>,
}

impl Outer<'_> {
    /// `value` as a parameter of the subquery.
    pub(super) fn capture(&self, value: Typed) -> Typed {
        if value.expr.as_literal().is_some() {
            return value;
        }
        let mut captured = self.captured.borrow_mut();
        let known = captured.iter().find(|(_, expr)| *expr == value.expr).map(|(id, _)| *id);
        let fresh = || self.clause.binder.ids.fresh(value.ty.arrow());
        let id = known.unwrap_or_else(|| captured.push_mut((fresh(), value.expr.clone())).0);
        value.read_from(id.expr())
    }
}

/// The names of `a.b.c`, if `expr` is no more than that.
pub(super) fn as_path(mut expr: &ast::Expr) -> Option<Vec<&Ident>> {
    let mut path = Vec::new();
    while let ExprKind::Field(inner, name) = &expr.kind {
        path.push(name);
        expr = inner;
    }
    let ExprKind::Name(first) = &expr.kind else { return None };
    path.push(first);
    path.reverse();
    Some(path)
}

/// The name that `expr` gives its column, if it has no alias.
pub(super) fn implicit_alias(expr: &ast::Expr) -> Option<&Ident> {
    match &expr.kind {
        ExprKind::Name(name) if !name.quoted && is_bare_function(name) => None,
        ExprKind::Name(name) | ExprKind::Field(_, name) => Some(name),
        _ => None,
    }
}

/// Whether `name` calls a function without parentheses, unless something else has that name.
fn is_bare_function(name: &Ident) -> bool {
    ["CURRENT_DATE", "CURRENT_DATETIME", "CURRENT_TIME", "CURRENT_TIMESTAMP"]
        .iter()
        .any(|it| name.is(it))
}

impl Clause<'_> {
    pub(super) fn path(&self, path: &[&Ident]) -> Result<Typed> {
        if let Some(value) = self.find(path)? {
            return Ok(value);
        }
        let Ident { value: name, at, .. } = path[0];
        if let [bare] = path
            && is_bare_function(bare)
        {
            let name =
                ast::Path { parts: vec![Ident::clone(bare)], has_quoted_dot: false, at: *at };
            return self.call(&ast::Call::plain(name, Vec::new()), *at);
        }
        let hint =
            suggestion(name, self.scope.columns.iter().chain(self.aliases).filter_map(Named::name));
        Err(error_at(*at, format_args!("Unrecognized name: {name}{hint}")))
    }

    /// The value of `path`, if its first name is known.
    pub(super) fn find(&self, path: &[&Ident]) -> Result<Option<Typed>> {
        let binder = self.binder;
        let copy = |item: &Named| {
            binder.allow_copy(&item.value.expr, path[0].at)?;
            Ok::<_, loadbay_schema::Error>(Some((item.used_at(path[0].at), 1)))
        };
        let found = if let Some(local) = self.locals.iter().rfind(|it| it.is(&path[0].value)) {
            copy(local)?
        } else if let Some(item) = scope::find(self.aliases, path[0])?
            && (path.len() == 1 || self.scope.table(path[0]).is_none())
        {
            copy(item)?
        } else {
            self.scope.resolve(path)?
        };
        let (value, taken) = match (found, binder.outer) {
            (Some(found), _) => found,
            (None, Some(outer)) => return Ok(outer.clause.find(path)?.map(|it| outer.capture(it))),
            (None, None) => match binder.variable(path[0]) {
                Some(value) => (Typed::from(value), 1),
                None => return Ok(None),
            },
        };
        path[taken..].iter().try_fold(value, |value, name| binder.member(value, name)).map(Some)
    }
}

impl Binder<'_> {
    /// Whether the column `id` belongs to a query around this one.
    pub(super) fn is_parameter(&self, id: Id) -> bool {
        self.outer.is_some_and(|outer| {
            outer.captured.borrow().iter().any(|(other, _)| *other == id)
                || outer.clause.binder.is_parameter(id)
        })
    }

    /// A script's variables are not seen in views and functions.
    fn variable(&self, name: &Ident) -> Option<&Constant> {
        let variables = self.statement.context.variables.iter().filter(|_| self.body.is_none());
        variables.rev().find(|(other, _)| name.is(other)).map(|(_, value)| value)
    }

    /// `value.name`.
    pub(super) fn member(&self, value: Typed, name: &Ident) -> Result<Typed> {
        let (Ident { value: field, at, .. }, ty) = (name, &value.ty);
        let members = match ty {
            Ty::Struct(members) => members,
            Ty::Scalar(Type::Json) => {
                return self.operator("[]", vec![value, Typed::string_literal(field)], *at);
            }
            _ => {
                return Err(format!("Cannot access field {field} on a value with type {ty}"))
                    .at(*at);
            }
        };
        let key = names::fold(field);
        let is_it =
            |at: &usize| members[*at].name.as_ref().is_some_and(|it| names::fold(it) == key);
        match Vec::from_iter((0..members.len()).filter(is_it))[..] {
            [position] => Ok(nested::member(value, position)),
            [] => Err(format!("Field name {field} does not exist in {ty}")).at(*at),
            _ => Err(format!("Struct field name {field} is ambiguous")).at(*at),
        }
    }

    /// `@name`, or the `?` at a position.
    pub(super) fn parameter(&self, which: Result<&str, usize>, at: Location) -> Result<Typed> {
        if self.body.is_some() {
            return Err(error_at(
                at,
                "Query parameters cannot be used inside a view or a function",
            ));
        }
        let parameters = &self.statement.context.parameters;
        let found = match which {
            Ok(name) => {
                let is_named = |other: &str| other.eq_ignore_ascii_case(name);
                let found = parameters.iter().find(|it| it.name.as_deref().is_some_and(is_named));
                found.ok_or_else(|| format!("Query parameter '{name}' not found"))
            }
            Err(position) => {
                let found = parameters.get(position).filter(|it| it.name.is_none());
                found.ok_or_else(|| {
                    format!("Query parameter number {} is not defined", position + 1)
                })
            }
        };
        let mut value = Typed::from(&found.at(at)?.value);
        // A STRING coerces to dates and times as a literal does. An INT64 is no literal, since
        // `ORDER BY` would take it for a position.
        value.literal = value
            .as_text()
            .filter(|_| value.ty == Type::String)
            .map(|it| Literal::String(it.into()));
        Ok(value)
    }

    /// `@@name`, where further names after a dot may be members.
    pub(super) fn system_variable(&self, name: &str, at: Location) -> Result<Typed> {
        let variables = &self.statement.context.system_variables;
        let found = variables.iter().find(|(other, _)| other.eq_ignore_ascii_case(name));
        match (found, name.rsplit_once('.')) {
            (Some((_, value)), _) => Ok(Typed::from(value)),
            (None, Some((start, last))) if let Ok(value) = self.system_variable(start, at) => {
                self.member(value, &Ident::new(last, at))
            }
            _ => Err(format!("System variable @@{name} is not supported")).at(at),
        }
    }
}
