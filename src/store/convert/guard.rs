//! A guarded learner, as it is stored.

use super::{Storable, as_they_are, field_by_field};
use crate::LearnerError;
use crate::assembly::{LimitField, LimitSet, Link, RunClock, UnmatchedTerm};
use crate::guard::state::{
    Alerts, Announced, Cause, ClockCheck, Contender, Contenders, Contest, Evidence, Fallback, ForbiddenLinks,
    Health, HomeGuard, InOrder, Limits, Manner, Masking, Orders, Pin, Recall, Restriction, StallCheck,
    Status, Toss, Trial, Unanswered,
};
use crate::guard::{
    Action, Alert, Answered, Budget, DecisionId, GuardMode, GuardedLearner, SavedModel, Snapshot,
    SnapshotInfo, Snapshots,
};
use crate::stats::Bets;
use crate::store::{v1, v2};

/// It holds the model that was last saved, so call [`GuardedLearner::save_model`] first.
pub(crate) fn store_learner(learner: &GuardedLearner) -> v2::GuardedLearner {
    v2::GuardedLearner {
        start: learner.clock.start,
        now: learner.clock.now.store(),
        least_seconds: learner.clock.least_seconds,
        clock_check: learner.clock_check.store(),
        orders: learner.orders.store(),
        model: learner.live.last_saved.store(),
        health: learner.health.store(),
        monitors: learner.monitors.store(),
        guard: Some(learner.guard.store()),
        masking: learner.masking.store(),
        in_order: learner.in_order.store(),
        limits: learner.limits.store(),
        last_violation: learner.last_violation.store(),
        alerts: learner.alerts.store(),
        waiting: learner.waiting.decisions.store(),
        answered: learner.waiting.answered.store(),
        last_lesson: learner.last_lesson,
    }
}

/// Makes `learner`, which has just been started, go on from where it was `stored`.
pub(crate) fn restore_learner(
    learner: &mut GuardedLearner,
    stored: v2::GuardedLearner,
) -> Result<(), LearnerError> {
    let v2::GuardedLearner {
        start,
        now,
        least_seconds,
        clock_check,
        orders,
        model,
        health,
        monitors,
        guard,
        masking,
        in_order,
        limits,
        last_violation,
        alerts,
        waiting,
        answered,
        last_lesson,
    } = stored;
    learner.clock = RunClock { start, now: Storable::restore(now), least_seconds };
    learner.clock_check = Storable::restore(clock_check);
    learner.orders = Storable::restore(orders);
    learner.health = Storable::restore(health);
    learner.monitors = Storable::restore(monitors);
    if let Some(guard) = guard {
        learner.guard = Storable::restore(guard);
    }
    learner.masking = Storable::restore(masking);
    learner.in_order = Storable::restore(in_order);
    learner.limits = Storable::restore(limits);
    learner.last_violation = Storable::restore(last_violation);
    learner.alerts = Storable::restore(alerts);
    learner.waiting.decisions = Storable::restore(waiting);
    learner.waiting.answered = Storable::restore(answered);
    learner.last_lesson = last_lesson;
    learner.resume_from(Storable::restore(model))
}

as_they_are!(GuardMode, LimitField, SavedModel);

