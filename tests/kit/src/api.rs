//! Reads from the API server through the lab's proxy socket, which is cheap enough to poll.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use serde_json::Value;

use crate::Lab;
use crate::wait::PATIENCE;

const DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

impl Lab {
    /// The answer at an API path, or `None` for a 404.
    pub(crate) fn read(&self, path: &str) -> Option<Value> {
        self.read_as(path, "application/json")
    }

    /// The API path of a kind, named in any way that kubectl takes. `None` if the cluster has no such kind.
    pub(crate) fn collection_path(&self, namespace: &str, kind: &str) -> Option<String> {
        let (name, wanted_group) = kind.split_once('.').map_or((kind, None), |(name, group)| (name, Some(group)));
        ["/api", "/apis"].into_iter().find_map(|root| {
            let discovery = self.read_as(root, DISCOVERY)?;
            items(&discovery["items"]).find_map(|group| {
                let group_name = text(&group["metadata"]["name"]);
                if wanted_group.is_some_and(|wanted| wanted != group_name) {
                    return None;
                }
                items(&group["versions"]).find_map(|version| {
                    let resource = items(&version["resources"]).find(|resource| answers_to(resource, name))?;
                    let in_namespace = resource["scope"] == "Namespaced" && !namespace.is_empty();
                    let scope = if in_namespace { ["namespaces", namespace] } else { ["", ""] };
                    let parts =
                        [root, group_name, text(&version["version"]), scope[0], scope[1], text(&resource["resource"])];
                    Some(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/"))
                })
            })
        })
    }

    // HTTP/1.0 has no chunks and no keep-alive, so the body is simply the rest of the stream.
    fn read_as(&self, path: &str, accept: &str) -> Option<Value> {
        let mut stream = UnixStream::connect(self.dir().join("api.sock")).expect("the lab's API proxy is up");
        stream.set_read_timeout(Some(PATIENCE)).expect("a time-out");
        let request = format!("GET {path} HTTP/1.0\r\nHost: localhost\r\nAccept: {accept}\r\n\r\n");
        stream.write_all(request.as_bytes()).expect("the request is sent");
        let mut response = String::new();
        stream.read_to_string(&mut response).expect("the API server answers");
        match (response.split(' ').nth(1), response.split_once("\r\n\r\n")) {
            (Some("200"), Some((_, body))) => Some(serde_json::from_str(body).expect("the API server sends JSON")),
            (Some("404"), _) => None,
            _ => panic!("GET {path} failed:\n{response}"),
        }
    }
}

fn answers_to(resource: &Value, name: &str) -> bool {
    [&resource["resource"], &resource["singularResource"], &resource["responseKind"]["kind"]]
        .into_iter()
        .chain(items(&resource["shortNames"]))
        .any(|known| text(known).eq_ignore_ascii_case(name))
}

pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
