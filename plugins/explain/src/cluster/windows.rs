//! A project's sync windows. Argo CD reports nothing when one holds a sync back, so they are evaluated here.

use std::cmp::Ordering;
use std::fmt;

use argo_model::pattern::glob_matches;
use argo_model::project::SyncWindow;
use croner::parser::{CronParser, Seconds, Year};
use croner::{CivilDateTime, CronDateTime, CronError, Resolution, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// One entry of an AppProject's `spec.syncWindows`.
#[derive(Clone, Copy)]
pub(crate) struct Window<'a>(&'a SyncWindow);

/// What windows select an app by.
pub(crate) struct Subject<'a> {
    pub(crate) name: &'a str,
    pub(crate) namespace: &'a str,
    /// The destination's server and name. Either may be empty.
    pub(crate) cluster: [&'a str; 2],
}

/// The windows that keep auto-sync from running now, each with its index in the project.
pub(crate) struct Closure<'a> {
    pub(crate) windows: Vec<(usize, Window<'a>)>,
    pub(crate) reason: Reason,
}

/// Why syncs are held back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// A deny window is active. It may follow itself without a break, and then has no known end.
    Denied { until: Option<Timestamp> },
    /// There are allow windows, and none is active.
    NotAllowed { until: Option<Timestamp> },
    /// A window cannot be read, which Argo CD takes as a no.
    Malformed,
}

impl Closure<'_> {
    pub(crate) fn permits_manual_sync(&self) -> bool {
        self.reason != Reason::Malformed && self.windows.iter().all(|(_, window)| window.0.manual_sync)
    }
}

/// Why the app may not sync by itself at `now`, if it may not.
pub(crate) fn closure<'a>(windows: &'a [SyncWindow], app: &Subject<'_>, now: Timestamp) -> Option<Closure<'a>> {
    let selected = || windows.iter().map(Window).enumerate().filter(|(_, window)| window.selects(app));
    let those =
        |wanted: &dyn Fn(&Window<'_>) -> bool| selected().filter(|(_, window)| wanted(window)).collect::<Vec<_>>();

    let malformed = those(&|window| window.is_active(now).is_none());
    if !malformed.is_empty() {
        return Some(Closure { windows: malformed, reason: Reason::Malformed });
    }
    let denying = those(&|window| window.0.kind == "deny" && window.is_active(now) == Some(true));
    if !denying.is_empty() {
        let ends: Option<Vec<_>> = denying.iter().map(|(_, window)| window.end(now)).collect();
        return Some(Closure { windows: denying, reason: Reason::Denied { until: ends.into_iter().flatten().max() } });
    }
    let allowing = those(&|window| window.0.kind == "allow");
    let until = allowing.iter().filter_map(|(_, window)| window.start_after(now, now)).min();
    let all_closed = !allowing.is_empty() && allowing.iter().all(|(_, window)| window.is_active(now) == Some(false));
    all_closed.then_some(Closure { windows: allowing, reason: Reason::NotAllowed { until } })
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
        results.contains(&true) && !(self.0.and_operator && results.contains(&false))
    }

    /// `None` if the schedule or the duration is malformed.
    fn is_active(&self, now: Timestamp) -> Option<bool> {
        self.cron()?;
        let earliest = now.checked_sub(self.length()?).ok()?;
        Some(self.start_after(earliest, now).is_some_and(|start| start <= now))
    }

    /// When the active window ends, following on through repeats that overlap it.
    fn end(&self, now: Timestamp) -> Option<Timestamp> {
        const MOST_REPEATS: usize = 1500;
        let length = self.length()?;
        let mut start = self.start_after(now.checked_sub(length).ok()?, now)?;
        for _ in 0..MOST_REPEATS {
            let end = start.checked_add(length).ok()?;
            match self.start_after(start, now) {
                Some(next) if next <= end => start = next,
                _ => return Some(end),
            }
        }
        None
    }

    /// Like Argo CD, this reads the schedule at the offset that the zone has `now`, and an unknown zone as UTC.
    fn start_after(&self, moment: Timestamp, now: Timestamp) -> Option<Timestamp> {
        let offset = TimeZone::get(&self.0.time_zone).unwrap_or(TimeZone::UTC).to_offset(now);
        let start = self.cron()?.find_next_occurrence(&WallClock(offset.to_datetime(moment)), false).ok()?;
        offset.to_timestamp(start.0.with().subsec_nanosecond(0).build().ok()?).ok()
    }

    fn cron(&self) -> Option<croner::Cron> {
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).sloppy_ranges(true);
        parser.build().parse(&self.0.schedule).ok()
    }

    fn length(&self) -> Option<SignedDuration> {
        self.0.duration.parse().ok()
    }
}

impl fmt::Display for Window<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let zone = if self.0.time_zone.is_empty() { "UTC" } else { &self.0.time_zone };
        write!(f, "{} at {:?} {zone} for {}", self.0.kind, self.0.schedule, self.0.duration)
    }
}

/// Lends our version of jiff to croner, whose own support is for another.
#[derive(Clone)]
struct WallClock(jiff::civil::DateTime);

impl CronDateTime for WallClock {
    fn to_civil(&self) -> CivilDateTime {
        let [month, day, hour, minute, second] =
            [self.0.month(), self.0.day(), self.0.hour(), self.0.minute(), self.0.second()]
                .map(|part| u32::from(part.unsigned_abs()));
        CivilDateTime::new(
            croner::CivilDate::from_parts_unchecked(self.0.year().into(), month, day),
            croner::CivilTime::from_parts_unchecked(hour, minute, second),
        )
    }

    fn civil_weekday(&self) -> Weekday {
        Weekday::from_days_from_sunday(self.0.weekday().to_sunday_zero_offset().unsigned_abs().into())
    }

    fn resolve_civil(&self, civil: CivilDateTime) -> Result<Resolution<Self>, CronError> {
        civil.to_string().parse().map(|time| Resolution::Single(Self(time))).map_err(|_| CronError::InvalidDate)
    }

    fn checked_add_seconds(&self, seconds: i64) -> Option<Self> {
        self.0.checked_add(SignedDuration::from_secs(seconds)).ok().map(Self)
    }

    fn cmp_instant(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// Judged at half past ten on a Friday.
    fn reason(windows: Value) -> Option<Reason> {
        let windows: Vec<SyncWindow> = serde_json::from_value(windows).unwrap();
        let app = Subject { name: "shop", namespace: "retail", cluster: ["https://edge", ""] };
        closure(&windows, &app, "2026-01-02T10:30:00.5Z".parse().unwrap()).map(|closure| closure.reason)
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

    #[test]
    fn a_malformed_window_blocks() {
        assert_eq!(reason(json!([window("allow", "at noon")])), Some(Reason::Malformed));
    }
}
