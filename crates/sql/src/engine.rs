//! From SQL text to a running query.

use std::sync::Arc;

use datafusion::execution::SessionStateBuilder;
use datafusion::logical_expr::LogicalPlan;
use datafusion::prelude::SessionConfig;
use futures::executor::block_on;
use loadbay_schema::{Error, Result};
use tokio::runtime::{Builder, Handle, Runtime};

use crate::answer::Planned;
use crate::error::from_datafusion;
use crate::{Answer, Catalog, QueryContext, bind, scan, syntax};

/// Room to recurse over the deepest tree that the parser's and the binder's limits let through.
/// Only the pages that a query touches take memory.
const STACK_BYTES: usize = 256 << 20;

/// Runs queries, each on all cores. Its methods block.
pub struct Engine {
    workers: Arc<Workers>,
}

impl Engine {
    pub fn new() -> Result<Self> {
        let runtime = Builder::new_multi_thread()
            .enable_time()
            .thread_name("loadbay-query")
            .thread_stack_size(STACK_BYTES)
            .build()
            .map_err(|cause| Error::io("start the query engine", &cause))?;
        let handle = runtime.handle().clone();
        Ok(Self { workers: Arc::new(Workers { handle, runtime: Some(runtime) }) })
    }

    /// Checks and plans `sql`, which starts once its [`Answer`] is read.
    /// An error that depends on the data comes out of the answer.
    pub fn query(
        &self,
        sql: &str,
        context: &QueryContext,
        catalog: &dyn Catalog,
    ) -> Result<Answer> {
        let (plan, schema) = stacker::grow(STACK_BYTES, || {
            let (source, query) = syntax::parse(sql)?;
            bind::bind(&source, &query, context, catalog)
        })?;
        let planned =
            block_on(self.workers.handle.spawn(prepare(plan))).map_err(Error::internal)?;
        let (planned, bytes_processed) = planned.map_err(from_datafusion)?;
        Ok(Answer::new(schema, bytes_processed, planned, Arc::clone(&self.workers)))
    }
}

async fn prepare(plan: LogicalPlan) -> datafusion::error::Result<(Planned, u64)> {
    let mut config = SessionConfig::new().with_create_default_catalog_and_schema(false);
    // Filters run inside the scan, so that the other columns are decoded only for rows that pass.
    // That includes the bound that `ORDER BY ... LIMIT` tightens as it goes.
    config.options_mut().execution.parquet.pushdown_filters = true;
    // The analyzer would coerce types by DataFusion's rules, and hide a mistake of the binder's.
    let session =
        SessionStateBuilder::new().with_config(config).with_analyzer_rules(Vec::new()).build();

    let plan = session.optimize(&plan)?;
    let physical = session.query_planner().create_physical_plan(&plan, &session).await?;
    Ok((Planned { plan: physical, context: session.task_ctx() }, scan::logical_bytes(&plan)?))
}

/// The threads that run queries. They last as long as the engine or any of its answers.
pub(crate) struct Workers {
    pub(crate) handle: Handle,
    runtime: Option<Runtime>,
}

impl Drop for Workers {
    /// A runtime's own `drop` waits for its threads, which panics in a caller's async task.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
