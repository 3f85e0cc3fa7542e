//! Container image references.

/// The parts of `REGISTRY:PORT/PATH/NAME:TAG@DIGEST` that tell what a container runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image<'a> {
    /// Everything before the tag and the digest.
    pub repository: &'a str,
    /// `None` if there is none, as when the image is pinned by digest alone.
    pub tag: Option<&'a str>,
}

impl<'a> Image<'a> {
    /// Splits a reference. Any text is taken for one.
    pub fn parse(reference: &'a str) -> Self {
        let tagged = reference.split_once('@').map_or(reference, |(tagged, _digest)| tagged);
        match tagged.rsplit_once(':') {
            // A colon before a slash belongs to the registry's port.
            Some((repository, tag)) if !tag.contains('/') => Self { repository, tag: Some(tag) },
            _ => Self { repository: tagged, tag: None },
        }
    }

    /// The repository without its registry.
    pub fn path(&self) -> &'a str {
        let after_registry = self.repository.split_once('/').filter(|(host, _)| host.contains(['.', ':']));
        after_registry.map_or(self.repository, |(_, path)| path)
    }

    /// The last part of the repository, which a mirror usually keeps.
    pub fn name(&self) -> &'a str {
        self.repository.rsplit_once('/').map_or(self.repository, |(_, name)| name)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn neither_a_port_nor_a_digest_is_taken_for_a_tag(
            registry in r"(a\.test(:5000)?/)?",
            place in "([a-c]{1,3}/){0,2}",
            name in "[a-c-]{1,5}",
            tag in prop::option::of("[v0-9.-]{1,6}"),
            digest in "(@sha256:[0-9a-f]{4})?",
        ) {
            let repository = format!("{registry}{place}{name}");
            let reference = format!("{repository}{}{digest}", tag.as_ref().map(|tag| format!(":{tag}")).unwrap_or_default());
            let image = Image::parse(&reference);
            prop_assert_eq!(image, Image { repository: &repository, tag: tag.as_deref() });
            prop_assert_eq!(image.path(), format!("{place}{name}"));
            prop_assert_eq!(image.name(), name);
        }
    }
}
