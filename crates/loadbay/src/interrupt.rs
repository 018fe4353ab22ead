//! Ctrl-C during work on this machine: the work stops, the user is told what became of it, and the
//! process ends by the signal, so that a shell's loop stops too. A server's jobs are the client's
//! business.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{process, thread};

use loadbay_api::{Job, Progress};
use loadbay_load::TemporaryName;
use loadbay_schema::{Error, Reason};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::terminal;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Work that waits for input does not notice that it is cancelled.
const PATIENCE: Duration = Duration::from_secs(2);

/// The number of the signal that came, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static IS_FATAL: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes a signal cancel `progress`, until [`conclude`]. A process does this once.
pub(crate) fn watch(progress: &Progress) {
    // A signal that cannot be caught ends the process as usual.
    let Ok(_) = thread::Builder::new().spawn(end_stuck_work) else { return };
    for signal in [SIGINT, SIGTERM] {
        // The handler itself cancels, since the same key may be about to end a piped source early.
        let _ = flag::register_conditional_default(signal, Arc::clone(&IS_FATAL))
            .and_then(|_| flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize))
            .and_then(|_| flag::register(signal, progress.cancel_flag()));
    }
}

/// Follows the work. If there was a signal, it tells of the `aftermath` and ends the process.
pub(crate) fn conclude<T: Display>(aftermath: impl FnOnce() -> T) {
    IS_FATAL.store(true, SeqCst);
    if SIGNAL.load(SeqCst) != 0 {
        end(aftermath());
    }
}

/// Concludes work that is either `done` or, if it was stopped in time, `undone`.
pub(crate) fn conclude_either(error: Option<&Error>, done: impl Display, undone: impl Display) {
    conclude(|| match error {
        None => format!("It was too late to stop: {done}."),
        Some(error) if error.reason == Reason::Stopped => format!("{undone}."),
        Some(error) => format!("It had failed already: {error}"),
    });
}

pub(crate) fn error_of<'a>(job: Result<&'a Job, &'a Error>) -> Option<&'a Error> {
    job.map_or_else(Some, |job| job.status.error_result.as_ref())
}

fn end_stuck_work() {
    while SIGNAL.load(SeqCst) == 0 {
        if IS_FATAL.load(SeqCst) {
            return;
        }
        thread::sleep(POLL_INTERVAL);
    }
    thread::sleep(PATIENCE);
    conclude(|| "Each change was made whole or not at all.");
}

fn end(aftermath: impl Display) -> ! {
    // This also holds up a second thread that comes here.
    TemporaryName::remove_all_for_good();
    terminal::error(format_args!("Interrupted. {aftermath}"));
    let signal = SIGNAL.load(SeqCst) as i32;
    let _ = low_level::emulate_default_handler(signal);
    process::exit(128 + signal)
}
