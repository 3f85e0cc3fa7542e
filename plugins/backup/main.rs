//! `kubectl argo-backup`.

fn main() -> std::process::ExitCode {
    argo_cli::main::<argo_backup::Backups>()
}
