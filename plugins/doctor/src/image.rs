//! What an image tells of a release of Argo CD.

use argo_model::workload::Image;

/// Whatever the registry or mirror. An image of another name has version numbers of its own.
pub(crate) fn is_argocd(image: Image<'_>) -> bool {
    matches!(image.name(), "argocd" | "argo-cd" | "argoproj-argocd")
}

/// Orders from oldest to newest, as far as that can be told.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Release<'a> {
    /// A tag such as `latest`.
    Named(&'a str),
    Numbered(semver::Version),
}

impl<'a> Release<'a> {
    /// A rebuild's suffix, as in `v3.4.3-sops`, makes no other release. A release candidate's does.
    pub(crate) fn of(tag: &'a str) -> Self {
        let Ok(version) = semver::Version::parse(tag.trim_start_matches('v')) else { return Self::Named(tag) };
        let pre = if version.pre.starts_with("rc") { version.pre } else { semver::Prerelease::EMPTY };
        Self::Numbered(semver::Version { pre, ..semver::Version::new(version.major, version.minor, version.patch) })
    }

    pub(crate) fn is_numbered(&self) -> bool {
        matches!(self, Self::Numbered(_))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn releases_compare_by_number() {
        assert_eq!(Release::of("v3.4.3-sops"), Release::of("3.4.3"));
        assert!(["latest", "v2.9.0", "v2.10.0-rc1", "v2.10.0"].map(Release::of).is_sorted_by(|a, b| a < b));
    }

    proptest! {
        #[test]
        fn a_rebuild_is_the_same_release_and_a_candidate_an_earlier_one(
            number in r"v?[0-9]\.[1-9]?[0-9]\.[0-9]",
            suffix in "[a-c]{1,3}(-[a-c0-9]{1,3})?",
        ) {
            let [rebuild, candidate] = [format!("{number}-{suffix}"), format!("{number}-rc1")];
            prop_assert_eq!(Release::of(&rebuild), Release::of(&number));
            prop_assert!(Release::of(&candidate).is_numbered() && Release::of(&candidate) < Release::of(&number));
        }
    }
}
