//! Points suggested commands at the cluster that a run read, as the user that read it, so that pasting one cannot
//! hit another.

use argo_model::text::shell_quote;
use argo_snapshot::Connection;

/// Stands for a `--token`, which is never printed. Left unset, it stops the shell.
const TOKEN: &str = r#""${TOKEN:?}""#;

/// Helm's names for kubectl's flags.
const HELM_FLAGS: [(&str, &str); 9] = [
    ("--kubeconfig", "--kubeconfig"),
    ("--context", "--kube-context"),
    ("--server", "--kube-apiserver"),
    ("--token", "--kube-token"),
    ("--certificate-authority", "--kube-ca-file"),
    ("--insecure-skip-tls-verify", "--kube-insecure-skip-tls-verify"),
    ("--tls-server-name", "--kube-tls-server-name"),
    ("--as", "--kube-as-user"),
    ("--as-group", "--kube-as-group"),
];

/// The flags that hold for any context. The others name this run's server or user.
const FOR_ANY_CONTEXT: [&str; 3] = ["--kubeconfig", "--request-timeout", "--disable-compression"];

/// A run's flags, each as `--name=value`.
pub(crate) struct Aim<'a> {
    pub(crate) connection: &'a [String],
    pub(crate) has_token: bool,
    /// Those that say where Argo CD is, for the plugins.
    pub(crate) locating: Vec<&'a String>,
    pub(crate) cluster: &'a Connection,
}

pub(crate) fn token_argument() -> String {
    format!("--token={TOKEN}")
}

impl Aim<'_> {
    /// A command line, with each `kubectl` and `helm` in it aimed. Aiming it again changes nothing.
    pub(crate) fn command(&self, line: &str) -> String {
        let words = words(line);
        let commands = words.split_inclusive(|word| matches!(*word, "&&" | "||" | "|" | ";"));
        commands.flat_map(|command| self.simple(command)).collect::<Vec<_>>().join(" ")
    }

    /// A text that is a command, or has some in backticks.
    pub(crate) fn prose(&self, text: &str) -> String {
        if text.starts_with("kubectl ") {
            return self.command(text);
        }
        let is_command = |position: usize, part: &str| position % 2 == 1 && part.starts_with("kubectl ");
        let parts = text.split('`').enumerate();
        parts
            .map(|(at, part)| if is_command(at, part) { self.command(part) } else { part.to_owned() })
            .collect::<Vec<_>>()
            .join("`")
    }

    fn simple(&self, words: &[&str]) -> Vec<String> {
        let (position, flags) = match words {
            // kubectl takes its flags anywhere, but hands a plugin only those after the plugin's name.
            ["kubectl", plugin, ..] if plugin.starts_with("argo-") => {
                let locating = self.locating.iter().map(|flag| shell_quote(flag));
                (2, self.flags(value_of(words, "--context")).into_iter().chain(locating).collect())
            }
            ["kubectl", ..] => (1, self.flags(value_of(words, "--context"))),
            ["helm", verb, ..] if !["show", "template"].contains(verb) => {
                (1, self.for_helm(value_of(words, "--kube-context")))
            }
            _ => (0, Vec::new()),
        };
        let new = flags.into_iter().filter(|flag| !words.iter().any(|word| name_of(word) == name_of(flag)));
        let (before, after) = words.split_at(position);
        before.iter().map(ToString::to_string).chain(new).chain(after.iter().map(ToString::to_string)).collect()
    }

    /// Quoted, for a command that names this context or none.
    fn flags(&self, context: Option<String>) -> Vec<String> {
        let flags = self.connection.iter().map(|flag| shell_quote(flag)).chain(self.has_token.then(token_argument));
        let is_elsewhere = context.is_some_and(|context| context != self.cluster.context);
        flags.filter(|flag| !is_elsewhere || FOR_ANY_CONTEXT.contains(&name_of(flag))).collect()
    }

    fn for_helm(&self, context: Option<String>) -> Vec<String> {
        let mut flags = self.flags(context);
        // Helm cannot choose a cluster of the kubeconfig by name.
        if flags.iter().any(|flag| name_of(flag) == "--cluster") && flags.iter().all(|flag| name_of(flag) != "--server")
        {
            flags.push(shell_quote(&format!("--server={}", self.cluster.server)));
        }
        let renamed = flags.iter().filter_map(|flag| {
            let (kubectls, helms) = HELM_FLAGS.iter().find(|(name, _)| *name == name_of(flag))?;
            Some(flag.replacen(kubectls, helms, 1))
        });
        renamed.collect()
    }
}

/// Splits at the spaces outside single quotes, which are the only quotes around a space here.
fn words(line: &str) -> Vec<&str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let words = line.split(|c| {
        is_quoted ^= c == '\'' && !is_escaped;
        is_escaped = c == '\\' && !is_quoted;
        c == ' ' && !is_quoted
    });
    words.collect()
}

fn name_of(flag: &str) -> &str {
    flag.trim_start_matches('\'').split('=').next().unwrap_or(flag)
}

fn value_of(words: &[&str], flag: &str) -> Option<String> {
    let mut rest = words.iter().skip_while(|word| name_of(word) != flag).filter_map(|word| shlex::split(word)?.pop());
    rest.next()?.split_once('=').map(|(_, value)| value.to_owned()).or_else(|| rest.next())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn aimed(connection: &[&str], has_token: bool, line: &str) -> String {
        let connection: Vec<String> = connection.iter().map(|&flag| flag.to_owned()).collect();
        let cluster = Connection { context: "my prod".into(), server: "https://b".into(), ..Connection::default() };
        let home = "--argocd-namespace=cd".to_owned();
        let aim = Aim { connection: &connection, has_token, locating: vec![&home], cluster: &cluster };
        let aimed = aim.command(line);
        assert_eq!(aim.command(&aimed), aimed);
        aimed
    }

    #[test]
    fn each_command_of_a_line_goes_to_the_same_cluster() {
        assert_eq!(
            aimed(
                &["--context=my prod"],
                false,
                "kubectl get pod -l 'a | kubectl b' | grep kubectl && kubectl argo-y web"
            ),
            "kubectl '--context=my prod' get pod -l 'a | kubectl b' | grep kubectl && \
             kubectl argo-y '--context=my prod' --argocd-namespace=cd web"
        );
    }

    #[test]
    fn a_flag_is_not_taken_for_a_longer_one_and_a_token_is_not_printed() {
        assert_eq!(
            aimed(&["--server=https://a"], true, "kubectl apply --context 'my prod' --server-side"),
            r#"kubectl --server=https://a --token="${TOKEN:?}" apply --context 'my prod' --server-side"#
        );
    }

    #[test]
    fn another_context_gets_only_the_kubeconfig() {
        let flags = ["--kubeconfig=k", "--server=https://a", "--as=me"];
        assert_eq!(
            aimed(&flags, true, "kubectl get pod --context=edge"),
            "kubectl --kubeconfig=k get pod --context=edge"
        );
    }

    #[test]
    fn helm_gets_its_own_spelling() {
        assert_eq!(
            aimed(&["--cluster=b", "--as=me"], false, "(umask 077 && helm get values a > v)"),
            "(umask 077 && helm --kube-as-user=me --kube-apiserver=https://b get values a > v)"
        );
    }
}