field_by_field!(Unanswered => v2::Unanswered { situation, own, served, recorded, probability, toss, other_context, was_paused, forbidden });
field_by_field!(UnmatchedTerm => v2::UnmatchedTerm { field, term, near_misses, is_reported });
field_by_field!(Restriction => v2::Restriction { forbidden, is_enforced, was_narrowed });
field_by_field!(ClockCheck => v2::ClockCheck { in_step, behind });
field_by_field!(Orders => v2::Orders { is_paused, pin });
field_by_field!(Pin => v2::Pin { version, next_try } without learner);
field_by_field!(HomeGuard => v2::Guard { feedbacks, manner, backlog, trial, trial_bets, forgetful_bets, usual_lead, fallback, recall, stall, is_newly_deployed, replaced_at, cool_down, next_rollback, snapshots } without failures);
field_by_field!(Manner => v2::Manner { correcting, silent });
field_by_field!(Evidence => v2::Evidence { judgement, cycle, seed, own, loss, toss, is_recorded, restriction });
field_by_field!(Toss => v2::Toss { challenger, chance, challenger_served });
field_by_field!(InOrder => v2::InOrder { held, late_objections, late_accepts });
field_by_field!(Masking => v2::Masking { contest, hidden_for });
field_by_field!(Fallback => v2::Fallback { contest, lasting_lead, bets, is_on });
field_by_field!(Recall => v2::Recall { changed, allowance });
field_by_field!(StallCheck => v2::StallCheck { checksum, has_ever_changed, objections, ideals, in_trouble, next_look, is_stalled });
field_by_field!(Contest => v2::Contest { for_challenger, for_live, score, variance, live_loss, challenger_loss, disagreement });
field_by_field!(Bets => v2::Bets { wealth });
field_by_field!(Contender => v2::Contender { version, contest, loss } without learner);
field_by_field!(Cause => v2::Cause { usual, live, usual_lead, repeated, heeded, forgot_at, has_stalled, is_deployed, diagnosis });
field_by_field!(Snapshot => v2::Snapshot { info, model });
field_by_field!(Snapshots => v2::Snapshots { kept, taken, last_feedbacks, suspended, suspension_end, protected });
field_by_field!(SnapshotInfo => v1::SnapshotInfo { version, parent, learner, settings, taken, feedbacks, quality, demoted, history, bytes, checksum });
field_by_field!(Alert => v1::Alert { id, kind, subjects, severity, diagnosis, certainty, detail, hotspots, actions, opened, resolved });
field_by_field!(Alerts => v1::Alerts { open, opened } without changed);
field_by_field!(Budget => v1::Budget { false_alarms, thresholds });

impl Storable for DecisionId {
    type Stored = u64;

    fn store(&self) -> Self::Stored {
        self.0
    }

    fn restore(stored: Self::Stored) -> Self {
        Self(stored)
    }
}

impl<T: Storable> Storable for Answered<T> {
    type Stored = Vec<T::Stored>;

    fn store(&self) -> Self::Stored {
        self.0.store()
    }

    fn restore(stored: Self::Stored) -> Self {
        Self(Storable::restore(stored))
    }
}

impl Storable for Limits {
    type Stored = v2::Limits;

    fn store(&self) -> Self::Stored {
        let set = self.limit_set();
        v2::Limits {
            home_limits: set.home_limits.clone(),
            fleet_limits: set.fleet_limits.clone(),
            unmatched_terms: set.unmatched_terms.store(),
            users: self.users.store(),
            replacements: self.lineage.replacements().collect(),
        }
    }

    fn restore(
        v2::Limits { home_limits, fleet_limits, unmatched_terms, users, replacements }: Self::Stored,
    ) -> Self {
        let mut limits = Self::default();
        limits.users = Storable::restore(users);
        for (heir, old) in replacements {
            limits.lineage.add(heir, old);
        }
        let unmatched_terms = Storable::restore(unmatched_terms);
        limits.replace_set(
            LimitSet { fleet_limits, home_limits, unmatched_terms, ..LimitSet::default() }.into(),
        );
        limits
    }
}

impl Storable for ForbiddenLinks {
    type Stored = Vec<Link>;

    fn store(&self) -> Self::Stored {
        self.0.clone()
    }

    fn restore(stored: Self::Stored) -> Self {
        Self(stored)
    }
}

impl Storable for Health {
    type Stored = v1::Health;

    fn store(&self) -> Self::Stored {
        v1::Health {
            relapses: self.attempt_count,
            down_until: self.is_down().then_some(self.retry_cycle),
            last_trouble: self.last_failure_cycle,
            is_unresponsive: self.status == Status::Unresponsive,
            cause: self.cause.clone(),
            retry_cycle: self.retry_cycle,
            failed_lesson_count: self.failed_lesson_count,
            last_learned_cycle: self.last_learned_cycle,
            opened_cycle: self.opened_cycle,
        }
    }

