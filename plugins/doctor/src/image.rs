//! Image references, as far as they tell a release of Argo CD.

use crate::views::file_name;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Image<'a> {
    pub(crate) repository: &'a str,
    pub(crate) tag: &'a str,
}

/// Orders from oldest to newest, as far as that can be told.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Release<'a> {
    /// A tag such as `latest`.
    Named(&'a str),
    Numbered(semver::Version),
}

impl<'a> Image<'a> {
    /// `None` if it has no tag, as when it is pinned by digest alone.
    pub(crate) fn parse(reference: &'a str) -> Option<Self> {
        let (repository, tag) = reference.split('@').next()?.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'))?;
        Some(Self { repository, tag })
    }

    /// Whatever the registry or mirror. An image of another name has version numbers of its own.
    pub(crate) fn is_argocd(&self) -> bool {
        matches!(file_name(self.repository), "argocd" | "argo-cd" | "argoproj-argocd")
    }

    pub(crate) fn release(&self) -> Release<'a> {
        Release::of(self.tag)
    }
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
    use super::*;

    #[test]
    fn a_port_or_a_digest_is_no_tag() {
        let tags = ["a.test:5000/argocd", "argocd@sha256:00", "a.test:5000/argocd:v3.4.3@sha256:00"]
            .map(|image| Image::parse(image).map(|image| image.tag));
        assert_eq!(tags, [None, None, Some("v3.4.3")]);
    }

    #[test]
    fn releases_compare_by_number() {
        assert_eq!(Release::of("v3.4.3-sops"), Release::of("3.4.3"));
        assert!(["latest", "v2.9.0", "v2.10.0-rc1", "v2.10.0"].map(Release::of).is_sorted_by(|a, b| a < b));
    }
}
