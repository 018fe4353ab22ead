//! The one place that decides to try again.

use std::time::Duration;

use super::{Event, Fault, Network};

/// The longest that a first pause is. Jitter takes away up to half.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// Google asks for at least a second once it has answered with a failure.
const FIRST_PAUSE_AFTER_ANSWER: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// The failures of one request, or of a transfer since it last got further.
pub(crate) struct Attempts {
    network: Network,
    failures: u32,
    is_in_doubt: bool,
}

impl Attempts {
    /// Pauses if the work is to be tried again, and otherwise gives the fault back.
    pub(crate) fn failed(&mut self, fault: Fault) -> Result<(), Fault> {
        let Self { network, failures, is_in_doubt } = self;
        *is_in_doubt |= fault.is_in_doubt;
        let outcome = if fault.is_transient && *failures < network.retries {
            let first = fault.status.map_or(FIRST_PAUSE, |_| FIRST_PAUSE_AFTER_ANSWER);
            let full = first.saturating_mul(2_u32.saturating_pow(*failures));
            let pause = full.min(LONGEST_PAUSE).mul_f64(0.5 + fastrand::f64() / 2.0);
            let pause = pause.max(fault.retry_after.unwrap_or_default()).min(LONGEST_PAUSE);
            *failures += 1;
            let (what, seconds) = (fault.error.message.trim_end_matches('.'), pause.as_secs_f32());
            let warning =
                format!("{what}; retry {failures} of {} in {seconds:.1} s", network.retries);
            network.tell(Event::Warning, &warning);
            network.sleep(pause)
        } else {
            Err(fault)
        };
        outcome.map_err(|fault| Fault { is_in_doubt: *is_in_doubt, ..fault })
    }

    pub(crate) fn advanced(&mut self) {
        self.failures = 0;
    }
}

impl Network {
    pub(crate) fn attempts(&self) -> Attempts {
        Attempts { network: self.clone(), failures: 0, is_in_doubt: false }
    }

    /// `attempt` must do no harm if it takes effect twice.
    pub(crate) fn retry<T>(
        &self,
        mut attempt: impl FnMut() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut attempts = self.attempts();
        loop {
            match attempt() {
                Ok(done) => return Ok(done),
                Err(fault) => attempts.failed(fault)?,
            }
        }
    }
}
