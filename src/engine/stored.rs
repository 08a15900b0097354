//! The engine's types, as they are stored.

use super::digest::Digest;
use super::grader::Ungraded;
use super::loss_log::LossLog;
use super::losses::Setting;
use super::playback::Labelled;
use super::{Curve, Engagement, Event, ExpectationResult, Happening, HomeRun, Loss, Losses, Shadow, Tally};
use crate::LearnerError;
use crate::guard::GuardEvent;
use crate::store::{Storable, field_by_field, restore_learner, store_learner, v1, v2};

impl HomeRun {
    pub(crate) fn store(&self) -> (v2::GuardedLearner, v2::Grades) {
        let grades = v2::Grades {
            tally: self.grader.tally.store(),
            ungraded: self.grader.ungraded.store(),
            answered: self.grader.answered.store(),
            losses: self.grader.losses.store(),
            digest: self.digest.chain,
            feedback_digest: self.digest.feedback_sum,
        };
        (store_learner(&self.learner), grades)
    }

    /// Makes a run that has just been started go on from where it was stored.
    pub(crate) fn restore(
        &mut self,
        learner: v2::GuardedLearner,
        grades: v2::Grades,
    ) -> Result<(), LearnerError> {
        self.grader.tally = Storable::restore(grades.tally);
        self.grader.ungraded = Storable::restore(grades.ungraded);
        self.grader.answered = Storable::restore(grades.answered);
        self.grader.losses = Storable::restore(grades.losses);
        self.digest = Digest { chain: grades.digest, feedback_sum: grades.feedback_digest };
        restore_learner(&mut self.learner, learner)
    }
}

field_by_field!(Tally => v1::Tally { cycles, home_seconds, jaccard, exact, true_jaccard, curve, rules_curve, answers, acceptance_curve, best, best_curve, engagement, group_engagement, engagement_curve, alerts, diagnoses, rollbacks, snapshots, restarts, fallback_cycles, trial_cycles, blocked_links, forbidden_links, stray_answers, early_answers, learner_failures, invalid_proposals, unplanted_failure, timed_out, homes_lost, observed, shadow } without gauges);
field_by_field!(Engagement => v2::Engagement { wishes, requests, trained, residents, reacting, stopped, away });
field_by_field!(Curve => v1::Curve { doublings, is_by_day, steps });
field_by_field!(Shadow => v1::Shadow { same, better, level, worse, unjudged, candidate, production });
field_by_field!(ExpectationResult => v1::ExpectationResult { expectation, passed, failed, inconclusive, figure, first_failed_home });
field_by_field!(Event => v1::Event { home, home_name, at, what });
field_by_field!(Ungraded => v2::Ungraded { at, served, recorded, had_a_truth, if_rejected, setting, by_rules });
field_by_field!(Setting => v2::Setting { room, resident, part_of_the_day });
field_by_field!(LossLog => v2::LossLog { recent, last_block, earlier, open, resolved } without classes, classified);
field_by_field!(Loss => v2::Loss { cycles, lost, unavoidable });
field_by_field!(Labelled => v2::Labelled { label, decision, seen });

impl Storable for Losses {
    type Stored = v2::Losses;

    fn store(&self) -> Self::Stored {
        let places = self.places.iter().map(|(&place, loss)| (place, loss.store())).collect();
        v2::Losses { all: self.all.store(), places }
    }

    fn restore(v2::Losses { all, places }: Self::Stored) -> Self {
        let places = places.into_iter().map(|(place, loss)| (place, Loss::restore(loss))).collect();
        Self { all: Loss::restore(all), places }
    }
}

impl Storable for Happening {
    type Stored = v1::Happening;

    fn store(&self) -> Self::Stored {
        match self {
            &Self::Planted { event, ref detail, scripted, days } => {
                v1::Happening::Planted { event, detail: detail.clone(), scripted, days }
            }
            &Self::Reacted { who, reaction } => v1::Happening::Reacted { who, reaction },
            Self::Guard(GuardEvent::AlertOpened(it)) => v1::Happening::AlertOpened(it.store()),
            Self::Guard(GuardEvent::AlertUpdated(it)) => v1::Happening::AlertUpdated(it.store()),
            Self::Guard(GuardEvent::AlertResolved(it)) => v1::Happening::AlertResolved(it.store()),
            Self::Guard(GuardEvent::Acted(it)) => v1::Happening::Acted(it.store()),
            Self::Guard(GuardEvent::Advised(it)) => v1::Happening::Advised(it.store()),
        }
    }

    fn restore(stored: Self::Stored) -> Self {
        match stored {
            v1::Happening::Planted { event, detail, scripted, days } => {
                Self::Planted { event, detail, scripted, days }
            }
            v1::Happening::Reacted { who, reaction } => Self::Reacted { who, reaction },
            v1::Happening::AlertOpened(it) => Self::Guard(GuardEvent::AlertOpened(Storable::restore(it))),
            v1::Happening::AlertUpdated(it) => Self::Guard(GuardEvent::AlertUpdated(Storable::restore(it))),
            v1::Happening::AlertResolved(it) => Self::Guard(GuardEvent::AlertResolved(Storable::restore(it))),
            v1::Happening::Acted(it) => Self::Guard(GuardEvent::Acted(Storable::restore(it))),
            v1::Happening::Advised(it) => Self::Guard(GuardEvent::Advised(Storable::restore(it))),
        }
    }
}
