//! Where the cursor stands in a command line that is not finished, and so cannot be parsed.

use clap::{Arg, Command};

pub(super) struct Cursor<'a> {
    /// The plugin, or the subcommand that was named.
    pub(super) command: &'a Command,
    /// What the word is a value of. `None` where a flag or a subcommand goes.
    pub(super) argument: Option<&'a Arg>,
    /// The part of the word that a candidate replaces: without `--flag=`.
    pub(super) word: &'a str,
    /// The flags before the cursor, each with its value.
    pub(super) given: Vec<(&'a Arg, Option<&'a str>)>,
}

impl<'a> Cursor<'a> {
    /// `command` must have been built, so that its subcommands have the global flags.
    pub(super) fn new(command: &'a Command, words: &'a [String]) -> Self {
        let (word, before) = words.split_last().map_or(("", words), |(last, before)| (last.as_str(), before));
        let mut cursor = Self { command, argument: None, word, given: Vec::new() };
        let (mut awaiting, mut positionals) = (None::<&Arg>, 0);
        for earlier in before {
            if let Some(flag) = awaiting.take().filter(|flag| takes(flag, earlier)) {
                cursor.given.push((flag, Some(earlier)));
            } else if is_flag(earlier) {
                match cursor.flag(earlier) {
                    Some((flag, None)) if wants_next_word(flag) => awaiting = Some(flag),
                    other => cursor.given.extend(other),
                }
            } else if let Some(subcommand) = cursor.command.find_subcommand(earlier) {
                cursor.command = subcommand;
            } else {
                positionals += 1;
            }
        }
        if let Some(flag) = awaiting.filter(|flag| takes(flag, word)) {
            cursor.argument = Some(flag);
        } else if !word.starts_with('-') {
            cursor.argument = cursor.positional(positionals);
        } else if let Some((flag, Some(value))) = cursor.flag(word).filter(|_| word.contains('=')) {
            (cursor.argument, cursor.word) = (Some(flag), value);
        }
        cursor
    }

    /// The flag that a word names, and a value joined to it as in `--namespace=a`, `-n=a`, `-na` or `-Ana`.
    fn flag(&self, word: &'a str) -> Option<(&'a Arg, Option<&'a str>)> {
        let mut flags = self.command.get_arguments();
        if let Some(long) = word.strip_prefix("--") {
            let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
            let is_named = |flag: &&Arg| {
                flag.get_long() == Some(name) || flag.get_all_aliases().is_some_and(|all| all.contains(&name))
            };
            return Some((flags.find(is_named)?, value));
        }
        let mut letters = word.strip_prefix('-')?.chars();
        loop {
            let letter = letters.next()?;
            let flag = self.command.get_arguments().find(|flag| flag.get_short() == Some(letter))?;
            match letters.as_str() {
                "" => return Some((flag, None)),
                rest if flag.get_action().takes_values() => return Some((flag, Some(rest.trim_start_matches('=')))),
                _ => {}
            }
        }
    }

    fn positional(&self, position: usize) -> Option<&'a Arg> {
        let is_repeated = |last: &&Arg| last.get_num_args().is_some_and(|range| range.max_values() > 1);
        let repeated = self.command.get_positionals().last().filter(is_repeated);
        self.command.get_positionals().nth(position).or(repeated).filter(|argument| !argument.is_hide_set())
    }
}

fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

fn wants_next_word(flag: &Arg) -> bool {
    flag.get_action().takes_values() && !flag.is_require_equals_set()
}

fn takes(flag: &Arg, word: &str) -> bool {
    !is_flag(word) || flag.is_allow_hyphen_values_set()
}

#[cfg(test)]
mod tests {
    use clap::arg;

    use super::*;

    #[test]
    fn the_cursor_is_placed_however_the_flags_are_spelt() {
        let mut command = Command::new("x")
            .args([arg!(-n --namespace <N>).global(true), arg!(-y - -yes), arg!(--describe[CODE])])
            .subcommand(Command::new("restore").args([arg!(<file>), arg!([names]...)]));
        command.build();
        for (line, argument, word) in [
            ("", None, ""),
            ("-n ", Some("namespace"), ""),
            ("-yn sh", Some("namespace"), "sh"),
            ("--namespace=sh", Some("namespace"), "sh"),
            ("--name", None, "--name"),
            ("--describe --y", None, "--y"),
            ("-n restore ", None, ""),
            ("-nshop restore --unknown ", Some("file"), ""),
            ("restore - -n shop a b", Some("names"), "b"),
        ] {
            let words: Vec<String> = line.split(' ').map(Into::into).collect();
            let cursor = Cursor::new(&command, &words);
            assert_eq!((cursor.argument.map(|it| it.get_id().as_str()), cursor.word), (argument, word), "{line}");
        }
    }
}
