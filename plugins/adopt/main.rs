//! `kubectl argo-adopt`.

fn main() -> std::process::ExitCode {
    argo_cli::main::<argo_adopt::Adopt>()
}
