//! The objects that take part in routing, cut down to the fields that matter and to none that can hold a secret.

pub(crate) mod gateway;
pub(crate) mod ingress;
pub(crate) mod openshift;
pub(crate) mod service;
pub(crate) mod traefik;
pub(crate) mod workload;
