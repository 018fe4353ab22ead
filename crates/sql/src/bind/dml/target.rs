//! The table that a statement changes, and the rows that the statement makes for it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::iter::zip;

use loadbay_functions::coerce::try_coerce;
use loadbay_functions::{Modifiers, Ty, Typed, case, nested};
use loadbay_schema::text::Value;
use loadbay_schema::{Field, Partition, Result, TableRef, Type, names};
use loadbay_syntax::ast::{self, Assignment, ExprKind, Ident, Location, ValuesRow};
use loadbay_syntax::{error_at, parse_expression};

use crate::TableData;
use crate::bind::expr::Clause;
use crate::bind::scope::Scope;
use crate::bind::{Binder, Place, builtin};
use crate::plan::rel::Rel;
use crate::scan::StoredTable;

pub(super) struct Target<'a> {
    binder: Binder<'a>,
    name: &'a TableRef,
    pub(super) scope: Scope,
    /// The file of a row, and its position there.
    pub(super) place: [Typed; 2],
    /// The columns that can be written, which may end in `_PARTITIONTIME`.
    pub(super) fields: Vec<Field>,
    /// The positions of `fields`, by folded name.
    by_name: HashMap<String, usize>,
    /// What a row holds in each of `fields`.
    old_row: Vec<Typed>,
    /// The `_PARTITIONTIME` of a new row, if the table has that.
    current_partition: Option<Typed>,
}

/// What SET does to a column or to a member of one.
enum Update {
    Whole(Typed),
    Members(BTreeMap<usize, Update>),
}

impl<'a> Target<'a> {
    /// Gives the table's rows too.
    pub(super) fn new(
        binder: Binder<'a>,
        dml: &ast::Dml,
        name: &'a TableRef,
        data: TableData,
    ) -> (Rel, Self) {
        let mut fields = data.schema.fields.clone();
        let by_ingestion = data.arrangement.partitioning.as_ref().filter(|it| it.field().is_none());
        let current_partition = by_ingestion.map(|partitioning| {
            let start = match partitioning.of_key(binder.statement.context.now, Type::Timestamp) {
                Partition::From(start) => Some(Value::Int(start)),
                _ => None,
            };
            Typed::constant(start, Type::Timestamp)
        });
        let table = StoredTable::new(name, data).with_places();
        let (rows, columns, mut pseudo) = binder.read_stored(table, &fields);
        let places = pseudo.split_off(pseudo.len() - 2);
        let mut old_row = Vec::from_iter(columns.iter().map(|column| column.value.clone()));
        if let Some(time) = pseudo.first() {
            fields.push(time.value.ty.field(time.name().unwrap_or_default()));
            old_row.push(time.value.clone());
        }
        let alias = dml.alias.as_ref().unwrap_or(dml.table.last());
        let target = Self {
            binder,
            name,
            scope: Scope::of_table(Some(alias), columns, pseudo),
            place: [0, 1].map(|at| places[at].value.clone()),
            by_name: fields.iter().map(|field| names::fold(&field.name)).zip(0..).collect(),
            fields,
            old_row,
            current_partition,
        };
        (rows, target)
    }

    pub(super) fn ty(&self, position: usize) -> &Ty {
        &self.old_row[position].ty
    }

    fn position(&self, column: &Ident) -> Result<usize> {
        let missing = || format!("Column {} is not present in table {}", column.value, self.name);
        self.by_name.get(&names::fold(&column.value)).copied().ok_or_else(missing).at(column.at)
    }

    /// The columns that an INSERT fills, given its list.
    pub(super) fn positions(&self, columns: &[Ident], at: Location) -> Result<Vec<usize>> {
        if columns.is_empty() && self.current_partition.is_some() {
            let omission = "Omitting INSERT target column list is unsupported";
            return Err(format!("{omission} for ingestion-time partitioned table {}", self.name))
                .at(at);
        }
        if columns.is_empty() {
            return Ok((0..self.fields.len()).collect());
        }
        let mut seen = HashSet::new();
        let positions = columns.iter().map(|column| match self.position(column)? {
            position if seen.insert(position) => Ok(position),
            _ => Err(format!("INSERT has columns with duplicate name: {}", column.value))
                .at(column.at),
        });
        positions.collect()
    }

    /// The values of `row`, with the types of the columns at `positions`.
    pub(super) fn listed_values(
        &self,
        positions: &[usize],
        row: &ValuesRow,
        scope: &Scope,
    ) -> Result<Vec<Typed>> {
        check_count(positions, row.values.len(), row.at)?;
        let clause = self.binder.clause("INSERT", scope);
        let values = zip(positions, &row.values).map(|(&position, written)| {
            let value = self.value_or_default(&[position], clause, written)?;
            self.fit(position, value, "Value", written.at)
        });
        values.collect()
    }

    /// A query's columns, with the types of the columns at `positions`.
    pub(super) fn fit_columns(
        &self,
        positions: &[usize],
        values: Vec<Typed>,
        at: Location,
    ) -> Result<Vec<Typed>> {
        check_count(positions, values.len(), at)?;
        let fitted = zip(positions, values).zip(1..).map(|((&position, value), nth)| {
            self.fit(position, value, format_args!("Query column {nth}"), at)
        });
        fitted.collect()
    }

    fn fit(
        &self,
        position: usize,
        value: Typed,
        subject: impl Display,
        at: Location,
    ) -> Result<Typed> {
        let (from, to, name) = (value.ty.clone(), self.ty(position), &self.fields[position].name);
        let misfit = || {
            Err(format!(
                "{subject} has type {from} which cannot be inserted into column {name}, which has \
                 type {to}"
            ))
        };
        try_coerce(value, to).unwrap_or_else(misfit).at(at)
    }

