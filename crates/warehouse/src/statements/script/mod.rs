//! Scripts: statements in sequence, each as a child of the script's job.

mod children;

use loadbay_api::{EvaluationKind, Job, StackFrame};
use loadbay_schema::Result;
use loadbay_syntax::ast::{Location, Source, Statement, StatementKind};

use super::Session;
use crate::jobs;
use crate::run::Run;

pub(crate) fn run<'w>(
    session: &mut Session<'w>,
    run: &mut Run<'w>,
    statements: &[Statement],
) -> Result<()> {
    session.is_script = true;
    // Each child reads a snapshot of its own.
    run.work.stop_reading()?;
    let mut script = Script { session, run, place: Place::default() };
    for statement in statements {
        let Statement { text, at, end, .. } = statement.clone();
        script.place = Place { text, at, end };
        script.job(statement)?;
        let defines = !matches!(statement.kind, StatementKind::Query(_) | StatementKind::Dml(_));
        if defines && jobs::is_dry_run(&script.run.job) {
            break;
        }
    }
    Ok(())
}

struct Script<'s, 'w> {
    session: &'s mut Session<'w>,
    /// The script's own job.
    run: &'s mut Run<'w>,
    place: Place,
}

/// A statement that is running.
#[derive(Clone, Default)]
struct Place {
    text: Source,
    at: Location,
    end: Location,
}

impl Script<'_, '_> {
    fn job(&mut self, statement: &Statement) -> Result<Job> {
        let (kind, text) = (super::statement_type(statement), statement.text.as_str());
        let execute = |step: &mut super::Step| super::execute(step, statement);
        let ((), job) = self.child(EvaluationKind::Statement, kind, text, execute)?;
        self.take_result(&job);
        Ok(job)
    }

    fn stack_frames(&self) -> Vec<StackFrame> {
        let Place { text, at, end } = &self.place;
        vec![StackFrame {
            start_line: at.line,
            start_column: at.column,
            end_line: end.line,
            end_column: end.column,
            procedure_id: None,
            text: text.as_str().into(),
        }]
    }
}
