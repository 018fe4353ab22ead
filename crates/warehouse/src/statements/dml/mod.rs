//! INSERT, UPDATE, DELETE, MERGE and TRUNCATE TABLE.
//!
//! A statement reads one snapshot, writes new files, and swaps them in with one commit. If another
//! commit got in its way, it runs again on a newer snapshot.

mod rewrite;
pub(super) mod transaction;

use std::thread;
use std::time::Duration;

use loadbay_api::DmlStatistics;
use loadbay_schema::{Error, Reason, Result, TableFile, TableRef};
use loadbay_sql::TableData;
use loadbay_store::{Table, TableEdit, Turn};
use loadbay_syntax::ast::{Dml, DmlKind};
use loadbay_syntax::error_at;

use self::rewrite::{Rewriter, Swap};
use super::Step;
use crate::partitions::Placement;

/// Since statements take turns, only loads that overwrite, DDL and transactions cost an attempt.
const MAX_ATTEMPTS: usize = 5;
const TURN_POLL: Duration = Duration::from_millis(5);

pub(super) fn execute(step: &mut Step, dml: &Dml) -> Result<()> {
    let name = step.table_name(&dml.table)?;
    step.enter(&name.dataset())?;
    if step.session.transaction.is_some() || step.is_dry_run() {
        let (edit, counts) = work_out(step, dml, &name)?;
        if let Some(open) = &mut step.session.transaction {
            open.keep(edit);
        }
        report(step, Some(counts));
        return Ok(());
    }

    let (table, _) = target(step, dml, &name)?;
    let _turn = mutates(dml).then(|| wait_for_table(step, &table)).transpose()?;
    for _ in 0..MAX_ATTEMPTS {
        step.run.work.catch_up()?;
        step.statistics().total_bytes_processed = 0;
        let (edit, counts) = work_out(step, dml, &name)?;
        report(step, Some(counts));
        if edit.is_empty() {
            return Ok(());
        }
        let committed = step.commit(|commit, _| {
            commit.apply(&edit)?.then_some(()).ok_or_else(|| Error::new(Reason::ResourceInUse, ""))
        });
        match committed.inspect_err(|_| report(step, None)) {
            Err(error) if error.reason == Reason::ResourceInUse => {}
            done => return done,
        }
    }
    Err(Error::invalid_query(format!(
        "Could not serialize access to table {name} due to concurrent update"
    )))
}

/// Whether the statement's effect depends on the rows that its table has.
fn mutates(dml: &Dml) -> bool {
    !matches!(dml.kind, DmlKind::Insert { .. })
}

pub(super) fn wait_for_table(step: &Step, table: &Table) -> Result<Turn> {
    loop {
        if let Some(turn) = step.warehouse().store.take_turn(table)? {
            return Ok(turn);
        }
        step.run.check()?;
        thread::sleep(TURN_POLL);
    }
}

/// The table as the statement sees it.
fn target(step: &mut Step, dml: &Dml, name: &TableRef) -> Result<(Table, Vec<TableFile>)> {
    let (table, files) = step.bind(|_, _, relations| relations.read(name, None))?;
    let kind = match (&table.options.view, &table.options.external) {
        (Some(_), _) => "a view",
        (_, Some(_)) => "an external table",
        _ if table.schema.fields.is_empty() => "a table without a schema",
        _ => return Ok((table, files)),
    };
    Err(error_at(dml.table.at, format_args!("DML over {name}, which is {kind}, is not supported")))
}

/// Writes the statement's files. In a transaction, the edit includes the earlier ones of its table.
fn work_out(step: &mut Step, dml: &Dml, name: &TableRef) -> Result<(TableEdit, DmlStatistics)> {
    let (table, files) = target(step, dml, name)?;
    let Swap { removed, added, counts } = match dml.kind {
        DmlKind::Truncate => Swap::truncation(&files),
        _ => change_rows(step, dml, &table, &files)?,
    };
    let mut edit = match &step.session.transaction {
        Some(open) => open.edit_of(table, &step.run.work)?,
        None => step.run.work.read(|catalog| catalog.start_edit(table))?,
    };
    edit.swap(mutates(dml).then_some(removed), added);
    Ok((edit, counts))
}

fn change_rows(step: &mut Step, dml: &Dml, table: &Table, files: &[TableFile]) -> Result<Swap> {
    let arrangement = &table.options.arrangement;
    let data = TableData {
        schema: table.schema.clone(),
        files: files.to_vec(),
        source: None,
        arrangement: arrangement.clone(),
    };
    let (answer, layout) = step.bind(|engine, context, relations| {
        engine.changes(dml, &table.reference, data, context, relations)
    })?;
    step.charge(answer.bytes_processed)?;
    step.wait_for_turn()?;

    let (warehouse, run) = (step.warehouse(), &*step.run);
    let placement =
        Placement::new(arrangement.clone(), None, warehouse.store.now(), warehouse.exact)?;
    let work = step.session.transaction.as_ref().map_or(&run.work, |open| &open.work);
    let rewriter = Rewriter { work, table, files, layout: &layout, check: &|| run.check() };
    rewriter.rewrite(step.rows(answer), placement)
}

fn report(step: &mut Step, counts: Option<DmlStatistics>) {
    let counts = counts.filter(|_| !step.is_dry_run());
    let statistics = step.statistics();
    statistics.dml_stats = counts;
    statistics.num_dml_affected_rows =
        counts.map(|it| it.inserted_row_count + it.updated_row_count + it.deleted_row_count);
}
