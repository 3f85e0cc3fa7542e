//! The checks that work on the route model, whichever the controller. Conflicts are in `edges`.

mod backend_missing;
mod insecure_flag;
mod restart_pending;
pub(crate) mod subpath;
pub(crate) mod tls_matrix;

use crate::edges::Edge;
use crate::inventory::Inventory;
use crate::problem::Problems;
use crate::route::{Backend, Host, Route};
use crate::server::Server;

type Check = for<'a> fn(&Scene<'_, 'a>, &mut Problems<'a>);

const RULES: &[Check] =
    &[insecure_flag::check, tls_matrix::check, restart_pending::check, subpath::check, backend_missing::check];

pub(crate) fn check<'a>(scene: &Scene<'_, 'a>, problems: &mut Problems<'a>) {
    RULES.iter().for_each(|check| check(scene, problems));
}

/// What a rule sees.
pub(crate) struct Scene<'s, 'a> {
    pub(crate) inventory: &'s Inventory<'a>,
    pub(crate) edges: &'s [Edge<'a>],
    pub(crate) servers: &'s [Server<'a>],
}

/// One way from a controller to a backend.
#[derive(Clone, Copy)]
pub(crate) struct Leg<'s, 'a> {
    pub(crate) edge: &'s Edge<'a>,
    pub(crate) route: &'s Route<'a>,
    pub(crate) backend: &'s Backend<'a>,
}

impl<'s, 'a> Scene<'s, 'a> {
    fn legs(&self) -> impl Iterator<Item = Leg<'s, 'a>> + use<'s, 'a> {
        let routes = self.edges.iter().flat_map(|edge| edge.routes.iter().map(move |route| (edge, route)));
        routes.flat_map(|(edge, route)| route.backends.iter().map(move |backend| Leg { edge, route, backend }))
    }

    /// The ways by which a request can reach a server.
    fn legs_to(&self, server: &Server<'a>) -> Vec<Leg<'s, 'a>> {
        self.legs().filter(|leg| leg.route.forwards() && server.is_behind(leg.backend)).collect()
    }

    fn hosts_of(&self, server: &Server<'a>) -> Vec<Host> {
        self.legs_to(server).iter().map(|leg| leg.route.matcher.host.clone()).collect()
    }
}
