//! What names refer to.

use datafusion::common::{Column, Location as PlanLocation, Span};
use datafusion::logical_expr::Expr;
use loadbay_schema::{Result, Type, names};
use sqlparser::tokenizer::Location;

use crate::error::{error_at, suggestion, unsupported};
use crate::typed::{Literal, Typed};

/// A column of a table, or an item of a SELECT list.
#[derive(Clone)]
pub(super) struct Named {
    /// As written, and folded for lookup.
    name: Option<(String, String)>,
    pub(super) value: Typed,
}

impl Named {
    pub(super) fn new(name: Option<&str>, value: Typed) -> Self {
        let name = name.map(|name| (name.to_owned(), names::fold(name)));
        Self { name, value: Typed { literal: None, ..value } }
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.name.as_ref().map(|(name, _)| name.as_str())
    }

    pub(super) fn key(&self) -> Option<&str> {
        self.name.as_ref().map(|(_, key)| key.as_str())
    }

    /// The column's value, marked with this use of it for [`last_use`].
    pub(super) fn used_at(&self, at: Location) -> Typed {
        let mut value = self.value.clone();
        if let Expr::Column(column) = &mut value.expr {
            let at = PlanLocation { line: at.line, column: at.column };
            column.spans.add_span(Span::new(at, at));
        }
        value
    }
}

/// Where the query asked for `column`, if it did so by name or with a `*`.
pub(super) fn last_use(column: &Column) -> Option<Location> {
    column.spans.iter().last().map(|span| Location::new(span.start.line, span.start.column))
}

/// The item that `key` picks by its position, if `key` is an integer literal.
pub(super) fn by_ordinal<'a>(
    items: &'a [Named],
    key: &Typed,
    clause: &str,
    at: impl FnOnce() -> Location,
) -> Result<Option<&'a Named>> {
    let Some(Literal::Integer(ordinal)) = key.literal else { return Ok(None) };
    let item = usize::try_from(ordinal).ok().and_then(|it| items.get(it.checked_sub(1)?));
    let out_of_range = || {
        let count = items.len();
        let problem = format!("is out of SELECT column number range. Expected 1 to {count}");
        error_at(at(), format_args!("{clause} column number {ordinal} {problem}"))
    };
    item.map(Some).ok_or_else(out_of_range)
}

/// The one of `columns` that is called `name`. Several are fine if they hold the same.
pub(super) fn find<'a>(
    columns: impl IntoIterator<Item = &'a Named>,
    name: &str,
    at: Location,
) -> Result<Option<&'a Named>> {
    let key = names::fold(name);
    let mut found = columns.into_iter().filter(|column| column.key() == Some(&key));
    match found.next() {
        Some(first) if found.any(|other| other.value.expr != first.value.expr) => {
            Err(error_at(at, format_args!("Column name {name} is ambiguous")))
        }
        first => Ok(first),
    }
}

/// The tables of a FROM clause.
#[derive(Default)]
pub(super) struct Scope {
    pub(super) tables: Vec<Table>,
}

pub(super) struct Table {
    pub(super) alias: String,
    pub(super) columns: Vec<Named>,
    /// They can be named, but `*` leaves them out.
    pub(super) pseudo_columns: Vec<Named>,
}

impl Table {
    fn nameable(&self) -> impl Iterator<Item = &Named> {
        self.columns.iter().chain(&self.pseudo_columns)
    }
}

impl Scope {
    pub(super) fn columns(&self) -> impl Iterator<Item = &Named> {
        self.tables.iter().flat_map(|table| &table.columns)
    }

    pub(super) fn nameable(&self) -> impl Iterator<Item = &Named> {
        self.tables.iter().flat_map(Table::nameable)
    }

    pub(super) fn table(&self, alias: &str) -> Option<&Table> {
        self.tables.iter().find(|table| names::fold(&table.alias) == names::fold(alias))
    }

    /// Resolves `column` or `table.column`. A table hides a column of the same name.
    pub(super) fn resolve(&self, path: &[(&str, Location)], aliases: &[Named]) -> Result<Typed> {
        let (first, start) = path[0];
        let (column, fields) = match (self.table(first), &path[1..]) {
            (Some(_), []) => {
                return Err(unsupported(start, format_args!("Using table {first} as a STRUCT")));
            }
            (Some(table), [(name, at), fields @ ..]) => {
                let missing =
                    || error_at(*at, format_args!("Name {name} not found inside {first}"));
                (find(table.nameable(), name, *at)?.ok_or_else(missing)?, fields)
            }
            (None, fields) => {
                let unknown = || {
                    let known = self.columns().chain(aliases).filter_map(Named::name);
                    let hint = suggestion(first, known);
                    error_at(start, format_args!("Unrecognized name: {first}{hint}"))
                };
                (find(self.nameable(), first, start)?.ok_or_else(unknown)?, fields)
            }
        };
        without_fields(column.used_at(start), fields)
    }
}

/// Refuses the rest of a path that goes on past `value`.
fn without_fields(value: Typed, fields: &[(&str, Location)]) -> Result<Typed> {
    match (fields, value.ty) {
        ([], _) => Ok(value),
        ([(_, at), ..], Type::Json) => Err(unsupported(*at, "JSON field access")),
        ([(_, at), ..], Type::Struct) => Err(unsupported(*at, "STRUCT field access")),
        ([(field, at), ..], ty) => {
            let ty = ty.sql_name();
            Err(error_at(
                *at,
                format_args!("Cannot access field {field} on a value with type {ty}"),
            ))
        }
    }
}
