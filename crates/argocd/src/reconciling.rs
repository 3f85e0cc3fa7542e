//! Whether the application controller is at work, and so how far the statuses that it wrote can be trusted.

use argo_model::text::duration;
use argo_model::{Application, SignedDuration};
use argo_snapshot::{Gap, Mode, Read, Snapshot};

use crate::windows::parse_duration;
use crate::{Install, Installs, Role};

/// Two minutes and up to one of jitter since Argo CD 3.0, and a flat three before.
const DEFAULT_PERIOD: SignedDuration = SignedDuration::from_mins(3);
/// With a short period, a skewed clock or a restart must not look like a dead controller.
const LEAST_OVERDUE: SignedDuration = SignedDuration::from_mins(10);
/// How many periods may pass in which no Application at all is compared.
const QUIET_PERIODS: i32 = 3;

impl Install<'_> {
    /// How often each Application is compared. `None` if that happens only on demand.
    pub fn period(&self) -> Option<SignedDuration> {
        let set = self.setting("timeout.reconciliation").and_then(parse_duration);
        Some(set.unwrap_or(DEFAULT_PERIOD)).filter(|period| !period.is_zero())
    }

    /// Whether a comparison of this age has missed so many periods.
    pub fn is_overdue(&self, age: SignedDuration, periods: i32) -> bool {
        let jitter = self.setting("timeout.reconciliation.jitter").and_then(parse_duration).unwrap_or_default();
        self.period()
            .is_some_and(|period| age > period.saturating_mul(periods).max(LEAST_OVERDUE).saturating_add(jitter))
    }

    /// What its own workload shows, if that is that the application controller does not run.
    pub fn controller_outage(&self) -> Option<String> {
        let controllers = || self.components.iter().filter(|it| it.role == Role::ApplicationController);
        let controller = self.component(Role::ApplicationController)?;
        let state = if controller.is_scaled_up() { "has no ready Pod" } else { "is scaled to 0" };
        controllers()
            .all(|it| !it.is_scaled_up() || it.workload.is_unready())
            .then(|| format!("{} {state}", controller.reference))
    }
}

impl Installs<'_> {
    /// Fails if a controller seems to have stopped, so that the statuses of these Applications prove nothing.
    pub fn require_at_work(&self, snapshot: Snapshot<'_>, apps: &[&Application]) -> Read<()> {
        for install in self.iter() {
            let own = apps.iter().filter(|app| !app.is_paused() && self.for_app(app).home == install.home);
            let Some(newest) = own.filter_map(|app| app.status.reconciled_at).max() else { continue };
            let age = snapshot.now().duration_since(newest);
            // Files do not say when they were saved.
            let is_quiet = snapshot.mode() != Mode::Files && install.is_overdue(age, QUIET_PERIODS);
            let quiet =
                || format!("the controller in {} has compared none of these apps for {}", install.home, duration(age));
            if let Some(sign) = install.controller_outage().or_else(|| is_quiet.then(quiet)) {
                return Err(Gap::failed(format_args!("{sign}, so what Argo CD says of them may be out of date")));
            }
        }
        Ok(())
    }
}

/// For the end of an all-clear: how old Argo CD's own view of some Applications is. Empty if it has none.
pub fn age_of_view(snapshot: Snapshot<'_>, apps: &[&Application]) -> String {
    let Some(oldest) = apps.iter().filter_map(|app| app.status.reconciled_at).min() else { return String::new() };
    let what = if apps.len() == 1 { "Argo CD last compared it" } else { "The oldest of Argo CD's comparisons was" };
    match snapshot.mode() {
        Mode::Files => format!(" {what} at {oldest}."),
        Mode::Cluster | Mode::Overlay => format!(" {what} {} ago.", duration(snapshot.now().duration_since(oldest))),
    }
}
