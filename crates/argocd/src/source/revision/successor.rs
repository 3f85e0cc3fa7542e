//! Guesses what a dead revision should be now.

use super::range::Range;
use super::refs::{BRANCHES, HEAD, Refs, TAGS};
use super::resolve::{Resolution, is_version_or_range};

/// A revision that resolves, and why it is proposed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Successor {
    /// The revision.
    pub revision: String,
    /// Why it is proposed.
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
/// Why a successor is proposed.
#[allow(missing_docs, reason = "`describe` says what each means")]
pub enum Reason {
    Respelt,
    HoldsLastCommit,
    SimilarName,
    HighestTag,
    DefaultBranch,
    UsualBranch,
}

impl Reason {
    /// Completes "REVISION …".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Respelt => "is how the repository spells it",
            Self::HoldsLastCommit => "is at the commit that was last deployed",
            Self::SimilarName => "has nearly the same name",
            Self::HighestTag => "is the highest version tag",
            Self::DefaultBranch => "is the default branch, where merged work usually goes",
            Self::UsualBranch => "looks like the main line of work",
        }
    }
}

impl Refs {
    /// Up to three candidates, the likeliest first. `last_commit` is what was last deployed from the dead revision.
    pub fn successors(&self, dead: &str, last_commit: Option<&str>) -> Vec<Successor> {
        let names = || self.default_branch().into_iter().chain(self.branches()).chain(self.tags());
        let wanted = bare(dead);
        let respelt = names().chain(self.default_branch().map(|_| HEAD)).find(|name| bare(name) == wanted);
        let is_version = is_version_or_range(dead);
        // A tag would pin what used to follow a branch.
        let kind = if is_version { TAGS } else { BRANCHES };
        let at_last_commit =
            last_commit.and_then(|commit| names().find(|name| self.commit(&format!("{kind}{name}")) == Some(commit)));
        let similar = names().find(|name| !is_version && is_typo(&wanted, &bare(name)));
        let highest = Range::parse("*").filter(|_| is_version).and_then(|any| any.highest(self.tags()));
        let usual = ["main", "master", "trunk"].into_iter().find(|name| self.branches().any(|branch| branch == *name));

        let mut candidates = vec![(respelt, Reason::Respelt)];
        if respelt.is_none() {
            candidates.extend([(at_last_commit, Reason::HoldsLastCommit), (similar, Reason::SimilarName)]);
            candidates.push(match (highest, self.default_branch()) {
                (Some(tag), _) => (Some(tag), Reason::HighestTag),
                (None, Some(branch)) => (Some(branch), Reason::DefaultBranch),
                (None, None) => (usual.or_else(|| self.branches().next()), Reason::UsualBranch),
            });
        }
        let mut successors: Vec<Successor> = Vec::new();
        for (name, reason) in candidates {
            let revision = name.and_then(|name| self.unambiguous(name));
            if let Some(revision) = revision.filter(|revision| successors.iter().all(|seen| seen.revision != *revision))
            {
                successors.push(Successor { revision, reason });
            }
        }
        successors
    }

    /// The shortest spelling of a branch or tag that Argo CD cannot mistake.
    fn unambiguous(&self, name: &str) -> Option<String> {
        match self.resolve(name) {
            Resolution::Found(_) => Some(name.to_owned()),
            Resolution::ShadowedBranch { branch, .. } => Some(branch.name),
            Resolution::SharedName(tips) => tips.into_iter().next().map(|tip| tip.name),
            Resolution::AssumedCommit | Resolution::Missing => None,
        }
    }
}

/// A name without what people add or drop by mistake: space, case, a remote, `~1`, and a version's `v`.
fn bare(revision: &str) -> String {
    let lower = revision.trim().to_lowercase();
    let mut name = lower.split(['~', '^']).next().filter(|name| !name.is_empty()).unwrap_or(&lower);
    for prefix in ["refs/", "remotes/", "origin/", "upstream/", "heads/", "tags/"] {
        name = name.strip_prefix(prefix).unwrap_or(name);
    }
    name.strip_prefix('v').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit())).unwrap_or(name).to_owned()
}

/// One slip of the fingers apart. Names that differ in their digits are siblings, such as two tickets' branches.
fn is_typo(wanted: &str, name: &str) -> bool {
    let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
    wanted.len() >= 4
        && wanted.len().abs_diff(name.len()) <= 1
        && digits(wanted) == digits(name)
        && strsim::damerau_levenshtein(wanted, name) == 1
}

#[cfg(test)]
mod tests {
    use super::super::resolve::tests::{refs, sample};
    use super::*;

    fn proposed(refs: &Refs, dead: &str, last_commit: Option<&str>) -> Vec<(String, Reason)> {
        refs.successors(dead, last_commit).into_iter().map(|next| (next.revision, next.reason)).collect()
    }

    #[test]
    fn a_near_miss_has_one_answer() {
        for (dead, meant) in [
            ("origin/main", "main"),
            ("heads/main", "main"),
            ("Main", "main"),
            ("main ", "main"),
            ("main~1", "main"),
            ("head", "HEAD"),
            ("1.2.3", "v1.2.3"),
            ("refs/heads/v1.2.3", "v1.2.3"),
            ("origin/stable", "refs/heads/stable"),
        ] {
            assert_eq!(proposed(&sample(), dead, None), [(meant.to_owned(), Reason::Respelt)], "{dead}");
        }
    }

    #[test]
    fn a_renamed_branch_comes_before_the_default_branch() {
        assert_eq!(
            proposed(&sample(), "feature/x", Some(&"1".repeat(40))),
            [("release/next".to_owned(), Reason::HoldsLastCommit), ("main".to_owned(), Reason::DefaultBranch)]
        );
    }

    #[test]
    fn typos_versions_and_a_lost_head_get_their_own_guesses() {
        assert_eq!(proposed(&sample(), "mian", None), [("main".to_owned(), Reason::SimilarName)]);
        assert_eq!(proposed(&sample(), "v1.2.4", None), [("v1.2.3".to_owned(), Reason::HighestTag)]);
        let headless = refs(&[("refs/heads/a", 'a'), ("refs/heads/trunk", 'b')]);
        assert_eq!(proposed(&headless, "HEAD", None), [("trunk".to_owned(), Reason::UsualBranch)]);
        assert_eq!(proposed(&Refs::default(), "main", None), []);
    }
}
