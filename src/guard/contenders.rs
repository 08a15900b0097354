//! The snapshots in a trial, each in a contest with the live model.

use smallvec::SmallVec;

use super::contest::Contest;
use super::evidence::{Evidence, Method, Toss};
use super::policy::Policy;
use super::snapshots::SnapshotFailure;
use super::{LiveModel, Snapshots};
use crate::LearnerError;
use crate::assembly::{Assembly, Situation};
use crate::learn::{Learner, Proposal};
use crate::stats::Mean;

#[derive(Default)]
pub(crate) struct Contenders {
    /// The last snapshot from before the trouble comes first.
    pub(crate) list: Vec<Contender>,
    /// How many they have been scored on.
    pub(crate) feedbacks: u64,
    /// The version of the one that is trusted over the live model for now.
    pub(crate) stand_in: Option<u32>,
    /// The feedbacks for which one has been.
    pub(crate) stood_in: u64,
    /// What is added to each one's lead when it comes to serving, for signs that are no proof.
    pub(crate) head_start: f64,
    pub(crate) announced: Announced,
}

pub(crate) struct Contender {
    pub(crate) version: u32,
    /// `None` until [`Contenders::load`] has been called.
    pub(crate) learner: Option<Box<dyn Learner>>,
    pub(crate) contest: Contest,
    /// Over all its feedback, and not only where it disagreed.
    pub(crate) loss: Mean,
}

/// How much of a trial has been told. Each thing is told once.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) enum Announced {
    #[default]
    Nothing,
    StandIn,
    Winner,
}

/// A snapshot that is proved better than the live model.
#[derive(Clone, Copy)]
pub(super) struct Winner {
    pub(super) version: u32,
    pub(super) lead: f64,
}

impl Contenders {
    /// They must be loaded before they are scored.
    pub(super) fn new(contests: impl IntoIterator<Item = (u32, Contest)>) -> Self {
        let contender =
            |(version, contest)| Contender { version, learner: None, contest, loss: Mean::default() };
        Self { list: contests.into_iter().map(contender).collect(), ..Self::default() }
    }

    /// Starts a learner for each. One that cannot be loaded is out.
    pub(super) fn load(
        &mut self,
        snapshots: &Snapshots,
        live: &LiveModel,
        failures: &mut Vec<SnapshotFailure>,
    ) {
        self.try_each(SnapshotFailure::NOT_RESTORED, failures, |contender| {
            let snapshot =
                snapshots.get(contender.version).ok_or_else(|| LearnerError::new("it is no longer kept"))?;
            contender.learner = Some(live.load(snapshot)?);
            Ok(())
        });
    }

    /// Scores each, and counts the `bets` that are settled. One that fails is out.
    pub(super) fn hear(
        &mut self,
        evidence: &Evidence,
        method: Method,
        bets: &mut u64,
        policy: &Policy,
        failures: &mut Vec<SnapshotFailure>,
    ) {
        self.feedbacks += 1;
        self.stood_in += u64::from(self.stand_in.is_some());
        self.try_each(SnapshotFailure::ON_TRIAL, failures, |contender| {
            let proposal = evidence.query_learner(contender.learner())?;
            proposal.validate(&evidence.situation().scene)?;
            let proposal = proposal.assembly;
            *bets += u64::from(contender.contest.hear(evidence, &proposal, method, &policy.contest));
            evidence.add_loss(&proposal, &mut contender.loss, policy.cause.memory_feedbacks);
            Ok(())
        });
    }

    /// Trusts the best, if it is far enough ahead with this `head_start`.
    pub(super) fn choose_stand_in(&mut self, head_start: f64, method: Method, policy: &Policy) {
        self.head_start = head_start;
        let bar = match self.stand_in {
            _ if method == Method::Experiment => 0.0,
            Some(_) => policy.trial.holding_lead,
            None => policy.trial.clear_lead,
        };
        let best = self.best_first(policy).into_iter().next();
        self.stand_in = best.filter(|&(lead, _)| lead > bar).map(|(_, it)| it.version);
    }

    /// What the stand-in proposes, if there is one. If it fails, it is out.
    pub(super) fn serve(
        &mut self,
        situation: &Situation,
        seed: u64,
        failures: &mut Vec<SnapshotFailure>,
    ) -> Option<Proposal> {
        self.ask(self.stand_in?, situation, seed, failures)
    }

