//! One home's life under one kind of guard, with its true loss cycle by cycle.

use std::collections::BTreeMap;
use std::ops::Range;

use super::naive::NaiveGuard;
use super::{FOLLOWED, ONSET, Protection, YEAR};
use crate::Error;
use crate::assembly::{Assembly, Feedback, Moment, Name, Time};
use crate::engine::{Answer, Happening, HomeRun, LateAnswer, Observer, Served, SimulatedHome};
use crate::format::Timeline;
use crate::guard::{Alert, Decision, DecisionId, GuardMode, Setup};
use crate::interrupt::check_interrupt;
use crate::monitor::{AlertKind, Severity, group_label};
use crate::stats::Mean;

/// A fault is severe if it adds this much to the loss, over some stretch of [`STRETCH`] cycles.
const SEVERE: f64 = 0.3;
const STRETCH: usize = 30;

#[derive(Default)]
pub(super) struct Twin {
    /// The true loss on each day.
    days: Vec<Mean>,
    /// The same for each group, by `attribute` and `group`.
    groups: BTreeMap<(Name, Name), Vec<Mean>>,
    pub(super) alerts: Vec<AlertHistory>,
    /// Each day on which an alert opened or gained a subject, with the alert's place and that subject.
    news: Vec<(u32, usize, Option<Name>)>,
    pub(super) rollbacks: u64,
    /// The cycles that are followed after the onset.
    followed: BTreeMap<CycleKey, Followed>,
    /// The losses that feedback has told of since the last step.
    heard: Vec<f64>,
    /// What was served in the cycles whose feedback comes late.
    waiting: BTreeMap<DecisionId, Assembly>,
}

pub(super) struct AlertHistory {
    /// As it stood at the end of the cycle in which it opened.
    pub(super) first: Alert,
    pub(super) last: Alert,
}

/// When it was, and whose. Residents who react do not ask the same things of two twins.
type CycleKey = (Option<i64>, Option<Name>);

struct Followed {
    true_loss: f64,
    has_feedback: bool,
}

impl Twin {
    pub(super) fn live(
        setup: &Setup,
        timeline: &Timeline,
        id: u64,
        protection: Protection,
    ) -> Result<Self, Error> {
        let mode = if protection == Protection::Guard { GuardMode::On } else { GuardMode::Off };
        let setup = Setup { guard: Some(mode), ..setup.clone() };
        let (mut run, mut home) =
            (HomeRun::start_in(&setup, timeline, id)?, SimulatedHome::new(&setup, timeline, id));
        let mut twin = Self { days: vec![Mean::default(); timeline.days as usize], ..Self::default() };
        let mut naive = NaiveGuard::default();
        while run.step(&mut home, &mut twin)? {
            check_interrupt()?;
            for loss in twin.heard.drain(..).filter(|_| protection == Protection::Naive) {
                twin.rollbacks += u64::from(naive.hear(loss, &mut run.learner)?);
            }
        }
        run.grader.tally.check_learner()?;
        Ok(twin)
    }

    /// A `count` over its life as a yearly rate.
    pub(super) fn per_year(&self, count: u64) -> f64 {
        count as f64 * f64::from(YEAR) / self.days.len() as f64
    }

    pub(super) fn error(&self, days: Range<u32>) -> Option<f64> {
        self.days.iter().take(days.end as usize).skip(days.start as usize).copied().sum::<Mean>().get()
    }

    /// How many days after the onset an alert first named `subject`. With none, the first warning on quality counts.
    pub(super) fn first_news(&self, subject: Option<Name>) -> Option<(u32, &AlertHistory)> {
        let mut followed = self.news.iter().filter(|&&(day, ..)| is_followed(Some(day)));
        let &(day, at, _) = followed.find(|&&(_, at, named)| match (subject, &self.alerts[at].first) {
            (Some(subject), _) => named.is_some_and(|named| Alert::is_called(named, subject)),
            (None, alert) => {
                matches!(alert.kind, AlertKind::QualityDrop | AlertKind::AcceptanceDrop)
                    && alert.severity >= Severity::Warning
            }
        })?;
        Some((day - ONSET, &self.alerts[at]))
    }

    /// Whether `alert` tells of a group that really was served much worse, in the four weeks before.
    pub(super) fn is_a_true_gap(&self, alert: &Alert) -> bool {
        const LEAST_GAP: f64 = 0.05;
        let is_named = |&(&(attribute, group), _): &(&(Name, Name), _)| {
            alert.kind == AlertKind::GroupGap
                && alert.subjects.first() == Some(&group_label(attribute, group))
        };
        let Some(((_, days), day)) = self.groups.iter().find(is_named).zip(alert.opened.day) else {
            return false;
        };
        let lately = |days: &[Mean]| days[..day as usize].iter().rev().take(28).copied().sum::<Mean>();
        let (own, all) = (lately(days), lately(&self.days));
        own.sum / own.count - (all.sum - own.sum) / (all.count - own.count) >= LEAST_GAP
    }

