//! Durations as Go reads them. jiff's own syntax takes `1 hour`, which Argo CD refuses, and refuses `30m1h`.

use jiff::SignedDuration;

/// Each unit's length in nanoseconds.
const UNITS: [(&str, f64); 8] =
    [("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("μs", 1e3), ("ms", 1e6), ("s", 1e9), ("m", 60e9), ("h", 3600e9)];

/// `None` where Go's `time.ParseDuration` fails.
pub fn parse_duration(text: &str) -> Option<SignedDuration> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(SignedDuration::ZERO);
    }
    let is_in_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut nanoseconds = 0.0;
    loop {
        let (number, after) = rest.split_at_checked(rest.find(|c| !is_in_number(c))?)?;
        let (unit, after) = after.split_at_checked(after.find(is_in_number).unwrap_or(after.len()))?;
        nanoseconds += number.parse::<f64>().ok()? * UNITS.iter().find(|(name, _)| *name == unit)?.1;
        if after.is_empty() {
            break;
        }
        rest = after;
    }
    let length = SignedDuration::try_from_secs_f64(nanoseconds / 1e9).ok()?;
    (length <= SignedDuration::from_nanos(i64::MAX)).then(|| if text.starts_with('-') { -length } else { length })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_what_go_reads_is_a_duration() {
        for (text, seconds) in [("0", 0), ("30m1h", 5400), ("1.5h", 5400), (".5m", 30), ("-1m", -60)] {
            assert_eq!(parse_duration(text), Some(SignedDuration::from_secs(seconds)), "{text}");
        }
        for text in ["", "5", "1d", "1 hour", "1hr", "1h 30m", "PT1H", "h", "1h5", ".s", "1e3s", "3000000h"] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }

    proptest! {
        #[test]
        fn parts_add_up_in_any_order(parts in prop::collection::vec((0..500_i64, 0..3_usize), 1..5)) {
            let units = [("s", 1), ("m", 60), ("h", 3600)];
            let text: String = parts.iter().map(|&(number, unit)| format!("{number}{}", units[unit].0)).collect();
            let seconds = parts.iter().map(|&(number, unit)| number * units[unit].1).sum();
            prop_assert_eq!(parse_duration(&text), Some(SignedDuration::from_secs(seconds)));
        }

        #[test]
        fn a_minus_sign_only_negates(text in "([0-9.]{0,20}[hmsµé ]{0,2}){0,3}") {
            prop_assert_eq!(parse_duration(&format!("-{text}")), parse_duration(&text).map(|length| -length));
        }
    }
}
