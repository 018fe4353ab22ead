//! The items of a SELECT list, and their names.

use std::collections::HashSet;

use loadbay_schema::{Result, names};
use sqlparser::ast::{self, SelectItem, SelectItemQualifiedWildcardKind as Qualifier, Spanned};

use super::Binder;
use super::expr::Clause;
use super::scope::{Named, Scope};
use crate::error::{error_at, unsupported};

/// BigQuery's limit on a table or a result.
const MAX_COLUMNS: usize = 10_000;

impl Binder<'_> {
    pub(super) fn select_list(&self, list: &[SelectItem], scope: &Scope) -> Result<Vec<Named>> {
        let clause = Clause::aggregating(self, "SELECT", scope, &[]);
        let mut items = Vec::new();
        for item in list {
            match item {
                SelectItem::UnnamedExpr(expr) => {
                    items.push(Named::new(implicit_alias(expr), clause.item(expr)?));
                }
                SelectItem::ExprWithAlias { expr, alias } => {
                    items.push(Named::new(Some(self.identifier(alias)?), clause.item(expr)?));
                }
                SelectItem::Wildcard(options) => {
                    items.extend(self.star(scope.columns().collect(), options)?);
                }
                SelectItem::QualifiedWildcard(Qualifier::ObjectName(path), options) => {
                    let (parts, at) = self.path(path)?;
                    let alias = parts.join(".");
                    let table = scope.table(&alias);
                    let table = table
                        .ok_or_else(|| error_at(at, format_args!("Unrecognized name: {alias}")))?;
                    items.extend(self.star(table.columns.iter().collect(), options)?);
                }
                SelectItem::QualifiedWildcard(Qualifier::Expr(expr), _) => {
                    return Err(unsupported(self.source.start(expr), ".* after an expression"));
                }
                SelectItem::ExprWithAliases { expr, aliases: _ } => {
                    return Err(unsupported(self.source.start(expr), "A list of aliases"));
                }
            }
            if items.len() > MAX_COLUMNS {
                let what = format_args!("A result with more than {MAX_COLUMNS} columns");
                return Err(unsupported(item.span().start, what));
            }
        }
        Ok(items)
    }

    fn star(
        &self,
        mut columns: Vec<&Named>,
        options: &ast::WildcardAdditionalOptions,
    ) -> Result<Vec<Named>> {
        let ast::WildcardAdditionalOptions {
            wildcard_token,
            opt_ilike,
            opt_exclude,
            opt_except,
            opt_replace,
            opt_rename,
            opt_alias,
        } = options;
        let at = wildcard_token.0.span.start;
        self.source.refuse(
            || at,
            &[
                (opt_replace.is_some(), "REPLACE after *"),
                (opt_ilike.is_some(), "ILIKE after *"),
                (opt_exclude.is_some(), "EXCLUDE after *"),
                (opt_rename.is_some(), "RENAME after *"),
                (opt_alias.is_some(), "AS after *"),
            ],
        )?;
        if columns.is_empty() {
            return Err(error_at(at, "SELECT * must have a FROM clause"));
        }
        if let Some(ast::ExceptSelectItem { first_element, additional_elements }) = opt_except {
            let mut excepted = HashSet::new();
            for ident in [first_element].into_iter().chain(additional_elements) {
                let name = self.identifier(ident)?;
                let key = names::fold(name);
                let problem = if !columns.iter().any(|column| column.key() == Some(&key)) {
                    format!("Column {name} in SELECT * EXCEPT list does not exist")
                } else if !excepted.insert(key) {
                    format!("Duplicate column {name} in SELECT * EXCEPT list")
                } else {
                    continue;
                };
                return Err(error_at(ident.span.start, problem));
            }
            columns.retain(|column| !column.key().is_some_and(|key| excepted.contains(key)));
            if columns.is_empty() {
                return Err(error_at(at, "SELECT * expands to zero columns after applying EXCEPT"));
            }
        }
        Ok(columns.iter().map(|column| Named::new(column.name(), column.used_at(at))).collect())
    }
}

/// The last name of `a` or `t.a`, in any number of parentheses.
fn implicit_alias(expr: &ast::Expr) -> Option<&str> {
    match expr {
        ast::Expr::Identifier(name) => Some(&name.value),
        ast::Expr::CompoundIdentifier(path) => Some(&path.last()?.value),
        ast::Expr::Nested(inner) => implicit_alias(inner),
        _ => None,
    }
}