    /// The first warning after the onset that its `healthy` twin does not have too, other than of a true gap.
    pub(super) fn first_warning_beyond(&self, healthy: &Self) -> Option<&AlertHistory> {
        let is_shared = |alert: &Alert| {
            healthy
                .alerts
                .iter()
                .any(|it| (it.first.kind, it.first.opened.day) == (alert.kind, alert.opened.day))
        };
        self.alerts.iter().find(|AlertHistory { first, last }| {
            last.severity >= Severity::Warning
                && is_followed(first.opened.day)
                && !is_shared(first)
                && !self.is_a_true_gap(first)
        })
    }

    /// Where the first stretch begins in which it does severely worse than its `sound` twin.
    pub(super) fn first_severe_stretch(&self, sound: &Self) -> Option<CycleKey> {
        let added: Vec<_> = self.loss_beyond(sound).collect();
        let is_severe = |stretch: &&[(CycleKey, f64)]| total(stretch) >= SEVERE * STRETCH as f64;
        added.windows(STRETCH).find(is_severe).map(|stretch| stretch[0].0)
    }

    /// The feedbacks from where the harm `began` to a stretch in which it is less than half of that in the `unguarded`
    /// twin. Nothing, unless half of all the harm was removed too.
    pub(super) fn feedbacks_to_rescue(&self, began: CycleKey, sound: &Self, unguarded: &Self) -> Option<u32> {
        let harm: BTreeMap<CycleKey, f64> = unguarded.loss_beyond(sound).collect();
        let beyond_half = |(wish, own): (CycleKey, f64)| Some((wish, own - harm.get(&wish)? / 2.0));
        let left: Vec<_> =
            self.loss_beyond(sound).filter_map(beyond_half).filter(|it| it.0 >= began).collect();
        let is_rescued = |stretch: &&[(CycleKey, f64)]| total(stretch) < 0.0;
        let rescued = left.windows(STRETCH).find(is_rescued).filter(|_| total(&left) < 0.0)?;
        // The middle of the stretch, since it is by then that most of it was served well.
        let waited = self.followed.range(began..rescued[STRETCH / 2].0);
        Some(waited.filter(|(_, cycle)| cycle.has_feedback).count() as u32)
    }

    /// Its loss minus `other`'s, in each cycle that both have.
    fn loss_beyond(&self, other: &Self) -> impl Iterator<Item = (CycleKey, f64)> {
        let paired = |(&wish, own): (&CycleKey, &Followed)| {
            Some((wish, own.true_loss - other.followed.get(&wish)?.true_loss))
        };
        self.followed.iter().filter_map(paired)
    }
}

impl Observer for Twin {
    fn served(&mut self, cycle: &Served) {
        let Decision { at, served, .. } = cycle.decision;
        match cycle.answer {
            Answer::Now(feedback) => self.heard.extend(loss_by(feedback, served)),
            Answer::Later { .. } => drop(self.waiting.insert(cycle.decision.id(), served.clone())),
            Answer::Never => {}
        }
        let Some(true_loss) = cycle.score().map(|score| 1.0 - score) else { return };
        if let Some(day) = at.day.map(|day| day as usize).filter(|&day| day < self.days.len()) {
            self.days[day].add(true_loss);
            for (&attribute, &group) in cycle.insight.iter().flat_map(|it| &it.who.groups) {
                let days = self.groups.entry((attribute, group));
                days.or_insert_with(|| vec![Mean::default(); self.days.len()])[day].add(true_loss);
            }
        }
        if is_followed(at.day) {
            let has_feedback = !matches!(cycle.answer, Answer::Now(Feedback::Silence));
            let wish = (at.time.map(Time::unix), cycle.request.situation.user);
            self.followed.insert(wish, Followed { true_loss, has_feedback });
        }
    }

    fn answered(&mut self, id: DecisionId, answer: &LateAnswer) {
        if let Some(served) = self.waiting.remove(&id) {
            self.heard.extend(loss_by(&answer.feedback, &served));
        }
    }

    fn happened(&mut self, at: Moment, what: &Happening) {
        self.rollbacks += u64::from(what.is_a_rollback());
        let Some(alert) = what.alert() else { return };
        let known = self.alerts.iter().position(|it| it.last.id == alert.id);
        if let Some(day) = at.day
            && known.is_none_or(|place| self.alerts[place].last.subjects != alert.subjects)
        {
            self.news.push((day, known.unwrap_or(self.alerts.len()), alert.subjects.last().copied()));
        }
        let history = match known {
            Some(place) => &mut self.alerts[place],
            None => self.alerts.push_mut(AlertHistory { first: alert.clone(), last: alert.clone() }),
        };
        if at.cycle == alert.opened.cycle {
            history.first.clone_from(alert);
        }
        history.last.clone_from(alert);
    }
}

fn loss_by(feedback: &Feedback, served: &Assembly) -> Option<f64> {
    match feedback {
        Feedback::Reject => Some(1.0),
        Feedback::Reward(reward) => Some(1.0 - reward),
        _ => feedback.ideal(served).map(|ideal| 1.0 - ideal.jaccard(served)),
    }
}

fn is_followed(day: Option<u32>) -> bool {
    day.is_some_and(|day| FOLLOWED.contains(&day))
}

fn total(cycles: &[(CycleKey, f64)]) -> f64 {
    cycles.iter().map(|&(_, loss)| loss).sum()
}
