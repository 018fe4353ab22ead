//! Errors as a script sees them: RAISE, handlers, and the `@@error` variables.

use std::fmt;
use std::iter;
use std::rc::Rc;

use loadbay_api::StackFrame;
use loadbay_schema::{Error, Reason, Result, Type};
use loadbay_sql::Constant;
use loadbay_syntax::ast::{Expr, Location, Source, Statement};
use loadbay_syntax::split_location;

use super::system::{integer, string, text_of};
use super::{Flow, Jump, Script};

/// A statement that is running.
#[derive(Clone, Default)]
pub(super) struct Place {
    /// The procedure whose body holds it, as `project.dataset.name`.
    pub(super) procedure: Option<Rc<str>>,
    pub(super) text: Source,
    pub(super) at: Location,
    end: Location,
}

impl Place {
    pub(super) fn new(statement: &Statement, procedure: Option<Rc<str>>) -> Self {
        Self { procedure, text: statement.text.clone(), at: statement.at, end: statement.end }
    }

    fn frame(&self) -> StackFrame {
        StackFrame {
            start_line: self.at.line,
            start_column: self.at.column,
            end_line: self.end.line,
            end_column: self.end.column,
            procedure_id: self.procedure.as_deref().map(Into::into),
            text: self.text.as_str().into(),
        }
    }

    /// An element of `@@error.stack_trace`.
    fn record(&self) -> Constant {
        let members = [
            ("line", integer(Some(self.at.line.into()))),
            ("column", integer(Some(self.at.column.into()))),
            ("filename", string(None)),
            ("location", string(self.procedure.as_deref())),
        ];
        Constant::record(members.map(|(name, value)| (Some(name.into()), value)).into())
    }

    /// Says where an error is. One that has a line and a column keeps them.
    fn locate(&self, message: &str) -> String {
        let (message, Location { line, column }) =
            split_location(message).unwrap_or((message, self.at));
        match &self.procedure {
            Some(procedure) => format!("{message} at [{procedure}:{line}:{column}]"),
            None => format!("{message} at [{line}:{column}]"),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "At {}{}", self.procedure.as_deref().unwrap_or_default(), self.at)
    }
}

#[derive(Clone)]
pub(super) struct Exception {
    /// What fails the job, unless a handler catches it.
    pub(super) error: Error,
    /// RAISE may give NULL.
    message: Option<String>,
    /// The statement that failed, then the calls that led to it.
    trace: Vec<Place>,
}

impl Exception {
    fn variables(&self) -> [(String, Constant); 4] {
        let frames = self.trace.iter().map(Place::record).collect();
        let formatted = Vec::from_iter(self.trace.iter().map(Place::to_string)).join("\n");
        let variables = [
            ("message", string(self.message.as_deref())),
            ("statement_text", string(self.trace.first().map(|place| place.text.as_str()))),
            ("stack_trace", Constant::array(Place::default().record().ty, frames)),
            ("formatted_stack_trace", Constant::string(&formatted)),
        ];
        variables.map(|(name, value)| (format!("error.{name}"), value))
    }
}

impl Script<'_, '_> {
    fn trace(&self) -> impl Iterator<Item = &Place> {
        iter::once(&self.place).chain(self.callers.iter().rev())
    }

    pub(super) fn stack_frames(&self) -> Vec<StackFrame> {
        self.trace().map(Place::frame).collect()
    }

    /// The exception for an error of the running statement.
    pub(super) fn caught(&self, mut error: Error) -> Box<Exception> {
        error.message = self.place.locate(&error.message);
        if error.reason == Reason::InvalidQuery {
            error.message.insert_str(0, "Query error: ");
        }
        let message = Some(error.message.clone());
        Box::new(Exception { error, message, trace: self.trace().cloned().collect() })
    }

    pub(super) fn raise(&mut self, message: Option<&Expr>) -> Result<Jump> {
        let Some(message) = message else {
            let handled = self.handled.clone().map(Jump::Raise);
            return handled.ok_or_else(|| Error::internal("RAISE has nothing to raise again"));
        };
        let message = text_of(&self.evaluate(message, Some(&Type::String.into()))?);
        let error = Error::invalid_query(message.as_deref().unwrap_or("NULL"));
        let trace = self.trace().cloned().collect();
        Ok(Jump::Raise(Box::new(Exception { error, message, trace })))
    }

    pub(super) fn handle(&mut self, exception: Box<Exception>, handler: &[Statement]) -> Flow {
        let outer = self.handled.replace(exception);
        self.show_handled();
        let flow = self.statements(handler);
        self.handled = outer;
        self.show_handled();
        flow
    }

    fn show_handled(&mut self) {
        let variables = &mut self.session.context.system_variables;
        variables.retain(|(name, _)| !name.starts_with("error."));
        variables.extend(self.handled.iter().flat_map(|exception| exception.variables()));
    }
}
