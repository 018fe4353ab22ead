//! CREATE TABLE and CREATE VIEW.

use std::iter::zip;

use loadbay_api::{ExternalConfig, Progress, Role, Table, ViewDefinition};
use loadbay_schema::{Error, Field, Result, Schema, TableFile, Type};
use loadbay_store::{Catalog, Commit, Dataset};
use loadbay_syntax::ast::{CreateTable, CreateView, IfExists, Path, Query, TableOrigin};
use loadbay_syntax::{error_at, unsupported};

use super::{Operation, layout, settings, skip};
use crate::copy::Copies;
use crate::partitions::Placement;
use crate::statements::Step;
use crate::{column_rules, options, rows, tables, views};

pub(super) fn table(step: &mut Step, statement: &CreateTable) -> Result<()> {
    let CreateTable { name, if_exists, temporary, layout, .. } = statement;
    let Some(mut new) = NewTable::start(step, name, *temporary, *if_exists)? else {
        return skip(step);
    };
    new.table.schema = layout::schema(step, layout)?;
    if statement.external {
        return external(step, new, statement);
    }
    let source = statement.origin.as_ref().map(|origin| new.inherit(step, origin)).transpose()?;
    match (&statement.query, source.flatten()) {
        (Some(query), _) => as_select(step, new, statement, query),
        (None, Some(source)) => copy(step, new, statement, source),
        (None, None) if new.table.schema.is_none() => {
            Err(error_at(name.at, "No column definitions in CREATE TABLE"))
        }
        (None, None) => {
            new.table = layout::apply(step, new.table, layout)?;
            new.check(step)?;
            new.commit(step, |_, _| Ok(()))
        }
    }
}

fn external(step: &mut Step, mut new: NewTable, statement: &CreateTable) -> Result<()> {
    // Whoever may query the table reads its objects, so its author must be able to.
    step.session.caller.require(Role::ObjectViewer)?;
    new.table.external_data_configuration = Some(ExternalConfig::default());
    new.table = layout::apply(step, new.table, &statement.layout)?;
    let config = new.table.external_data_configuration.get_or_insert_default();
    if config.source_format.is_none() {
        return Err(error_at(statement.name.at, "An external table needs the option format"));
    }
    config.autodetect = new.table.schema.is_none().then_some(true);
    layout::hive(step, &statement.layout, &mut config.hive_partitioning_options)?;
    new.check(step)?;
    new.commit(step, |_, _| Ok(()))
}

fn as_select(
    step: &mut Step,
    mut new: NewTable,
    statement: &CreateTable,
    query: &Query,
) -> Result<()> {
    let answer = match &new.table.schema {
        Some(schema) => step.query_as(query, &schema.fields)?,
        None => {
            let answer = step.query(query)?;
            check_names(&answer.schema, &answer.written_names, "CREATE TABLE", query)?;
            answer
        }
    };
    let schema = new.table.schema.get_or_insert_with(|| answer.schema.clone()).clone();
    new.table = layout::apply(step, new.table, &statement.layout)?;
    if let Some(expr) = &statement.layout.partition_by
        && new.table.arrangement()?.is_by_ingestion()
    {
        return Err(unsupported(expr.at, "Partitioning by ingestion time with AS SELECT"));
    }
    new.check(step)?;
    let placement = new.placement(step)?;
    step.wait_for_turn()?;
    let fitted = step.rows(answer).map(|batch| column_rules::enforce(&schema, batch?.columns()));
    let files = rows::write(&step.run.work, &schema, fitted)?;
    let files = step.run.place(&placement, &schema, files, &Progress::default())?;
    new.commit(step, |commit, table| commit.append(table, &schema, &files))
}

/// A result makes up the names that its query leaves out or repeats, but a table may not.
fn check_names(
    schema: &Schema,
    written: &[Option<String>],
    statement: &str,
    query: &Query,
) -> Result<()> {
    let mut columns = zip(1.., zip(written, &schema.fields));
    let problem = match columns.find(|(_, (written, field))| written.as_ref() != Some(&field.name))
    {
        Some((_, (Some(name), _))) => format!("has columns with duplicate name {name}"),
        Some((nth, _)) => format!("columns must be named, but column {nth} has no name"),
        None => return Ok(()),
    };
    Err(error_at(query.at, format_args!("{statement} {problem}")))
}

type Source = (loadbay_store::Table, Vec<TableFile>);

fn copy(step: &mut Step, mut new: NewTable, statement: &CreateTable, source: Source) -> Result<()> {
    new.table = layout::apply(step, new.table, &statement.layout)?;
    new.check(step)?;
    let placement = new.placement(step)?;
    let sources = if step.is_dry_run() { &[] } else { std::slice::from_ref(&source) };
    let copies = Copies::new(step.run, sources, &placement, false)?;
    new.commit(step, |commit, table| copies.append(commit, table).map(drop))
}

