//! `--insecure false`: a boolean flag takes its value only after `=`, and the stray word stops the server.

use argo_model::application::go_bool;
use argo_report::Code;

use super::Scene;
use crate::problem::{Problem, Problems};

const INSECURE_FLAG_INVALID: Code = Code::error("insecure-flag-invalid");

pub(super) fn check<'a>(scene: &Scene<'_, 'a>, problems: &mut Problems<'a>) {
    for server in scene.servers {
        let words: Vec<&str> =
            server.container.command.iter().chain(&server.container.args).map(String::as_str).collect();
        let mut pairs = words.iter().zip(words.iter().skip(1));
        let Some((_, value)) = pairs.find(|(flag, value)| **flag == "--insecure" && go_bool(value).is_some()) else {
            continue;
        };
        let source = server.source();
        let problem =
            Problem::new(INSECURE_FLAG_INVALID, source, format!("{source} cannot start with `--insecure {value}`."))
                .evidence(format!(
                    "It takes {value} for an unknown command and exits, so its new Pods never become ready."
                ))
                .on_hosts(scene.hosts_of(server))
                .edit(source, format!("Write --insecure={value} as one word"));
        problems.report(problem);
    }
}
