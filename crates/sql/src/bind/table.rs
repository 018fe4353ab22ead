//! A name in a FROM clause.

use std::iter::zip;
use std::sync::Arc;

use datafusion::catalog::{MemTable, TableProvider};
use loadbay_functions::{Constant, Modifiers, Ty, Typed, cast, stored};
use loadbay_schema::{Field, Reason, Result, Schema, TableRef};
use loadbay_syntax::ast::{self, Ident, Location, Path};
use loadbay_syntax::error_at;

use super::scope::{Named, Scope};
use super::{Binder, Place, Relation, builtin, id_of};
use crate::error::from_datafusion;
use crate::plan::rel::{Computed, Op, Rel, Source};
use crate::scan::{SourcedTable, StoredTable};
use crate::{Relation as Found, TableData};

/// A table's rows, its columns, and the pseudo-columns that `*` leaves out.
type Scanned = (Rel, Vec<Named>, Vec<Named>);

impl Binder<'_> {
    pub(super) fn table(
        &self,
        path: &Path,
        as_of: Option<&ast::Expr>,
        alias: Option<&Ident>,
    ) -> Result<(Rel, Scope)> {
        let alias = Some(alias.unwrap_or(path.last()));
        let of_query = |relation: Relation| {
            let scope = relation.scope(alias);
            Ok((relation.rel, scope))
        };
        if let ([name], Some(tables)) = (&path.parts[..], self.with)
            && let Some(relation) = tables.find(name)?
        {
            return match as_of {
                Some(time) => {
                    Err(error_at(time.at, "FOR SYSTEM_TIME AS OF cannot be used with a WITH query"))
                }
                None => of_query(relation),
            };
        }
        let as_of = as_of.map(|time| self.system_time(time)).transpose()?;
        let within = self.body.and_then(|body| body.dataset.as_ref());
        let found = match self.statement.catalog.relation(&path.names(), within, as_of) {
            Err(error) if error.reason == Reason::InvalidQuery => Err(error.message).at(path.at),
            found => found,
        };
        let (rel, columns, pseudo) = match found? {
            Found::Table(name, data) => self.scan(&name, data)?,
            Found::View { name, query, columns } => {
                return of_query(self.view(&name, &query, columns, path.at)?);
            }
            Found::Rows(schema, batches) => {
                let table =
                    MemTable::try_new(schema.arrow(), vec![batches]).map_err(from_datafusion)?;
                self.read(Arc::new(table), &schema.fields, &[])
            }
            Found::Wildcard(schema, tables) => self.wildcard(&schema, tables, path.at)?,
        };
        // Its columns count, and may be thousands.
        self.take_stack(0)?;
        Ok((rel, Scope::of_table(alias, columns, pseudo)))
    }

    fn scan(&self, name: &TableRef, data: TableData) -> Result<Scanned> {
        let fields = data.schema.fields.clone();
        if let Some(source) = data.source {
            let table = SourcedTable::new(fields.clone(), source).map_err(from_datafusion)?;
            let pseudo = table.fields[fields.len()..].to_vec();
            return Ok(self.read(Arc::new(table), &fields, &pseudo));
        }
        Ok(self.read_stored(StoredTable::new(name, data), &fields))
    }

    pub(super) fn read_stored(&self, table: StoredTable, fields: &[Field]) -> Scanned {
        let table = Arc::new(table);
        let (rel, mut columns, pseudo) = self.read(table.clone(), fields, &table.pseudo_columns());
        for (position, column) in columns.iter_mut().enumerate() {
            column.value.may_be_nan = column.value.may_be_nan && table.may_hold_nan(position);
        }
        (rel, columns, pseudo)
    }

    fn read(&self, table: Arc<dyn TableProvider>, fields: &[Field], pseudo: &[Field]) -> Scanned {
        let all = fields.iter().chain(pseudo);
        let ids = Vec::from_iter(
            all.clone().map(|field| self.ids.fresh(field.arrow().data_type().clone())),
        );
        let mut computed = Computed::new();
        let mut columns = zip(all, &ids).map(|(field, id)| {
            Named::new(
                Some(&field.name),
                self.as_column(&stored::read(id.expr(), field), &mut computed),
            )
        });
        let (own, pseudo) = (columns.by_ref().take(fields.len()).collect(), columns.collect());
        (Rel::scan(Source::Table(table), ids).extend(computed), own, pseudo)
    }

    /// A filter on `_TABLE_SUFFIX` folds to a constant for each table, which drops those it fails.
    fn wildcard(
        &self,
        schema: &Schema,
        tables: Vec<(String, TableRef, TableData)>,
        at: Location,
    ) -> Result<Scanned> {
        let mut scans = Vec::new();
        for (suffix, name, data) in tables {
            let (rel, columns, mut pseudo) = self.scan(&name, data)?;
            pseudo.push(Named::new(Some("_TABLE_SUFFIX"), Typed::from(&Constant::string(&suffix))));
            scans.push((name, rel, columns, pseudo));
        }
        // The tables are partitioned alike, and so have the same pseudo-columns.
        let pseudo = scans.iter().take(1).flat_map(|(.., pseudo)| pseudo);
        let pseudo =
            Vec::from_iter(pseudo.map(|it| it.value.ty.field(it.name().unwrap_or_default())));
        let fields = Vec::from_iter(schema.fields.iter().chain(&pseudo));
        let types = Vec::from_iter(fields.iter().map(|field| Ty::of(field)));
        let mut merged =
            Vec::from_iter(types.iter().map(|ty| (self.ids.fresh(ty.arrow()), Vec::new())));
        let mut inputs = Vec::new();
        for (name, rel, mut columns, pseudo) in scans {
            columns.extend(pseudo);
            let mut computed = Computed::new();
            for ((field, ty), (_, sources)) in zip(zip(&fields, &types), &mut merged) {
                let value = match columns.iter().find(|column| column.is(&field.name)) {
                    Some(column) if column.value.ty == *ty => column.value.clone(),
                    Some(Named { value, .. }) => {
                        let problem = format!(
                            "Cannot read field '{}' of type {} as {ty} in {name}",
                            field.name, value.ty
                        );
                        let error = builtin(
                            "ERROR",
                            vec![Typed::string_literal(&problem)],
                            Modifiers::default(),
                        );
                        error.and_then(|error| cast(error, ty, false)).at(at)?
                    }
                    None => Typed::constant(None, ty.clone()),
                };
                sources.push(id_of(&self.as_column(&value, &mut computed)));
            }
            inputs.push(rel.extend(computed));
        }
        let columns = zip(zip(fields, types), &merged);
        let mut columns = Vec::from_iter(columns.map(|((field, ty), (id, _))| {
            Named::new(Some(&field.name), Typed::new(id.expr(), ty))
        }));
        let pseudo = columns.split_off(schema.fields.len());
        Ok((Rel { op: Op::Union(merged), inputs }, columns, pseudo))
    }
}
