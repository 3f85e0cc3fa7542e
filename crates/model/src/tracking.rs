//! The marks by which Argo CD knows which Application owns an object.

use std::fmt;

use crate::{ConfigMap, Meta, ObjectRef, kinds, names};

/// The label that carries the mark unless argocd-cm names another. Helm charts set it too.
pub const DEFAULT_LABEL: &str = names::INSTANCE_LABEL;
/// Tells apart the marks of several Argo CDs that deploy to one cluster.
pub const INSTALLATION_ID: &str = "argocd.argoproj.io/installation-id";

/// The name under which Argo CD applies objects.
pub const FIELD_MANAGER: &str = "argocd-controller";
const MAX_LABEL_LENGTH: usize = 63;

/// Where the mark is written: `application.resourceTrackingMethod` in argocd-cm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// In the tracking annotation. The default since Argo CD 3.0.
    Annotation,
    /// In the annotation, with a label beside it that only other tools read.
    AnnotationAndLabel,
    /// In a label. The default before 3.0.
    Label,
    /// Neither the settings nor the version say. The annotation is believed, and failing that the label is a hint.
    #[default]
    Unknown,
}

/// How one Argo CD marks what it deploys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tracking {
    /// Where the mark is written.
    pub method: Method,
    /// The label that it uses.
    pub label_key: String,
    /// Empty unless argocd-cm sets `installationID`.
    pub installation_id: String,
}

/// What an object's mark says. Each variant holds the instance name in it: `NAME`, or `NAMESPACE_NAME`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark<'a> {
    /// That Application owns the object.
    Owner(&'a str),
    /// A label that Helm or a manifest may have set. It counts only if that Application lists the object.
    Hint(&'a str),
    /// The annotation describes another object, from which it was copied. Argo CD neither diffs nor prunes the copy.
    Copied(&'a str),
    /// The mark of an Argo CD with another installation ID.
    OtherInstall(&'a str),
}

impl<'a> Mark<'a> {
    /// The instance name, whatever the mark is worth.
    pub fn instance(self) -> &'a str {
        match self {
            Self::Owner(instance) | Self::Hint(instance) | Self::Copied(instance) | Self::OtherInstall(instance) => {
                instance
            }
        }
    }
}

impl Default for Tracking {
    fn default() -> Self {
        Self::new(None, None)
    }
}

impl Tracking {
    /// From argocd-cm, if it could be read, and whether this Argo CD's default is the annotation, if that is known.
    pub fn new(settings: Option<&ConfigMap>, annotates: Option<bool>) -> Self {
        let setting = |key| settings.and_then(|settings| settings.get(key)).filter(|value| !value.is_empty());
        let method = match (setting("application.resourceTrackingMethod"), settings.and(annotates)) {
            (Some("annotation"), _) | (None, Some(true)) => Method::Annotation,
            (Some("annotation+label"), _) => Method::AnnotationAndLabel,
            (Some("label"), _) | (None, Some(false)) => Method::Label,
            _ => Method::Unknown,
        };
        Self {
            method,
            label_key: setting("application.instanceLabelKey").unwrap_or(DEFAULT_LABEL).to_owned(),
            installation_id: setting("installationID").unwrap_or_default().to_owned(),
        }
    }

    /// Reads the mark on `object`, whose metadata is `meta`.
    pub fn mark<'a>(&self, object: &ObjectRef, meta: &'a Meta) -> Option<Mark<'a>> {
        match self.method {
            Method::Annotation | Method::AnnotationAndLabel => self.annotation_mark(object, meta),
            Method::Label => self.label_mark(meta),
            Method::Unknown => self.annotation_mark(object, meta).or_else(|| self.label_mark(meta)),
        }
    }

    /// A mark of the other method, as a hint. It stays until the next sync after an upgrade or a rollback across 3.0.
    pub fn former_mark<'a>(&self, object: &ObjectRef, meta: &'a Meta) -> Option<Mark<'a>> {
        match self.annotation_mark(object, meta).or_else(|| self.label_mark(meta))? {
            Mark::Owner(instance) | Mark::Hint(instance) => Some(Mark::Hint(instance)),
            Mark::Copied(_) | Mark::OtherInstall(_) => None,
        }
    }

    /// The instance name of the Application that surely owns the object.
    pub fn owner<'a>(&self, object: &ObjectRef, meta: &'a Meta) -> Option<&'a str> {
        match self.mark(object, meta)? {
            Mark::Owner(instance) => Some(instance),
            _ => None,
        }
    }

    /// Whether the object bears the mark of an Application that lists it in `status.resources`.
    pub fn is_marked_by(&self, instance: &str, object: &ObjectRef, meta: &Meta) -> bool {
        matches!(self.mark(object, meta), Some(Mark::Owner(marked) | Mark::Hint(marked)) if marked == instance)
    }

    fn annotation_mark<'a>(&self, object: &ObjectRef, meta: &'a Meta) -> Option<Mark<'a>> {
        let id = TrackingId::parse(meta.annotation(names::TRACKING_ID)?)?;
        let is_other_install = meta.annotation(INSTALLATION_ID).unwrap_or_default() != self.installation_id;
        Some(if !id.describes(object) {
            Mark::Copied(id.instance)
        } else if is_other_install {
            Mark::OtherInstall(id.instance)
        } else {
            Mark::Owner(id.instance)
        })
    }

    fn label_mark<'a>(&self, meta: &'a Meta) -> Option<Mark<'a>> {
        let instance = meta.label(&self.label_key).filter(|instance| !instance.is_empty())?;
        let may_be_helms = self.label_key == DEFAULT_LABEL && meta.annotation(names::HELM_RELEASE_NAME).is_some();
        let path = ["metadata", "labels", &self.label_key];
        let is_argo_cds =
            self.method == Method::Label || meta.managers_of(&path).any(|entry| entry.manager == FIELD_MANAGER);
        Some(if is_argo_cds && !may_be_helms { Mark::Owner(instance) } else { Mark::Hint(instance) })
    }
}

