//! From a syntax tree to a running query.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use loadbay_functions::{Constant, Ty};
use loadbay_schema::{Error, Field, Result, Schema, TableRef};
use loadbay_syntax::ast;
use tokio::runtime::{Builder, Handle, Runtime};

use crate::bind::{Binder, Bound, Statement};
use crate::error::from_datafusion;
use crate::memory::Memory;
use crate::plan::fold;
use crate::plan::ids::Ids;
use crate::stack::Stack;
use crate::{Answer, Catalog, ChangeLayout, QueryContext, SqlFunction, TableData};

/// How often an expression that takes long looks for a reason to stop.
const PULSE: Duration = Duration::from_millis(100);

/// Runs queries, each on all cores. Its methods block.
pub struct Engine {
    workers: Arc<Workers>,
}

impl Engine {
    /// All its queries together hold at most `memory_limit` bytes, or half of the machine's, in
    /// their sorts, groups and joins. Beyond that they write to `spill_folder`.
    pub fn new(memory_limit: Option<u64>, spill_folder: &Path) -> Result<Self> {
        let memory = Memory::new(memory_limit, spill_folder)?;
        Ok(Self { workers: Arc::new(Workers { memory, runtimes: Default::default() }) })
    }

    /// Checks and plans `query`, which starts once its [`Answer`] is read.
    /// An error that depends on the data comes out of the answer.
    pub fn query(
        &self,
        query: &ast::Query,
        context: &QueryContext,
        catalog: &dyn Catalog,
    ) -> Result<Answer> {
        self.answer(context, catalog, |binder| binder.result(query, None))
    }

    /// Like [`Self::query`], with each column coerced to the type of the field at its position.
    pub fn query_as(
        &self,
        query: &ast::Query,
        columns: &[Field],
        context: &QueryContext,
        catalog: &dyn Catalog,
    ) -> Result<Answer> {
        self.answer(context, catalog, |binder| binder.result(query, Some(columns)))
    }

    /// The schema and the [written names](Answer::written_names) of `query`. It is not planned, so
    /// a table that needs a filter may go without, as in a view.
    pub fn columns(
        &self,
        query: &ast::Query,
        context: &QueryContext,
        catalog: &dyn Catalog,
    ) -> Result<(Schema, Vec<Option<String>>)> {
        let bind = |binder: Binder<'_>| binder.result(query, None);
        bind_then(context, catalog, bind, |bound, _, _| Ok((bound.schema, bound.written_names)))
    }

    /// Plans the changes that `dml` makes to `table`, which holds `data`.
    pub fn changes(
        &self,
        dml: &ast::Dml,
        table: &TableRef,
        data: TableData,
        context: &QueryContext,
        catalog: &dyn Catalog,
    ) -> Result<(Answer, ChangeLayout)> {
        let bind = |binder: Binder<'_>| binder.changes(dml, table, data.clone());
        bind_then(context, catalog, bind, |(bound, layout), ids, stack| {
            Ok((Answer::new(ids, bound, &self.workers, stack)?, layout))
        })
    }

    fn answer(
        &self,
        context: &QueryContext,
        catalog: &dyn Catalog,
        bind: impl Fn(Binder<'_>) -> Result<Bound>,
    ) -> Result<Answer> {
        bind_then(context, catalog, bind, |bound, ids, stack| {
            Answer::new(ids, bound, &self.workers, stack)
        })
    }

    /// The value of `expr`, coerced to `to` if that is given. It gives up with `check`'s error.
    pub fn evaluate(
        &self,
        expr: &ast::Expr,
        to: Option<&Ty>,
        context: &QueryContext,
        catalog: &dyn Catalog,
        check: &dyn Fn() -> Result<()>,
    ) -> Result<Constant> {
        let bind = |binder: Binder<'_>| binder.value(expr, to);
        bind_then(context, catalog, bind, |(rel, value), ids, stack| {
            if let Some(scalar) = fold(&value.expr)? {
                return Ok(Constant {
                    value: scalar.to_array().map_err(from_datafusion)?,
                    ty: value.ty,
                });
            }
            let id = ids.fresh(value.ty.arrow());
            let rel = rel.extend(vec![(id, value.expr)]);
            let bound = Bound {
                rel,
                columns: vec![id],
                schema: Schema::default(),
                written_names: Vec::new(),
            };
            let mut answer = Answer::new(ids, bound, &self.workers, stack)?;
            let batch = answer.next_unlabelled(PULSE, check);
            let batch =
                batch.unwrap_or_else(|| Err(Error::internal("an expression has no value")))?;
            Ok(Constant { value: Arc::clone(batch.column(0)), ty: value.ty })
        })
    }

    /// The time of a FOR SYSTEM_TIME AS OF, in microseconds.
    pub fn system_time(
        &self,
        time: &ast::Expr,
        context: &QueryContext,
        catalog: &dyn Catalog,
    ) -> Result<i64> {
        bind_then(context, catalog, |binder| binder.system_time(time), |time, _, _| Ok(time))
    }

    /// Checks the body of `function`, and gives its type unless that depends on the arguments.
    pub fn check_function(
        &self,
        function: &SqlFunction,
        context: &QueryContext,
        catalog: &dyn Catalog,
    ) -> Result<Option<Ty>> {
        bind_then(context, catalog, |binder| binder.check_function(function), |ty, _, _| Ok(ty))
    }
}

/// Runs `bind` and then `finish`, on the smaller stack that has room for the statement.
fn bind_then<B, T>(
    context: &QueryContext,
    catalog: &dyn Catalog,
    bind: impl Fn(Binder<'_>) -> Result<B>,
    finish: impl Fn(B, Ids, Stack) -> Result<T>,
) -> Result<T> {
    let attempt = |stack: Stack| {
        stack.run(|| {
            let ids = Ids::default();
            let statement = Statement::new(&ids, context, catalog, stack);
            let bound = bind(statement.binder());
            statement.fits_stack().then(|| finish(bound?, ids, stack))
        })
    };
    attempt(Stack::Small).or_else(|| attempt(Stack::Large)).expect("a large stack holds anything")
}

/// The threads that run queries. They last as long as the engine or any of its answers.
pub(crate) struct Workers {
    pub(crate) memory: Memory,
    /// One for each size of stack, started when it is first needed.
    runtimes: [OnceLock<Result<Runtime>>; 2],
}

impl Workers {
    pub(crate) fn handle(&self, stack: Stack) -> Result<Handle> {
        let runtime = self.runtimes[stack as usize].get_or_init(|| {
            Builder::new_multi_thread()
                .enable_time()
                .thread_name("loadbay-query")
                .thread_stack_size(stack.worker_bytes())
                .build()
                .map_err(|cause| Error::io("start the query engine", &cause))
        });
        runtime.as_ref().map(|it| it.handle().clone()).map_err(Clone::clone)
    }
}

impl Drop for Workers {
    /// A runtime's own `drop` waits for its threads, which panics in a caller's async task.
    fn drop(&mut self) {
        for runtime in self.runtimes.iter_mut().filter_map(OnceLock::take).flatten() {
            runtime.shutdown_background();
        }
    }
}
