//! Where a query's rows go: to a destination, to a result table, or in a stream to the caller.

use arrow_array::RecordBatch;
use loadbay_api::{JobReference, Progress, Rows};
use loadbay_schema::Result;
use loadbay_sql::Answer;
use loadbay_syntax::ast::Query;

use super::Step;
use crate::destination::Destination;
use crate::run::{Accepted, PULSE, Run};
use crate::{results, rows};

/// Runs a query of a script.
pub(crate) fn execute(step: &mut Step, query: &Query) -> Result<()> {
    let answer = step.query(query)?;
    save(step, answer, None, &mut |_| {})
}

pub(crate) fn save(
    step: &mut Step,
    answer: Answer,
    destination: Option<&Destination>,
    accepted: Accepted,
) -> Result<()> {
    step.settle_location();
    if step.is_dry_run() {
        step.statistics().schema = Some(answer.schema.clone());
        return Ok(());
    }
    match destination {
        Some(destination) => {
            accepted(&step.run.job);
            write_to_destination(step, answer, destination)
        }
        None => keep_result(step, answer, accepted),
    }
}

fn write_to_destination(step: &mut Step, answer: Answer, destination: &Destination) -> Result<()> {
    let mut schema = answer.schema.clone();
    schema.validate()?;
    let placement = destination.placement(step.warehouse(), &step.run.job, Some(&schema))?;
    step.wait_for_turn()?;
    let files = rows::write(&step.run.work, &schema, step.rows(answer))?;
    let files = destination.fill_defaults(step.warehouse(), step.run, &mut schema, files)?;
    let files = step.run.place(&placement, &schema, files, &Progress::default())?;
    step.commit(|commit, job| {
        if let Some(query) = &mut job.statistics.query {
            query.written_rows = Some(files.iter().map(|file| file.rows).sum());
        }
        commit.append(&mut destination.prepare(commit, job, &schema)?, &schema, &files)
    })
}

fn keep_result(step: &mut Step, answer: Answer, accepted: Accepted) -> Result<()> {
    let JobReference { project_id, location, .. } = &step.run.job.job_reference;
    let location = location.clone().unwrap_or_default();
    let table = results::new_table(project_id, &location);
    if let Some(config) = &mut step.run.job.configuration.query {
        config.destination_table = Some(table.clone());
    }
    // A query that reads nothing is done before anyone could ask where it runs.
    if answer.bytes_processed > 0 {
        step.run.save()?;
    }
    accepted(&step.run.job);
    step.wait_for_turn()?;
    let schema = answer.schema.clone();
    results::keep(&step.warehouse().store, &table, &location, &schema, step.rows(answer))
}

/// The rows of `answer`, with which its job ends.
pub(crate) fn stream(run: Run<'_>, answer: Answer) -> Rows<'_> {
    Rows { schema: answer.schema.clone(), batches: Box::new(Stream(Some((answer, run)))) }
}

/// Holds nothing once the stream has ended or failed.
struct Stream<'a>(Option<(Answer, Run<'a>)>);

impl Stream<'_> {
    fn finish(&mut self, result: Result<()>) {
        if let Some((answer, run)) = self.0.take() {
            drop(answer);
            run.finish(result);
        }
    }
}

impl Iterator for Stream<'_> {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let (answer, run) = self.0.as_mut()?;
        let item = answer.next_checking(PULSE, || run.check());
        match &item {
            Some(Ok(_)) => {}
            Some(Err(failure)) => self.finish(Err(failure.clone())),
            None => self.finish(Ok(())),
        }
        item
    }
}

impl Drop for Stream<'_> {
    /// A reader that has seen enough does not fail the job.
    fn drop(&mut self) {
        self.finish(Ok(()));
    }
}
