//! What lasts from one statement of a job to the next.

use std::collections::HashMap;

use loadbay_api::{Caller, Job, QueryConfig, Role, Routine, TEMPORARY_PREFIX};
use loadbay_schema::{DatasetRef, Result};
use loadbay_sql::{Engine, QueryContext};
use loadbay_store::Work;
use uuid::Uuid;

use super::script;
use super::transaction::Transaction;
use crate::{Warehouse, parameters};

pub(crate) struct Session<'w> {
    pub(crate) warehouse: &'w Warehouse,
    /// Whose roles every statement runs with.
    pub(crate) caller: Caller,
    /// Where datasets are that are named without a project.
    pub(crate) default_project: String,
    pub(crate) default_dataset: Option<DatasetRef>,
    /// That of the request, or else of the first dataset that a statement touched.
    pub(crate) location: Option<String>,
    /// The parameters and the variables.
    pub(crate) context: QueryContext,
    /// Temporary functions, by their names in lower case.
    pub(crate) functions: HashMap<String, Routine>,
    /// Whether the statements are a script's. Only that may have temporary tables.
    pub(crate) is_script: bool,
    /// What the statements before this one would cost.
    pub(super) bytes_billed: u64,
    pub(super) transaction: Option<Transaction<'w>>,
    /// The dataset of temporary tables, which ends with its work.
    scratch: Option<(DatasetRef, Work<'static>)>,
}

impl<'w> Session<'w> {
    pub(crate) fn new(warehouse: &'w Warehouse, job: &Job, config: &QueryConfig) -> Result<Self> {
        Ok(Self {
            warehouse,
            caller: job.statistics.caller.clone(),
            default_project: job.job_reference.project_id.clone(),
            default_dataset: config.default_dataset.clone(),
            location: job.job_reference.location.clone(),
            context: QueryContext {
                parameters: parameters::read(config)?,
                variables: Vec::new(),
                system_variables: script::initial_values(job, config),
                now: job.statistics.creation_time * 1000,
                user: job.statistics.caller.name.clone(),
            },
            functions: HashMap::new(),
            is_script: false,
            bytes_billed: 0,
            transaction: None,
            scratch: None,
        })
    }

    pub(crate) fn engine(&self) -> Result<&'w Engine> {
        self.warehouse.engine()
    }

    /// Moves `CURRENT_TIMESTAMP()`, which stands still within a statement.
    pub(super) fn read_clock(&mut self) {
        // Time stands still in a transaction.
        let began = self.transaction.as_ref().map(|open| open.work.started());
        self.context.now = began.unwrap_or_else(|| self.warehouse.store.now()) * 1000;
    }

    /// The dataset of temporary tables, if there has been one.
    pub(crate) fn temporary_dataset(&self) -> Option<&DatasetRef> {
        self.scratch.as_ref().map(|(dataset, _)| dataset)
    }

    /// Refuses a caller without `role`, unless `dataset` holds their own temporary tables.
    pub(crate) fn require_in(&self, dataset: &DatasetRef, role: Role) -> Result<()> {
        if self.temporary_dataset() == Some(dataset) { Ok(()) } else { self.caller.require(role) }
    }

    pub(super) fn create_temporary_dataset(&mut self, project_id: &str) -> Result<&DatasetRef> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => {
                let id = format!("{TEMPORARY_PREFIX}{}", Uuid::new_v4().simple());
                let name = DatasetRef::new(project_id, id);
                let location =
                    self.location.clone().unwrap_or_else(|| self.warehouse.any_location());
                let work = self.warehouse.store.start_scratch(&name, &location)?;
                (name, work)
            }
        };
        Ok(&self.scratch.insert(scratch).0)
    }
}
