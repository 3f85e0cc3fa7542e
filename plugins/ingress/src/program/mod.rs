//! What a container runs, told from its image and its command line.

mod flags;
mod product;

use argo_model::workload::{Container, Image};

pub(crate) use self::flags::{Flags, comma_separated, is_true};
pub(crate) use self::product::Product;

const SERVER_PROGRAM: &str = "argocd-server";
const NGINX_PROGRAM: &str = "nginx-ingress-controller";

/// How the flags start that bear on routing. No other flag's value is kept.
const ROUTING_FLAGS: &[&str] = &[
    "configfile",
    "controller-class",
    "enable-ssl-passthrough",
    "entrypoints.",
    "ingress-class",
    "providers.kubernetes",
    "serverstransport.insecureskipverify",
    "watch-ingress-without-class",
    "watch-namespace",
];

/// The program comes before the flags. After them, the same word may be the address of a server.
pub(crate) fn runs_server(container: &Container) -> bool {
    let words = container.command.iter().chain(&container.args).flat_map(|word| word.split_whitespace());
    let mut leading = words.take_while(|word| !word.starts_with("--") || *word == "--");
    leading.any(|word| word.rsplit('/').next() == Some(SERVER_PROGRAM) && !word.contains(':'))
}

/// The controller that a container runs. Images are often mirrored, so only the end of the name counts.
pub(crate) fn product_of(container: &Container) -> Option<Product> {
    let image = Image::parse(&container.image);
    let mut programs = container.command.iter().chain(&container.args).filter(|word| !word.starts_with('-'));
    let runs_nginx = programs.any(|word| word.rsplit('/').next() == Some(NGINX_PROGRAM));
    match image.name() {
        _ if runs_nginx || image.repository.contains("ingress-nginx/controller") => Some(Product::Nginx),
        NGINX_PROGRAM => Some(Product::Nginx),
        "nginx-ingress" | "nginx-plus-ingress" => Some(Product::F5),
        "traefik" | "traefik-hub" => Some(Product::Traefik),
        name => name.ends_with("-traefik").then_some(Product::Traefik),
    }
}

/// A command line that says the same about routing as the container's, and nothing else. Empty for other programs.
pub(crate) fn routing_arguments(container: &Container, namespace: &str) -> Vec<String> {
    let Some(product) = product_of(container) else { return Vec::new() };
    let flags = Flags::of(container, namespace);
    let kept = flags.iter().filter_map(|(name, value)| {
        if ROUTING_FLAGS.iter().any(|start| name.starts_with(start)) {
            return Some(format!("--{name}={value}"));
        }
        // Any provider shows that Traefik is configured by its flags.
        name.starts_with("providers.").then(|| format!("--{name}="))
    });
    (product == Product::Nginx).then(|| NGINX_PROGRAM.to_owned()).into_iter().chain(kept).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ARGUMENTS: &[&str] = &[
        "/nginx-ingress-controller",
        "--Ingress-Class a",
        "--watch-namespace=$(POD_NAMESPACE)",
        "--enable-ssl-passthrough=1",
        "--providers.redis.password=hunter2",
        "-token hunter2",
        "hunter2",
    ];

    proptest! {
        #[test]
        fn the_routing_arguments_hold_no_secret_and_survive_a_capture(
            image in prop::sample::select(&["traefik:v3", "a.test:5000/nginx-ingress", "a.test/mirror"][..]),
            arguments in prop::collection::vec(prop::sample::select(ARGUMENTS), 0..6),
        ) {
            let args = arguments.join(" ").split_whitespace().map(String::from).collect();
            let container = Container { image: image.to_owned(), args, ..Container::default() };
            let kept = Container { args: routing_arguments(&container, "edge"), ..container.clone() };
            prop_assert!(!kept.args.concat().contains("hunter2"));
            prop_assert_eq!(product_of(&kept), product_of(&container));
            prop_assert_eq!(routing_arguments(&kept, "edge"), kept.args);
        }

        #[test]
        fn the_server_is_a_program_and_never_an_address(wrapper in "(tini -- )?", folder in "(/[a-c]{1,3}/)?") {
            let runs = |line: String| runs_server(&Container { args: vec![line], ..Container::default() });
            let lines = [format!("{wrapper}{folder}argocd-server --insecure"), format!("{wrapper}proxy --to {folder}argocd-server")];
            prop_assert_eq!(lines.map(runs), [true, false]);
        }
    }
}