/// The Application that an instance name means to the Argo CD installed in `home`.
pub fn application_of(instance: &str, home: &str) -> ObjectRef {
    let (namespace, name) = instance.split_once('_').unwrap_or((home, instance));
    kinds::APPLICATION.object(namespace, name)
}

/// An instance name as the label beside a tracking annotation holds it: cut to fit, and ending in a letter or digit.
pub fn label_value(instance: &str) -> &str {
    instance.get(..MAX_LABEL_LENGTH).unwrap_or(instance).trim_end_matches(|last: char| !last.is_ascii_alphanumeric())
}

/// The value of the tracking annotation: `INSTANCE:GROUP/KIND:NAMESPACE/NAME`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrackingId<'a> {
    /// The instance name of the owning Application.
    pub instance: &'a str,
    group: &'a str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
}

impl<'a> TrackingId<'a> {
    /// Parses the annotation. The name comes last and may hold colons, as those of RBAC objects do.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (instance, rest) = text.split_once(':').filter(|(instance, _)| !instance.is_empty())?;
        let (group_and_kind, namespace_and_name) = rest.split_once(':')?;
        let (group, kind) = group_and_kind.split_once('/')?;
        let (namespace, name) = namespace_and_name.split_once('/')?;
        Some(Self { instance, group, kind, namespace, name })
    }

    /// The same mark, for another Application.
    pub fn with_instance(self, instance: &'a str) -> Self {
        Self { instance, ..self }
    }

    /// A cluster-scoped object is marked with the destination's namespace, so there any namespace will do.
    fn describes(&self, object: &ObjectRef) -> bool {
        (self.group, self.kind, self.name) == (object.group(), &object.kind, &object.name)
            && (object.namespace.is_empty() || self.namespace == object.namespace)
    }
}