pub(super) fn view(step: &mut Step, statement: &CreateView) -> Result<()> {
    let Some(mut new) = NewTable::start(step, &statement.name, false, statement.if_exists)? else {
        return skip(step);
    };
    // Checked here first, an error in the query has its place in the statement.
    let (schema, written) = views::columns(step, &new.table.table_reference, &statement.query)?;
    if statement.columns.is_empty() {
        check_names(&schema, &written, "CREATE VIEW", &statement.query)?;
    }
    let columns = statement.columns.iter().map(|(name, settings)| {
        let field = Field::new(&name.value, Type::String);
        settings::apply(step, field, settings, &[("", &[options::DESCRIPTION])])
    });
    new.table.schema = Some(Schema { fields: columns.collect::<Result<_>>()? });
    new.table.view = Some(ViewDefinition {
        use_explicit_column_names: Some(!statement.columns.is_empty()),
        ..ViewDefinition::new(statement.text.as_str())
    });
    new.table = settings::apply(step, new.table, &statement.options, &[("", options::VIEW)])?;
    new.check(step)?;
    new.commit(step, |_, _| Ok(()))
}

/// A table or a view on its way to the commit that creates it.
struct NewTable {
    table: Table,
    dataset: Dataset,
    if_exists: IfExists,
}

impl NewTable {
    /// Gives nothing if IF NOT EXISTS finds the name taken.
    fn start(
        step: &mut Step,
        path: &Path,
        temporary: bool,
        if_exists: IfExists,
    ) -> Result<Option<Self>> {
        let name = step.new_table_name(path, temporary)?;
        step.statistics().ddl_target_table = Some(name.clone());
        let dataset = step.enter(&name.dataset())?;
        if let Some(config) = &mut step.run.job.configuration.query {
            config.destination_table = Some(name.clone());
        }
        let exists = step.warehouse().store.read(|catalog| tables::find(catalog, &name))?.is_some();
        let operation = Operation::of_create(exists, if_exists, format_args!("Table {name}"))?;
        let table = Table { table_reference: name, ..Table::default() };
        Ok((operation != Operation::Skip).then_some(Self { table, dataset, if_exists }))
    }

    /// Takes the columns and options of another table. Returns that if its rows are to come too.
    fn inherit(&mut self, step: &mut Step, origin: &TableOrigin) -> Result<Option<Source>> {
        let (path, as_of) = match origin {
            TableOrigin::Like(path) => (path, None),
            TableOrigin::Copy { source, as_of, .. } => (source, as_of.as_deref()),
        };
        let as_of = as_of.map(|time| {
            step.bind(|engine, context, relations| engine.system_time(time, context, relations))
        });
        let (name, as_of) = (step.table_name(path)?, as_of.transpose()?);
        let (source, files) = step.bind(|_, _, relations| relations.read(&name, as_of))?;
        let described = step.run.work.read(|catalog| tables::describe(catalog, source.clone()))?;
        self.table = Table {
            table_reference: self.table.table_reference.clone(),
            view: None,
            external_data_configuration: None,
            // A table that is restored after its expiration must not expire with it.
            expiration_time: described.expiration_time.filter(|_| as_of.is_none()),
            ..described
        };
        match origin {
            TableOrigin::Like(_) => Ok(None),
            TableOrigin::Copy { .. } => {
                tables::require_stored(&source).map(|()| Some((source, files)))
            }
        }
    }

    /// Fails as the commit would, so that no rows are read in vain.
    fn check(&mut self, step: &mut Step) -> Result<()> {
        tables::define(step.warehouse(), &mut self.table)?;
        step.statistics().schema.clone_from(&self.table.schema);
        self.table.arrangement()?.check_columns(&self.table.schema.clone().unwrap_or_default())?;
        step.warehouse().store.read(|catalog| self.operation(catalog)).map(drop)
    }

    fn placement(&self, step: &Step) -> Result<Placement> {
        let (now, exact) = (step.warehouse().store.now(), step.warehouse().exact);
        let options = self.dataset.options.complete(&tables::options(&self.table, now)?, now);
        Placement::new(options.arrangement, None, now, exact)
    }

    fn operation(&self, catalog: &Catalog) -> Result<Operation> {
        let name = &self.table.table_reference;
        let old = tables::find(catalog, name)?;
        let operation =
            Operation::of_create(old.is_some(), self.if_exists, format_args!("Table {name}"))?;
        let Some(old) = old.filter(|_| operation == Operation::Replace) else {
            return Ok(operation);
        };
        let (before, after) = (old.options.arrangement.clone(), self.table.arrangement()?);
        let kind = tables::kind(&old);
        if kind != self.table.kind() {
            return Err(Error::wrong_kind(name, kind));
        }
        if !after.places_like(&before) {
            return Err(Error::invalid(format!(
                "Cannot replace a table with a different partitioning spec. Instead, DROP the \
                 table, and then recreate it. New partitioning spec is {after} and existing spec \
                 is {before}"
            )));
        }
        Ok(operation)
    }

    /// One commit ends the table that is replaced, and creates and fills the new one.
    fn commit(
        &self,
        step: &mut Step,
        fill: impl FnOnce(&Commit, &mut loadbay_store::Table) -> Result<()>,
    ) -> Result<()> {
        step.commit(|commit, job| {
            let operation = self.operation(commit)?;
            operation.record(job);
            match operation {
                Operation::Skip => return Ok(()),
                Operation::Replace => {
                    commit.drop_table(commit.table(&self.table.table_reference)?)?
                }
                _ => {}
            }
            fill(commit, &mut tables::create(commit, &self.table)?)
        })
    }
}
