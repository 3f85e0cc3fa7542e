//! Just enough shell to see what a container's command runs and writes.

/// The simple commands in a container's `command` and `args`, looking inside `sh -c`.
pub(super) fn commands(argv: &[String]) -> Vec<Vec<String>> {
    let is_shell = |word: &String| matches!(file_name(word), "sh" | "bash" | "ash" | "dash");
    let takes_script = |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    let script = argv.iter().skip_while(|word| !is_shell(word)).skip_while(|word| !takes_script(word));
    match script.into_iter().find(|word| !word.starts_with('-')) {
        Some(script) => split(script),
        None => vec![argv.to_vec()],
    }
}

/// The last part of a path.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The command without the keywords, wrappers and assignments that come before its program.
pub(super) fn program_and_arguments(command: &[String]) -> Option<(&str, &[String])> {
    const PREFIXES: &[&str] = &["--", "!", "do", "dumb-init", "else", "env", "exec", "if", "sudo", "then", "tini", "{"];
    let start = command.iter().position(|word| !PREFIXES.contains(&file_name(word)) && !word.contains('='))?;
    command.get(start..)?.split_first().map(|(program, arguments)| (program.as_str(), arguments))
}

/// The file that a command plainly writes in a bin folder. A path that the shell would expand is not plain.
pub(super) fn installed_file(command: &[String]) -> Option<String> {
    let (program, arguments) = program_and_arguments(command)?;
    let value_of = |letter: char, long: &str| {
        let is_flag =
            |word: &str| word == long || (word.starts_with('-') && !word.starts_with("--") && word.ends_with(letter));
        let apart = arguments.iter().skip_while(|word| !is_flag(word)).nth(1).map(String::as_str);
        apart
            .or_else(|| arguments.iter().find_map(|word| word.strip_prefix(long)?.strip_prefix('=')))
            .map(str::to_owned)
    };
    let target = match file_name(program) {
        "wget" => value_of('O', "--output-document")?,
        "curl" => value_of('o', "--output")?,
        "cp" | "install" | "mv" => copy_target(arguments, value_of('t', "--target-directory"))?,
        _ => return None,
    };
    let is_plain = target.starts_with('/') && !target.contains(['$', '`', '*', '?']);
    let in_bin = target.split('/').any(|folder| matches!(folder, "bin" | "sbin"));
    (is_plain && in_bin).then_some(target)
}

/// Whether a command copies this file away, or runs it for more than its version.
pub(super) fn uses(command: &[String], path: &str) -> bool {
    let Some((program, arguments)) = program_and_arguments(command) else { return false };
    match file_name(program) {
        "cp" | "install" | "mv" => arguments.iter().rev().skip(1).any(|source| source == path),
        program => program == file_name(path) && !arguments.iter().any(|word| word.ends_with("version")),
    }
}

fn copy_target(arguments: &[String], target_folder: Option<String>) -> Option<String> {
    let operands = arguments.iter().take_while(|word| !word.contains(['<', '>'])).filter(|word| !word.starts_with('-'));
    let mut operands: Vec<&str> = operands.map(String::as_str).collect();
    let target = target_folder.or_else(|| operands.pop().map(str::to_owned))?;
    let is_folder = matches!(file_name(&target), "" | "bin" | "sbin");
    match operands.last().map(|source| file_name(source)).filter(|name| is_folder && !name.contains(['$', '*'])) {
        Some(name) => Some(format!("{}/{name}", target.trim_end_matches('/'))),
        None => Some(target),
    }
}

