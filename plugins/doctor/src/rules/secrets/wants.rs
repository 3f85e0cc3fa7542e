//! Which Secrets a Pod waits for. The kubelet never waits for an optional one.

use crate::views::PodState;

#[derive(Clone, Copy)]
pub(super) struct Want<'a> {
    pub(super) pod: &'a PodState,
    /// `None` for a volume, which holds up every container.
    pub(super) container: Option<&'a str>,
    pub(super) secret: &'a str,
    /// Set if the Secret was there and this key was not.
    pub(super) key: Option<&'a str>,
    /// Whether the kubelet says so. About a volume it says nothing in the status, and the Secret may well exist.
    pub(super) is_stated: bool,
}

pub(super) fn of(pod: &PodState) -> impl Iterator<Item = Want<'_>> {
    let variables = pod.troubled_containers().filter_map(move |state| {
        // The same reason is given for a missing ConfigMap or a root user, so it is the message that counts.
        let (secret, key) =
            parse(&state.waiting().filter(|waiting| waiting.reason == "CreateContainerConfigError")?.message)?;
        Some(Want { pod, container: Some(&state.name), secret, key, is_stated: true })
    });
    variables.chain(pod.awaited_volumes().map(move |secret| Want {
        pod,
        container: None,
        secret,
        key: None,
        is_stated: false,
    }))
}

fn parse(message: &str) -> Option<(&str, Option<&str>)> {
    if let Some((_, rest)) = message.split_once("couldn't find key ") {
        let (key, secret) = rest.split_once(" in Secret ")?;
        return Some((secret.split_once('/')?.1.split_whitespace().next()?, Some(key)));
    }
    let (_, rest) = message.split_once("secret \"").or_else(|| message.split_once("secrets \""))?;
    Some((rest.split_once("\" not found")?.0, None))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::parse;

    #[test]
    fn only_messages_about_secrets_are_read() {
        assert_eq!(parse("secret \"db\" not found"), Some(("db", None)));
        assert_eq!(parse("couldn't find key user in Secret shop/db"), Some(("db", Some("user"))));
        assert_eq!(parse("couldn't find key user in ConfigMap shop/db"), None);
        assert_eq!(parse("configmap \"secret\" not found"), None);
    }

    proptest! {
        #[test]
        fn the_names_are_read_out_of_the_kubelets_words(secret in "[a-c][a-c0-9.-]{0,6}", key in "[A-Ca-c_.-]{1,6}") {
            let absent = format!("secret \"{secret}\" not found");
            prop_assert_eq!(parse(&absent), Some((secret.as_str(), None)));
            let incomplete = format!("couldn't find key {key} in Secret shop/{secret}");
            prop_assert_eq!(parse(&incomplete), Some((secret.as_str(), Some(key.as_str()))));
        }
    }
}
