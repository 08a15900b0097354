//! Which way a resident leans at a moment, and the odds of that.
//!
//! Besides their settled taste, each resident has a few variations on it: the *leanings*. Sessions, moods, sequences,
//! hours and whims only decide which leaning a wish follows. So the odds of every wish are known exactly.

use bevy_ecs::prelude::*;

use super::tick::Clock;
use super::traits::Choices;
use crate::assembly::{Time, mix, unit};

/// The settled taste and four variations, any of which an ordinary day may bring.
const EVERYDAY_LEANINGS: usize = 5;
/// How whims are shared among the variations. Choices in real logs fall off in about this way.
const WHIMS: [f64; EVERYDAY_LEANINGS - 1] = [0.48, 0.24, 0.16, 0.12];
const SESSION_SECONDS: i64 = 20 * 60;
const SEQUENCE_SECONDS: i64 = 3 * Time::HOUR;
/// A habit belongs to a stretch of this many hours, which is finer than the `part` that a learner is told.
const HABIT_HOURS: f64 = 3.0;
const MEAN_MOOD_DAYS: f64 = 4.0;
const SHARE_OF_A_PARTY: f64 = 0.85;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Leaning {
    Settled,
    /// Some of the resident's choices are made otherwise.
    Variation(usize),
    /// All of them are, in a way that this party's salt decides.
    Party(u64),
}

/// Each leaning with its chance.
pub(super) struct Odds(pub(super) [(Leaning, f64); EVERYDAY_LEANINGS + 1]);

/// What sways a resident's next wish. Nothing that is served can change it.
#[derive(Component)]
pub(super) struct Temper {
    seed: u64,
    choices: Choices,
    mood: Mood,
    last: Option<LastWish>,
}

#[derive(Clone, Copy)]
struct Mood {
    /// How far it turns the order of [`WHIMS`].
    turn: usize,
    /// The share of wishes that it rules.
    share: f64,
}

#[derive(Clone, Copy)]
struct LastWish {
    leaning: usize,
    room: usize,
    time: i64,
}

/// What a draw about a resident's temper is for.
enum TemperDraw {
    Mood = 1,
    Sequence,
    Hour,
}

pub(super) fn change_moods(mut tempers: Query<&mut Temper>, clock: Res<Clock>) {
    for mut temper in &mut tempers {
        let dice = mix(temper.roll(TemperDraw::Mood), clock.day.into());
        if unit(dice) < 1.0 / MEAN_MOOD_DAYS {
            temper.mood = Mood::draw(dice, temper.choices.moods);
        }
    }
}

impl Temper {
    pub(super) fn new(seed: u64, choices: Choices) -> Self {
        Self { seed, choices, mood: Mood::draw(seed, choices.moods), last: None }
    }

    /// The odds for a wish made `now` in `room`, during the `party` with this salt if there is one.
    pub(super) fn odds(&self, now: Time, room: usize, party: Option<u64>) -> Odds {
        let Choices { sessions, sequences, hours, whims, .. } = self.choices;
        let at_the_party = if party.is_some() { SHARE_OF_A_PARTY } else { 0.0 };
        let (mut chances, mut rest) = ([0.0; EVERYDAY_LEANINGS], 1.0 - at_the_party);
        // Each cause takes its share of what the causes before it have left.
        let mut take = |share: f64| {
            let taken = rest * share;
            rest -= taken;
            taken
        };
        let within = |seconds| self.last.filter(|last| now.unix() - last.time <= seconds);
        if let Some(last) = within(SESSION_SECONDS).filter(|last| last.room == room) {
            chances[last.leaning] += take(sessions);
        }
        spread(&mut chances, take(self.mood.share), self.mood.turn);
        if let Some(last) = within(SEQUENCE_SECONDS) {
            chances[self.sequel_to(last.leaning)] += take(sequences);
        }
        chances[self.habit_at(now)] += take(hours);
        spread(&mut chances, take(whims), 0);
        chances[0] += rest;
        Odds(std::array::from_fn(|at| match at {
            0 => (Leaning::Settled, chances[0]),
            EVERYDAY_LEANINGS => (Leaning::Party(party.unwrap_or(0)), at_the_party),
            _ => (Leaning::Variation(at), chances[at]),
        }))
    }

    pub(super) fn remember(&mut self, leaning: Leaning, now: Time, room: usize) {
        let leaning = match leaning {
            Leaning::Variation(at) => at,
            Leaning::Settled | Leaning::Party(_) => 0,
        };
        self.last = Some(LastWish { leaning, room, time: now.unix() });
    }

    /// Never the same leaning, so that a sequence is not a session.
    fn sequel_to(&self, leaning: usize) -> usize {
        let step =
            1 + mix(self.roll(TemperDraw::Sequence), leaning as u64) as usize % (EVERYDAY_LEANINGS - 1);
        (leaning + step) % EVERYDAY_LEANINGS
    }

    fn habit_at(&self, now: Time) -> usize {
        mix(self.roll(TemperDraw::Hour), (now.hour() / HABIT_HOURS) as u64) as usize % EVERYDAY_LEANINGS
    }

    fn roll(&self, draw: TemperDraw) -> u64 {
        mix(!self.seed, draw as u64)
    }
}

impl Mood {
    /// Most moods are weak and a few are strong. On average they rule about `moods` of the wishes.
    fn draw(dice: u64, moods: f64) -> Self {
        let strength = 3.0 * unit(mix(dice, 1)).powi(2);
        Self { turn: mix(dice, 2) as usize % WHIMS.len(), share: (moods * strength).min(1.0) }
    }
}

impl Odds {
    /// The leaning that `dice` picks.
    pub(super) fn draw(&self, dice: u64) -> Leaning {
        let mut left = unit(dice);
        for &(leaning, chance) in &self.0 {
            left -= chance;
            if left < 0.0 {
                return leaning;
            }
        }
        Leaning::Settled
    }
}

/// Shares `chance` among the variations.
fn spread(chances: &mut [f64; EVERYDAY_LEANINGS], chance: f64, turn: usize) {
    for (at, share) in WHIMS.into_iter().enumerate() {
        chances[1 + (at + turn) % WHIMS.len()] += chance * share;
    }
}
