//! When a failed request is worth another try, and how long to wait first.

use std::time::Duration;

use tokio::time::Instant;

use super::ApiError;

/// Brief, because a dead APIService answers 503 for ever and a diagnosis has to go on without it.
const AFTER_FAULT: [Duration; 3] = [Duration::from_millis(50), Duration::from_millis(150), Duration::from_millis(400)];
const THROTTLED_RETRIES: u32 = 5;
const THROTTLED_WAIT: Duration = Duration::from_millis(250);

/// What a failure says about trying again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// The same request would fail in the same way.
    Lasting,
    /// A 5xx or a broken connection. The request may have been carried out.
    Passing,
    /// A 429, with its `Retry-After`. The request was not carried out.
    Throttled(Option<Duration>),
}

/// One failed attempt.
#[derive(Debug)]
pub(super) struct Failure {
    pub error: ApiError,
    pub cause: Cause,
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        Self { error, cause: Cause::Lasting }
    }
}

/// The retries left to one request.
pub(super) struct Retries {
    /// Whether carrying the request out twice is harmless.
    repeatable: bool,
    faults: usize,
    throttles: u32,
}

impl Retries {
    pub(super) fn new(repeatable: bool) -> Self {
        Self { repeatable, faults: 0, throttles: 0 }
    }

    /// Waits until the next attempt is due, or gives the error back if there will be none before `deadline`.
    pub(super) async fn wait(&mut self, failure: Failure, deadline: Instant) -> Result<(), ApiError> {
        let delay = self.next_delay(failure.cause);
        match delay.filter(|delay| *delay < deadline.saturating_duration_since(Instant::now())) {
            Some(delay) => {
                tokio::time::sleep(delay).await;
                Ok(())
            }
            None => Err(failure.error),
        }
    }

    fn next_delay(&mut self, cause: Cause) -> Option<Duration> {
        match cause {
            Cause::Passing if self.repeatable => {
                self.faults += 1;
                AFTER_FAULT.get(self.faults - 1).copied()
            }
            Cause::Throttled(retry_after) if self.throttles < THROTTLED_RETRIES => {
                self.throttles += 1;
                Some(retry_after.unwrap_or(THROTTLED_WAIT * self.throttles))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dead_api_service_costs_under_a_second() {
        let mut retries = Retries::new(true);
        let waited: Duration = std::iter::from_fn(|| retries.next_delay(Cause::Passing)).sum();
        assert_eq!(waited, Duration::from_millis(600));
    }

    #[test]
    fn retry_after_is_honoured() {
        let asked = Some(Duration::from_secs(3));
        assert_eq!(Retries::new(false).next_delay(Cause::Throttled(asked)), asked);
    }
}
