//! Scripts: the procedural language around statements, each of which runs as a child job.
//!
//! Control flow and expressions that read no table make no job, so a loop of them costs only
//! their evaluation.

mod calls;
mod children;
mod control;
mod exception;
mod limits;
mod rows;
mod system;
mod variables;

use std::collections::HashMap;
use std::mem;

use loadbay_api::{EvaluationKind, Job, QueryStatistics};
use loadbay_schema::{Error, Reason, Result};
use loadbay_sql::{Constant, Ty, with_stack};
use loadbay_syntax::ast::{Definition, Expr, Ident, Scripting, Statement, StatementKind};

pub(crate) use self::children::MAX_RECORDED_CHILDREN;
use self::exception::{Exception, Place};
use self::limits::Limit;
pub(super) use self::system::initial_values;
use super::relations::NoTables;
use super::{Session, Step};
use crate::jobs;
use crate::run::Run;

const MAX_DURATION_MS: i64 = 24 * 60 * 60 * 1000;

pub(crate) fn run<'w>(
    session: &mut Session<'w>,
    run: &mut Run<'w>,
    statements: &[Statement],
) -> Result<()> {
    session.is_script = true;
    // Each child reads a snapshot of its own.
    run.work.stop_reading()?;
    let mut script = Script {
        session,
        run,
        place: Place::default(),
        callers: Vec::new(),
        handled: None,
        limits: HashMap::new(),
    };
    script.show_totals();
    match script.statements(statements) {
        Err(Jump::Fail(error)) => Err(error),
        Err(Jump::Raise(exception)) => Err(exception.error),
        _ => Ok(()),
    }
}

struct Script<'s, 'w> {
    session: &'s mut Session<'w>,
    /// The script's own job.
    run: &'s mut Run<'w>,
    /// The innermost statement that is running.
    place: Place,
    /// The CALL statements that led to it, the outermost first.
    callers: Vec<Place>,
    /// What the innermost running handler has caught.
    handled: Option<Box<Exception>>,
    /// Of the variables that have one, by the number of `callers` and the variable's position.
    limits: HashMap<(usize, usize), Limit>,
}

/// Why the next statement is not the one that follows.
enum Jump {
    Break(Option<String>),
    Continue(Option<String>),
    Return,
    /// A dry run has checked all that it can.
    EndDryRun,
    /// It becomes an exception on leaving its statement, unless the job is to stop.
    Fail(Error),
    Raise(Box<Exception>),
}

impl From<Error> for Jump {
    fn from(error: Error) -> Self {
        Self::Fail(error)
    }
}

type Flow<T = ()> = Result<T, Jump>;

impl Script<'_, '_> {
    /// Variables that `statements` declare end with them.
    fn statements(&mut self, statements: &[Statement]) -> Flow {
        self.check()?;
        let outer = self.session.context.variables.len();
        let flow = statements.iter().try_for_each(|statement| self.statement(statement));
        self.session.context.variables.truncate(outer);
        self.limits.retain(|&place, _| place < (self.callers.len(), outer));
        flow
    }

    fn statement(&mut self, statement: &Statement) -> Flow {
        let place = Place::new(statement, self.place.procedure.clone());
        let outer = mem::replace(&mut self.place, place);
        let flow = with_stack(|| match &statement.kind {
            StatementKind::Script(scripting) => self.scripting(scripting),
            _ => self.plain(statement),
        });
        let flow = flow.map_err(|jump| match jump {
            Jump::Fail(error) if error.reason != Reason::Stopped => Jump::Raise(self.caught(error)),
            jump => jump,
        });
        self.place = outer;
        flow
    }

    fn scripting(&mut self, statement: &Scripting) -> Flow {
        let name = |label: &Option<Ident>| Some(label.as_ref()?.value.clone());
        match statement {
            Scripting::Declare { names, ty, default } => {
                Ok(self.declare(names, ty.as_ref(), default.as_ref())?)
            }
            Scripting::Set { target, value } => Ok(self.set(target, value)?),
            Scripting::Block { label, body, handler } => {
                self.block(label.as_ref(), body, handler.as_deref())
            }
            Scripting::Assert { condition, text, description } => {
                Ok(self.assert(condition, text.as_str(), description.as_deref())?)
            }
            Scripting::Break(label) => Err(Jump::Break(name(label))),
            Scripting::Continue(label) => Err(Jump::Continue(name(label))),
            Scripting::Return => Err(Jump::Return),
            Scripting::Call { procedure, args } => self.call(procedure, args),
            Scripting::ExecuteImmediate { sql, into, using } => {
                self.execute_immediate(sql, into, using)
            }
            _ if self.is_dry_run() => Err(Jump::EndDryRun),
            Scripting::Branch { operand, branches, otherwise } => {
                self.branch(operand.as_ref(), branches, otherwise)
            }
            Scripting::Loop { label, kind, body } => self.repeat(label.as_ref(), kind, body),
            Scripting::Raise(message) => Err(self.raise(message.as_ref())?),
        }
    }

    /// Runs a statement that is no part of the procedural language.
    fn plain(&mut self, statement: &Statement) -> Flow {
        self.job(statement)?;
        let may_define_a_name = match &statement.kind {
            StatementKind::Definition(definition) => {
                !matches!(&**definition, Definition::CreateFunction(it) if it.temporary)
            }
            kind => matches!(kind, StatementKind::LoadData(_)),
        };
        if may_define_a_name && self.is_dry_run() { Err(Jump::EndDryRun) } else { Ok(()) }
    }

    fn job(&mut self, statement: &Statement) -> Result<Job> {
        let (kind, text) = (super::statement_type(statement), statement.text.as_str());
        let execute = |step: &mut Step| super::execute(step, statement);
        let ((), job) = self.child(EvaluationKind::Statement, kind, text, execute)?;
        self.take_result(&job);
        self.show_row_count(&job);
        Ok(job)
    }

    fn evaluate(&mut self, expr: &Expr, to: Option<&Ty>) -> Result<Constant> {
        self.session.read_clock();
        let (session, catalog) = (&*self.session, NoTables::new(self.session));
        let value =
            session.engine()?.evaluate(expr, to, &session.context, &catalog, &|| self.run.check());
        if !catalog.was_asked() {
            return value;
        }
        let (kind, text) = (EvaluationKind::Expression, self.place.text.clone());
        let evaluate = |step: &mut Step| step.evaluate_query(expr, to);
        Ok(self.child(kind, QueryStatistics::SELECT, text.as_str(), evaluate)?.0)
    }

    fn is_dry_run(&self) -> bool {
        jobs::is_dry_run(&self.run.job)
    }

    fn check(&self) -> Result<()> {
        if self.session.warehouse.store.now() - self.run.job.statistics.creation_time
            > MAX_DURATION_MS
        {
            let message = "Job execution was cancelled: A script may run for 24 hours";
            return Err(Error::new(Reason::Stopped, message));
        }
        self.run.check()
    }
}
