//! ALTER TABLE and ALTER VIEW. The actions change a draft, which one commit then makes true.

use std::iter::zip;

use loadbay_api::Table;
use loadbay_schema::{Error, Field, Mode, Reason, Result, Schema, names};
use loadbay_syntax::ast::{Alter, AlterAction, ColumnChange, Ident, Location, Path};
use loadbay_syntax::error_at;

use super::retype::{self, Rewritten};
use super::{Operation, check_kind, columns, existing_table, layout, skip};
use crate::statements::{Step, dml};
use crate::{options, tables};

pub(super) fn table(step: &mut Step, statement: &Alter) -> Result<()> {
    let Some(name) = existing_table(step, &statement.name, statement.if_exists)? else {
        return skip(step);
    };
    let old = step.run.work.read(|catalog| catalog.table(&name))?;
    let table = step.run.work.read(|catalog| tables::describe(catalog, old.clone()))?;
    check_kind(&old, statement.kind)?;
    let (schema, origins) = (old.schema.clone(), (0..old.schema.fields.len()).map(Some).collect());
    let mut draft = Draft { old: &old, table, schema, origins };
    for (action, at) in &statement.actions {
        draft.apply(step, action, *at)?;
    }
    let Draft { table: new, schema, origins, .. } = draft;
    if schema != old.schema {
        tables::check_schema(step.warehouse(), &new, &schema)?;
    }
    let retypes = statement.actions.iter().any(|(action, _)| {
        matches!(action, AlterAction::AlterColumn { change: ColumnChange::SetDataType(_), .. })
    });
    // Compaction and DML would replace the files that are being rewritten.
    let turn = (retypes && !step.is_dry_run()).then(|| dml::wait_for_table(step, &old));
    let _turn = turn.transpose()?;
    step.run.work.catch_up()?;
    let rewritten =
        Rewritten::if_retyped(step, &old, zip(&schema.fields, origins.iter().copied()))?;
    if new.table_reference != name {
        step.statistics().ddl_destination_table = Some(new.table_reference.clone());
    }
    step.commit(|commit, job| {
        let mut table = commit.table(&name)?;
        if (&table.schema, &table.options, table.created)
            != (&old.schema, &old.options, old.created)
        {
            return Err(changed_meanwhile(&table));
        }
        if let Some(rewritten) = rewritten {
            rewritten.swap(commit, &mut table)?;
        }
        commit.reshape(&mut table, schema, &origins)?;
        tables::set_options(commit, &mut table, tables::options(&new, commit.now())?)?;
        if new.table_reference != name {
            commit.rename_table(&mut table, &new.table_reference.table_id)?;
        }
        Operation::Alter.record(job);
        Ok(())
    })
}

pub(super) fn changed_meanwhile(table: &loadbay_store::Table) -> Error {
    let message = format!("Table {} was changed by another job meanwhile", table.reference);
    Error::new(Reason::ConditionNotMet, message)
}

struct Draft<'a> {
    old: &'a loadbay_store::Table,
    /// Its name and options.
    table: Table,
    schema: Schema,
    /// For each column, the position of the old one whose values it has.
    origins: Vec<Option<usize>>,
}

