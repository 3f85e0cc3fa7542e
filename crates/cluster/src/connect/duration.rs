//! Durations as kubectl's flags spell them.

use std::time::Duration;

use jiff::SignedDuration;

/// Anything longer means "never", and could overflow when it is added to the clock.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// Reads a Go duration, such as `1m30s`, or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let duration = match text.parse::<u64>() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => text.parse::<SignedDuration>().ok().and_then(|signed| Duration::try_from(signed).ok()),
    };
    duration.map(|duration| duration.min(LONGEST)).ok_or("expected a duration such as 500ms, 30s or 1m30s")
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn fractions_and_bare_seconds_are_read() {
        for (text, millis) in [("5", 5_000), ("1.5s", 1_500), ("0.5h", 1_800_000)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "soon", "-5s", "-5", "1.5", "2d"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    proptest! {
        #[test]
        fn units_add_up(hours in 0..100_u64, minutes in 0..100_u64, seconds in 0..100_u64, millis in 0..2000_u64) {
            let expected = Duration::from_secs(hours * 3600 + minutes * 60 + seconds) + Duration::from_millis(millis);
            prop_assert_eq!(parse_duration(&format!("{hours}h{minutes}m{seconds}s{millis}ms")), Ok(expected));
        }

        #[test]
        fn whatever_is_accepted_can_be_added_to_the_clock(text in "-?[0-9]{1,20}(\\.[0-9]{0,3})?(h|m|s|ms|é)?") {
            prop_assert!(parse_duration(&text).ok().is_none_or(|duration| Instant::now().checked_add(duration).is_some()));
        }
    }
}
