//! `kubectl argo-doctor`.

fn main() -> std::process::ExitCode {
    argo_cli::main::<argo_doctor::Doctor>()
}
