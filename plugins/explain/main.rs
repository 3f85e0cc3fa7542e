//! `kubectl argo-explain`.

fn main() -> std::process::ExitCode {
    argo_cli::main::<argo_explain::Explain>()
}
