//! How an older Argo CD renders a source.

use argo_render::OldHabits;
use serde_json::Value;

use crate::versions::{Behaviour, Release};

/// The options of a source that came after 2.12, by tool.
const LATE_OPTIONS: &[(Behaviour, &str, &[&str])] = &[
    (Behaviour::SourcesDescribeClusters, "helm", &["apiVersions", "kubeVersion", "namespace"]),
    (Behaviour::SourcesDescribeClusters, "kustomize", &["apiVersions", "kubeVersion"]),
    (Behaviour::HelmSkips, "helm", &["skipSchemaValidation", "skipTests"]),
    (Behaviour::KustomizeSwitches, "kustomize", &["ignoreMissingComponents", "labelIncludeTemplates"]),
];

pub(super) fn habits(release: Release) -> OldHabits {
    OldHabits {
        takes_values_literally: !release.may_have(Behaviour::ValueGlobs),
        reads_marked_files: !release.may_have(Behaviour::SkipsMarkedFiles),
        hides_cluster_from_kustomize: !release.may_have(Behaviour::SourcesDescribeClusters),
    }
}

/// Takes out of a source what this release has no field for.
pub(super) fn drop_late_options(source: &mut Value, release: Release) {
    for (_, tool, options) in LATE_OPTIONS.iter().filter(|(behaviour, ..)| !release.may_have(*behaviour)) {
        if let Some(Value::Object(given)) = source.get_mut(tool) {
            given.retain(|option, _| !options.contains(&option.as_str()));
        }
    }
}
