//! A Secret or a ConfigMap that a Pod waits for. The object is read, since the kubelet's message may be old.

use argo_model::text::{list, near_matches};
use argo_model::{Kind, SecretKeys, kinds};
use argo_report::{Code, Fix};
use argo_rules::codes::{SECRET_KEY_MISSING, SECRET_MISSING};
use argo_snapshot::{Read, ReadExt};

use super::suspect::Suspect;
use crate::finding::AppFinding;

pub(super) const CONFIGMAP_MISSING: Code = Code::error("configmap-missing");
pub(super) const CONFIGMAP_KEY_MISSING: Code = Code::error("configmap-key-missing");

/// What a Pod cannot start without.
pub(super) struct Need<'n> {
    kind: Kind,
    name: &'n str,
    keys: Vec<&'n str>,
}

impl<'n> Need<'n> {
    /// What a message of the kubelet's says is lacking.
    pub(super) fn in_message(message: &'n str) -> Option<Self> {
        if let Some((key, rest)) =
            message.split_once("couldn't find key ").and_then(|(_, rest)| rest.split_once(" in "))
        {
            let (kind, place) = rest.split_once(' ')?;
            let kind = if kind == "Secret" { kinds::SECRET } else { kinds::CONFIG_MAP };
            return Some(Self { kind, name: place.rsplit('/').next()?.trim(), keys: vec![key] });
        }
        [("secret \"", kinds::SECRET), ("configmap \"", kinds::CONFIG_MAP)].into_iter().find_map(|(start, kind)| {
            Some(Self { kind, name: message.split_once(start)?.1.split_once("\" not found")?.0, keys: Vec::new() })
        })
    }

    /// The cause, if it is lacking still. Where the object cannot be read, `is_said` decides.
    pub(super) fn check(&self, suspect: &Suspect<'_, '_>, is_said: bool) -> Read<Option<AppFinding>> {
        let (cluster, namespace, is_secret) =
            (suspect.cluster, &suspect.pod.metadata.namespace, self.kind == kinds::SECRET);
        // A workload's ConfigMap may hold anything, so its values are no more read than a Secret's.
        let held = cluster.get_as::<SecretKeys>(&self.kind, namespace, self.name).if_readable()?;
        let held: Option<Option<Vec<&str>>> = held.map(|it| Some(it?.keys().collect()));
        let key = match &held {
            Some(Some(held)) => match self.keys.iter().find(|key| !held.contains(key)) {
                None => return Ok(None),
                lacking => lacking,
            },
            None if !is_said => return Ok(None),
            None => self.keys.first(),
            Some(None) => None,
        };
        let (object, present) = (self.kind.object(namespace, self.name), held.clone().flatten());
        let (code, fault, advice) = match (key, is_secret) {
            (Some(key), _) => {
                let near = present.iter().flat_map(|held| near_matches(key, held.iter().copied())).next();
                let advice = near.map_or_else(
                    || "Add the key where the object is declared.".to_owned(),
                    |near| format!("If {near} is meant, correct the Pod's reference. Otherwise add the key."),
                );
                (
                    if is_secret { SECRET_KEY_MISSING } else { CONFIGMAP_KEY_MISSING },
                    format!("has no key {key}"),
                    Fix::new(advice),
                )
            }
            (None, true) => (
                SECRET_MISSING,
                "does not exist".to_owned(),
                Fix::new("Find what should make it, and why it has not.").command("kubectl argo-doctor"),
            ),
            (None, false) => {
                (CONFIGMAP_MISSING, "does not exist".to_owned(), Fix::new("Create it, or correct the Pod's reference."))
            }
        };
        let fault = format!("{} {} {fault}", object.kind, object.name);
        let mut finding = suspect.finding(code, format!("{fault}, so {} cannot start.", suspect.workload()));
        finding.object = object.clone();
        let facts = present.map(|held| {
            if held.is_empty() { "It has no keys.".to_owned() } else { format!("It has {}.", list(held, 12)) }
        });
        let generator = is_secret.then(|| argocd::secret_generators::of(cluster, &[suspect.state.app], &object));
        let generator = generator.transpose()?.flatten().map(|(generator, _)| generator);
        let finding = finding
            .facts(generator.as_ref().map(|generator| format!("{generator} should make it.")))
            .explained_by(generator.map(argo_report::Part::Object))
            .likely_if(held.is_none())
            .evidence(format!("Pod {} waits for it.", suspect.pod.metadata.name))
            .facts(facts);
        Ok(Some(
            finding
                .fix(advice)
                .grouped_by((object, key, cluster.context()))
                .summed_up_as(format!("{fault}, so Pods cannot start.")),
        ))
    }
}

/// The first Secret or ConfigMap among a Pod's volumes that is lacking.
pub(super) fn of_volumes(suspect: &Suspect<'_, '_>) -> Read<Option<AppFinding>> {
    let sources =
        suspect.pod.volumes().flat_map(|it| [(kinds::SECRET, &it.secret), (kinds::CONFIG_MAP, &it.config_map)]);
    let needs = sources.filter_map(|(kind, source)| {
        // The token's volume names the cluster's CA, which Kubernetes itself provides.
        let source = source.as_ref().filter(|it| !it.optional && it.name != "kube-root-ca.crt")?;
        Some(Need { kind, name: &source.name, keys: source.items.iter().map(|it| it.key.as_str()).collect() })
    });
    let checked: Vec<_> = needs.map(|need| need.check(suspect, false)).collect();
    checked.into_iter().find_map(Result::transpose).transpose()
}
