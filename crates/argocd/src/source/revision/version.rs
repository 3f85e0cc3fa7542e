//! Versions as Argo CD reads them from tags: the Masterminds dialect, in which `v1.2` is a version.

use std::cmp::Ordering;

use semver::Prerelease;

/// A version, without its build metadata, which never counts in a comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Version {
    /// Major, minor and patch. Those that the text leaves out are zero.
    pub(super) numbers: [u64; 3],
    pub(super) prerelease: Prerelease,
}

impl Version {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (parts, prerelease) = split(text)?;
        let mut numbers = [0; 3];
        for (number, part) in numbers.iter_mut().zip(parts) {
            *number = parse_number(part)?;
        }
        Some(Self { numbers, prerelease })
    }

    pub(super) fn is_prerelease(&self) -> bool {
        !self.prerelease.is_empty()
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.numbers, &self.prerelease).cmp(&(other.numbers, &other.prerelease))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Splits `v1.x-rc.1+build` into its one to three dotted parts, not yet checked, and its prerelease.
pub(super) fn split(text: &str) -> Option<(Vec<&str>, Prerelease)> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let text = match text.split_once('+') {
        Some((text, build)) => {
            semver::BuildMetadata::new(build).ok().filter(|build| !build.is_empty()).map(|_| text)?
        }
        None => text,
    };
    let (core, prerelease) = match text.split_once('-') {
        Some((core, prerelease)) => (core, Prerelease::new(prerelease).ok().filter(|parsed| !parsed.is_empty())?),
        None => (text, Prerelease::EMPTY),
    };
    let parts: Vec<&str> = core.split('.').collect();
    (parts.len() <= 3).then_some((parts, prerelease))
}

pub(super) fn parse_number(part: &str) -> Option<u64> {
    part.bytes().all(|byte| byte.is_ascii_digit()).then(|| part.parse().ok())?
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn short_and_prefixed_versions_are_completed() {
        assert_eq!(Version::parse("v1.2"), Version::parse("1.2.0+build.5"));
        assert_eq!(Version::parse("2024.01").unwrap().numbers, [2024, 1, 0]);
    }

    #[test]
    fn names_and_ranges_are_not_versions() {
        for text in ["", "v", "main", "1.x", "1.2.3.4", "1..2", "1.2.3-", "1.2.3+", "V1", "1.2.3-01", "release-1.2"] {
            assert_eq!(Version::parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_prerelease_comes_before_its_release() {
        let ascending = ["1.9.0", "1.10.0-rc.2", "1.10.0-rc.10", "1.10.0"].map(|text| Version::parse(text).unwrap());
        assert!(ascending.is_sorted());
    }

    proptest! {
        #[test]
        fn versions_sort_by_their_numbers_however_they_are_spelt(one: [u8; 3], other: [u8; 3], prefix in "v?", build in "(\\+[a-z1-9]{1,4})?") {
            let parse = |[major, minor, patch]: [u8; 3], prefix: &str, suffix: &str| Version::parse(&format!("{prefix}{major}.{minor}.{patch}{suffix}")).unwrap();
            prop_assert_eq!(parse(one, &prefix, &build).cmp(&parse(other, "", "")), one.cmp(&other));
            prop_assert!(parse(one, &prefix, "-rc.1") < parse(one, "", &build));
        }

        #[test]
        fn only_text_that_starts_with_a_number_is_a_version(text in "[-+v09.xé]{0,24}") {
            let starts_with_number = text.strip_prefix('v').unwrap_or(&text).starts_with(|c: char| c.is_ascii_digit());
            prop_assert!(Version::parse(&text).is_none() || starts_with_number);
        }
    }
}
