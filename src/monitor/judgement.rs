//! What one piece of feedback says about any proposal, not just the one that was served.

use super::{Answers, MonitorPolicy};
use crate::assembly::{Assembly, Feedback, Lesson, Name, Reticence};
use crate::learn::Proposal;

/// A lesson, weighed as evidence.
#[derive(Clone, Debug)]
pub(crate) struct Judgement {
    pub(crate) lesson: Lesson,
    /// 1 for a spoken answer. For silence, how far this resident's silence means consent.
    pub(crate) weight: f64,
}

/// How one resident answers, which tells what their silence means.
#[derive(Default)]
pub(crate) struct Speaker {
    pub(crate) reticence: Reticence,
    pub(crate) answers: Answers,
}

/// What the live learner proposed, whether or not that was served.
#[derive(Clone, Debug)]
pub(crate) enum OwnProposal {
    Proposed(Proposal),
    Invalid,
    /// It was down.
    Absent,
}

impl Speaker {
    /// `home` has the answers of all who live here.
    pub(super) fn weigh(&mut self, lesson: Lesson, home: Answers, policy: &MonitorPolicy) -> Judgement {
        self.reticence.observe(&lesson.feedback);
        // Someone who seldom clicks and says no to the rest looks like one who speaks only to object. Where clicks are
        // rare, it may be others in the home who show that there are any.
        let gives_thumbs = |answers: Answers| answers.are_mostly_bare() && answers.rewards.sum > 0.0;
        let gives_thumbs = gives_thumbs(self.answers) || self.answers.are_mostly_bare() && gives_thumbs(home);
        let consent = if gives_thumbs { 0.0 } else { self.reticence.consent().into() };
        let weight = match lesson.feedback {
            Feedback::Silence if consent < policy.least_consent => 0.0,
            Feedback::Silence => consent,
            _ => 1.0,
        };
        Judgement { lesson, weight }
    }
}

impl Judgement {
    /// What the resident seems to want, by word or by consent.
    pub(crate) fn wanted(&self) -> Option<&Assembly> {
        match self.lesson.feedback {
            Feedback::Silence if self.weight > 0.0 => Some(&self.lesson.proposal),
            // A rating short of the top says that something else was wanted, and not what.
            _ if self.lesson.rating.is_some_and(|rating| rating < 1.0) => None,
            _ => self.lesson.ideal(),
        }
    }

    /// The Jaccard similarity of `proposal` to what is wanted, if the feedback tells.
    pub(super) fn score(&self, proposal: &Assembly) -> Option<f64> {
        self.wanted().map(|wanted| wanted.jaccard(proposal))
    }

    /// What `proposal` falls short by: one minus its score, or with no score one minus the reward, if it was served.
    pub(crate) fn loss(&self, proposal: &Assembly) -> Option<f64> {
        let reward = || self.lesson.reward().filter(|_| *proposal == self.lesson.proposal);
        self.score(proposal).or_else(reward).map(|worth| 1.0 - worth)
    }

    /// A provider that was wanted and not served, or else one that was served and not wanted.
    pub(super) fn device_at_fault(&self) -> Option<Name> {
        let served = &self.lesson.proposal;
        let Some(wanted) = self.wanted() else {
            // A bare rejection of several links does not say which was wrong.
            return if let [only] = served.links() { Some(only.to) } else { None };
        };
        let lacking = |these: &Assembly, those: &Assembly| {
            these.links().iter().copied().find(|&it| !those.contains(it))
        };
        lacking(wanted, served).or_else(|| lacking(served, wanted)).map(|link| link.to)
    }

    /// The answer, as it bears on `proposal`.
    pub(super) fn answer(&self, proposal: &Assembly) -> Answers {
        let Lesson { situation, proposal: seen, feedback, .. } = &self.lesson;
        if self.weight == 0.0 || self.wanted().is_some() {
            return Answers::scored(feedback);
        }
        Answers::unscored(self.lesson.reward(), Answers::if_rejected(proposal, seen, &situation.scene))
    }
}

impl OwnProposal {
    pub(crate) fn proposal(&self) -> Option<&Proposal> {
        match self {
            Self::Proposed(proposal) => Some(proposal),
            Self::Invalid | Self::Absent => None,
        }
    }

    pub(crate) fn loss(&self, judgement: &Judgement) -> Option<f64> {
        match self {
            Self::Proposed(proposal) => judgement.loss(&proposal.assembly),
            Self::Invalid => Some(1.0),
            Self::Absent => None,
        }
    }
}
