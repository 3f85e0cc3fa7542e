//! What the plugins asked of the API server, by the server's own account.

use serde_json::Value;

use crate::Lab;
use crate::api::text;

impl Lab {
    /// Every request so far that came from neither kubectl, Helm nor the lab itself, as `VERB URI`.
    /// In a shared lab, give the run a [user](Lab::user) of its own and name it here; the administrator is `admin`.
    pub fn plugin_requests(&self, user: &str) -> Vec<String> {
        let log = std::fs::read_to_string(self.dir().join("audit.log")).expect("a lab with the audit option");
        // The last line may be half written.
        let events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events
            .filter(|event| text(&event["user"]["username"]).rsplit(':').next() == Some(user))
            .filter(|event| {
                !["kubectl/", "helm/", "Helm/"].iter().any(|tool| text(&event["userAgent"]).starts_with(tool))
            })
            .map(|event| format!("{} {}", text(&event["verb"]), text(&event["requestURI"])))
            .collect()
    }

    /// Those of [`Lab::plugin_requests`] that could change something.
    pub fn plugin_writes(&self, user: &str) -> Vec<String> {
        let mut requests = self.plugin_requests(user);
        requests.retain(|request| {
            let reads = ["get ", "list ", "watch "].iter().any(|verb| request.starts_with(verb));
            !(reads || request.contains("dryRun=All") || request.contains("/selfsubject"))
        });
        requests
    }
}
