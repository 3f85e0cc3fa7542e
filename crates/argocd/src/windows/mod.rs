//! A project's sync windows. Argo CD reports nothing when one holds a sync back, so they are evaluated here.

mod schedule;

use std::fmt;

use argo_cluster::go_duration;
use argo_model::pattern::glob_matches;
use argo_model::project::SyncWindow;
use argo_model::{AppProject, Application};
use argo_snapshot::Read;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use self::schedule::Schedule;
use crate::Project;
use crate::versions::Behaviour;

/// How many starts of a window are followed in search of a break: ten days of one that starts every minute.
const MOST_REPEATS: usize = 15_000;

/// One entry of an AppProject's `spec.syncWindows`.
#[derive(Clone, Copy)]
pub struct Window<'a>(&'a SyncWindow);

/// What windows select an app by.
struct Subject<'a> {
    name: &'a str,
    namespace: &'a str,
    /// The destination's server and name. Either may be empty.
    cluster: [&'a str; 2],
    /// Whether its Argo CD is too old to know `andOperator`.
    ignores_and: bool,
}

/// The windows that keep auto-sync from running now, each with its index in the project.
pub struct Closure<'a> {
    /// Those windows.
    pub windows: Vec<(usize, Window<'a>)>,
    /// Why they hold it back.
    pub reason: Reason,
}

/// Why syncs are held back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// A deny window is active. It may follow itself without a break, and then has no known end.
    Denied {
        /// When that ends.
        until: Option<Timestamp>,
    },
    /// There are allow windows, and none is active.
    NotAllowed {
        /// When one opens.
        until: Option<Timestamp>,
    },
    /// A window cannot be read, which Argo CD takes as a no.
    Malformed,
}

impl Closure<'_> {
    /// Whether a person may sync all the same.
    pub fn permits_manual_sync(&self) -> bool {
        self.reason != Reason::Malformed && self.windows.iter().all(|(_, window)| window.0.manual_sync)
    }
}

impl<'a> Project<'a> {
    /// Why an app may not sync by itself now, if it may not. The indexes are those of [`Self::window_at`].
    pub fn closure_for(&self, app: &Application) -> Read<Option<Closure<'a>>> {
        self.as_subject(app, |subject| closure(self.all(|spec| &spec.sync_windows), &subject, self.snapshot.now()))
    }

    /// The windows that select an app.
    pub fn windows_for(&self, app: &Application) -> Read<Vec<Window<'a>>> {
        self.as_subject(app, |it| self.all(|spec| &spec.sync_windows).map(Window).filter(|w| w.selects(&it)).collect())
    }

    /// The windows that select an app, and would not under another name.
    pub fn windows_escaped(&self, app: &Application, name: &str) -> Read<Vec<Window<'a>>> {
        self.as_subject(app, |subject| {
            let windows = self.all(|spec| &spec.sync_windows).map(Window);
            windows.filter(|window| window.selects(&subject) && !window.selects(&Subject { name, ..subject })).collect()
        })
    }

    fn as_subject<T>(&self, app: &Application, judge: impl FnOnce(Subject<'_>) -> T) -> Read<T> {
        let (written, is_old) = (&app.spec.destination, !self.release.may_have(Behaviour::WindowsMatchAsWritten));
        let selects_clusters = self.all(|spec| &spec.sync_windows).any(|window| !window.clusters.is_empty());
        let server = if is_old && selects_clusters { self.completed(written)?.server } else { written.server.clone() };
        Ok(judge(Subject {
            name: &app.metadata.name,
            namespace: &written.namespace,
            cluster: [&server, &written.name],
            ignores_and: is_old,
        }))
    }

    /// The project that holds one of all the windows, and its index there.
    pub fn window_at(&self, index: usize) -> (&'a AppProject, usize) {
        let mut all = self.layers().flat_map(|layer| (0..layer.spec.sync_windows.len()).map(move |own| (layer, own)));
        all.nth(index).unwrap_or((self.own, index))
    }
}

fn closure<'a>(
    windows: impl IntoIterator<Item = &'a SyncWindow>,
    app: &Subject<'_>,
    now: Timestamp,
) -> Option<Closure<'a>> {
    let selected = windows.into_iter().map(Window).enumerate().filter(|(_, window)| window.selects(app));
    let mut timed = Vec::new();
    let mut malformed = Vec::new();
    for (index, window) in selected {
        match Timing::of(window.0) {
            Some(timing) => timed.push(((index, window), timing)),
            None => malformed.push((index, window)),
        }
    }
    if !malformed.is_empty() {
        return Some(Closure { windows: malformed, reason: Reason::Malformed });
    }
    let of_kind = |kind: &'static str| timed.iter().filter(move |((_, window), _)| window.0.kind == kind);
    let denying = of_kind("deny").filter(|(_, timing)| timing.is_active(now));
    let (windows, ends): (Vec<_>, Vec<_>) = denying.map(|(window, timing)| (*window, timing.next_change(now))).unzip();
    if !windows.is_empty() {
        let until = ends.into_iter().collect::<Option<Vec<_>>>().and_then(|ends| ends.into_iter().max());
        return Some(Closure { windows, reason: Reason::Denied { until } });
    }
    let windows: Vec<_> = of_kind("allow").map(|(window, _)| *window).collect();
    if windows.is_empty() || of_kind("allow").any(|(_, timing)| timing.is_active(now)) {
        return None;
    }
    let until = of_kind("allow").filter_map(|(_, timing)| timing.next_change(now)).min();
    Some(Closure { windows, reason: Reason::NotAllowed { until } })
}

