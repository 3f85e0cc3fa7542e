//! Whether a plan may run.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;

use argo_model::text::list;
use argo_plan::{Assessed, Plan, Risk, Step};
use argo_report::Tone;

use crate::ChangeFlags;
use crate::output::Output;

/// The answer to "may this plan run?".
pub(crate) enum Verdict {
    /// Flags, or an earlier answer, cover it.
    Covered,
    /// A person has just agreed. That took time, so the cluster is read again before anything is written.
    Agreed,
    /// A person said no.
    Declined,
    /// Nobody can be asked, and these arguments are lacking.
    Lacking(Vec<String>),
    /// An object that `--yes` was given for has since been replaced by this namesake.
    Replaced(String),
}

/// The consent given so far in one run.
pub(crate) struct Consent<'a> {
    flags: &'a ChangeFlags,
    is_interactive: bool,
    /// The steps that were agreed to, by the name of their target.
    agreed: HashMap<String, Vec<Step>>,
}

impl<'a> Consent<'a> {
    pub(crate) fn new(flags: &'a ChangeFlags, is_interactive: bool) -> Self {
        Self { flags, is_interactive, agreed: HashMap::new() }
    }

    /// Whether every step has been agreed to as it is.
    pub(crate) fn covers(&self, plan: &Plan) -> bool {
        plan.refusals.is_empty()
            && plan.steps.iter().all(|step| self.earlier(step).any(|agreed| step.is_covered_by(agreed)))
    }

    /// The arguments that would let the plan run with no questions.
    pub(crate) fn arguments_for(&self, plan: &Plan) -> Vec<String> {
        let risks = self.unallowed(plan).into_iter().map(|risk| format!("--allow={risk}"));
        risks.chain(["--yes".to_owned()]).collect()
    }

    /// Gets consent for a plan that has been shown.
    pub(crate) fn seek(&mut self, plan: &Assessed) -> anyhow::Result<Verdict> {
        let unallowed = self.unallowed(plan);
        let verdict = if self.flags.yes && unallowed.is_empty() {
            match plan.steps.iter().find(|step| self.earlier(step).any(|agreed| is_namesake(step, agreed))) {
                Some(step) => return Ok(Verdict::Replaced(step.target.reference().to_string())),
                None => Verdict::Covered,
            }
        } else if self.flags.yes || !self.is_interactive {
            return Ok(Verdict::Lacking(self.arguments_for(plan)));
        } else {
            let _ = writeln!(std::io::stderr());
            if !ask("Apply this plan?")? {
                return Ok(Verdict::Declined);
            }
            for risk in unallowed {
                // Apart from the prompt, which is drawn again once it is answered and so has to fit one line.
                Output::default().aside(|page| page.paragraph(0, Tone::Caution, &loss(plan, risk)));
                if !ask(&format!("Allow `{risk}`?"))? {
                    return Ok(Verdict::Declined);
                }
            }
            Verdict::Agreed
        };
        for step in &plan.steps {
            self.agreed.entry(step.target.name.clone()).or_default().push(step.clone());
        }
        Ok(verdict)
    }

    fn earlier(&self, step: &Step) -> impl Iterator<Item = &Step> {
        self.agreed.get(&step.target.name).into_iter().flatten()
    }

    fn unallowed(&self, plan: &Plan) -> BTreeSet<Risk> {
        plan.risks().into_iter().filter(|risk| !self.flags.allow.contains(risk)).collect()
    }
}

/// Names what would be lost, so that nobody has to scroll back to know what they agree to.
fn loss(plan: &Plan, risk: Risk) -> String {
    let risky = plan.steps.iter().filter(|step| step.risks.contains(&risk));
    let lost =
        plan.lost.get(&risk).map_or_else(|| list(risky.flat_map(|step| &step.at_stake), 3), |lost| list(lost, 3));
    let way_out = if risk == Risk::Delete && !plan.precautions.is_empty() {
        " Retain, above, keeps a volume's data."
    } else {
        ""
    };
    format!("It {}: {lost}.{way_out}", risk.meaning())
}

fn is_namesake(step: &Step, agreed: &Step) -> bool {
    let (now, then) = (&step.target, &agreed.target);
    now.reference() == then.reference()
        && now.context == then.context
        && now.uid.is_some()
        && then.uid.is_some()
        && now.uid != then.uid
}

/// Reads a whole line, so that one stray key can neither agree nor answer the next question too.
fn ask(question: &str) -> anyhow::Result<bool> {
    let answer =
        dialoguer::Input::<String>::new().with_prompt(format!("{question} [y/N]")).allow_empty(true).interact()?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
