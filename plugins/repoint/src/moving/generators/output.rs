//! What a generator yields, as far as that tells Applications apart and says where their manifests are.

use std::collections::HashMap;

use argo_model::Application;

use crate::fields::Place;
use crate::template::{Parameters, Rendered};

pub(in crate::moving) enum Output {
    Items {
        /// Those whose name is known in full.
        named: HashMap<String, Item>,
        partly_named: Vec<Item>,
    },
    /// A matrix: an Application needs all of these.
    All(Vec<Output>),
    /// A generator that is not moving and is not evaluated here, such as `clusters`.
    Opaque,
}

/// What one item makes of the template.
pub(in crate::moving) struct Item {
    name: Rendered,
    pub(in crate::moving) sources: Vec<RenderedSource>,
}

pub(in crate::moving) struct RenderedSource {
    pub(in crate::moving) path: Rendered,
    pub(in crate::moving) revision: Rendered,
}

impl Item {
    fn is_specific(&self) -> bool {
        self.name.is_specific || self.sources.iter().any(|source| source.path.is_specific)
    }

    fn fits(&self, app: &Application) -> bool {
        let mut sources = self.sources.iter().zip(app.spec.effective_sources());
        self.name.matches(&app.metadata.name) && sources.all(|(rendered, live)| rendered.path.matches(&live.path))
    }
}

impl Output {
    /// `None` if the holder's template says nothing of which item an Application came from.
    pub(super) fn of(all: &[Parameters], holder: &Place<'_>) -> Option<Self> {
        let (name, sources) = (holder.get("template").get("metadata").text("name"), holder.template_sources());
        let (mut named, mut partly_named) = (HashMap::new(), Vec::new());
        for parameters in all {
            let sources = sources.iter().map(|source| RenderedSource {
                path: Rendered::new(source.text("path"), parameters),
                revision: Rendered::new(source.text("targetRevision"), parameters),
            });
            let item = Item { name: Rendered::new(name, parameters), sources: sources.collect() };
            match item.name.exact().map(str::to_owned) {
                Some(name) => drop(named.insert(name, item)),
                None if item.is_specific() => partly_named.push(item),
                None => return None,
            }
        }
        Some(Self::Items { named, partly_named })
    }

    pub(in crate::moving) fn yields(&self, app: &Application) -> bool {
        match self {
            Self::Items { named, partly_named } => {
                named.contains_key(&app.metadata.name) || partly_named.iter().any(|item| item.fits(app))
            }
            Self::All(parts) => !self.is_opaque() && parts.iter().all(|part| part.is_opaque() || part.yields(app)),
            Self::Opaque => false,
        }
    }

    /// The item that gives exactly this name.
    pub(in crate::moving) fn item(&self, name: &str) -> Option<&Item> {
        match self {
            Self::Items { named, .. } => named.get(name),
            Self::All(parts) => parts.iter().find_map(|part| part.item(name)),
            Self::Opaque => None,
        }
    }

    pub(in crate::moving) fn is_opaque(&self) -> bool {
        match self {
            Self::Items { .. } => false,
            Self::All(parts) => parts.iter().all(Self::is_opaque),
            Self::Opaque => true,
        }
    }
}
