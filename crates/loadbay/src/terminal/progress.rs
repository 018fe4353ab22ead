//! A progress bar for work that turns out to last.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use loadbay_api::Progress;

const DELAY: Duration = Duration::from_millis(300);
const FRAME: Duration = Duration::from_millis(80);

const BAR: &str = "{msg:.cyan.bold} {bar:24.green/dim} {decimal_bytes}/{decimal_total_bytes} {decimal_bytes_per_sec:.dim} {eta:.dim}";
const COUNTER: &str =
    "{spinner:.cyan} {msg:.cyan.bold} {decimal_bytes} {decimal_bytes_per_sec:.dim}";
const SPINNER: &str = "{spinner:.cyan} {msg:.cyan.bold} {elapsed:.dim}";

static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Takes the bar off the terminal while `print` runs.
pub(super) fn make_room(print: impl FnOnce()) {
    match &*SHOWN.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

/// Runs `work`, and shows how far it is if it keeps someone at a terminal waiting.
pub(crate) fn with_progress<T>(activity: &'static str, work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    if !io::stderr().is_terminal() || super::is_quiet() {
        return work(progress);
    }
    thread::scope(|scope| {
        // Dropping the sender wakes the drawing thread at once.
        let (_running, finished) = mpsc::channel();
        scope.spawn(move || draw(activity, progress, &finished));
        work(progress)
    })
}

fn draw(activity: &'static str, progress: &Progress, finished: &Receiver<()>) {
    let lasts = |time| finished.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    if !lasts(DELAY) {
        return;
    }
    let bar = ProgressBar::no_length().with_message(activity).with_elapsed(DELAY);
    let bar = bar.with_position(progress.done_bytes());
    bar.reset_eta();
    *SHOWN.lock().unwrap_or_else(PoisonError::into_inner) = Some(bar.clone());
    while lasts(FRAME) {
        let template = match (progress.total_bytes(), progress.done_bytes()) {
            (Some(_), _) => BAR,
            (None, 1..) => COUNTER,
            (None, 0) => SPINNER,
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style.progress_chars("━╸─").tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ "));
        }
        bar.update(|state| {
            state.set_len(progress.total_bytes().unwrap_or(0));
            state.set_pos(progress.done_bytes());
        });
    }
    bar.finish_and_clear();
}