impl Window<'_> {
    fn selects(&self, app: &Subject<'_>) -> bool {
        let lists = [
            (&self.0.applications, &[app.name][..]),
            (&self.0.namespaces, &[app.namespace]),
            (&self.0.clusters, &app.cluster),
        ];
        let matches = |(patterns, names): (&Vec<String>, &[&str])| {
            let matches =
                |pattern: &String, name: &str| pattern == "*" || (!name.is_empty() && glob_matches(pattern, name));
            patterns.iter().any(|pattern| names.iter().any(|name| matches(pattern, name)))
        };
        let results: Vec<bool> = lists.into_iter().filter(|(patterns, _)| !patterns.is_empty()).map(matches).collect();
        results.contains(&true) && !(self.0.and_operator && !app.ignores_and && results.contains(&false))
    }
}

impl fmt::Display for Window<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let zone = if self.0.time_zone.is_empty() { "UTC" } else { &self.0.time_zone };
        write!(f, "{} at {:?} {zone} for {}", self.0.kind, self.0.schedule, self.0.duration)
    }
}

/// When a window is active. Argo CD reads the schedule at whatever offset the zone has at the moment that it asks, so
/// a window follows the wall clock, even if the clocks change while it is open.
struct Timing {
    schedule: Schedule,
    length: SignedDuration,
    zone: TimeZone,
}

impl Timing {
    /// `None` if the schedule or the duration is malformed. Like Argo CD, this takes an unknown zone for UTC.
    fn of(window: &SyncWindow) -> Option<Self> {
        let zone = TimeZone::get(&window.time_zone).unwrap_or(TimeZone::UTC);
        Some(Self { schedule: Schedule::parse(&window.schedule)?, length: go_duration(&window.duration)?, zone })
    }

    fn is_active(&self, moment: Timestamp) -> bool {
        self.starts_of_unended(moment).next().is_some_and(|start| start <= moment)
    }

    /// When it next opens if it is closed, or closes if it is open. `None` if that is not in sight.
    fn next_change(&self, now: Timestamp) -> Option<Timestamp> {
        let (was_active, mut from) = (self.is_active(now), now);
        while self.is_active(from) == was_active {
            let change = if was_active { self.end(from) } else { self.starts_of_unended(from).next() }?;
            let clock_changes = self.zones().into_iter().filter_map(|zone| zone.following(from).next());
            match clock_changes.map(|transition| transition.timestamp()).min() {
                Some(transition) if transition <= change => from = transition,
                _ => return Some(change),
            }
        }
        Some(from)
    }

    /// When the active window ends if the clocks do not change, following on through repeats that overlap it.
    fn end(&self, moment: Timestamp) -> Option<Timestamp> {
        let mut end = moment;
        for (repeats, start) in self.starts_of_unended(moment).enumerate() {
            if start > end {
                break;
            }
            end = start.checked_add(self.length).ok().filter(|_| repeats < MOST_REPEATS)?;
        }
        Some(end)
    }

    /// The start of each window that has not ended by `moment`, at the offset of that moment.
    fn starts_of_unended(&self, moment: Timestamp) -> impl Iterator<Item = Timestamp> {
        let seconds = self.zones().iter().map(|zone| zone.to_offset(moment).seconds()).sum();
        let offset = Offset::from_seconds(seconds).unwrap_or(Offset::UTC);
        let earliest = offset.to_datetime(moment.saturating_sub(self.length).unwrap_or(moment));
        self.schedule.starts_after(earliest).map_while(move |start| offset.to_timestamp(start).ok())
    }

