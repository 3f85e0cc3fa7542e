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

/// Cuts at each separator that is not quoted, such as the `&` of a URL. A quote does not reach past its line.
fn split(script: &str) -> Vec<Vec<String>> {
    let joined = script.replace("\\\n", " ");
    let lines = joined.lines().filter(|line| !line.trim_start().starts_with('#'));
    let pieces = lines.flat_map(|line| {
        let mut open_quote = None;
        line.split(move |c| {
            match open_quote {
                None if matches!(c, '"' | '\'') => open_quote = Some(c),
                Some(quote) if quote == c => open_quote = None,
                _ => {}
            }
            open_quote.is_none() && matches!(c, ';' | '&' | '|')
        })
    });
    pieces.filter_map(shlex::split).collect()
}

#[cfg(test)]
mod tests {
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
        ] {
            assert_eq!(installed(script), [""; 0], "{script}");
        }
    }
}