impl fmt::Display for TrackingId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}/{}:{}/{}", self.instance, self.group, self.kind, self.namespace, self.name)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, from_value, json};

    use super::*;

    fn tracking(data: Value, annotates: Option<bool>) -> Tracking {
        Tracking::new(Some(&from_value(json!({"data": data})).unwrap()), annotates)
    }

    fn web() -> ObjectRef {
        kinds::DEPLOYMENT.object("shop", "web")
    }

    proptest! {
        #[test]
        fn an_id_that_parses_is_written_back_unchanged(text in "([aé_]{0,2}[:/]){3,6}a?") {
            prop_assert!(TrackingId::parse(&text).is_none_or(|id| id.to_string() == text));
        }
    }

    #[test]
    fn the_setting_outranks_the_versions_default() {
        assert_eq!(tracking(json!({}), Some(false)).method, Method::Label);
        assert_eq!(tracking(json!({}), Some(true)).method, Method::Annotation);
        assert_eq!(tracking(json!({}), None).method, Method::Unknown);
        assert_eq!(tracking(json!({"application.resourceTrackingMethod": "label"}), Some(true)).method, Method::Label);
        assert_eq!(Tracking::new(None, Some(true)).method, Method::Unknown);
    }

    #[test]
    fn an_annotation_counts_only_on_the_object_that_it_describes() {
        let meta =
            from_value(json!({"annotations": {names::TRACKING_ID: "team_shop:apps/Deployment:shop/web"}})).unwrap();
        let tracking = tracking(json!({}), Some(true));
        assert_eq!(tracking.mark(&web(), &meta), Some(Mark::Owner("team_shop")));
        assert_eq!(tracking.mark(&kinds::REPLICA_SET.object("shop", "web"), &meta), Some(Mark::Copied("team_shop")));
        assert_eq!(application_of("team_shop", "argocd").qualified_name(), "team/shop");
        assert_eq!(application_of("shop", "argocd").qualified_name(), "argocd/shop");
    }

    #[test]
    fn a_cluster_scoped_object_is_marked_with_the_destinations_namespace() {
        let id = "shop:rbac.authorization.k8s.io/ClusterRole:shop/system:shop";
        let meta = from_value(json!({"annotations": {names::TRACKING_ID: id}})).unwrap();
        assert_eq!(Tracking::default().owner(&kinds::CLUSTER_ROLE.object("", "system:shop"), &meta), Some("shop"));
        assert_eq!(TrackingId::parse(id).unwrap().to_string(), id);
    }

    #[test]
    fn a_mark_needs_the_matching_installation_id() {
        let annotations = json!({names::TRACKING_ID: "shop:apps/Deployment:shop/web", INSTALLATION_ID: "blue"});
        let meta = from_value(json!({"annotations": annotations})).unwrap();
        assert_eq!(
            tracking(json!({"installationID": "blue"}), Some(true)).mark(&web(), &meta),
            Some(Mark::Owner("shop"))
        );
        assert_eq!(tracking(json!({}), Some(true)).mark(&web(), &meta), Some(Mark::OtherInstall("shop")));
    }

    #[test]
    fn a_label_that_helm_may_have_set_is_only_a_hint() {
        let labels = json!({DEFAULT_LABEL: "shop"});
        let plain = from_value(json!({"labels": labels})).unwrap();
        let released =
            from_value(json!({"labels": labels, "annotations": {names::HELM_RELEASE_NAME: "shop"}})).unwrap();
        assert_eq!(tracking(json!({}), Some(false)).mark(&web(), &plain), Some(Mark::Owner("shop")));
        assert_eq!(tracking(json!({}), Some(false)).mark(&web(), &released), Some(Mark::Hint("shop")));
        assert_eq!(tracking(json!({}), None).mark(&web(), &plain), Some(Mark::Hint("shop")));
        assert_eq!(tracking(json!({}), Some(true)).mark(&web(), &plain), None);
    }

    #[test]
    fn a_long_instance_name_is_cut_to_a_valid_label() {
        assert_eq!(label_value(&format!("{}-tail", "a".repeat(62))), "a".repeat(62));
    }
}
