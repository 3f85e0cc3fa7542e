//! The kinds of controller, and the habits that set them apart.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Product {
    Nginx,
    Traefik,
    Alb,
    F5,
    OpenShift,
    Gateway,
    Unknown,
}

impl Product {
    /// Whether its patterns are PCRE's, which look around, rather than RE2's.
    pub(crate) fn has_pcre(self) -> bool {
        matches!(self, Self::Nginx | Self::F5 | Self::Unknown)
    }

    /// The status that it answers with when a route's Service is missing.
    pub(crate) fn status_without_backend(self) -> &'static str {
        match self {
            Self::Nginx | Self::Alb | Self::OpenShift => "503",
            Self::Traefik => "404, or the next route that matches",
            Self::F5 => "502",
            Self::Gateway => "500",
            Self::Unknown => "an error",
        }
    }

    /// The status that it answers with when a route's Service has no endpoint.
    pub(crate) fn status_without_endpoint(self) -> &'static str {
        match self {
            Self::Nginx | Self::Alb | Self::OpenShift | Self::Gateway => "503",
            Self::Traefik => "503 or 404",
            Self::F5 => "502",
            Self::Unknown => "an error",
        }
    }

    /// Whether it picks the closest host first, and then looks only at the paths of that host.
    pub(crate) fn picks_host_first(self) -> bool {
        matches!(self, Self::Nginx | Self::F5)
    }
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nginx => "ingress-nginx",
            Self::Traefik => "Traefik",
            Self::Alb => "the ALB",
            Self::F5 => "F5 NGINX",
            Self::OpenShift => "the OpenShift router",
            Self::Gateway => "the Gateway",
            Self::Unknown => "the controller",
        })
    }
}
