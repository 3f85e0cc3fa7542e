//! What outranks a value that a commit sets.

use argo_git::RemoteError;
use argo_model::application::IgnoreDifferences;
use argo_model::json::{items, text};
use argo_model::workload::Image;
use argocd::source::inputs::{Inputs, Tool, join};
use argocd::sync_options::RESPECT_IGNORES;
use serde::Deserialize;
use serde_json::Value;

use super::delta::{self, Delta, Fact, facts_in, leaves};
use super::gates::Passage;
use super::revision::Revision;

/// Some values, and what to call them.
struct Layer {
    name: String,
    facts: Vec<Fact>,
}

/// Each changed key that something outranks, with that.
pub(super) async fn outranked(
    passage: &Passage<'_>,
    inputs: &Inputs,
    tip: &Revision<'_>,
    delta: &Delta,
    was_synced: bool,
) -> Result<Vec<(String, String)>, RemoteError> {
    let mut stacks = Vec::new();
    if inputs.tool == Tool::Helm {
        stacks.push(helm_layers(passage, &inputs.source, Some(inputs), tip).await?);
    }
    for (user, _) in passage.lent() {
        stacks.push(helm_layers(passage, user, None, tip).await?);
    }
    let patches = patches(inputs, tip).await?;
    let mut keys = Vec::new();
    for fact in delta.added.iter().filter(|it| !it.key.is_empty()) {
        let mut above = stacks.iter().flat_map(|layers| layers.iter().skip_while(|it| it.name != fact.file).skip(1));
        let by_helm =
            above.find(|layer| layer.facts.iter().any(|it| replaces(it, fact))).map(|layer| layer.name.clone());
        let is_same_field = |it: &&Fact| {
            let name = |it: &Fact| it.object.as_ref().map(|it| (it.kind.clone(), it.name.clone()));
            it.key == fact.key && it.value != fact.value && name(it) == name(fact) && !it.key.contains("[]")
        };
        let by_patch = patches
            .iter()
            .take_while(|it| it.file != fact.file)
            .find(is_same_field)
            .map(|it| format!("the patch {}", it.file));
        let winner = match by_helm.or(by_patch).or_else(|| by_kustomize(inputs, fact)) {
            None => by_ignoring(passage.app, fact, tip, was_synced).await?,
            winner => winner,
        };
        keys.extend(winner.map(|winner| (fact.key.clone(), winner)));
    }
    keys.dedup();
    Ok(keys)
}

/// A chart's values, the weakest first. `inputs` is given if the chart is in the repository that is being read.
async fn helm_layers(
    passage: &Passage<'_>,
    source: &Value,
    inputs: Option<&Inputs>,
    tip: &Revision<'_>,
) -> Result<Vec<Layer>, RemoteError> {
    let (helm, lent) = (&source["helm"], format!("${}/", text(&passage.source["ref"])));
    let files = items(&helm["valueFiles"]).map(text).filter_map(|file| match file.strip_prefix(&lent) {
        Some(file) => Some(join("", file)),
        None => inputs.filter(|_| !file.starts_with('$')).map(|it| join(&it.folder, file)),
    });
    let mut layers = Vec::new();
    for file in inputs.map(|it| join(&it.folder, "values.yaml")).into_iter().chain(files).collect::<Vec<_>>() {
        layers.retain(|it: &Layer| it.name != file);
        layers.push(Layer { facts: facts_in(&file, &tip.text(&file).await?.unwrap_or_default()), name: file });
    }
    let place = |field: &str| match inputs
        .and_then(|it| it.overrides.last())
        .filter(|_| passage.source["helm"][field] != helm[field])
    {
        Some(file) => format!("helm.{field} in {file}"),
        None => format!("helm.{field} of the Application"),
    };
    layers.push(match &helm["valuesObject"] {
        object @ Value::Object(_) => Layer { name: place("valuesObject"), facts: leaves("", None, object) },
        _ => Layer { name: place("values"), facts: facts_in("values.yaml", text(&helm["values"])) },
    });
    for field in ["parameters", "fileParameters"] {
        let fact = |it: &Value| Fact {
            file: String::new(),
            object: None,
            key: text(&it["name"]).replace("\\.", "."),
            value: text(&it["value"]).to_owned(),
        };
        layers.push(Layer { name: place(field), facts: items(&helm[field]).map(fact).collect() });
    }
    Ok(layers)
}

