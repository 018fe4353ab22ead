//! From a syntax tree to a running query.

use std::path::Path;
use std::sync::Arc;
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
use crate::{Answer, Catalog, ChangeLayout, QueryContext, SqlFunction, TableData};

/// Room to recurse over the deepest tree that the parser's and the binder's limits let through.
/// Only the pages that a query touches take memory.
const STACK_BYTES: usize = 256 << 20;
/// How often an expression that takes long looks for a reason to stop.
const PULSE: Duration = Duration::from_millis(100);

/// Runs `work`, which recurses over a statement, on a stack that has room for that.
/// Calls of the engine inside it share that stack.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}

/// Runs queries, each on all cores. Its methods block.
pub struct Engine {
    workers: Arc<Workers>,
}

impl Engine {
    /// All its queries together hold at most `memory_limit` bytes, or half of the machine's, in
    /// their sorts, groups and joins. Beyond that they write to `spill_folder`.
    pub fn new(memory_limit: Option<u64>, spill_folder: &Path) -> Result<Self> {
        let memory = Memory::new(memory_limit, spill_folder)?;
        let runtime = Builder::new_multi_thread()
            .enable_time()
            .thread_name("loadbay-query")
            .thread_stack_size(STACK_BYTES)
            .build()
            .map_err(|cause| Error::io("start the query engine", &cause))?;
        let handle = runtime.handle().clone();
        Ok(Self { workers: Arc::new(Workers { handle, memory, runtime: Some(runtime) }) })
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
        with_stack(|| {
            let ids = Ids::default();
            let bound = Statement::new(&ids, context, catalog).binder().result(query, None)?;
            Ok((bound.schema, bound.written_names))
        })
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
        let mut layout = ChangeLayout::default();
        let answer = self.answer(context, catalog, |binder| {
            let bound;
            (bound, layout) = binder.changes(dml, table, data)?;
            Ok(bound)
        })?;
        Ok((answer, layout))
    }

    fn answer(
        &self,
        context: &QueryContext,
        catalog: &dyn Catalog,
        bind: impl FnOnce(Binder<'_>) -> Result<Bound>,
    ) -> Result<Answer> {
        with_stack(|| {
            let ids = Ids::default();
            let bound = bind(Statement::new(&ids, context, catalog).binder())?;
            Answer::new(ids, bound, Arc::clone(&self.workers))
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
        with_stack(|| {
            let ids = Ids::default();
            let (rel, value) = Statement::new(&ids, context, catalog).binder().value(expr, to)?;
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
            let mut answer = Answer::new(ids, bound, Arc::clone(&self.workers))?;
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
        with_stack(|| Statement::new(&Ids::default(), context, catalog).binder().system_time(time))
    }

    /// Checks the body of `function`, and gives its type unless that depends on the arguments.
    pub fn check_function(
        &self,
        function: &SqlFunction,
        context: &QueryContext,
        catalog: &dyn Catalog,
    ) -> Result<Option<Ty>> {
        with_stack(|| {
            Statement::new(&Ids::default(), context, catalog).binder().check_function(function)
        })
    }
}

/// The threads that run queries. They last as long as the engine or any of its answers.
pub(crate) struct Workers {
    pub(crate) handle: Handle,
    pub(crate) memory: Memory,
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
