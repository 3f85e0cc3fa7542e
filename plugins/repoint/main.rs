//! `kubectl argo-repoint`.

fn main() -> std::process::ExitCode {
    argo_cli::main::<argo_repoint::Repoint>()
}
