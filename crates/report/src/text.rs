//! The report for a person: the root cause, then the evidence, then the fix.

use std::collections::{BTreeMap, BTreeSet};

use argo_model::{redact, text};

use crate::{Block, Confidence, Diagnosis, Entry, Finding, Fix, Page, Position, Section, Severity, Skipped, Tone};

/// More reasons than this are one outage seen many times; JSON has them all.
const MOST_SKIP_REASONS: usize = 8;

/// Lays out a whole diagnosis.
pub fn diagnosis(page: &mut Page, diagnosis: &Diagnosis) {
    let sections = |position| diagnosis.sections.iter().filter(move |section| section.position == position);
    sections(Position::Before).for_each(|part| section(page, part));
    // `--ignore` may have hidden a cause, and then its consequences have to speak for themselves.
    let codes: BTreeSet<_> = diagnosis.findings.iter().map(|found| found.code).collect();
    let is_told = |found: &Finding| found.cause.as_ref().is_some_and(|(code, _)| codes.contains(code));
    diagnosis.findings.iter().filter(|found| !is_told(found)).for_each(|found| finding(page, found));
    page.gap();
    if diagnosis.findings.is_empty() && diagnosis.is_partial() {
        page.paragraph(0, Tone::Caution, "Nothing was found, but this is no all-clear: some of it could not be read.");
    } else if diagnosis.findings.is_empty() && !diagnosis.all_clear.is_empty() {
        page.paragraph(0, Tone::Good, &diagnosis.all_clear);
    }
    sections(Position::After).for_each(|part| section(page, part));
    skipped(page, &diagnosis.skipped);
}

/// Lays out one code's documentation.
pub fn description(page: &mut Page, entry: Entry) {
    page.paragraph(0, Tone::Strong, entry.code);
    for (number, part) in entry.body.split("```").enumerate() {
        if number % 2 == 1 {
            page.gap();
            page.verbatim(6, Tone::Command, part.split_once('\n').map_or(part, |(_language, code)| code));
            continue;
        }
        for paragraph in part.split("\n\n").map(str::trim).filter(|paragraph| !paragraph.is_empty()) {
            let labelled = paragraph.strip_prefix("**").and_then(|rest| rest.split_once(".**"));
            let (label, prose) = labelled.unwrap_or(("", paragraph));
            page.gap();
            page.item(0, (Tone::Strong, &format!("{label:6}")), Tone::Plain, &prose.trim().replace("**", ""));
        }
    }
}

fn finding(page: &mut Page, finding: &Finding) {
    let tone = match finding.severity {
        Severity::Error => Tone::Bad,
        Severity::Warning => Tone::Caution,
        Severity::Info => Tone::Command,
    };
    page.gap();
    page.item(0, (tone, &format!("{}: ", finding.severity)), Tone::Strong, &finding.summary);
    let doubt = if finding.confidence == Confidence::Likely { ", likely" } else { "" };
    let place = finding.placement.as_ref().map(|placement| format!(" ({})", placement.origin)).unwrap_or_default();
    page.paragraph(2, Tone::Faint, &format!("[{}{doubt}] {}{place}", finding.code, finding.object));
    if !finding.figure.is_empty() {
        page.gap();
        finding.figure.iter().for_each(|line| page.line(2, line));
        page.gap();
    }
    for fact in &finding.evidence {
        page.item(2, (Tone::Faint, "- "), Tone::Plain, fact);
    }
    for (number, remedy) in finding.fixes.iter().enumerate() {
        let label = if finding.fixes.len() == 1 { "Fix: ".to_owned() } else { format!("Fix {}: ", number + 1) };
        fix(page, &label, remedy);
    }
}

fn fix(page: &mut Page, label: &str, fix: &Fix) {
    page.item(2, (Tone::Good, label), Tone::Plain, &fix.summary);
    if let Some(snippet) = &fix.snippet {
        page.verbatim(4, Tone::Command, snippet);
    }
    if let Some(command) = &fix.command {
        page.command(4, command);
    }
}

fn section(page: &mut Page, section: &Section) {
    if section.blocks.is_empty() {
        return;
    }
    page.gap();
    let indent = if section.title.is_empty() { 0 } else { 2 };
    if !section.title.is_empty() {
        page.paragraph(0, Tone::Strong, &section.title);
    }
    for block in &section.blocks {
        match block {
            Block::Paragraph(prose) => page.paragraph(indent, Tone::Plain, &redact::urls(prose)),
            Block::Bullets(items) => {
                items.iter().for_each(|item| page.item(indent, (Tone::Faint, "- "), Tone::Plain, &redact::urls(item)));
            }
            Block::Rows(rows) => {
                let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0) + 2;
                for (label, value) in rows {
                    page.item(indent, (Tone::Faint, &format!("{label:width$}")), Tone::Plain, &redact::urls(value));
                }
            }
            Block::Table { header, rows } => page.table(indent, header, rows),
            Block::Figure(lines) => lines.iter().for_each(|line| page.line(indent, line)),
            Block::Steps(steps) => {
                steps.iter().enumerate().for_each(|(number, step)| fix(page, &format!("{}. ", number + 1), step));
            }
        }
    }
}

fn skipped(page: &mut Page, skipped: &[Skipped]) {
    let mut checks_by_reason: BTreeMap<(bool, &str), Vec<&str>> = BTreeMap::new();
    for Skipped { check, reason, is_failure } in skipped {
        checks_by_reason.entry((!is_failure, reason)).or_default().push(check);
    }
    if checks_by_reason.is_empty() {
        return;
    }
    page.gap();
    page.paragraph(0, Tone::Strong, "Not checked");
    for ((is_harmless, reason), checks) in checks_by_reason.iter().take(MOST_SKIP_REASONS) {
        let tone = if *is_harmless { Tone::Faint } else { Tone::Caution };
        page.item(2, (Tone::Faint, "- "), tone, &format!("{}: {reason}", text::list(checks, 3)));
    }
    if let more @ 1.. = checks_by_reason.len().saturating_sub(MOST_SKIP_REASONS) {
        page.item(2, (Tone::Faint, "- "), Tone::Faint, &format!("and {more} more, which -o json lists"));
    }
}
