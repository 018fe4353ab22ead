//! The names that a FROM clause brings.

use std::iter::zip;

use datafusion::common::{Column, Location as PlanLocation, Span};
use datafusion::logical_expr::Expr;
use loadbay_functions::{Literal, SortKey, Typed, nested};
use loadbay_schema::{Result, names};
use loadbay_syntax::ast::{Ident, Location};
use loadbay_syntax::error_at;

use crate::plan::ids::Id;

/// A column of a table, or an item of a SELECT list.
#[derive(Clone)]
pub(super) struct Named {
    /// As written, and folded for lookup.
    name: Option<(String, String)>,
    pub(super) value: Typed,
}

impl Named {
    pub(super) fn new(name: Option<&str>, value: Typed) -> Self {
        Self { name: name.map(|name| (name.to_owned(), names::fold(name))), value }
    }

    pub(super) fn with_value(&self, value: Typed) -> Self {
        Self { name: self.name.clone(), value }
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.name.as_ref().map(|(name, _)| name.as_str())
    }

    pub(super) fn key(&self) -> Option<&str> {
        self.name.as_ref().map(|(_, key)| key.as_str())
    }

    pub(super) fn is(&self, name: &str) -> bool {
        self.key().is_some_and(|key| match name.is_ascii() {
            true => key.eq_ignore_ascii_case(name),
            false => key == names::fold(name),
        })
    }

    /// The value, which is no literal once it has a name, marked with this use for [`last_use`].
    pub(super) fn used_at(&self, at: Location) -> Typed {
        let mut value = self.value.read_from(self.value.expr.clone());
        if let Expr::Column(column) = &mut value.expr {
            let at = PlanLocation { line: at.line.into(), column: at.column.into() };
            column.spans.add_span(Span::new(at, at));
        }
        value
    }
}

/// `value` once the column `id` holds it. What is constant in it coerces as freely as before, which
/// `SELECT NULL UNION ALL SELECT 'a'` needs.
pub(super) fn moved(value: &Typed, id: Id) -> Typed {
    held_by(value, id.expr())
}

fn held_by(value: &Typed, holder: Expr) -> Typed {
    let held = value.read_from(holder);
    let literal = match &value.literal {
        Some(Literal::Struct(members)) => {
            let members = members.iter().enumerate();
            let moved = members.map(|(at, it)| held_by(it, nested::member(held.clone(), at).expr));
            Some(Literal::Struct(moved.collect()))
        }
        Some(Literal::Step(..)) => None,
        other => other.clone(),
    };
    Typed { literal, ..held }
}

/// Where the query asked for `column`, if it did so by name or with a `*`.
pub(super) fn last_use(column: &Column) -> Option<Location> {
    let start = column.spans.iter().last()?.start;
    Some(Location { line: start.line as u32, column: start.column as u32 })
}

/// The one of `columns` that is called `name`.
pub(super) fn find<'a>(
    columns: impl IntoIterator<Item = &'a Named>,
    name: &Ident,
) -> Result<Option<&'a Named>> {
    let key = names::fold(&name.value);
    let mut found = columns.into_iter().filter(|column| column.key() == Some(&key));
    match found.next() {
        Some(first) if found.any(|other| other.value.expr != first.value.expr) => {
            Err(error_at(name.at, format_args!("Column name {} is ambiguous", name.value)))
        }
        first => Ok(first),
    }
}

/// The members of `value`, if it is a struct.
pub(super) fn members(value: &Typed) -> Option<Vec<Named>> {
    let members = zip(value.ty.members()?, 0..);
    Some(
        members
            .map(|(it, at)| Named::new(it.name.as_deref(), nested::member(value.clone(), at)))
            .collect(),
    )
}

pub(super) fn record(columns: &[Named]) -> Typed {
    nested::record(
        columns.iter().map(|it| (it.name().map(str::to_owned), it.value.clone())).collect(),
    )
}

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub(super) tables: Vec<Table>,
    /// What `*` stands for.
    pub(super) columns: Vec<Named>,
    /// These can be named too.
    pub(super) pseudo_columns: Vec<Named>,
    /// The order of a lone subquery. People count on ARRAY_AGG to keep it, as BigQuery mostly does.
    pub(super) order: Vec<SortKey>,
}

/// An item of a FROM clause that has a name.
#[derive(Clone)]
pub(super) struct Table {
    pub(super) alias: Ident,
    pub(super) columns: Vec<Named>,
    pub(super) pseudo_columns: Vec<Named>,
    /// What the name stands for, if that is not a struct of the columns.
    pub(super) value: Option<Typed>,
}

impl Scope {
    pub(super) fn of_table(
        alias: Option<&Ident>,
        mut columns: Vec<Named>,
        pseudo: Vec<Named>,
    ) -> Self {
        columns.iter_mut().for_each(|column| column.value.literal = None);
        let tables = alias.map(|alias| Table {
            alias: alias.clone(),
            columns: columns.clone(),
            pseudo_columns: pseudo.clone(),
            value: None,
        });
        Self { tables: Vec::from_iter(tables), columns, pseudo_columns: pseudo, order: Vec::new() }
    }

    /// Rows that are each one value, such as an array's elements.
    pub(super) fn of_values(alias: Option<&Ident>, value: &Typed) -> Self {
        let value = value.read_from(value.expr.clone());
        let name = alias.map(|alias| alias.value.as_str());
        let Some(members) = members(&value) else {
            return Self { columns: vec![Named::new(name, value)], ..Self::default() };
        };
        let mut scope = Self::of_table(alias, members, Vec::new());
        scope.tables.iter_mut().for_each(|table| table.value = Some(value.clone()));
        scope
    }

    pub(super) fn nameable(&self) -> impl Iterator<Item = &Named> {
        self.columns.iter().chain(&self.pseudo_columns)
    }

    pub(super) fn table(&self, name: &Ident) -> Option<&Table> {
        let key = names::fold(&name.value);
        self.tables.iter().find(|it| names::fold(&it.alias.value) == key)
    }

    pub(super) fn add(&mut self, other: Self) -> Result<()> {
        if let Some(Table { alias, .. }) =
            other.tables.iter().find(|it| self.table(&it.alias).is_some())
        {
            let name = &alias.value;
            return Err(error_at(
                alias.at,
                format_args!("Duplicate table alias {name} in the same FROM clause"),
            ));
        }
        self.order.clear();
        self.tables.extend(other.tables);
        self.columns.extend(other.columns);
        self.pseudo_columns.extend(other.pseudo_columns);
        Ok(())
    }

    /// What the start of `path` names, and how many of its parts that takes. A table hides a column
    /// of the same name.
    pub(super) fn resolve(&self, path: &[&Ident]) -> Result<Option<(Typed, usize)>> {
        let at = path[0].at;
        Ok(Some(match (self.table(path[0]), path.get(1)) {
            (None, _) => return Ok(find(self.nameable(), path[0])?.map(|it| (it.used_at(at), 1))),
            (Some(Table { value: Some(value), .. }), _) => (value.clone(), 1),
            (Some(table), None) => (record(&table.columns), 1),
            (Some(table), Some(name)) => {
                let (column, alias) = (&name.value, &path[0].value);
                let missing =
                    || error_at(name.at, format_args!("Name {column} not found inside {alias}"));
                let columns = table.columns.iter().chain(&table.pseudo_columns);
                (find(columns, name)?.ok_or_else(missing)?.used_at(at), 2)
            }
        }))
    }
}
