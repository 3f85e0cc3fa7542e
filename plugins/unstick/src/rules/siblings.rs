//! Where another plugin of the suite can say more.

use argo_model::ObjectRef;
use argo_model::text::shell_quote;
use argo_report::Fix;
use argocd::Install;

/// For a controller that should have acted by now.
pub(super) fn examination(install: &Install<'_>) -> Fix {
    Fix::new("If it still does not act, examine the install.").command(doctor(install))
}

/// For a deletion that waits for a sync.
pub(super) fn explanation_of_sync(app: &ObjectRef) -> Fix {
    Fix::new("See what that sync waits for.")
        .command(format!("kubectl argo-explain {}", shell_quote(&app.qualified_name())))
}

pub(super) fn doctor(install: &Install<'_>) -> String {
    format!("kubectl argo-doctor --argocd-namespace {}", shell_quote(&install.home))
}

/// For a namespace that no controller reads.
pub(super) fn other_strays(namespace: &str) -> Fix {
    Fix::new("Either way, see what else is stranded there before it hangs too.")
        .command(format!("kubectl argo-strays -n {}", shell_quote(namespace)))
}