/// Helm merges maps, and replaces a list whole.
fn replaces(higher: &Fact, lower: &Fact) -> bool {
    let [above, below] = [higher, lower].map(|it| it.key.split('[').next().unwrap_or_default());
    let is_inside = below.strip_prefix(above).is_some_and(|rest| rest.starts_with('.'));
    !above.is_empty() && (is_inside || above == below && (higher.value != lower.value || higher.key != lower.key))
}

/// What the strategic merge patches set, the outermost kustomization's first.
async fn patches(inputs: &Inputs, tip: &Revision<'_>) -> Result<Vec<Fact>, RemoteError> {
    let mut facts = Vec::new();
    for (file, kustomization) in &inputs.kustomizations {
        let entries = items(&kustomization["patches"])
            .map(|it| &it["path"])
            .chain(items(&kustomization["patchesStrategicMerge"]));
        let files: Vec<_> = entries.filter_map(Value::as_str).map(|patch| join(file, &format!("../{patch}"))).collect();
        for patch in files.iter().rev() {
            facts.extend(
                facts_in(patch, &tip.text(patch).await?.unwrap_or_default())
                    .into_iter()
                    .filter(|it| it.object.is_some()),
            );
        }
    }
    Ok(facts)
}

/// Images and replicas, as the Application or an outer kustomization sets them.
fn by_kustomize(inputs: &Inputs, fact: &Fact) -> Option<String> {
    let listed = |list: &str| fact.key.strip_prefix(list)?.strip_prefix('[')?.split(']').next();
    let (field, name) = match (listed("images"), listed("replicas")) {
        _ if inputs.tool != Tool::Kustomize => return None,
        (Some(image), _) => ("images", image),
        (_, Some(workload)) => ("replicas", workload),
        _ if fact.key.ends_with("].image") => ("images", Image::parse(&fact.value).repository),
        _ if fact.key == "spec.replicas" => ("replicas", fact.object.as_ref()?.name.as_str()),
        _ => return None,
    };
    let is_its = |entry: &Value| match entry.as_str() {
        Some(image) => {
            Image::parse(image.split('=').next().unwrap_or(image)).repository == name && !image.ends_with(&fact.value)
        }
        None => {
            entry["name"] == name && (field == "replicas" || entry["newTag"].is_string() || entry["digest"].is_string())
        }
    };
    let place =
        inputs.overrides.last().map_or("the Application".to_owned(), |file| format!("the Application or {file}"));
    let own = items(&inputs.source["kustomize"][field]).any(is_its).then(|| format!("kustomize.{field} of {place}"));
    let mut outer = inputs.kustomizations.iter().take_while(|(file, _)| *file != fact.file);
    own.or_else(|| outer.find(|(_, it)| items(&it[field]).any(is_its)).map(|(file, _)| format!("{field} in {file}")))
}

/// A field that is not compared starts no sync. It arrives with one that something else starts, unless that respects the rule.
async fn by_ignoring(
    app: &Value,
    fact: &Fact,
    tip: &Revision<'_>,
    was_synced: bool,
) -> Result<Option<String>, RemoteError> {
    let rules = Vec::<IgnoreDifferences>::deserialize(&app["spec"]["ignoreDifferences"]).unwrap_or_default();
    let is_respected = items(&app["spec"]["syncPolicy"]["syncOptions"]).any(|it| it == RESPECT_IGNORES);
    let Some(mut object) = fact.object.clone().filter(|_| !rules.is_empty() && (is_respected || !was_synced)) else {
        return Ok(None);
    };
    if object.namespace.is_empty() {
        text(&app["spec"]["destination"]["namespace"]).clone_into(&mut object.namespace);
    }
    let pointer = delta::pointer(fact, &tip.text(&fact.file).await?.unwrap_or_default()).unwrap_or_default();
    let position = rules.iter().position(|rule| rule.selects(&object) && rule.covers(&pointer));
    Ok(position.map(|it| format!("ignoreDifferences[{it}] of the Application")))
}
