//! A lesson as a source, for a learner that learns from rewards alone. It cannot be told what is wanted, so it tries
//! until it has found that.

use super::source::{Input, Response};
use super::{Answer, Decider, Observer, Source};
use crate::LearnerError;
use crate::assembly::{Assembly, Feedback, Reply, Scene, Situation, Time, mix};
use crate::format::{Role, Step};
use crate::guard::{Decision, Request};
use crate::learn::Proposal;

/// It has learned a lesson once it has proposed what is wanted this many times running, and would do so again.
const STREAK: usize = 10;
/// Enough for one that explores a twentieth of the time to come upon each assembly ten times.
const TRIES_FOR_EACH_ASSEMBLY: usize = 200;
/// Among more than this, no learner can be expected to hit on one, and it gets only a few tries.
const MOST_ASSEMBLIES: usize = 20;
const TRIES_AMONG_TOO_MANY: usize = 500;

pub(crate) struct Tries<'a> {
    situation: &'a Situation,
    reply: &'a Reply,
    wanted: &'a Assembly,
    dice: u64,
    /// It is tried at least so often, and at most.
    least: usize,
    most: usize,
    tried: usize,
    streak: usize,
    is_learned: bool,
    first: Proposal,
}

impl<'a> Tries<'a> {
    /// Nothing, unless `step` answers the learner's own proposal with something in mind.
    pub(crate) fn of(step: &'a Step, dice: u64) -> Option<Self> {
        let Role::Lesson { reply, served: None, .. } = &step.role else { return None };
        let (situation, wanted, least) = (&step.situation, step.ideal()?, step.lessons());
        let more = assemblies(&situation.scene)
            .map_or(TRIES_AMONG_TOO_MANY, |count| count * TRIES_FOR_EACH_ASSEMBLY);
        Some(Self {
            situation,
            reply,
            wanted,
            dice,
            least,
            most: least + more,
            tried: 0,
            streak: 0,
            is_learned: false,
            first: Proposal::default(),
        })
    }

    /// Whether trying at random would come upon what is wanted.
    pub(crate) fn is_within_reach(&self) -> bool {
        assemblies(&self.situation.scene).is_some()
    }

    /// Returns what was served at the first try.
    pub(crate) fn play(
        mut self,
        learner: &mut impl Decider,
        observer: &mut impl Observer,
    ) -> Result<Proposal, LearnerError> {
        while super::step(&mut self, learner, observer)? {}
        Ok(self.first)
    }

    fn request(&self) -> Request<'a> {
        Request { situation: self.situation, recorded: None }
    }
}

impl Source for Tries<'_> {
    fn next_input(&mut self) -> Option<Input<'_>> {
        (!self.is_learned && self.tried < self.most).then(|| Input::Request(self.request()))
    }

    fn respond(&mut self, decision: &Decision) -> Response<'_> {
        if self.tried == 0 {
            self.first = Proposal::new(decision.served.clone());
        }
        self.streak = if decision.served == *self.wanted { self.streak + 1 } else { 0 };
        self.is_learned = self.streak > STREAK && self.tried >= self.least;
        self.tried += 1;
        let answer = match self.reply.on_a_roll(&decision.served, mix(self.dice, decision.at.cycle)) {
            // One more lesson might be the one that sends it off to explore.
            _ if self.is_learned => Answer::Never,
            Feedback::Modify(_) => Answer::Now(Feedback::Reject),
            feedback => Answer::Now(feedback),
        };
        Response { request: self.request(), truth: None, insight: None, answer }
    }

    fn next_time(&mut self) -> Option<Time> {
        self.situation.time
    }
}

/// At most how many assemblies `scene` allows. Nothing, if that is too many.
fn assemblies(scene: &Scene) -> Option<usize> {
    scene.needs().iter().try_fold(1usize, |count, need| {
        let offers = need.offers.len();
        let ways = if need.capacity > 1 { 1usize.checked_shl(offers as u32)? } else { offers + 1 };
        count.checked_mul(ways).filter(|&count| count <= MOST_ASSEMBLIES)
    })
}
