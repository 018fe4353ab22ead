//! How a command ends when it does not succeed.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use loadbay_schema::{Error, Reason};

use crate::terminal;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

const FAILED: u8 = 1;
const WRONG_USAGE: u8 = 2;

#[derive(Debug)]
pub(crate) struct Failure {
    exit_code: u8,
    /// Absent when there is nothing more to say.
    message: Option<String>,
    hints: Vec<String>,
}

impl Failure {
    /// The data or the job failed.
    pub(crate) fn new(message: impl Display) -> Self {
        Self { exit_code: FAILED, message: Some(message.to_string()), hints: Vec::new() }
    }

    /// The command line itself is wrong.
    pub(crate) fn usage(message: impl Display) -> Self {
        Self { exit_code: WRONG_USAGE, ..Self::new(message) }
    }

    /// The user has been told already.
    pub(crate) fn reported() -> Self {
        Self { exit_code: FAILED, message: None, hints: Vec::new() }
    }

    /// A failed write of results. A reader that closes the pipe has had all it wanted.
    pub(crate) fn output(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self { exit_code: 0, ..Self::reported() },
            _ => Error::io("write the output", &cause).into(),
        }
    }

    /// Adds a hint to errors of one reason.
    pub(crate) fn hint_on(reason: Reason, hint: impl Into<String>) -> impl FnOnce(Error) -> Self {
        move |error| if error.reason == reason { Self::new(error).hint(hint) } else { error.into() }
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub(crate) fn report(self) -> ExitCode {
        self.message.iter().for_each(terminal::error);
        self.hints.iter().for_each(terminal::hint);
        ExitCode::from(self.exit_code)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error)
    }
}
