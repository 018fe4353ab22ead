//! Query jobs. A job lasts as long as its stream of rows.

use arrow_array::RecordBatch;
use loadbay_api::{Job, QueryConfig, Rows};
use loadbay_schema::{Error, Result, TableRef};
use loadbay_sql::{Answer, Catalog, Engine, QueryContext, TableData};
use loadbay_store::{Store, Work};

use crate::jobs;

pub(crate) fn start<'a>(
    store: &'a Store,
    engine: &Engine,
    project_id: &str,
    config: &QueryConfig,
) -> Result<Rows<'a>> {
    let (job, work) = jobs::start(store, project_id, None, config.clone().into())?;
    let query = Query { store, job, work };
    let default_dataset = config.default_dataset.clone();
    let context = QueryContext { project_id: project_id.into(), default_dataset };
    match engine.query(&config.query, &context, &query) {
        Ok(answer) => {
            let schema = answer.schema.clone();
            Ok(Rows { schema, batches: Box::new(Batches(Some((answer, query)))) })
        }
        Err(failure) => {
            query.finish(Some(failure.clone()));
            Err(failure)
        }
    }
}

struct Query<'a> {
    store: &'a Store,
    job: Job,
    work: Work<'a>,
}

impl Query<'_> {
    fn finish(mut self, failure: Option<Error>) {
        jobs::conclude(&mut self.job, failure, self.store.now());
        // The answer stands even if history cannot take its record.
        let _ = jobs::record(&self.job).and_then(|record| self.work.finish(&record));
    }
}

impl Catalog for Query<'_> {
    fn table(&self, reference: &TableRef) -> Result<TableData> {
        self.work.read(|catalog| {
            let table = catalog.table(reference)?;
            Ok(TableData { files: catalog.table_files(&table)?, schema: table.schema })
        })
    }
}

/// Holds nothing once the stream has ended or failed.
struct Batches<'a>(Option<(Answer, Query<'a>)>);

impl Batches<'_> {
    fn finish(&mut self, failure: Option<Error>) {
        if let Some((answer, query)) = self.0.take() {
            drop(answer);
            query.finish(failure);
        }
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.0.as_mut()?.0.next();
        match &item {
            Some(Ok(_)) => {}
            Some(Err(failure)) => self.finish(Some(failure.clone())),
            None => self.finish(None),
        }
        item
    }
}

impl Drop for Batches<'_> {
    /// A reader that has seen enough does not fail the job.
    fn drop(&mut self) {
        self.finish(None);
    }
}
