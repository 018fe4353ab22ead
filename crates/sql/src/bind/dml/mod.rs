//! INSERT, UPDATE, DELETE and MERGE, as a query for the rows that they change.

mod merge;
mod target;

use datafusion::logical_expr::{JoinType, lit};
use loadbay_functions::{Ty, Typed, nested};
use loadbay_schema::{Error, Field, Result, Schema, TableRef, Type};
use loadbay_syntax::ast::{self, Assignment, DmlKind, FromItem, Ident, InsertRows, Location};

use self::target::Target;
use super::scope::Scope;
use super::{Binder, Bound, Place, id_of};
use crate::TableData;
use crate::plan::ids::Id;
use crate::plan::rel::{Computed, Rel};

/// How to read the answer to a DML statement, which has a row for each change.
#[derive(Default)]
pub struct ChangeLayout {
    /// The table's columns and, if it is partitioned by ingestion time, `_PARTITIONTIME`.
    pub new_rows: Schema,
    /// Whether a row that is changed twice is no error.
    pub may_repeat: bool,
}

impl ChangeLayout {
    /// The position, among the table's files, of the one with the row that goes. NULL if none does.
    pub const FILE: usize = 0;
    /// The position of that row in its file.
    pub const ROW: usize = 1;
    /// Whether a new row comes. Never NULL.
    pub const WRITES: usize = 2;
    /// The first column of that row. A statement that only deletes has none of them.
    pub const VALUES: usize = 3;
}

/// Rows, and what each of them changes.
struct Changes {
    rel: Rel,
    /// In the order of [`ChangeLayout`].
    outputs: Vec<Typed>,
}

impl Changes {
    /// Each row takes away the one at `place`, and brings one of `values`.
    fn new(rel: Rel, place: Option<&[Typed; 2]>, values: Option<Vec<Typed>>) -> Self {
        let nowhere = || [(); 2].map(|()| Typed::constant(None, Type::Int64));
        let mut outputs = Vec::from(place.cloned().unwrap_or_else(nowhere));
        outputs.push(Typed::new(lit(values.is_some()), Type::Bool));
        outputs.extend(values.into_iter().flatten());
        Self { rel, outputs }
    }
}

impl Binder<'_> {
    pub(crate) fn changes(
        &self,
        dml: &ast::Dml,
        name: &TableRef,
        data: TableData,
    ) -> Result<(Bound, ChangeLayout)> {
        let (rows, target) = Target::new(*self, dml, name, data);
        let mut may_repeat = false;
        let changes = match &dml.kind {
            DmlKind::Insert { columns, rows } => self.insert(&target, columns, rows, dml.at)?,
            DmlKind::Update { assignments, from, filter } => {
                self.update(rows, &target, assignments, from.as_deref(), filter)?
            }
            DmlKind::Delete { filter } => {
                let conditions = self.clause("WHERE", &target.scope).conditions(filter)?;
                Changes::new(self.filter(rows, conditions)?, Some(&target.place), None)
            }
            DmlKind::Merge { source, on, clauses } => {
                may_repeat = !clauses.iter().any(merge::updates_matches);
                self.merge(rows, &target, source, on, clauses)?
            }
            DmlKind::Truncate => return Err(Error::internal("TRUNCATE TABLE has no query")),
        };
        let own = [("$file", Type::Int64), ("$row", Type::Int64), ("$writes", Type::Bool)];
        let values = target.fields.iter().map(|field| Ty::of(field).field(&field.name));
        let fields = own.into_iter().map(|(name, ty)| Field::new(name, ty)).chain(values);
        let (rel, columns) = self.output(changes)?;
        let schema = Schema { fields: fields.take(columns.len()).collect() };
        let layout = ChangeLayout { new_rows: Schema { fields: target.fields }, may_repeat };
        Ok((Bound { rel, columns, schema, written_names: Vec::new() }, layout))
    }

    fn output(&self, Changes { rel, mut outputs }: Changes) -> Result<(Rel, Vec<Id>)> {
        let rel = self.lift_volatile(rel, outputs.iter_mut().map(|value| &mut value.expr))?;
        let mut computed = Computed::new();
        let columns = outputs.iter().map(|it| id_of(&self.compute(it, &mut computed))).collect();
        Ok((rel.extend(computed), columns))
    }

    fn insert(
        &self,
        target: &Target,
        columns: &[Ident],
        rows: &InsertRows,
        at: Location,
    ) -> Result<Changes> {
        let positions = target.positions(columns, at)?;
        let (rel, values) = match rows {
            InsertRows::Values(rows) => self.listed_rows(target, &positions, rows, at)?,
            InsertRows::Query(query) => {
                let relation = self.query(query)?;
                // A table of structs fills a lone STRUCT column whole.
                let is_whole =
                    matches!(positions[..], [only] if target.ty(only).members().is_some());
                let relation = if is_whole { relation } else { self.flattened(relation) };
                let values = relation.columns.into_iter().map(|column| column.value).collect();
                (relation.rel, target.fit_columns(&positions, values, query.at)?)
            }
        };
        Ok(Changes::new(rel, None, Some(target.new_row(&positions, values)?)))
    }

    /// The rows become one array, since a union of thousands would be slow to plan.
    fn listed_rows(
        &self,
        target: &Target,
        positions: &[usize],
        rows: &[ast::ValuesRow],
        at: Location,
    ) -> Result<(Rel, Vec<Typed>)> {
        let no_columns = Scope::default();
        let records = rows.iter().map(|row| {
            let values = target.listed_values(positions, row, &no_columns)?;
            Ok(nested::record(values.into_iter().map(|value| (None, value)).collect()))
        });
        let records = records.collect::<Result<Vec<_>>>()?;
        let mut array = nested::array(Some(records[0].ty.clone()), records).at(at)?;
        let rel = self.lift_volatile(Rel::default(), [&mut array.expr])?;
        let (rel, record, _) = self.unnest(rel, array, false, false, at)?;
        let values = (0..positions.len()).map(|at| nested::member(record.clone(), at));
        Ok((rel, values.collect()))
    }

    fn update(
        &self,
        mut rows: Rel,
        target: &Target,
        assignments: &[Assignment],
        from: Option<&FromItem>,
        filter: &ast::Expr,
    ) -> Result<Changes> {
        let mut scope = target.scope.clone();
        if let Some(from) = from {
            let (others, names) = self.from(from)?;
            scope.add(names)?;
            rows = rows.join(JoinType::Inner, others, Vec::new());
        }
        let conditions = self.clause("WHERE", &scope).conditions(filter)?;
        let values = target.updated_row(assignments, &scope)?;
        Ok(Changes::new(self.filter(rows, conditions)?, Some(&target.place), Some(values)))
    }
}
