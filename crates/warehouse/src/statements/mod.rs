//! The statements of a query job.
//!
//! A statement other than a script's control flow runs as one job, through [`execute`]. Its
//! handler is `fn(step: &mut Step, statement: &ast::X) -> Result<()>`. The [`Step`] resolves its
//! names, evaluates its expressions, plans its queries and commits its change together with the
//! job's record. What lasts from one statement to the next is in the [`Session`].
//!
//! A handler runs in a dry run too. There its queries give no rows, and its commit is rolled back.

mod definition;
mod dml;
mod export_data;
mod load_data;
mod names;
mod relations;
pub(crate) mod script;
pub(crate) mod select;
mod session;
mod step;
mod wildcard;

use loadbay_api::QueryStatistics;
use loadbay_schema::{Error, Result};
use loadbay_syntax::ast::{
    Definition, DmlKind, ObjectKind, Statement, StatementKind, TransactionControl,
};

use self::dml::transaction;
pub(crate) use self::session::Session;
pub(crate) use self::step::Step;

pub(crate) fn execute(step: &mut Step, statement: &Statement) -> Result<()> {
    transaction::admit(step, statement)?;
    let result = match &statement.kind {
        StatementKind::Query(query) => select::execute(step, query),
        StatementKind::Dml(statement) => dml::execute(step, statement),
        StatementKind::Transaction(control) => transaction::control(step, *control, statement.at),
        StatementKind::Definition(definition) => definition::execute(step, definition),
        StatementKind::LoadData(load) => load_data::execute(step, load),
        StatementKind::ExportData(export) => export_data::execute(step, export, statement.at),
        StatementKind::Script(_) => Err(Error::internal("control flow is no job of its own")),
    };
    // Code that the API shares refuses without knowing of a statement.
    result.map_err(|mut error| {
        if error.message.contains(" is not supported") && !error.message.contains(" at [") {
            error.message += &format!(" at {}", statement.at);
        }
        error
    })
}

/// BigQuery's `statementType`.
pub(crate) fn statement_type(statement: &Statement) -> &'static str {
    match &statement.kind {
        StatementKind::Query(_) => QueryStatistics::SELECT,
        StatementKind::Dml(dml) => match dml.kind {
            DmlKind::Insert { .. } => "INSERT",
            DmlKind::Update { .. } => "UPDATE",
            DmlKind::Delete { .. } => "DELETE",
            DmlKind::Merge { .. } => "MERGE",
            DmlKind::Truncate => "TRUNCATE_TABLE",
        },
        StatementKind::Definition(definition) => definition_type(definition),
        StatementKind::LoadData(_) => "LOAD_DATA",
        StatementKind::ExportData(_) => "EXPORT_DATA",
        StatementKind::Transaction(TransactionControl::Begin) => "BEGIN_TRANSACTION",
        StatementKind::Transaction(TransactionControl::Commit) => "COMMIT_TRANSACTION",
        StatementKind::Transaction(TransactionControl::Rollback) => "ROLLBACK_TRANSACTION",
        StatementKind::Script(_) => QueryStatistics::SCRIPT,
    }
}

fn definition_type(definition: &Definition) -> &'static str {
    match definition {
        Definition::CreateSchema(_) => "CREATE_SCHEMA",
        Definition::CreateTable(table) if table.external => "CREATE_EXTERNAL_TABLE",
        Definition::CreateTable(table) if table.query.is_some() => "CREATE_TABLE_AS_SELECT",
        Definition::CreateTable(_) => "CREATE_TABLE",
        Definition::CreateView(_) => "CREATE_VIEW",
        Definition::CreateFunction(_) => "CREATE_FUNCTION",
        Definition::CreateProcedure(_) => "CREATE_PROCEDURE",
        Definition::Alter(alter) => match alter.kind {
            ObjectKind::Schema => "ALTER_SCHEMA",
            ObjectKind::View => "ALTER_VIEW",
            _ => "ALTER_TABLE",
        },
        Definition::Drop(object) => match object.kind {
            ObjectKind::Schema => "DROP_SCHEMA",
            ObjectKind::Table => "DROP_TABLE",
            ObjectKind::ExternalTable => "DROP_EXTERNAL_TABLE",
            ObjectKind::View => "DROP_VIEW",
            ObjectKind::Function => "DROP_FUNCTION",
            ObjectKind::Procedure => "DROP_PROCEDURE",
        },
    }
}
