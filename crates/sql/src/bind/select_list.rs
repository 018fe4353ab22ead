//! The items of a SELECT list, and their names.

use loadbay_schema::{Result, Schema, names};
use loadbay_syntax::ast::{self, ExprKind, Ident, SelectItem};
use loadbay_syntax::{error_at, unsupported};

use super::Place;
use super::expr::Clause;
use super::names::implicit_alias;
use super::scope::{self, Named};

impl Clause<'_> {
    pub(super) fn select_list(&self, list: &[SelectItem]) -> Result<Vec<Named>> {
        let mut items = Vec::new();
        for item in list {
            let at = match item {
                SelectItem::Expr(ast::Aliased { expr, alias }) => {
                    let name = alias.as_ref().or(implicit_alias(expr));
                    items.push(Named::new(name.map(|name| name.value.as_str()), self.expr(expr)?));
                    expr.at
                }
                SelectItem::Star(star) => {
                    items.extend(self.star(star)?);
                    star.at
                }
            };
            if items.len() > Schema::MAX_COLUMNS {
                return Err(unsupported(
                    at,
                    format_args!("A result with more than {} columns", Schema::MAX_COLUMNS),
                ));
            }
        }
        Ok(items)
    }

    fn star(&self, star: &ast::Star) -> Result<Vec<Named>> {
        let ast::Star { of, except, replace, at } = star;
        let mut columns = match of {
            Some(of) => self.members_of(of)?,
            None if self.scope.columns.is_empty() => {
                return Err(error_at(*at, "SELECT * must have a FROM clause"));
            }
            None => self.scope.columns.clone(),
        };
        columns.iter_mut().for_each(|column| column.value = column.used_at(*at));
        check_names(except.iter(), &columns, "EXCEPT")?;
        columns.retain(|column| !except.iter().any(|name| column.is(&name.value)));
        check_names(replace.iter().map(|(_, name)| name), &columns, "REPLACE")?;
        for (value, name) in replace {
            scope::find(&columns, name)?;
            let value = self.expr(value)?;
            let replaced = columns.iter_mut().filter(|column| column.is(&name.value));
            replaced.for_each(|column| *column = Named::new(Some(&name.value), value.clone()));
        }
        if columns.is_empty() {
            return Err(error_at(*at, "SELECT * expands to zero columns after applying EXCEPT"));
        }
        Ok(columns)
    }

    /// What `of.*` stands for.
    fn members_of(&self, of: &ast::Expr) -> Result<Vec<Named>> {
        if let ExprKind::Name(name) = &of.kind
            && let Some(table) = self.scope.table(name)
        {
            return Ok(table.columns.clone());
        }
        let value = self.expr(of)?;
        let members = scope::members(&value).filter(|members| !members.is_empty());
        let members = members
            .ok_or_else(|| format!("Dot-star is not allowed on type {}", value.ty))
            .at(of.at)?;
        members.iter().try_for_each(|member| self.binder.allow_copy(&member.value.expr, of.at))?;
        Ok(members)
    }
}

fn check_names<'n>(
    written: impl Iterator<Item = &'n Ident>,
    columns: &[Named],
    list: &str,
) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    for Ident { value: name, at, .. } in written {
        if !columns.iter().any(|column| column.is(name)) {
            return Err(format!("Column {name} in SELECT * {list} list does not exist")).at(*at);
        } else if !seen.insert(names::fold(name)) {
            return Err(format!("Duplicate column {name} in SELECT * {list} list")).at(*at);
        }
    }
    Ok(())
}
