//! Every code that a plugin declares is documented, and nothing else is.

use std::collections::BTreeSet;

use crate::manual::{captured, files, read};

#[test]
fn the_codes_in_the_source_are_the_codes_in_the_manual() {
    let plugins = files("plugins", "toml");
    assert!(!plugins.is_empty());
    for plugin in plugins.iter().map(|manifest| manifest.parent().unwrap()) {
        let source: String = files(plugin, "rs").iter().map(read).collect();
        let declared: BTreeSet<_> =
            captured(r#"Code::(?:error|warning|info)\(\s*"([^"]+)""#, &source).into_iter().collect();
        let page = read(format!("docs/codes/{}.md", plugin.file_name().unwrap().display()));
        let documented = captured(r"(?m)^## `([^`]+)`", &page);
        assert_eq!(declared, documented.iter().cloned().collect(), "{}", plugin.display());
        assert_eq!(declared.len(), documented.len(), "{} documents a code twice", plugin.display());
        for section in page.split("\n## `").skip(1) {
            let is_whole = ["**What.**", "**Why.**", "**Fix.**"].iter().all(|part| section.contains(part));
            assert!(is_whole, "a section must say what, why and the fix: `{section}");
        }
    }
}
