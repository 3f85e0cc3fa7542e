//! Cron schedules in the dialect of robfig/cron, as Argo CD sets it up. What that refuses blocks every sync, so the
//! extensions of other parsers (`@daily`, `L`, 7 for Sunday) must be refused here too.

use std::ops::RangeInclusive;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

const MONTHS: &[&str] = &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: &[&str] = &["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
/// robfig/cron looks five years ahead.
const MOST_DAYS: usize = 5 * 366;

pub(super) struct Schedule {
    /// From a `CRON_TZ=` prefix, else UTC.
    pub(super) zone: TimeZone,
    minutes: Field,
    hours: Field,
    days: Field,
    months: Field,
    weekdays: Field,
}

impl Schedule {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (zone, text) = match text.strip_prefix("CRON_TZ=").or_else(|| text.strip_prefix("TZ=")) {
            Some(rest) => rest.split_once(' ').and_then(|(name, rest)| Some((TimeZone::get(name).ok()?, rest)))?,
            None => (TimeZone::UTC, text),
        };
        let [minutes, hours, days, months, weekdays] = text.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
        Some(Self {
            zone,
            minutes: Field::parse(minutes, 0..=59, &[])?,
            hours: Field::parse(hours, 0..=23, &[])?,
            days: Field::parse(days, 1..=31, &[])?,
            months: Field::parse(months, 1..=12, MONTHS)?,
            weekdays: Field::parse(weekdays, 0..=6, WEEKDAYS)?,
        })
    }

    /// Every start after a time on the wall clock, in order.
    pub(super) fn starts_after(&self, time: DateTime) -> impl Iterator<Item = DateTime> {
        let dates = std::iter::successors(Some(time.date()), |date| date.tomorrow().ok()).take(MOST_DAYS);
        let hours = dates
            .filter(|date| self.has_date(*date))
            .flat_map(|date| self.hours.values().map(move |hour| (date, hour)));
        hours
            .skip_while(move |hour| *hour < (time.date(), time.hour()))
            .flat_map(|(date, hour)| self.minutes.values().map(move |minute| date.at(hour, minute, 0, 0)))
            .skip_while(move |start| *start <= time)
    }

    fn has_date(&self, date: Date) -> bool {
        let (by_day, by_weekday) =
            (self.days.has(date.day()), self.weekdays.has(date.weekday().to_sunday_zero_offset()));
        let is_either_enough = !self.days.is_wildcard && !self.weekdays.is_wildcard;
        self.months.has(date.month()) && if is_either_enough { by_day || by_weekday } else { by_day && by_weekday }
    }
}

#[derive(Clone, Copy, Default)]
struct Field {
    /// One bit for each value.
    bits: u64,
    is_wildcard: bool,
}

impl Field {
    /// `names` stand for the values from the lowest up.
    fn parse(text: &str, bounds: RangeInclusive<i8>, names: &[&str]) -> Option<Self> {
        let value = |word: &str| {
            let named = bounds.clone().zip(names).find(|(_, name)| name.eq_ignore_ascii_case(word));
            named.map(|(value, _)| value).or_else(|| word.parse().ok()).filter(|value| bounds.contains(value))
        };
        let mut field = Self::default();
        for item in text.split(',').filter(|item| !item.is_empty()) {
            let (range, step) = item.split_once('/').map_or((item, None), |(range, step)| (range, Some(step)));
            let stride = step.map_or(Some(1), |step| step.parse::<usize>().ok().filter(|&stride| stride > 0))?;
            let values = match range.split('-').collect::<Vec<_>>().as_slice() {
                ["*" | "?", ..] => {
                    field.is_wildcard |= stride == 1;
                    bounds.clone()
                }
                [first] if step.is_some() => value(first)?..=*bounds.end(),
                [only] => value(only)?..=value(only)?,
                [first, last] => Some(value(first)?..=value(last)?).filter(|values| !values.is_empty())?,
                _ => return None,
            };
            field.bits = values.step_by(stride).fold(field.bits, |bits, value| bits | 1 << value);
        }
        Some(field)
    }

    fn has(self, value: i8) -> bool {
        self.bits >> value & 1 == 1
    }

    fn values(self) -> impl Iterator<Item = i8> {
        (0..60).filter(move |&value| self.has(value))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Half past ten on a Friday.
    const NOW: DateTime = jiff::civil::datetime(2026, 1, 2, 10, 30, 0, 0);

    fn next(schedule: &str) -> Option<String> {
        Schedule::parse(schedule).unwrap().starts_after(NOW).next().map(|start| start.strftime("%F %R").to_string())
    }

    #[test]
    fn the_next_start_is_the_one_that_argo_cd_finds() {
        for (schedule, expected) in [
            ("30 10 * * *", "2026-01-03 10:30"),
            ("5/20 * ? * *", "2026-01-02 10:45"),
            ("0 0 * feb MON-wed", "2026-02-02 00:00"),
            ("0 0 20 * sun", "2026-01-04 00:00"),
            ("0 0 */2 * mon", "2026-01-03 00:00"),
            ("0 0 29 2 *", "2028-02-29 00:00"),
        ] {
            assert_eq!(next(schedule).unwrap(), expected, "{schedule}");
        }
        assert_eq!(next("0 0 30 2 *"), None);
    }

    #[test]
    fn other_dialects_are_refused() {
        for text in
            ["", "@daily", "0 0 * * 7", "0 0 L * *", "0 0 * * 1#2", "0 22-2 * * *", "*/0 * * * *", "0 0 0 * * *"]
        {
            assert!(Schedule::parse(text).is_none(), "{text}");
        }
    }

    proptest! {
        #[test]
        fn a_stepped_range_means_the_same_as_its_list(first in 0..30_u8, last in 30..60_u8, step in 1..70_usize) {
            let list: Vec<String> = (first..=last).step_by(step).map(|minute| minute.to_string()).collect();
            let bits = |text: &str| Field::parse(text, 0..=59, &[]).unwrap().bits;
            prop_assert_eq!(bits(&format!("{first}-{last}/{step}")), bits(&list.join(",")));
        }

        #[test]
        fn whatever_is_read_starts_later_and_in_order(text in "(([*?é,]|[0-9]{1,2})([-/,][0-9]{0,2})? ){2}[*1-9] [*1-9] [*0-7]") {
            let starts: Vec<_> = Schedule::parse(&text).iter().flat_map(|it| it.starts_after(NOW).take(3)).collect();
            prop_assert!([NOW].iter().chain(&starts).is_sorted_by(|earlier, later| earlier < later));
        }
    }
}
