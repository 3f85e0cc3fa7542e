//! `kubectl argo-ingress`.

fn main() -> std::process::ExitCode {
    argo_cli::main::<argo_ingress::Ingress>()
}
