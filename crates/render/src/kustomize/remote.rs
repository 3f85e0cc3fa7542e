//! The ways in which a kustomization names a base in another Git repository.

use crate::recipe::short_hash;

/// A folder of a repository.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Remote {
    pub(super) repo: String,
    pub(super) path: String,
    pub(super) revision: String,
}

impl Remote {
    /// `None` for a path, and for the URL of one file.
    pub(super) fn parse(written: &str) -> Option<Self> {
        let (address, query) = written.split_once('?').unwrap_or((written, ""));
        let address =
            address.get(..5).filter(|it| it.eq_ignore_ascii_case("git::")).map_or(address, |_| address.split_at(5).1);
        let is_github =
            address.get(..11).is_some_and(|it| ["github.com/", "github.com:"].contains(&&*it.to_lowercase()));
        let (server, rest) = match address.split_once("://") {
            Some((scheme, rest)) => rest.split_once('/').map(|(host, rest)| (format!("{scheme}://{host}/"), rest))?,
            None if is_github => ("https://github.com/".to_owned(), address.split_at(11).1),
            None => {
                let (authority, rest) =
                    address.split_once([':', '/']).filter(|(it, _)| it.find('@').is_some_and(|at| at > 0))?;
                (format!("{authority}:"), rest)
            }
        };
        let is_file = [".yaml", ".yml", ".json"].iter().any(|it| rest.ends_with(it)) || server.contains("://raw.");
        if is_file && server.starts_with("http") && !is_github {
            return None;
        }
        let after = |mark: &str| rest.find(mark).map(|start| start + mark.len());
        let segment_end = |from: usize| rest.split_at(from).1.find('/').map_or(rest.len(), |end| from + end);
        let end = (after("_git/").map(segment_end))
            .or_else(|| rest.find("//"))
            .or_else(|| after(".git/").map(|end| end - 1))
            .unwrap_or_else(|| {
                if rest.ends_with(".git") { rest.len() } else { after("/").map_or(rest.len(), segment_end) }
            });
        let (repo, path) = rest.split_at(end);
        let parameter = |name: &str| query.split('&').find_map(|it| it.strip_prefix(name)).filter(|it| !it.is_empty());
        // A colon would make a refspec of it.
        let revision = parameter("ref=").or_else(|| parameter("version=")).unwrap_or("HEAD").replace(':', "");
        Some(Self { repo: format!("{server}{repo}"), path: path.trim_matches('/').to_owned(), revision })
    }

    pub(super) fn folder_in_copy(&self) -> String {
        format!("remote/{}", short_hash(&format!("{} {}", self.repo, self.revision)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Remote;

    #[test]
    fn a_remote_base_is_split_as_kustomize_splits_it() {
        for (written, parts) in [
            ("github.com/a/b/c/d?ref=v1", Some("https://github.com/a/b c/d v1")),
            ("https://git.example/a/b/c//d?timeout=9&version=v2", Some("https://git.example/a/b/c d v2")),
            ("git@git.example:a/b/c.git/d", Some("git@git.example:a/b/c.git d HEAD")),
            ("git::ssh://git@git.example:22/a/_git/b/c", Some("ssh://git@git.example:22/a/_git/b c HEAD")),
            ("https://git.example/a/b/install.yaml", None),
            ("../base@2", None),
        ] {
            let parsed = Remote::parse(written).map(|it| format!("{} {} {}", it.repo, it.path, it.revision));
            assert_eq!(parsed.as_deref(), parts, "{written}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn the_host_that_is_fetched_is_the_one_that_is_written(rest in r"(\.git|_git|[a/é?=.]){0,9}") {
            let remote = Remote::parse(&format!("ssh://git.example/{rest}"));
            prop_assert!(remote.is_some_and(|it| it.repo.starts_with("ssh://git.example/")));
        }
    }
}