/// Cuts at each separator that is not quoted or escaped, such as the `&` of a URL. A quote does not reach past its line.
fn split(script: &str) -> Vec<Vec<String>> {
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    let (mut open_quote, mut starts_word) = (None, true);
    let mut rest = script.chars().peekable();
    while let Some(c) = rest.next() {
        match (open_quote, c) {
            (None | Some('"'), '\\') if rest.next_if_eq(&'\n').is_some() => continue,
            (None | Some('"'), '\\') => piece.extend([c].into_iter().chain(rest.next())),
            (None, '#') if starts_word => while rest.next_if(|next| *next != '\n').is_some() {},
            (_, '\n') | (None, ';' | '&' | '|') => {
                pieces.push(std::mem::take(&mut piece));
                open_quote = None;
            }
            (None, '"' | '\'') => {
                open_quote = Some(c);
                piece.push(c);
            }
            _ => {
                open_quote = open_quote.filter(|quote| *quote != c);
                piece.push(c);
            }
        }
        starts_word = c.is_whitespace() || piece.is_empty();
    }
    pieces.push(piece);
    pieces.iter().filter_map(|piece| shlex::split(piece)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn installed(script: &str) -> Vec<String> {
        commands(&["/bin/sh", "-ec", script].map(String::from))
            .iter()
            .filter_map(|words| installed_file(words))
            .collect()
    }

    #[test]
    fn plain_writes_to_a_bin_folder_are_found() {
        for script in [
            "wget -qO /usr/local/bin/sops http://x.test/a && chmod +x /usr/local/bin/sops",
            "set -e\ncurl -fsSL http://x.test/a \\\n  -o '/usr/local/bin/sops'",
            "wget 'http://x.test/a?b=1&c=2' -O /usr/local/bin/sops",
            "curl --output=/usr/local/bin/sops http://x.test/a",
            "if true; then mv /tmp/sops /usr/local/bin/; fi",
            "install -m 755 sops /usr/local/bin 2>/dev/null",
            "A=b /bin/cp -t /usr/local/bin sops",
        ] {
            assert_eq!(installed(script), ["/usr/local/bin/sops"], "{script}");
        }
    }

    #[test]
    fn reads_comments_and_expansions_are_not_writes() {
        for script in [
            "cp /usr/local/bin/sops /custom-tools/sops",
            "# mv a /usr/bin/a; mv b /usr/bin/b",
            "wget -O - http://x.test/bin/a | tar xz",
            "curl -O http://x.test/bin/a",
            "mv sops $HOME/bin/sops",
            "echo \"first; cp a /usr/bin/a; done\"",
            "echo cp a /usr/bin/a",
            "true # then; cp a /usr/bin/a",
        ] {
            assert_eq!(installed(script), [""; 0], "{script}");
        }
    }

    /// The three ways in which a shell takes a word literally.
    const QUOTINGS: &[fn(&str) -> String] = &[
        |word| format!("'{}'", word.replace('\'', r"'\''")),
        |word| format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$")),
        |word| word.chars().flat_map(|c| ['\\', c]).collect(),
    ];

    proptest! {
        #[test]
        fn a_script_is_cut_into_the_commands_that_it_was_joined_from(
            written in prop::collection::vec(prop::collection::vec(r#"[aé ;&|'"\\$#]{1,4}"#, 1..4), 1..4),
            quote in prop::sample::select(QUOTINGS),
            separator in prop::sample::select(&[";", " && ", "|", " || ", "\n"][..]),
        ) {
            let lines: Vec<_> = written.iter().map(|words| Vec::from_iter(words.iter().map(|word| quote(word))).join(" ")).collect();
            let mut read = commands(&["sh".to_owned(), "-c".to_owned(), lines.join(separator)]);
            read.retain(|words| !words.is_empty());
            prop_assert_eq!(read, written);
        }

        #[test]
        fn whatever_is_installed_is_a_plain_path_in_a_bin_folder(
            script in r#"((cp|wget|curl|-t|-qO|-o|/bin|/bin/|/é|/\$A|a=b|>|;|'|\\) ?){0,8}"#,
        ) {
            for path in installed(&script) {
                prop_assert!(path.starts_with('/') && path.contains("/bin") && !path.contains('$'), "{}", path);
            }
        }
    }
}
