//! `kubectl argo-unstick`.

fn main() -> std::process::ExitCode {
    argo_cli::main::<argo_unstick::Unstick>()
}
