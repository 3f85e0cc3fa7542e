//! Which Secret Argo CD picks for a repository, and which it nearly does.

use argo_git::url::{is_same_repository, normalised};

use super::login::LoginSecret;

/// A repository that is to be read.
pub struct Wanted<'w> {
    /// Without its user part.
    pub url: &'w str,
    /// Whether it has one as written.
    pub has_user: bool,
    /// The app's project.
    pub project: &'w str,
}

/// The Secrets that Argo CD uses for one repository.
pub struct Pick<'a> {
    /// The `repository` Secret, whose own URL is then dialled.
    pub repository: Option<&'a LoginSecret>,
    /// The templates whose prefix fits, the longest first. Only that one is ever tried.
    pub templates: Vec<&'a LoginSecret>,
}

impl<'a> Pick<'a> {
    /// The one whose credentials are sent.
    pub fn login(&self) -> Option<&'a LoginSecret> {
        self.repository.filter(|it| !it.digest.credentials.is_empty()).or(self.templates.first().copied())
    }
}

impl Wanted<'_> {
    /// Chooses as Argo CD does.
    pub fn pick<'a>(&self, all: &'a [LoginSecret]) -> Pick<'a> {
        let url = normalised(self.url);
        let labelled = |label: &'static str| {
            all.iter().filter(move |it| it.digest.label == label && it.digest.has_user == self.has_user)
        };
        let equal = || labelled("repository").filter(|it| normalised(&it.digest.url) == url);
        let scoped = |project: &str| equal().find(|it| it.digest.project == project);
        let mut templates: Vec<_> = labelled("repo-creds")
            .filter(|it| !it.digest.url.is_empty() && url.starts_with(&normalised(&it.digest.url)))
            .collect();
        templates.sort_by_key(|it| std::cmp::Reverse(normalised(&it.digest.url).len()));
        Pick { repository: scoped(self.project).or_else(|| scoped("")), templates }
    }

    /// A Secret that was likely meant for it, and why that is not picked.
    pub fn near_miss<'a>(&self, all: &'a [LoginSecret]) -> Option<(&'a LoginSecret, String)> {
        let url = normalised(self.url);
        let misses = all.iter().filter(|it| !it.digest.credentials.is_empty()).filter_map(|secret| {
            let login = &secret.digest;
            let own = normalised(&login.url);
            let mut folders = self.url.match_indices(['/', ':']).filter_map(|(at, _)| self.url.get(..at));
            let (rank, why) = match login.label.as_str() {
                "repository" if own == url && login.has_user == self.has_user => {
                    (0, format!("it is scoped to the project {}, and the app is in {}", login.project, self.project))
                }
                "repository" | "repo-creds"
                    if url.starts_with(&own)
                        && login.has_user != self.has_user
                        && (own == url || login.label == "repo-creds") =>
                {
                    (1, "only one of the two URLs has a USER@ part, which is not shown here".to_owned())
                }
                "repository" | "repo-creds" if is_same_repository(&login.url, self.url) => {
                    (1, format!("its url is {}, and the app's is {}", login.url, self.url))
                }
                "repository"
                    if !own.is_empty()
                        && url.strip_prefix(own.trim_end_matches('/')).is_some_and(|rest| rest.starts_with('/')) =>
                {
                    (2, format!("its url {} is only a prefix, which takes the label repo-creds", login.url))
                }
                "repo-creds" if folders.any(|folder| is_same_repository(&login.url, folder)) => {
                    (3, format!("its url {} has another scheme, user or port than {}", login.url, self.url))
                }
                _ => return None,
            };
            Some((rank, secret, why))
        });
        misses.min_by_key(|(rank, ..)| *rank).map(|(_, secret, why)| (secret, why))
    }
}

#[cfg(test)]
mod tests {
    use argo_model::View;
    use serde_json::json;

    use super::*;

    fn secrets(rows: &[(&str, &str, &str, bool)]) -> Vec<LoginSecret> {
        let secret = |(at, (label, url, project, has_login)): (usize, &(&str, &str, &str, bool))| {
            let metadata = json!({"name": at.to_string(), "labels": {"argocd.argoproj.io/secret-type": label}});
            let data = json!({"url": url, "project": project, "password": if *has_login { "x" } else { "" }});
            serde_json::from_value(json!({"kind": "Secret", "metadata": metadata, "stringData": data})).unwrap()
        };
        rows.iter().enumerate().map(secret).collect()
    }

    const WANTED: Wanted = Wanted { url: "https://git.example/shop/web.git", has_user: false, project: "shop" };

    #[test]
    fn the_secret_is_chosen_as_argo_cd_does() {
        let (exact, prefix) = ("https://Git.example/shop/web", "https://git.example/sho");
        for (rows, expected) in [
            (vec![("repository", exact, "", true), ("repository", exact, "shop", true)], Some("1")),
            (vec![("repository", exact, "other", true)], None),
            (
                vec![
                    ("repository", exact, "", false),
                    ("repo-creds", "https://git.example", "", true),
                    ("repo-creds", prefix, "other", true),
                ],
                Some("2"),
            ),
            (vec![("repository", "https://git.example/shop/web/", "", true)], None),
            (vec![("repository", "https://me@git.example/shop/web", "", true)], None),
        ] {
            assert_eq!(WANTED.pick(&secrets(&rows)).login().map(|it| it.meta().name.as_str()), expected, "{rows:?}");
        }
    }

    #[test]
    fn a_near_miss_says_how_it_differs() {
        for (row, expected) in [
            (("repository", "https://git.example/shop/web", "other", true), Some("scoped")),
            (("repository", "git@git.example:shop/web.git", "", true), Some("its url is")),
            (("repository", "https://git.example/shop", "", true), Some("only a prefix")),
            (("repo-creds", "git@git.example:shop", "", true), Some("another scheme")),
            (("repository", "https://git.example/shop/web-old", "", true), None),
        ] {
            let why = WANTED.near_miss(&secrets(&[row])).map(|(_, why)| why);
            assert!(
                why.as_ref().zip(expected).map_or(why.is_none() && expected.is_none(), |(why, it)| why.contains(it)),
                "{row:?}: {why:?}"
            );
        }
    }
}
