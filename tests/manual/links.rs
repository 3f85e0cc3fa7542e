//! What the manual points to exists.

use std::path::Path;

use crate::manual::{captured, pages};

#[test]
fn every_link_and_project_path_exists() {
    let mut broken = Vec::new();
    for (page, text) in pages() {
        let links = captured(r"\]\(([^)#:]+)(?:#[^)]*)?\)", &text).into_iter().map(|link| page.with_file_name(link));
        let paths = captured(r"[ `]((?:crates|docs|examples|tests|benches|rbac)/[a-z0-9_./-]+)[ `\n]", &text);
        let missing = links
            .chain(paths.iter().map(|path| Path::new(path.trim_end_matches('.')).to_owned()))
            .filter(|path| !path.exists());
        broken.extend(missing.map(|path| format!("{}: {}", page.display(), path.display())));
    }
    assert_eq!(broken, Vec::<String>::new());
}