    fn restore(stored: Self::Stored) -> Self {
        let status = match stored.down_until {
            Some(_) => Status::Down,
            None if stored.is_unresponsive => Status::Unresponsive,
            None => Status::Running,
        };
        Self {
            status,
            last_failure_cycle: stored.last_trouble.or(stored.down_until),
            cause: stored.cause,
            retry_cycle: stored.down_until.unwrap_or(stored.retry_cycle),
            attempt_count: stored.relapses,
            failed_lesson_count: stored.failed_lesson_count,
            last_learned_cycle: stored.last_learned_cycle,
            opened_cycle: stored.opened_cycle,
        }
    }
}

impl Storable for Trial {
    type Stored = Option<v2::Trial>;

    fn store(&self) -> Self::Stored {
        let (contenders, cause, least_feedbacks) = match self {
            Self::Closed => return None,
            Self::Suspicion { contenders, cause, least_feedbacks } => {
                (contenders, Some(cause.store()), *least_feedbacks)
            }
            Self::Probation { contenders } => (contenders, None, 0),
        };
        let &Contenders { ref list, feedbacks, stand_in, stood_in, head_start, announced } = contenders;
        Some(v2::Trial {
            contenders: list.store(),
            feedbacks,
            stand_in,
            stood_in,
            head_start,
            announced_stand_in: announced >= Announced::StandIn,
            announced_winner: announced >= Announced::Winner,
            cause,
            least_feedbacks,
        })
    }

    fn restore(stored: Self::Stored) -> Self {
        let Some(trial) = stored else { return Self::Closed };
        let v2::Trial { feedbacks, stand_in, stood_in, head_start, least_feedbacks, .. } = trial;
        let announced = match (trial.announced_stand_in, trial.announced_winner) {
            (_, true) => Announced::Winner,
            (true, false) => Announced::StandIn,
            (false, false) => Announced::Nothing,
        };
        let list = Storable::restore(trial.contenders);
        let contenders = Contenders { list, feedbacks, stand_in, stood_in, head_start, announced };
        match trial.cause {
            Some(cause) => Self::Suspicion { contenders, cause: Storable::restore(cause), least_feedbacks },
            None => Self::Probation { contenders },
        }
    }
}

impl Storable for Action {
    type Stored = v1::Action;

    fn store(&self) -> Self::Stored {
        match *self {
            Self::StandIn { version } => v1::Action::StandIn { version },
            Self::Rollback { version, lead } => v1::Action::Rollback { version, lead },
            Self::Undo { version, lead } => v1::Action::Undo { version, lead },
            Self::KeepLearning => v1::Action::KeepLearning,
            Self::Fallback => v1::Action::Fallback,
            Self::Return => v1::Action::Return,
            Self::Restart { version } => v1::Action::Restart { version, latest: false },
            Self::RestartWithLatest => v1::Action::Restart { version: None, latest: true },
            Self::Reload => v1::Action::Reload,
            Self::Restore { version } => v1::Action::Restore { version },
            Self::Pin { version } => v1::Action::Pin { version },
            Self::Unpin => v1::Action::Unpin,
            Self::Pause => v1::Action::Pause,
            Self::Resume => v1::Action::Resume,
        }
    }

    fn restore(stored: Self::Stored) -> Self {
        match stored {
            v1::Action::StandIn { version } => Self::StandIn { version },
            v1::Action::Rollback { version, lead } => Self::Rollback { version, lead },
            v1::Action::Undo { version, lead } => Self::Undo { version, lead },
            v1::Action::KeepLearning => Self::KeepLearning,
            v1::Action::Fallback => Self::Fallback,
            v1::Action::Return => Self::Return,
            v1::Action::Restart { latest: true, .. } => Self::RestartWithLatest,
            v1::Action::Restart { version, .. } => Self::Restart { version },
            v1::Action::Reload => Self::Reload,
            v1::Action::Restore { version } => Self::Restore { version },
            v1::Action::Pin { version } => Self::Pin { version },
            v1::Action::Unpin => Self::Unpin,
            v1::Action::Pause => Self::Pause,
            v1::Action::Resume => Self::Resume,
        }
    }
}
