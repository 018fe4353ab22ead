//! Transactions: statements that read one snapshot, and whose edits wait for one commit.

use loadbay_api::is_temporary;
use loadbay_schema::{Error, Result, TableFile, TableRef, names};
use loadbay_store::{Lease, Table, TableEdit, Work};
use loadbay_syntax::ast::{
    Definition, Location, ObjectKind, Statement, StatementKind, TransactionControl,
};
use loadbay_syntax::{error_at, unsupported};

use super::wait_for_table;
use crate::statements::{Step, statement_type};
use crate::{Warehouse, results};

/// Dropping it rolls it back.
pub(crate) struct Transaction<'w> {
    /// It holds the snapshot, and owns the files that the statements write.
    pub(crate) work: Work<'w>,
    /// One for each table.
    edits: Vec<TableEdit>,
    _notice: Lease,
}

impl Transaction<'_> {
    /// The work whose snapshot shows the table `name`. A temporary table may be younger than the
    /// transaction, and no one else changes it, so that is the `statement`'s.
    fn reader<'a>(&'a self, name: &TableRef, statement: &'a Work<'a>) -> &'a Work<'a> {
        if is_temporary(&name.dataset()) { statement } else { &self.work }
    }

    /// A table as the statements so far have left it.
    pub(crate) fn table_with_files(
        &self,
        warehouse: &Warehouse,
        statement: &Work,
        name: &TableRef,
    ) -> Result<(Table, Vec<TableFile>)> {
        let (table, files) =
            results::table_with_files(warehouse, self.reader(name, statement), name)?;
        Ok(match self.edits.iter().find(|edit| edit.is_of(&table)) {
            Some(edit) => (table, edit.overlay(files)),
            None => (table, files),
        })
    }

    /// A copy, so that a statement that fails leaves the transaction as it was.
    pub(super) fn edit_of(&self, table: Table, statement: &Work) -> Result<TableEdit> {
        match self.edits.iter().find(|edit| edit.is_of(&table)) {
            Some(edit) => Ok(edit.clone()),
            None => self.reader(&table.reference, statement).read(|it| it.start_edit(table)),
        }
    }

    pub(super) fn keep(&mut self, edit: TableEdit) {
        self.edits.retain(|earlier| !earlier.is_of(&edit.table));
        self.edits.push(edit);
    }
}

pub(crate) fn control(step: &mut Step, control: TransactionControl, at: Location) -> Result<()> {
    let refuse = |message| Err(error_at(at, message));
    match (control, &step.session.transaction) {
        _ if !step.session.is_script => {
            refuse("Transaction control statements are supported only in scripts")
        }
        (TransactionControl::Begin, Some(_)) => refuse("Transactions cannot be nested"),
        (TransactionControl::Begin, None) => {
            let store = &step.warehouse().store;
            let (_notice, work) = (store.announce_transaction()?, store.start_writing(None)?);
            step.session.transaction = Some(Transaction { work, edits: Vec::new(), _notice });
            Ok(())
        }
        (_, None) => refuse("There is no transaction to end"),
        (_, Some(_)) => match step.session.transaction.take() {
            Some(open) if control == TransactionControl::Commit => commit(step, open),
            _ => Ok(()),
        },
    }
}

fn commit(step: &mut Step, Transaction { work, mut edits, _notice }: Transaction) -> Result<()> {
    edits.retain(|edit| !edit.is_empty());
    if edits.is_empty() {
        return Ok(());
    }
    // Everyone waits for tables in one order, so no two wait for each other.
    edits.sort_by_cached_key(|edit| edit.table.reference.to_string());
    let mutations = edits.iter().filter(|edit| edit.mutates());
    let _turns = mutations.map(|it| wait_for_table(step, &it.table)).collect::<Result<Vec<_>>>()?;
    step.settle_location();
    step.run.commit_files_of(Some(&work), |commit, _| {
        for edit in &edits {
            let name = &edit.table.reference;
            // A temporary table can only have been dropped, by this very transaction.
            if !commit.apply(edit)? && !is_temporary(&name.dataset()) {
                return Err(Error::invalid_query(format!(
                    "Transaction is aborted due to concurrent update against table {name}"
                )));
            }
        }
        Ok(())
    })
}

/// Refuses in a transaction what ROLLBACK could not take back, but for temporary objects.
pub(crate) fn admit(step: &Step, statement: &Statement) -> Result<()> {
    if step.session.transaction.is_none() {
        return Ok(());
    }
    let is_allowed = match &statement.kind {
        StatementKind::LoadData(_) | StatementKind::ExportData(_) => false,
        StatementKind::Definition(definition) => match &**definition {
            Definition::CreateTable(table) => table.temporary,
            Definition::CreateFunction(function) => function.temporary,
            Definition::Drop(object) => match object.kind {
                ObjectKind::Table => is_temporary(&step.table_name(&object.name)?.dataset()),
                ObjectKind::Function => {
                    step.session.functions.contains_key(&names::fold(&object.name.to_string()))
                }
                _ => false,
            },
            _ => false,
        },
        _ => true,
    };
    if is_allowed {
        return Ok(());
    }
    let what = statement_type(statement).replace('_', " ");
    Err(unsupported(statement.at, format_args!("{what} in a transaction")))
}
