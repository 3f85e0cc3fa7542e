//! URLs without their credentials and queries, whether or not they parse.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer};

use crate::view::Scalar;

/// A URL without its user part and query, still fit to be compared or fetched. An SSH user name is no secret.
pub fn url(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + "://".len()));
    let is_ssh = |user: &str, place: &str| {
        let is_scp_like = scheme.is_empty() && place.split('/').next().is_some_and(|host| host.contains(':'));
        (scheme.ends_with("ssh://") || is_scp_like) && !user.contains([':', '/', '@'])
    };
    let rest = match split_user(rest) {
        Some((user, place)) if !is_ssh(user, place) => place,
        // Whoever escaped the password has escaped the `@` too.
        _ => rest
            .rsplit_once("%40")
            .filter(|(user, _)| user.contains(':') && !user.contains('/'))
            .map_or(rest, |it| it.1),
    };
    // Without a scheme it may be a glob, in which `?` stands for a character.
    let end = rest.find(['?', '#', '&', ';']).filter(|_| !scheme.is_empty() || rest.contains(['=', '#']));
    [scheme, rest.split_at(end.unwrap_or(rest.len())).0].concat()
}

/// A password that nobody escaped may hold a slash, so an `@` in the path ends the user part if a host follows it.
fn split_user(rest: &str) -> Option<(&str, &str)> {
    let authority = rest.split('/').next().unwrap_or(rest);
    let host = authority.rsplit(['@', ']']).next().unwrap_or(authority);
    let has_bad_port = host.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err() && port != "*");
    let splits = rest.rmatch_indices('@').filter_map(|(at, _)| Some((rest.get(..at)?, rest.get(at + 1..)?)));
    let is_host_next = |place: &str| place.split_once('/').is_some_and(|(host, _)| host.contains(['.', ':']));
    splits.into_iter().find(|(user, place)| !user.contains('/') || has_bad_port || is_host_next(place))
}

/// A text with every URL in it as [`url`] gives it.
pub fn urls(text: &str) -> Cow<'_, str> {
    let is_url = |word: &str| word.contains("://") || word.split_once('@').is_some_and(|(user, _)| user.contains(':'));
    let may_hide = text.contains('@') || text.contains("://") && text.contains(['?', '#', '&', ';', '%']);
    if !may_hide {
        return Cow::Borrowed(text);
    }
    let is_boundary = |c: char| c.is_whitespace() || "\"`".contains(c);
    let words = text.split_inclusive(is_boundary).map(|word| {
        let core = word.trim_end_matches(is_boundary).trim_end_matches(['\'', '\\', ')', ',', ';', ':', '.']);
        // An image's digest is no host.
        let is_cleaned = is_url(core) && !core.contains("@sha256:");
        if is_cleaned { url(core) + word.strip_prefix(core).unwrap_or_default() } else { word.to_owned() }
    });
    Cow::Owned(words.collect())
}

/// For `deserialize_with`: reads a URL as [`url`] gives it.
pub fn deserialize_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    crate::view::scalar(deserializer).map(|raw| url(&raw))
}

/// The same for a list of paths, URLs and globs of them.
pub(crate) fn deserialize_urls<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(Vec::<Scalar>::deserialize(deserializer)?.iter().map(|Scalar(raw)| url(raw)).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_url_stays_usable_without_its_credentials() {
        assert_eq!(url("https://me:hunter2@git.test/a@b.git?token=x"), "https://git.test/a@b.git");
        assert_eq!(url("https://me:hunter2%40git.test/a;token=x"), "https://git.test/a");
        for kept in ["ssh://git@git.test/a.git", "git@git.test:a.git", "oci://r.test:5000/a@sha256:ab", "*", "a?.yaml"]
        {
            assert_eq!(url(kept), kept);
        }
    }

    proptest! {
        #[test]
        fn no_password_is_too_odd_to_go(
            scheme in "(https://|ssh://|oci://)?",
            password in "[0-9]?[/:@?#+=&]{0,2}hunter2[/:@?#+=&]{0,2}",
            place in r"git\.test(:8443)?/a\.git",
        ) {
            let written = format!("{scheme}ci:{password}@{place}");
            prop_assert_eq!(url(&written), format!("{scheme}{place}"));
            let message = format!("parse \"{written}\": no");
            prop_assert_eq!(urls(&message), format!("parse \"{scheme}{place}\": no"));
        }
    }
}