    /// Tosses a coin between the live model's `own` proposal and that of the best snapshot to disagree with it.
    /// One that has been plainly beaten is left out, since serving it would only do harm.
    pub(super) fn toss(
        &mut self,
        own: &Assembly,
        situation: &Situation,
        seed: u64,
        policy: &Policy,
        failures: &mut Vec<SnapshotFailure>,
    ) -> Option<(Toss, Proposal)> {
        let ranked: Vec<_> =
            self.best_first(policy).into_iter().map(|(lead, it)| (lead, it.version)).collect();
        for (place, (lead, version)) in ranked.into_iter().enumerate() {
            if lead > -policy.trial.beaten_lead
                && let Some(proposal) =
                    self.ask(version, situation, seed, failures).filter(|it| it.assembly != *own)
            {
                // A better snapshot agrees with the live model, so this one is only being looked at.
                let lead = if place == 0 { lead } else { f64::NEG_INFINITY };
                return Some((Toss::new(proposal.assembly.clone(), lead, seed, &policy.trial), proposal));
            }
        }
        None
    }

    /// Takes a snapshot out of the trial. It is still kept, since the failure may have been a passing one.
    pub(super) fn remove(&mut self, failure: SnapshotFailure, failures: &mut Vec<SnapshotFailure>) {
        self.list.retain(|contender| Some(contender.version) != failure.version);
        self.stand_in = self.stand_in.filter(|&version| Some(version) != failure.version);
        failures.push(failure);
    }

    /// The stand-in, if it is clearly ahead of the live model with no head start.
    pub(super) fn leader(&self, policy: &Policy) -> Option<&Contender> {
        let serving = self.list.iter().find(|contender| Some(contender.version) == self.stand_in);
        serving.filter(|it| it.contest.lead_in_errors(&policy.contest) > policy.trial.clear_lead)
    }

    pub(super) fn contests(&self) -> impl Iterator<Item = &Contest> {
        self.list.iter().map(|contender| &contender.contest)
    }

    /// Returns whether `news` had not been told yet.
    pub(super) fn announce(&mut self, news: Announced) -> bool {
        let is_new = self.announced < news;
        if is_new {
            self.announced = news;
        }
        is_new
    }

    /// Each with its lead and head start. An older one must be some way ahead of a newer to come before it.
    fn best_first(&self, policy: &Policy) -> SmallVec<(f64, &Contender), 4> {
        let lead = |it: &Contender| it.contest.lead_in_errors(&policy.contest) + self.head_start;
        let mut ranked: SmallVec<_, 4> =
            self.list.iter().enumerate().map(|(age, it)| (age, lead(it), it)).collect();
        let merit = |&(age, lead, _): &(usize, f64, &Contender)| lead - policy.trial.age_penalty * age as f64;
        ranked.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        ranked.into_iter().map(|(_, lead, it)| (lead, it)).collect()
    }

    fn ask(
        &mut self,
        version: u32,
        situation: &Situation,
        seed: u64,
        failures: &mut Vec<SnapshotFailure>,
    ) -> Option<Proposal> {
        let proposal = self.list.iter().find(|it| it.version == version)?.propose(situation, seed);
        let fail =
            |error| self.remove(SnapshotFailure::of(version, SnapshotFailure::ON_TRIAL, error), failures);
        proposal.map_err(fail).ok()
    }

    /// Does `work` with each, and removes those for which it fails in the way that `what` says.
    fn try_each(
        &mut self,
        what: &'static str,
        failures: &mut Vec<SnapshotFailure>,
        mut work: impl FnMut(&mut Contender) -> Result<(), LearnerError>,
    ) {
        let failed = self
            .list
            .iter_mut()
            .filter_map(|it| Some(SnapshotFailure::of(it.version, what, work(it).err()?)));
        for failure in failed.collect::<Vec<_>>() {
            self.remove(failure, failures);
        }
    }
}

impl Contender {
    fn learner(&self) -> &dyn Learner {
        self.learner.as_deref().expect("contenders are loaded before they are asked")
    }

    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        let proposal = self.learner().propose(situation, seed)?;
        proposal.validate(&situation.scene)?;
        Ok(proposal)
    }
}
