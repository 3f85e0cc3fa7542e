//! Each file in `fixtures/` holds a fault beside a healthy look-alike, and lists its exact findings in `# finds:` lines.
//!
//! A deletion dated 2020 is long overdue, and one dated 2999 has only just begun.

use crate::UNSTICK;

#[test]
fn every_fixture_gives_exactly_its_findings() {
    let mut mismatches = Vec::new();
    let fixtures: Vec<_> =
        std::fs::read_dir("tests/unstick/fixtures").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!fixtures.is_empty());
    for path in fixtures {
        let text = std::fs::read_to_string(&path).unwrap();
        let mut expected: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("# finds: ")).collect();
        expected.sort_unstable();
        let (output, _) = UNSTICK.offline(["-f", path.to_str().unwrap()]).assert_capture_replays();
        if expected.is_empty() || output.findings() != expected {
            mismatches.push(format!("{}: expected {expected:?}, found {:?}", path.display(), output.findings()));
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}