impl Draft<'_> {
    fn apply(&mut self, step: &mut Step, action: &AlterAction, at: Location) -> Result<()> {
        let only_describes = matches!(
            action,
            AlterAction::SetOptions(_)
                | AlterAction::AlterColumn { change: ColumnChange::SetOptions(_), .. }
        );
        if !only_describes {
            tables::require_stored(self.old)?;
        }
        match action {
            AlterAction::SetOptions(settings) => {
                let groups: &[_] = match self.table.kind() {
                    "TABLE" => &[("", options::TABLE)],
                    _ => &[("", options::VIEW)],
                };
                self.table = layout::with_options(step, self.table.clone(), settings, groups)?;
            }
            AlterAction::RenameTo(path) => self.rename(step, path)?,
            AlterAction::AddColumn { column, if_not_exists } => {
                if !(*if_not_exists && self.schema.position(&column.name.value).is_some()) {
                    self.add(columns::column(step, column)?, &column.name)?;
                }
            }
            AlterAction::DropColumn { name, if_exists } => {
                let Some(position) = self.find(name, *if_exists)? else { return Ok(()) };
                self.refuse_key(name, "drop")?;
                if self.origins.len() == 1 {
                    return Err(error_at(name.at, "Cannot drop the last column of a table"));
                }
                self.schema.fields.remove(position);
                self.origins.remove(position);
            }
            AlterAction::RenameColumn { name, to, if_exists } => {
                let Some(position) = self.find(name, *if_exists)? else { return Ok(()) };
                self.refuse_key(name, "rename")?;
                if self.schema.position(&to.value) != Some(position) {
                    self.refuse_taken(to)?;
                }
                self.schema.fields[position].name.clone_from(&to.value);
            }
            AlterAction::AlterColumn { name, if_exists, change } => {
                let Some(position) = self.find(name, *if_exists)? else { return Ok(()) };
                let field = &mut self.schema.fields[position];
                *field = changed_column(step, field.clone(), name, change)?;
            }
            AlterAction::AddKey { key, if_not_exists } => {
                let exists = key.name.as_ref().and_then(|name| self.foreign_key(name)).is_some();
                if !(*if_not_exists && exists) {
                    layout::add_key(step, &mut self.table.table_constraints, key)?;
                }
            }
            AlterAction::DropPrimaryKey { if_exists } => {
                if self.table.table_constraints.primary_key.take().is_none() && !if_exists {
                    return Err(error_at(at, "The table has no primary key"));
                }
            }
            AlterAction::DropConstraint { name, if_exists } => match self.foreign_key(name) {
                Some(index) => drop(self.table.table_constraints.foreign_keys.remove(index)),
                None if *if_exists => {}
                None => {
                    return Err(error_at(at, format_args!("Constraint not found: {}", name.value)));
                }
            },
        }
        Ok(())
    }

    fn rename(&mut self, step: &Step, path: &Path) -> Result<()> {
        let dataset = self.old.reference.dataset();
        if path.parts.len() > 1 && step.table_name(path)?.dataset() != dataset {
            return Err(error_at(path.at, "RENAME TO cannot move a table to another dataset"));
        }
        self.table.table_reference = dataset.table(&path.last().value);
        tables::check_reference(&self.table.table_reference)
    }

    fn add(&mut self, field: Field, name: &Ident) -> Result<()> {
        self.refuse_taken(name)?;
        if field.mode == Mode::Required && !self.old.schema.fields.is_empty() {
            return Err(error_at(name.at, "Cannot add a NOT NULL column to an existing table"));
        }
        if field.default.is_some() {
            let message = "Add field with default value to an existing table schema is not \
                           supported. Add the column, and then SET DEFAULT";
            return Err(error_at(name.at, message));
        }
        self.schema.fields.push(field);
        self.origins.push(None);
        Ok(())
    }

    fn find(&self, name: &Ident, if_exists: bool) -> Result<Option<usize>> {
        match self.schema.position(&name.value) {
            None if !if_exists => {
                Err(error_at(name.at, format_args!("Column not found: {}", name.value)))
            }
            position => Ok(position),
        }
    }

    fn foreign_key(&self, name: &Ident) -> Option<usize> {
        let keys = &self.table.table_constraints.foreign_keys;
        keys.iter().position(|key| key.name.as_ref().is_some_and(|it| name.is(it)))
    }

    fn refuse_taken(&self, name: &Ident) -> Result<()> {
        match self.schema.position(&name.value) {
            Some(_) => {
                Err(error_at(name.at, format_args!("Column already exists: {}", name.value)))
            }
            None => Ok(()),
        }
    }

    fn refuse_key(&self, name: &Ident, verb: &str) -> Result<()> {
        let clustering = self.old.options.arrangement.clustering.iter().map(String::as_str);
        let mut keys = clustering
            .chain(self.old.partitioning().and_then(|it| it.field()))
            .chain(self.table.table_constraints.column_lists().flatten());
        if keys.any(|key| names::fold(key) == names::fold(&name.value)) {
            let message =
                format!("Cannot {verb} the partitioning, clustering or key column {}", name.value);
            return Err(error_at(name.at, message));
        }
        Ok(())
    }
}

fn changed_column(
    step: &mut Step,
    field: Field,
    name: &Ident,
    change: &ColumnChange,
) -> Result<Field> {
    match change {
        ColumnChange::SetOptions(settings) => columns::with_options(step, field, settings),
        ColumnChange::SetDataType(ty) => {
            let wanted = columns::typed(step, name, ty)?;
            retype::widened(&field, &wanted).ok_or_else(|| {
                let [old, new] = [&field, &wanted].map(crate::sql_text::data_type);
                let message = format!(
                    "ALTER TABLE ALTER COLUMN SET DATA TYPE requires that the existing column \
                     type ({old}) is assignable to the new type ({new})"
                );
                error_at(ty.at, message)
            })
        }
        ColumnChange::DropNotNull if field.mode == Mode::Required => {
            Ok(Field { mode: Mode::Nullable, ..field })
        }
        ColumnChange::DropNotNull => {
            let message = format!("Column {} does not have a NOT NULL constraint", name.value);
            Err(error_at(name.at, message))
        }
        ColumnChange::SetDefault(value) => columns::with_default(step, field, value),
        ColumnChange::DropDefault => Ok(Field { default: None, ..field }),
    }
}
