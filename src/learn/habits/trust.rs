//! Which experts have foreseen one resident's choices in one territory.

use std::ops::Range;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::lanes::*;
use super::question::Question;
use super::views::*;

/// Any lesson may be a slip, so no single one counts without limit against an expert.
const SLIP: f32 = 0.01;
/// At each lesson this share of a trust goes back to the home's prior, which moves towards it at the next rate.
const RETURNED_SHARE: f32 = 0.008;
const PRIOR_RATE: f32 = 0.005;
/// The home's prior always keeps this much of the first.
const FIRST_PRIOR_SHARE: f32 = 0.15;
const MERIT_FADE: f32 = 0.002;
/// A scout is heeded once it has been sure and right this many times in a row.
const LEAST_STREAK: u8 = 8;
/// Until there have been this many lessons, nothing comes as a shock.
const LESSONS_BEFORE_A_SHOCK: u16 = 10;

/// Quick experts, narrow views and views of the past start with less say, since they are more often right by luck.
pub(super) static FIRST_PRIOR: LazyLock<Lanes> = LazyLock::new(|| {
    let steady = |view| match view {
        LAST_USE_AND_PAUSE.. => 0.16,
        PAUSE | LAST_USE | SCENE.. => 0.4,
        _ => 1.0,
    };
    normalised(&lanes(|lane| [1.0, 0.25][lane % 2] * steady(lane / 2)))
});

#[derive(Serialize, Deserialize)]
pub(super) struct Trust {
    pub(super) user: u64,
    pub(super) territory: u8,
    #[serde(with = "by_view")]
    pub(super) weights: Lanes,
    /// Each view's log-likelihood over a long past, which picks the next two.
    pub(super) merit: [f32; VIEWS],
    /// The most telling cues, best first, and the most telling partner view.
    pub(super) cues: [Option<u8>; 3],
    pub(super) partner: Option<u8>,
    /// The most trusted of the views that are cheap to look through.
    pub(super) scout: u8,
    /// How many lessons in a row went as the scout said, when it was sure.
    streak: u8,
    pub(super) lessons: u16,
    /// The last lesson that went against a near certainty. The habit may have changed then.
    pub(super) last_shock: u32,
}

impl Trust {
    pub(super) fn new(user: u64, territory: u8, prior: &Lanes) -> Self {
        let mut trust = Self {
            user,
            territory,
            weights: *prior,
            merit: lanes(|view| prior[2 * view] + prior[2 * view + 1]),
            cues: [None; _],
            partner: None,
            scout: 0,
            streak: 0,
            lessons: 0,
            last_shock: 0,
        };
        trust.rank(&[1.0; EXPERTS]);
        trust
    }

    /// The say of the view `cue`, and of the narrow views that look through it.
    pub(super) fn reliance_on(&self, cue: usize) -> f32 {
        let narrow: &[usize] = match self.cues.iter().position(|&it| it == Some(cue as u8)) {
            Some(0) => &[TWO_CUES, THREE_CUES, CUE_AND_PARTNER, CUE_CLOSELY],
            Some(1) => &[TWO_CUES, THREE_CUES],
            Some(_) => &[THREE_CUES],
            None => &[],
        };
        narrow.iter().chain([&cue]).map(|&view| self.weights[2 * view] + self.weights[2 * view + 1]).sum()
    }

    pub(super) fn heeds_its_scout(&self) -> bool {
        self.streak >= LEAST_STREAK
    }

    pub(super) fn check_scout(&mut self, was_right: bool) {
        self.streak = if was_right { self.streak.saturating_add(1) } else { 0 };
    }

    pub(super) fn note_shock(&mut self, now: u32) {
        if self.lessons > LESSONS_BEFORE_A_SHOCK {
            self.last_shock = now;
        }
    }

    /// Bayes' rule with a fixed share (Herbster and Warmuth, 1998), so that no expert is ever written off.
    ///
    /// `foresight` is each expert's chance for what came, and `weight` is at most 1.
    #[inline(always)]
    pub(super) fn revise(&mut self, prior: &mut Lanes, question: &Question, foresight: &Lanes, weight: f32) {
        let likelihood: Lanes = lanes(|lane| foresight[lane] + SLIP);
        let scale = 1.0 / dot(&question.weights, &likelihood);
        // The root tempers the rule, since no expert is the whole truth.
        let gain: Lanes =
            lanes(|lane| (1.0 + weight * question.awake[lane] * (likelihood[lane] * scale - 1.0)).sqrt());
        let weights = normalised(&lanes(|lane| self.weights[lane] * gain[lane]));
        self.weights = lanes(|lane| weights[lane] + weight * RETURNED_SHARE * (prior[lane] - weights[lane]));
        let first = &*FIRST_PRIOR;
        let lesson: Lanes = lanes(|lane| weights[lane] + FIRST_PRIOR_SHARE * (first[lane] - weights[lane]));
        *prior = lanes(|lane| prior[lane] + weight * PRIOR_RATE * (lesson[lane] - prior[lane]));
        for (merit, [steady, quick]) in self.merit.iter_mut().zip(gain.as_chunks().0) {
            *merit = *merit * (1.0 - MERIT_FADE) + log2(steady * quick);
        }
        self.lessons = self.lessons.saturating_add(1);
        self.rank(&question.awake);
    }

    /// Whether a loaded trust can be used without running off the end of a table.
    pub(super) fn is_sound(&self) -> bool {
        let mut views = self.cues.into_iter().chain([self.partner, Some(self.scout)]).flatten();
        views.all(|view| usize::from(view) < VIEWS) && self.weights.iter().all(|it| (0.0..=1.0).contains(it))
    }

    /// Picks the cues, the partner and the scout afresh, among the views that are `awake`.
    fn rank(&mut self, awake: &Lanes) {
        let mut merit: [f32; VIEWS] =
            lanes(|view| if awake[2 * view] > 0.0 { self.merit[view] } else { f32::MIN });
        // The bands of a code may say nothing, and its exact values all. It keeps its place for the closer look.
        if let Some(cue) = self.cues[0].map(usize::from).filter(|&cue| awake[2 * cue] > 0.0) {
            merit[cue] = merit[cue].max(merit[CUE_CLOSELY]);
        }
        let mut take_the_best = |views: Range<usize>| {
            let best = views.reduce(|best, view| if merit[view] > merit[best] { view } else { best })?;
            (std::mem::replace(&mut merit[best], f32::MIN) > f32::MIN).then_some(best as u8)
        };
        self.cues = lanes(|_| take_the_best(CUES));
        self.partner = take_the_best(PARTNERS);
        let say = |view: usize| (self.weights[2 * view] + self.weights[2 * view + 1]) * awake[2 * view];
        for view in (0..PAUSE).chain([TWO_CUES, THREE_CUES, CUE_CLOSELY, TWO_HOURS, TWO_HOURS_AND_DAY]) {
            // A clear lead is needed, or views that do equally well would take turns and none be heeded.
            if say(view) > 1.5 * say(self.scout.into()) {
                self.scout = view as u8;
            }
        }
    }
}
