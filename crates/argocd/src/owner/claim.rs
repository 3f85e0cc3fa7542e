//! The marks by which controllers, Argo CD, Helm and Flux claim an object.

use std::fmt;

use argo_model::tracking::{Mark, Tracking, application_of};
use argo_model::{Meta, ObjectRef, kinds, names};

/// The tracking label of Argo CD's own chart, which nothing else sets.
const CHART_TRACKING_LABEL: &str = "argocd.argoproj.io/instance";
const FLUX_LABELS: [(&str, &str); 2] =
    [("HelmRelease", "helm.toolkit.fluxcd.io/name"), ("Kustomization", "kustomize.toolkit.fluxcd.io/name")];

/// Who would undo a change that is made by hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner<'a> {
    /// An object that a controller makes this one from, by kind and name.
    Controller(&'a str, &'a str),
    /// An Application, by the instance name in its mark.
    Application(&'a str),
    /// An object of Flux's, by kind and name.
    Flux(&'static str, &'a str),
    /// A Helm release.
    Release(&'a str),
    /// Helm and Argo CD both write the instance label, so it alone does not say which.
    Instance(&'a str),
}

impl<'a> Owner<'a> {
    /// The one that an object names, whichever way its Argo CD tracks resources.
    pub fn of(object: &ObjectRef, meta: &'a Meta) -> Option<Self> {
        if let Some(parent) = meta.controller() {
            return Some(Self::Controller(&parent.kind, &parent.name));
        }
        let mark = Tracking::default().mark(object, meta);
        let application = match mark {
            Some(Mark::Owner(instance) | Mark::OtherInstall(instance)) => Some(instance),
            Some(Mark::Copied(_)) => None,
            Some(Mark::Hint(_)) | None => meta.label(CHART_TRACKING_LABEL),
        };
        let flux = || FLUX_LABELS.iter().find_map(|(kind, label)| Some(Self::Flux(kind, meta.label(label)?)));
        let is_rendered = meta.creation_timestamp.is_none() && meta.label(names::MANAGED_BY) == Some("Helm");
        let by_label = || match mark? {
            Mark::Hint(name) => Some(if is_rendered { Self::Release(name) } else { Self::Instance(name) }),
            _ => None,
        };
        let release = || meta.annotation(names::HELM_RELEASE_NAME).map(Self::Release);
        application.map(Self::Application).or_else(flux).or_else(release).or_else(by_label)
    }

    /// If it is an Application: `NAME`, or `NAMESPACE/NAME` outside Argo CD's own namespace.
    pub fn application(self) -> Option<String> {
        if let Self::Application(instance) = self { Some(instance.replacen('_', "/", 1)) } else { None }
    }

    /// Where a change has to be made, as a phrase.
    pub fn place(self) -> String {
        match self {
            Self::Controller(..) => format!("through {self}"),
            Self::Application(_) | Self::Flux(..) | Self::Instance(_) => format!("in the source of {self}"),
            Self::Release(_) => format!("in the values of {self}"),
        }
    }
}

impl fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Controller(kind, name) => write!(f, "{kind} {name}"),
            Self::Application(_) => write!(f, "Application {}", self.application().unwrap_or_default()),
            Self::Flux(kind, name) => write!(f, "Flux {kind} {name}"),
            Self::Release(name) => write!(f, "Helm release {name}"),
            Self::Instance(name) => write!(f, "the Application or Helm release {name}"),
        }
    }
}

/// The set or the app that an object names as its maker to the Argo CD in `home`, whether or not that exists or agrees.
pub fn named_parent(tracking: &Tracking, home: &str, object: &ObjectRef, meta: &Meta) -> Option<ObjectRef> {
    generating_set(meta).or_else(|| match tracking.mark(object, meta)? {
        Mark::Owner(instance) | Mark::Hint(instance) => Some(application_of(instance, home)),
        Mark::Copied(_) | Mark::OtherInstall(_) => None,
    })
}

pub(super) fn generating_set(meta: &Meta) -> Option<ObjectRef> {
    let mut owners = meta.owner_references.iter().map(|owner| owner.reference(&meta.namespace));
    owners.find(|owner| owner.is(&kinds::APPLICATION_SET))
}
