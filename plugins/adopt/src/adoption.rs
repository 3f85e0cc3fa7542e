//! What the rules and the plan look at: a release, and the live objects that it would own.

use std::collections::{BTreeMap, BTreeSet};

use argo_helm::Revision;
use argo_model::text::shell_quote;
use argo_model::{Kind, Meta, ObjectRef};
use argo_snapshot::{Read, ReadExt, Snapshot};

use crate::queries::{Chart, Compare, Comparison, DryRun, Listed, Listing, Outline, Pair, Rendered, Verdict};
use crate::release::Release;

/// Evidence names this many objects, or fields, before it says how many more there are.
pub(crate) const MOST_NAMED: usize = 6;

pub(crate) struct Adoption<'a> {
    pub(crate) snapshot: Snapshot<'a>,
    pub(crate) release: Release<'a>,
    pub(crate) chart: &'a Chart,
    /// What the rendered chart holds. `None` if the objects were found by label.
    pub(crate) outline: Option<&'a Outline>,
    pub(crate) members: Vec<Member<'a>>,
    /// Objects that look related, but are not adopted.
    pub(crate) outsiders: Vec<ObjectRef>,
}

/// A live object.
pub(crate) struct Member<'a> {
    pub(crate) object: ObjectRef,
    pub(crate) kind: &'a Kind,
    pub(crate) meta: &'a Meta,
    /// Its counterpart in the chart.
    pub(crate) rendered: Option<&'a Rendered>,
}

impl<'a> Member<'a> {
    pub(crate) fn new(kind: &'a Kind, meta: &'a Meta) -> Self {
        Self { object: kind.object(&meta.namespace, &meta.name), kind, meta, rendered: None }
    }
}

impl<'a> Adoption<'a> {
    /// The members that Helm would refuse.
    pub(crate) fn unmarked(&self) -> impl Iterator<Item = &Member<'a>> {
        self.members.iter().filter(|member| !self.release.missing_marks(member.meta).is_empty())
    }

    /// The release's own revisions, oldest first.
    pub(crate) fn history(&self) -> Read<Vec<Revision>> {
        argo_helm::revisions(self.snapshot, self.release.namespace, self.release.name)
    }

    /// Whether Helm's next run is a first install. In doubt it is, since that is the dangerous case.
    pub(crate) fn is_first_install(&self) -> bool {
        !self.history().is_ok_and(|history| history.iter().any(Revision::is_deployed))
    }

    /// What the release's deployed revision holds, if it has one.
    pub(crate) fn deployed(&self) -> Read<Option<&'a Listed>> {
        let deployed = self.history()?.into_iter().rfind(Revision::is_deployed);
        deployed.map(|revision| self.snapshot.ask(Listing(revision))).transpose()
    }

    /// The other releases that list members, and so would delete them. They are those that members' annotations name,
    /// and all in the namespace: `--take-ownership` rewrites annotations, and Helm before 3.2 wrote none.
    pub(crate) fn rivals(&self) -> BTreeMap<Release<'a>, Read<Vec<&Member<'a>>>> {
        let namespace = self.release.namespace;
        let neighbours = argo_helm::releases(self.snapshot, namespace).unwrap_or_default();
        let named = self.members.iter().filter_map(|member| Release::named_by(member.meta, namespace));
        let mut others: BTreeSet<_> =
            named.chain(neighbours.into_iter().map(|name| Release { name, namespace })).collect();
        others.remove(&self.release);
        let claims = others.into_iter().map(|other| (other, self.listed_by(other)));
        claims.filter(|(_, listed)| !listed.as_ref().is_ok_and(Vec::is_empty)).collect()
    }

    fn listed_by(&self, other: Release<'_>) -> Read<Vec<&Member<'a>>> {
        let history = argo_helm::revisions(self.snapshot, other.namespace, other.name)?;
        // An uninstall goes by the last revision, and an upgrade by the deployed one.
        let last = history.last().filter(|last| last.status != "uninstalled");
        let in_force = last.into_iter().chain(history.iter().rfind(|revision| revision.is_deployed()));
        let listings: Vec<_> = in_force.map(|revision| self.snapshot.ask(Listing(revision.clone()))).collect();
        let listings = listings.into_iter().collect::<Read<Vec<_>>>()?;
        Ok(self.members.iter().filter(|member| listings.iter().any(|listed| listed.has(&member.object))).collect())
    }

    /// The members that have a counterpart in the chart, each with what the API server says to applying it.
    pub(crate) fn verdicts(&self) -> Vec<(&Member<'a>, Read<&'a Verdict>)> {
        let ask = |member| Some((member, self.snapshot.ask(DryRun(self.pair(member)?))));
        self.members.iter().filter_map(ask).collect()
    }

    /// The members whose verdict is known, and that `pick` finds something in.
    pub(crate) fn judged<T>(&self, pick: impl Fn(&'a Verdict) -> Option<T>) -> Vec<(&Member<'a>, T)> {
        self.verdicts().into_iter().filter_map(|(member, verdict)| Some((member, pick(verdict.ok()?)?))).collect()
    }

    /// How the chart differs from each member that Helm has yet to take. For the others it is an ordinary upgrade.
    pub(crate) fn comparisons(&self) -> Read<Vec<(&Member<'a>, &'a Comparison)>> {
        let deployed = self.deployed().if_readable()?.flatten();
        let new = self.members.iter().filter(|member| !deployed.is_some_and(|listed| listed.has(&member.object)));
        let asked: Vec<_> = new.filter_map(|member| Some((member, self.comparison(member)?))).collect();
        asked.into_iter().map(|(member, comparison)| Ok((member, comparison?))).collect()
    }

    /// How the chart differs from one member, if it has a counterpart there.
    pub(crate) fn comparison(&self, member: &Member<'_>) -> Option<Read<&'a Comparison>> {
        Some(self.snapshot.ask(Compare(self.pair(member)?)))
    }

    fn pair(&self, member: &Member<'_>) -> Option<Pair> {
        Some(self.chart.pair(member.rendered?, member.kind, &member.object))
    }

    /// The command that makes the checks which take the chart, unless it was given.
    pub(crate) fn chart_check_command(&self) -> Option<String> {
        let (name, namespace) = (shell_quote(self.release.name), shell_quote(self.release.namespace));
        let render = self.release.helm("template", "CHART", "");
        self.outline
            .is_none()
            .then(|| format!("{render} | kubectl argo-adopt --release {name} -n {namespace} -f - --dry-run"))
    }

    /// A Helm command that installs or upgrades the release.
    pub(crate) fn upgrade_command(&self, flags: &str) -> String {
        let arguments = format!("CHART {flags}");
        self.release.helm("upgrade --install", arguments.trim_end(), &self.snapshot.connection().context)
    }
}
