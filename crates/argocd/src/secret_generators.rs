//! The custom resources that an app deploys so that an operator makes a Secret.

use argo_files::Document;
use argo_model::{Application, Meta, ObjectRef, decode, view};
use argo_snapshot::{Read, ReadExt, Snapshot};

/// Their kinds. Unless it names another, each makes a Secret of its own name.
pub const KINDS: [&str; 5] = ["Certificate", "ExternalSecret", "SealedSecret", "SopsSecret", "VaultStaticSecret"];

argo_model::views! {
    struct Generator { metadata: Meta, spec: Spec, }
    struct Spec { secret_name: String, target: Named, destination: Named, }
    struct Named { name: String, }
}

view!(Generator, "secret-generator");

impl Generator {
    fn target(&self) -> Option<&String> {
        [&self.spec.secret_name, &self.spec.target.name, &self.spec.destination.name]
            .into_iter()
            .find(|it| !it.is_empty())
    }
}

/// The name of the Secret that a manifest has an operator make.
pub fn made_by(manifest: &Document) -> Option<String> {
    let generator: Generator = decode(Some(manifest).filter(|it| KINDS.contains(&&*it.kind))?.json.get()).ok()?;
    Some(generator.target().unwrap_or(&manifest.name).clone())
}

/// The resource of one of these apps that should make a Secret, with its app.
pub fn of<'a>(
    cluster: Snapshot<'_>,
    apps: &[&'a Application],
    secret: &ObjectRef,
) -> Read<Option<(ObjectRef, &'a Application)>> {
    let near = apps.iter().filter(|app| app.spec.destination.namespace == secret.namespace || apps.len() == 1);
    let entries = near.flat_map(|app| app.status.resources.iter().map(move |entry| (entry, *app)));
    let reads: Vec<_> = entries
        .filter(|(entry, _)| entry.namespace == secret.namespace && KINDS.contains(&entry.kind.as_str()))
        .map(|(entry, app)| (entry.reference(), app, cluster.get_ref::<Generator>(&entry.reference()).if_readable()))
        .collect();
    for (object, app, read) in reads {
        if read?.flatten().and_then(Generator::target).unwrap_or(&object.name) == &secret.name {
            return Ok(Some((object, app)));
        }
    }
    Ok(None)
}
