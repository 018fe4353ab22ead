//! DDL: statements that create, alter and drop datasets, tables, views and routines.

mod alter;
pub(super) mod columns;
mod create;
mod datasets;
pub(super) mod layout;
mod retype;
mod routines;
pub(super) mod settings;

use loadbay_api::Job;
use loadbay_schema::{Error, Reason, Result, TableRef};
use loadbay_syntax::ast::{Definition, DropObject, IfExists, ObjectKind, Path};

use super::Step;
use crate::tables;

pub(super) fn execute(step: &mut Step, definition: &Definition) -> Result<()> {
    match definition {
        Definition::CreateSchema(statement) => datasets::create(step, statement),
        Definition::CreateTable(statement) => create::table(step, statement),
        Definition::CreateView(statement) => create::view(step, statement),
        Definition::CreateFunction(statement) => routines::create_function(step, statement),
        Definition::CreateProcedure(statement) => routines::create_procedure(step, statement),
        Definition::Alter(statement) => match statement.kind {
            ObjectKind::Schema => datasets::alter(step, statement),
            _ => alter::table(step, statement),
        },
        Definition::Drop(statement) => match statement.kind {
            ObjectKind::Schema => datasets::drop(step, statement),
            ObjectKind::Function | ObjectKind::Procedure => routines::drop(step, statement),
            _ => drop_table(step, statement),
        },
    }
}

/// BigQuery's `ddlOperationPerformed`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Create,
    Replace,
    Alter,
    Drop,
    Skip,
}

impl Operation {
    /// What CREATE does. `what` names the kind and the thing, as in `Table p:d.t`.
    fn of_create(exists: bool, if_exists: IfExists, what: impl std::fmt::Display) -> Result<Self> {
        match (exists, if_exists) {
            (false, _) => Ok(Self::Create),
            (true, IfExists::Replace) => Ok(Self::Replace),
            (true, IfExists::Skip) => Ok(Self::Skip),
            (true, IfExists::Fail) => Err(Error::duplicate(what)),
        }
    }

    fn record(self, job: &mut Job) {
        let name = match self {
            Self::Create => "CREATE",
            Self::Replace => "REPLACE",
            Self::Alter => "ALTER",
            Self::Drop => "DROP",
            Self::Skip => "SKIP",
        };
        job.statistics.query.get_or_insert_default().ddl_operation_performed = Some(name.into());
    }
}

fn skip(step: &mut Step) -> Result<()> {
    Operation::Skip.record(&mut step.run.job);
    Ok(())
}

fn drop_table(step: &mut Step, statement: &DropObject) -> Result<()> {
    let Some(name) = existing_table(step, &statement.name, statement.if_exists)? else {
        return skip(step);
    };
    step.commit(|commit, job| {
        if statement.if_exists && tables::find(commit, &name)?.is_none() {
            Operation::Skip.record(job);
            return Ok(());
        }
        let table = commit.table(&name)?;
        check_kind(&table, statement.kind)?;
        Operation::Drop.record(job);
        commit.drop_table(table)
    })
}

/// The table that ALTER or DROP is to change, unless IF EXISTS finds none.
fn existing_table(step: &mut Step, path: &Path, if_exists: bool) -> Result<Option<TableRef>> {
    let name = match step.table_name(path) {
        Err(error) if if_exists && error.reason == Reason::NotFound => return Ok(None),
        name => name?,
    };
    step.statistics().ddl_target_table = Some(name.clone());
    step.admit_change(&name.dataset())?;
    if if_exists && step.run.work.read(|catalog| tables::find(catalog, &name))?.is_none() {
        return Ok(None);
    }
    step.enter(&name.dataset()).map(|_| Some(name))
}

/// `TABLE` in a statement covers external tables too.
fn check_kind(table: &loadbay_store::Table, written: ObjectKind) -> Result<()> {
    match (written, tables::kind(table)) {
        (ObjectKind::View, "VIEW")
        | (ObjectKind::Table, "TABLE")
        | (ObjectKind::Table | ObjectKind::ExternalTable, "EXTERNAL") => Ok(()),
        (_, kind) => Err(Error::wrong_kind(&table.reference, kind)),
    }
}
