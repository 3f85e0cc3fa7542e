//! The documentation of a plugin's codes. The manual's page is the only copy; `--describe` prints from it.

/// A page of `docs/codes/`, with one ``## `code` `` section for each code.
#[derive(Clone, Copy, Debug)]
pub struct Catalogue(pub &'static str);

/// One code's section.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The code.
    pub code: &'static str,
    /// Its Markdown: what it detects, why that matters, and the fix.
    pub body: &'static str,
}

impl Catalogue {
    /// Every code, in the page's order.
    pub fn entries(self) -> impl Iterator<Item = Entry> {
        self.0.split("\n## ").skip(1).filter_map(|section| {
            let (code, body) = section.strip_prefix('`')?.split_once('`')?;
            Some(Entry { code, body: body.trim() })
        })
    }

    /// One code's section.
    pub fn find(self, code: &str) -> Option<Entry> {
        self.entries().find(|entry| entry.code == code)
    }
}

impl Entry {
    /// The first sentence of what it detects.
    pub fn headline(self) -> String {
        let what = self.body.split("\n\n").next().unwrap_or_default().trim_start_matches("**What.**");
        let what = what.split_whitespace().collect::<Vec<_>>().join(" ");
        what.split_once(". ").map_or_else(|| what.clone(), |(sentence, _)| format!("{sentence}."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sections_are_found_by_their_heading() {
        let catalogue = Catalogue("# Codes\n\n## `a-b`\n\n**What.** One\nthing. More.\n\n**Why.** So.\n\n## Notes\n");
        assert_eq!(catalogue.entries().map(|entry| entry.code).collect::<Vec<_>>(), ["a-b"]);
        assert_eq!(catalogue.find("a-b").unwrap().headline(), "One thing.");
    }
}
