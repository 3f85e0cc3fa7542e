//! The node ports and addresses that Services hold, each of which only one in a cluster can have.

use argo_model::{KindView, Meta, ObjectRef, kinds, view, views};
use argo_snapshot::{Read, Scope, Snapshot};

views! {
    struct Service { metadata: Meta, spec: Spec, }
    struct Spec {
        #[serde(rename = "clusterIPs")]
        addresses: Vec<String>,
        ports: Vec<Port>,
        health_check_node_port: Option<u16>,
    }
    struct Port { node_port: Option<u16>, }
}

view!(Service, "service-allocations", kinds::SERVICE);

/// The other Service that holds what the API server's refusal of `refused` names, with that port or address.
pub(crate) fn holder(cluster: Snapshot<'_>, refused: &ObjectRef, refusal: &str) -> Read<Option<(ObjectRef, String)>> {
    let named: Vec<&str> = refusal.split([' ', '"']).map(|word| word.trim_end_matches(':')).collect();
    Ok(cluster.list::<Service>(&Scope::all())?.iter().filter(|it| it.reference() != *refused).find_map(|service| {
        let Spec { addresses, ports, health_check_node_port } = &service.spec;
        let ports = ports.iter().filter_map(|it| it.node_port).chain(*health_check_node_port).map(|it| it.to_string());
        Some((service.reference(), ports.chain(addresses.iter().cloned()).find(|held| named.contains(&&**held))?))
    }))
}