    /// Argo CD shifts the time by the window's zone, and the schedule then shifts it by its own.
    fn zones(&self) -> [&TimeZone; 2] {
        [&self.zone, &self.schedule.zone]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    /// Judged at half past ten on a Friday.
    fn reason(windows: Value) -> Option<Reason> {
        reason_at("2026-01-02T10:30:00.5Z", windows)
    }

    fn reason_at(now: &str, windows: Value) -> Option<Reason> {
        let windows: Vec<SyncWindow> = serde_json::from_value(windows).unwrap();
        let app = Subject { name: "shop", namespace: "retail", cluster: ["https://edge", ""], ignores_and: false };
        closure(&windows, &app, now.parse().unwrap()).map(|closure| closure.reason)
    }

    fn window(kind: &str, schedule: &str) -> Value {
        json!({"kind": kind, "schedule": schedule, "duration": "1h", "applications": ["sh*"]})
    }

    #[test]
    fn an_active_deny_beats_an_active_allow() {
        let until = "2026-01-02T11:00:00Z".parse().ok();
        assert_eq!(
            reason(json!([window("allow", "0 10 * * *"), window("deny", "0 10 * * FRI")])),
            Some(Reason::Denied { until })
        );
        assert_eq!(reason(json!([window("deny", "* * * * *")])), Some(Reason::Denied { until: None }));
        assert_eq!(reason(json!([window("deny", "0 10 * * 1-4"), window("deny", "0 9 * * *")])), None);
    }

    #[test]
    fn allow_windows_close_all_other_hours() {
        let until = "2026-01-02T22:00:00Z".parse().ok();
        assert_eq!(reason(json!([window("allow", "0 22 * * *")])), Some(Reason::NotAllowed { until }));
        assert_eq!(reason(json!([window("allow", "0 22 * * *"), window("allow", "0/20 10 * * *")])), None);
    }

    #[test]
    fn the_zone_and_the_selectors_count() {
        let mut deny = window("deny", "0 19 * * *");
        deny["timeZone"] = json!("Asia/Tokyo");
        deny["namespaces"] = json!(["other"]);
        assert_eq!(reason(json!([deny])), Some(Reason::Denied { until: "2026-01-02T11:00:00Z".parse().ok() }));
        deny["andOperator"] = json!(true);
        assert_eq!(reason(json!([deny])), None);
    }

    /// Berlin's clocks go forward at 01:00 UTC on 29 March 2026, and back at 01:00 UTC on 25 October.
    #[test]
    fn a_window_follows_the_wall_clock_across_a_change_of_the_clocks() {
        for (now, kind, schedule, duration, until) in [
            ("03-28T12:00", "allow", "0 9 * * *", "1h", "03-29T07:00"),
            ("10-24T12:00", "allow", "0 9 * * *", "1h", "10-25T08:00"),
            // Half past two does not exist, so the window is found open at three.
            ("03-28T12:00", "allow", "30 2 * * *", "1h", "03-29T01:00"),
            ("03-28T12:00", "allow", "15 2 * * *", "30m", "03-30T00:15"),
            ("03-28T22:00", "deny", "0 22 * * *", "8h", "03-29T04:00"),
            ("10-24T22:00", "deny", "0 22 * * *", "8h", "10-25T05:00"),
        ] {
            let window = json!({
                "kind": kind, "schedule": schedule, "duration": duration, "timeZone": "Europe/Berlin", "applications": ["*"],
            });
            let until = Some(format!("2026-{until}Z").parse().unwrap());
            let expected = if kind == "deny" { Reason::Denied { until } } else { Reason::NotAllowed { until } };
            assert_eq!(reason_at(&format!("2026-{now}Z"), json!([window])), Some(expected), "{now} {schedule}");
        }
    }

    #[test]
    fn a_schedule_may_name_its_own_zone() {
        let until = "2026-01-02T11:00:00Z".parse().ok();
        assert_eq!(reason(json!([window("deny", "CRON_TZ=Asia/Tokyo 0 19 * * *")])), Some(Reason::Denied { until }));
    }

    #[test]
    fn a_window_that_restarts_every_minute_for_days_still_ends() {
        let until = "2026-01-05T00:59:00Z".parse().ok();
        assert_eq!(reason(json!([window("deny", "* * * * 0,5,6")])), Some(Reason::Denied { until }));
    }

    #[test]
    fn a_malformed_window_blocks() {
        assert_eq!(reason(json!([window("allow", "at noon")])), Some(Reason::Malformed));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(128))]

        #[test]
        fn the_next_change_is_the_first_that_asking_again_and_again_would_show(
            eve in prop::sample::select(&["2026-03-28T12:00Z", "2026-10-24T12:00Z"][..]),
            (wait, hour, length) in (0..80_i64, 0..6, 1..40),
        ) {
            let window = json!({
                "schedule": format!("30 {hour} * * *"), "duration": format!("{}m", length * 15), "timeZone": "Europe/Berlin",
            });
            let timing = Timing::of(&serde_json::from_value(window).unwrap()).unwrap();
            let mut quarters = (wait..300).map(|n| eve.parse::<Timestamp>().unwrap() + SignedDuration::from_mins(n * 15));
            let now = quarters.next().unwrap();
            prop_assert_eq!(timing.next_change(now), quarters.find(|later| timing.is_active(*later) != timing.is_active(now)));
        }
    }
}
