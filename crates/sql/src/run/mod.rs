//! What runs beside DataFusion's operators: plans within plans.

mod function;
mod recursion;
mod subquery;
mod tables;
mod window;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::physical_plan::execution_plan::reset_plan_states;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, execute_stream};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use tokio_util::sync::CancellationToken;

pub(crate) use function::function;
pub(crate) use recursion::recursion;
pub(crate) use subquery::{constant_subquery, correlated_subquery};
pub(crate) use tables::{given, kept, produced};
pub(crate) use window::stream_windows;

pub(crate) type Batches = BoxStream<'static, Result<RecordBatch>>;

/// What the plans of one statement share.
pub(crate) struct Resources {
    /// The memory pool and the folder for spills.
    pub(crate) environment: Arc<RuntimeEnv>,
    pub(crate) control: Arc<Control>,
}

/// Governs the plans that run inside functions.
#[derive(Default)]
pub(crate) struct Control {
    /// The optimizer calls functions to see what they give for NULL. It must not run a plan so.
    pub(crate) is_started: AtomicBool,
    /// Dropping a stream does not reach them.
    pub(crate) stop: CancellationToken,
}

#[derive(Debug, Clone)]
pub(crate) struct Planned {
    plan: Arc<dyn ExecutionPlan>,
    context: Arc<TaskContext>,
    is_serial: bool,
}

/// The rows of [`given`].
struct Given(Vec<RecordBatch>);

impl Planned {
    pub(crate) fn new(
        plan: Arc<dyn ExecutionPlan>,
        context: Arc<TaskContext>,
        is_serial: bool,
    ) -> Self {
        Self { plan, context, is_serial }
    }

    pub(crate) fn run(&self) -> Result<Batches> {
        let (plan, context) = (Arc::clone(&self.plan), Arc::clone(&self.context));
        if !self.is_serial || !self.plan.is::<UnionExec>() {
            return Ok(execute_stream(plan, context)?.boxed());
        }
        // People expect a small UNION ALL in the order in which they wrote it.
        let parts = stream::iter(0..plan.output_partitioning().partition_count());
        Ok(parts.map(move |part| plan.execute(part, Arc::clone(&context))).try_flatten().boxed())
    }

    /// Runs `plan` with the memory and the settings of this one.
    pub(crate) fn run_instead(&self, plan: Arc<dyn ExecutionPlan>) -> Result<Batches> {
        Self { plan, ..self.clone() }.run()
    }

    /// Runs a fresh copy of the plan on `given`.
    fn run_on(&self, given: Vec<RecordBatch>) -> Result<Batches> {
        let config = self.context.session_config().clone().with_extension(Arc::new(Given(given)));
        let (session, runtime) = (self.context.session_id(), self.context.runtime_env());
        let (scalar, higher, aggregate, window) = Default::default();
        let context =
            TaskContext::new(None, session, config, scalar, higher, aggregate, window, runtime);
        let plan = reset_plan_states(Arc::clone(&self.plan))?;
        Self { plan, context: Arc::new(context), ..*self }.run()
    }
}

/// Unlike `RecordBatch::try_new`, this takes rows without columns.
pub(crate) fn batch(
    schema: &SchemaRef,
    columns: Vec<ArrayRef>,
    rows: usize,
) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(Arc::clone(schema), columns, &options)?)
}