    pub(super) fn null_row(&self) -> Vec<Typed> {
        self.old_row.iter().map(|old| Typed::constant(None, old.ty.clone())).collect()
    }

    /// A whole row that has `values` at `positions`, and elsewhere the columns' defaults.
    pub(super) fn new_row(&self, positions: &[usize], values: Vec<Typed>) -> Result<Vec<Typed>> {
        let mut given = HashMap::<_, _>::from_iter(zip(positions.iter().copied(), values));
        let columns = 0..self.fields.len();
        columns.map(|at| given.remove(&at).map_or_else(|| self.default(at), Ok)).collect()
    }

    fn default(&self, position: usize) -> Result<Typed> {
        let is_last = position + 1 == self.fields.len();
        match (&self.fields[position].default, &self.current_partition) {
            (_, Some(time)) if is_last => Ok(time.clone()),
            (None, _) => Ok(Typed::constant(None, self.ty(position).clone())),
            (Some(text), _) => {
                let expr = parse_expression(text)?;
                let value = self.binder.clause("DEFAULT", &Scope::default()).expr(&expr)?;
                self.fit(position, value, "The default value", expr.at)
            }
        }
    }

    /// `positions` lead to a column or to a member of one, which has no default but NULL.
    fn value_or_default(
        &self,
        positions: &[usize],
        clause: Clause<'_>,
        written: &ast::Expr,
    ) -> Result<Typed> {
        match (&written.kind, positions) {
            (ExprKind::Default, &[column]) => self.default(column),
            (ExprKind::Default, _) => Ok(Typed::null_literal()),
            _ => clause.expr(written),
        }
    }

    /// A whole row after SET.
    pub(super) fn updated_row(&self, items: &[Assignment], scope: &Scope) -> Result<Vec<Typed>> {
        let mut updates = BTreeMap::new();
        for Assignment { target, value: written } in items {
            let (positions, to) = self.find(target)?;
            let name = Vec::from_iter(target.iter().map(|part| part.value.as_str())).join(".");
            let clause = self.binder.clause("UPDATE", scope);
            let value = self.value_or_default(&positions, clause, written)?;
            let from = value.ty.clone();
            let misfit = || {
                Err(format!(
                    "Value of type {from} cannot be assigned to {name}, which has type {to}"
                ))
            };
            let value = try_coerce(value, &to).unwrap_or_else(misfit).at(written.at)?;
            if !add_update(&mut updates, &positions, value) {
                let message = format_args!("Update item {name} overlaps with an earlier one");
                return Err(error_at(target[0].at, message));
            }
        }
        apply(self.old_row.clone(), updates, items[0].target[0].at)
    }

    /// The position of the column and of each member that `path` names, and the type of the last.
    fn find(&self, mut path: &[Ident]) -> Result<(Vec<usize>, Ty)> {
        if path.len() > 1 && self.scope.table(&path[0]).is_some() {
            path = &path[1..];
        }
        let mut positions = vec![self.position(&path[0])?];
        let mut ty = self.ty(positions[0]);
        for name in &path[1..] {
            let Some(members) = ty.members() else {
                return Err(format!("Cannot set field {} of a value with type {ty}", name.value))
                    .at(name.at);
            };
            let key = Some(names::fold(&name.value));
            let found = members.iter().position(|it| it.name.as_deref().map(names::fold) == key);
            let missing = || format!("Field name {} does not exist in {ty}", name.value);
            let position = found.ok_or_else(missing).at(name.at)?;
            positions.push(position);
            ty = &members[position].ty;
        }
        Ok((positions, ty.clone()))
    }
}

fn check_count(positions: &[usize], given: usize, at: Location) -> Result<()> {
    match positions.len() {
        wanted if wanted == given => Ok(()),
        wanted => {
            Err(format!("Inserted row has wrong column count; Has {given}, expected {wanted}"))
                .at(at)
        }
    }
}

/// Fails if any of what `path` leads to has been set.
fn add_update(updates: &mut BTreeMap<usize, Update>, path: &[usize], value: Typed) -> bool {
    if let [last] = path {
        return updates.insert(*last, Update::Whole(value)).is_none();
    }
    match updates.entry(path[0]).or_insert_with(|| Update::Members(BTreeMap::new())) {
        Update::Members(members) => add_update(members, &path[1..], value),
        Update::Whole(_) => false,
    }
}

fn apply(
    old: Vec<Typed>,
    mut updates: BTreeMap<usize, Update>,
    at: Location,
) -> Result<Vec<Typed>> {
    let values =
        old.into_iter().enumerate().map(|(position, old)| match updates.remove(&position) {
            None => Ok(old),
            Some(Update::Whole(value)) => Ok(value),
            Some(Update::Members(updates)) => {
                let members = old.ty.members().unwrap_or_default();
                let values = (0..members.len()).map(|at| nested::member(old.clone(), at)).collect();
                let names = members.iter().map(|member| member.name.clone());
                let record = nested::record(zip(names, apply(values, updates, at)?).collect());
                let message =
                    Typed::string_literal(&format!("Cannot set field of NULL {}", old.ty));
                let error = builtin("ERROR", vec![message], Modifiers::default()).at(at)?;
                case(None, vec![Typed::new(old.expr.is_null(), Type::Bool)], vec![error, record])
                    .at(at)
            }
        });
    values.collect()
}
