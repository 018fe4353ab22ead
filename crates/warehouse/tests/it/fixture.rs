use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use loadbay_api::{
    Backend, Bucket, Dataset, Job, JobReference, LoadConfig, Progress, QueryConfig, QueryOutput,
    Rows, StorageUri, Table,
};
use loadbay_schema::text::{value_at, write_value};
use loadbay_schema::{DatasetRef, Result, Schema, TableRef};
use loadbay_warehouse::{Settings, Warehouse};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const START: i64 = 1_700_000_000_000;
pub(crate) const HOUR: i64 = 3_600_000;

/// A warehouse with the dataset `p:d` and the bucket `gs://box`. Loads go to the table `t`.
pub(crate) struct Fixture {
    pub(crate) warehouse: Warehouse,
    progress: Progress,
    directory: TempDir,
    time: Arc<AtomicI64>,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        Self::with_exact(false)
    }

    pub(crate) fn with_exact(exact: bool) -> Self {
        Self::open(exact, 0)
    }

    /// Its clock moves a millisecond whenever it is read, so that no two commits share a time.
    pub(crate) fn ticking() -> Self {
        Self::open(false, 1)
    }

    fn open(exact: bool, tick: i64) -> Self {
        let (directory, time) = (TempDir::new().unwrap(), Arc::new(AtomicI64::new(START)));
        let shared = Arc::clone(&time);
        let clock = Arc::new(move || shared.fetch_add(tick, Relaxed));
        let settings = Settings { exact, clock, ..Settings::default() };
        let warehouse = Warehouse::open_with(directory.path().join("data"), settings).unwrap();
        warehouse
            .insert_dataset(&Dataset { dataset_reference: dataset(), ..Dataset::default() })
            .unwrap();
        warehouse.insert_bucket("p", &Bucket { name: "box".into(), ..Bucket::default() }).unwrap();
        Self { warehouse, progress: Progress::default(), directory, time }
    }

    pub(crate) fn advance(&self, milliseconds: i64) {
        self.time.fetch_add(milliseconds, Relaxed);
    }

    pub(crate) fn set_time(&self, now: i64) {
        self.time.store(now, Relaxed);
    }

    /// The same folder and clock, as another process would have them.
    pub(crate) fn reopen(&self) -> Warehouse {
        let time = Arc::clone(&self.time);
        let settings =
            Settings { clock: Arc::new(move || time.load(Relaxed)), ..Settings::default() };
        Warehouse::open_with(self.path("data"), settings).unwrap()
    }

    /// A path beside the data folder, which is `data`.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub(crate) fn table_files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path("data/tables")).unwrap();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    pub(crate) fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        self.warehouse.insert_object(&StorageUri::new("box", name), &mut content.as_ref()).unwrap();
    }

    /// Starts `sql` as the command line does.
    pub(crate) fn query(&self, sql: &str) -> Result<QueryOutput<'_>> {
        self.warehouse.query(&JobReference::in_project("p"), &query_config(sql), &self.progress)
    }

    /// Runs `sql` as the server does, and returns the job, failed or not.
    pub(crate) fn run(&self, sql: &str) -> Job {
        let job = JobReference::in_project("p");
        self.warehouse.run_job(&job, &query_config(sql).into(), None, &mut |_| {}).unwrap()
    }

    pub(crate) fn submit(&self, config: &LoadConfig) -> Result<Job> {
        self.warehouse.load(&JobReference::in_project("p"), config, &[], None, &Progress::default())
    }

    /// Loads `csv` from the bucket, and returns the job, failed or not.
    pub(crate) fn load(&self, csv: &str, columns: &str, options: Value) -> Job {
        self.put("f.csv", csv);
        self.submit(&config(columns, options)).unwrap()
    }

    #[track_caller]
    pub(crate) fn load_ok(&self, csv: &str, columns: &str, options: Value) -> Job {
        let job = self.load(csv, columns, options);
        assert_eq!(job.status.error_result, None);
        job
    }

    /// Checks that the load fails and leaves no trace, and returns its message.
    #[track_caller]
    pub(crate) fn load_err(&self, csv: &str, columns: &str, options: Value) -> String {
        let state = || (self.warehouse.list_tables(&dataset()).unwrap(), self.table_files());
        let before = state();
        let job = self.load(csv, columns, options);
        assert_eq!(state(), before);
        assert_eq!(job.statistics.load, None);
        job.status.error_result.expect("the load should fail").message
    }

    pub(crate) fn table(&self) -> Table {
        self.warehouse.get_table(&table()).unwrap()
    }

    pub(crate) fn rows(&self) -> Vec<String> {
        lines(self.warehouse.list_rows(&table(), 0, u64::MAX).unwrap())
    }
}

pub(crate) fn dataset() -> DatasetRef {
    DatasetRef::new("p", "d")
}

pub(crate) fn table() -> TableRef {
    dataset().table("t")
}

pub(crate) fn query_config(sql: &str) -> QueryConfig {
    QueryConfig { query: sql.into(), default_dataset: Some(dataset()), ..QueryConfig::default() }
}

pub(crate) fn schema(text: &str) -> Schema {
    Schema::parse_inline(text).unwrap()
}

/// A load of `gs://box/f.csv`, with `options` in their REST spelling. No columns mean no schema.
pub(crate) fn config(columns: &str, options: Value) -> LoadConfig {
    let mut config = json!({"destinationTable": table(), "sourceUris": ["gs://box/f.csv"]});
    config.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
    let schema = (!columns.is_empty()).then(|| schema(columns));
    LoadConfig { schema, ..serde_json::from_value(config).unwrap() }
}

/// Each value's text, row by row.
pub(crate) fn cells(rows: Rows) -> Vec<Vec<Option<String>>> {
    let mut all = Vec::new();
    for batch in rows.batches {
        let batch = batch.unwrap();
        all.extend((0..batch.num_rows()).map(|row| {
            let cells = batch.columns().iter().zip(&rows.schema.fields).map(|(column, field)| {
                let mut text = String::new();
                write_value(&value_at(column, row)?, field.ty, &mut text);
                Some(text)
            });
            cells.collect()
        }));
    }
    all
}

/// Each row as its values joined by commas.
pub(crate) fn lines(rows: Rows) -> Vec<String> {
    let join = |row: Vec<Option<String>>| {
        Vec::from_iter(row.iter().map(|cell| cell.as_deref().unwrap_or("NULL"))).join(",")
    };
    cells(rows).into_iter().map(join).collect()
}
