//! Ctrl-C ends the process as usual, except while there is a job to account for or files to remove.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Once};
use std::thread;
use std::time::Duration;

use loadbay_api::Progress;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

static IS_CATCHING: AtomicBool = AtomicBool::new(false);
static IS_RAISED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static IS_FATAL: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Runs `work`, whose network calls fail at the first signal. A second one ends the process.
pub fn catching<T>(work: impl FnOnce() -> T) -> T {
    static REGISTER: Once = Once::new();
    let is_outermost = !IS_CATCHING.swap(true, SeqCst);
    if is_outermost {
        IS_FATAL.store(false, SeqCst);
    }
    REGISTER.call_once(|| {
        for signal in [SIGINT, SIGTERM] {
            // A signal that cannot be caught ends the process as usual.
            let _ = flag::register_conditional_default(signal, Arc::clone(&IS_FATAL))
                .and_then(|_| flag::register(signal, Arc::clone(&IS_FATAL)))
                .and_then(|_| flag::register(signal, Arc::clone(&IS_RAISED)));
        }
    });
    let done = work();
    if is_outermost {
        IS_FATAL.store(true, SeqCst);
        IS_CATCHING.store(false, SeqCst);
    }
    acknowledge();
    done
}

/// Lets the calls through that tidy up after a signal.
pub(crate) fn acknowledge() {
    IS_RAISED.store(false, SeqCst);
}

/// Runs `work` on this machine, and cancels `progress` at a signal.
pub(crate) fn cancelling<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            while finished.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if IS_RAISED.load(SeqCst) {
                    progress.cancel();
                }
            }
        });
        work()
    })
}

pub(super) async fn raised() {
    while !IS_RAISED.load(SeqCst) {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}
