//! The commands that the manual and `--help` show are ones that the plugins take, and every help has one shape.

use std::collections::BTreeSet;

use crate::manual::{SUITE, captured, files, pages};

/// A command up to whatever ends it in prose or in a shell.
const COMMAND: &str = r"kubectl (argo-[a-z]+[^`#|<>&;\n\\]*)";

fn helps() -> Vec<(String, String)> {
    let names = files("docs/codes", "md").into_iter().map(|page| page.file_stem().unwrap().display().to_string());
    names.map(|name| (name.clone(), SUITE.offline([&name, "-h"]).env("COLUMNS", "80").run().stdout)).collect()
}

#[test]
fn every_flag_that_is_shown_exists() {
    let texts = pages().into_iter().map(|(_, text)| text).chain(helps().into_iter().map(|(_, help)| help));
    let commands: BTreeSet<String> = texts.flat_map(|text| captured(COMMAND, &text)).collect();
    assert!(commands.len() > 50, "{commands:?}");
    let mut unknown = Vec::new();
    let mut asked = std::collections::BTreeMap::new();
    for command in &commands {
        let words: Vec<&str> = command.split_whitespace().collect();
        let subcommand = words.get(1).filter(|word| words[0] == "argo-backup" && word.chars().all(char::is_lowercase));
        let question = format!("{} {} --help", words[0], subcommand.unwrap_or(&""));
        let help =
            asked.entry(question).or_insert_with_key(|question| SUITE.offline(question).run().assert_exit(0).stdout);
        let flags = captured(r" (--[a-z-]+)", command).into_iter();
        let is_listed = |flag: &String| [" ", "[", "\n"].iter().any(|end| help.contains(&format!("{flag}{end}")));
        unknown.extend(flags.filter(|flag| !is_listed(flag)).map(|flag| format!("{flag} in `kubectl {command}`")));
    }
    assert_eq!(unknown, Vec::<String>::new());
}

#[test]
fn every_help_fits_80_columns_and_ends_with_examples_that_paste() {
    for (name, help) in helps() {
        assert_eq!(help.lines().find(|line| line.chars().count() > 80), None, "{name}");
        let examples = captured(r"(?s)\nExamples:\n(.*)\n\nExit codes:", &help).concat();
        let examples: Vec<&str> = examples.split("\n\n").collect();
        assert!((4..=6).contains(&examples.len()), "{name} has {} examples", examples.len());
        for example in examples {
            let lines: Vec<&str> = example.lines().collect();
            let is_whole = matches!(lines[..], [what, command] if what.starts_with("  # ") && command.starts_with("  kubectl argo-"));
            assert!(is_whole, "an example of {name} is broken over lines:\n{example}");
        }
    }
}
