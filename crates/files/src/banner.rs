//! Cuts away what Helm and kubectl print around manifests.

/// A run of whole lines.
#[derive(Clone, Copy)]
pub(crate) struct Section<'a> {
    pub(crate) text: &'a str,
    /// How many lines of the file come before it.
    pub(crate) lines_before: usize,
}

/// How the lines start that come before a manifest when stderr is saved with it, or a chart is pulled first.
const CHATTER: &[&str] = &[
    "Pulled: ",
    "Digest: ",
    "WARNING: ",
    "Warning: ",
    "level=",
    "Release \"",
    "Getting updates for ",
    "Hang tight while ",
    "...Successfully got ",
    "Update Complete.",
    "Saving ",
    "Downloading ",
    "Deleting outdated charts",
];

/// The parts of `text` that can hold manifests.
pub(crate) fn sections(text: &str) -> Vec<Section<'_>> {
    let mut start = 0;
    let mut lines_before = 0;
    for (index, (offset, line)) in lines(text).enumerate() {
        if line.starts_with("NAME: ") {
            let report = release_report(text);
            if !report.is_empty() {
                return report;
            }
        }
        if is_chatter(line) {
            (start, lines_before) = (offset + line.len(), index + 1);
        } else if !line.trim().is_empty() && !line.starts_with('#') {
            break;
        }
    }
    vec![Section { text: text.get(start..).unwrap_or_default(), lines_before }]
}

fn is_chatter(line: &str) -> bool {
    let first_word = line.split(' ').next().unwrap_or_default();
    let is_go_log = first_word.contains(".go:") && first_word.ends_with(':');
    is_go_log || CHATTER.iter().any(|start| line.starts_with(start))
}

/// The `HOOKS:` and `MANIFEST:` parts of what `helm install --dry-run` and `helm get all` print.
fn release_report(text: &str) -> Vec<Section<'_>> {
    let section = |(start, lines_before), end| Section { text: text.get(start..end).unwrap_or_default(), lines_before };
    let mut sections = Vec::new();
    let mut open = None;
    for (index, (offset, line)) in lines(text).enumerate() {
        match line.trim_end() {
            "HOOKS:" | "MANIFEST:" => {
                sections.extend(open.replace((offset + line.len(), index + 1)).map(|start| section(start, offset)));
            }
            "NOTES:" => sections.extend(open.take().map(|start| section(start, offset))),
            _ => {}
        }
    }
    sections.extend(open.map(|start| section(start, text.len())));
    sections
}

/// Each line with its ending, and its offset.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        let offset = *next;
        *next += line.len();
        Some((offset, line))
    })
}
