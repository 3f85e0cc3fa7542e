//! `kubectl argo-strays`.

fn main() -> std::process::ExitCode {
    argo_cli::main::<argo_strays::Strays>()
}
