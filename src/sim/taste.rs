//! What a resident really wants. Drawn tastes are hashes, so they take no room and cover any device.

use bevy_ecs::prelude::*;

use super::facts::{Condition, Facts, Field};
use super::familiarity::Familiarity;
use super::leaning::Leaning;
use super::scenes::{NeedLines, PreparedScene};
use super::world::{TasteMix, World, WrittenTaste};
use crate::assembly::{Assembly, Name, Need, Offer, Value, mix, unit};

/// A resident's choices fall into this many lots, and a change of taste takes whole lots.
const LOTS: usize = 64;
/// How strongly the context, or the link before, sways a choice whose own appeal is from 0 to 1.
const SWAY: f64 = 1.0;
/// The share of a resident's choices that one variation on their taste draws afresh.
const VARIED_SHARE: f64 = 0.5;

#[derive(Component)]
pub(super) struct Taste {
    seed: u64,
    mix: TasteMix,
    /// The share of choices that are drawn afresh for weekends.
    weekends: f64,
    written: Vec<Written>,
    lots: [Lot; LOTS],
}

struct Written {
    when: Vec<(Field, Condition)>,
    wants: Vec<(Name, Name)>,
}

/// The salts of a lot's hashes before and after its last change.
#[derive(Clone, Copy, Default)]
struct Lot {
    old: u64,
    new: u64,
    change: Change,
}

/// When a change of taste begins, when it is complete, and when it is undone.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    pub(super) from: i64,
    pub(super) to: i64,
    pub(super) until: i64,
}

/// What sways one choice at one moment. Each is a cell in which the options' appeal is drawn afresh.
struct Sways {
    by_context: Option<u64>,
    /// In place of that: how far a quantity is from its middle, from -1 to 1.
    level: Option<f64>,
    by_own_field: Option<u64>,
    by_the_link_before: Option<u64>,
}

impl Sways {
    fn appeal(&self, own: u64) -> f64 {
        let in_cell = |cell: u64| SWAY * unit(mix(own, cell));
        let swayed = match self.level {
            Some(level) => (in_cell(0) - 0.5) * level,
            None => self.by_context.map_or(0.0, in_cell),
        };
        unit(own)
            + (swayed + self.by_own_field.map_or(0.0, in_cell))
            + self.by_the_link_before.map_or(0.0, in_cell)
    }
}

impl Taste {
    pub(super) fn new(seed: u64, world: &World, written: &[WrittenTaste], weekends: f64) -> Self {
        let read = |taste: &WrittenTaste| Written {
            when: taste
                .when
                .iter()
                .filter_map(|(&name, &condition)| Some((world.field(name)?, condition)))
                .collect(),
            wants: taste
                .wants
                .iter()
                .filter_map(|want| WrittenTaste::ends(want))
                .map(|(a, b)| (a.into(), b.into()))
                .collect(),
        };
        Self {
            seed,
            mix: world.tastes,
            weekends,
            written: written.iter().map(read).collect(),
            lots: [Lot::default(); LOTS],
        }
    }

    /// Draws `share` of the choices afresh.
    pub(super) fn change(&mut self, share: f64, salt: u64, change: Change) {
        for (lot, at) in self.lots.iter_mut().zip(0..).filter(|&(_, at)| unit(mix(salt, at)) < share) {
            let old = if lot.progress(change.from) < 0.5 { lot.old } else { lot.new };
            *lot = Lot { old, new: mix(!salt, at), change };
        }
    }

    /// The assembly that is wanted with this `leaning`, among the links that are `allowed`.
    pub(super) fn want(
        &self,
        prepared: &PreparedScene,
        facts: &Facts,
        leaning: Leaning,
        familiarity: &Familiarity,
        allowed: impl Fn(&Need, &Offer) -> bool,
    ) -> Assembly {
        let mut wanted = Assembly::default();
        let needs = || prepared.scene.needs().iter().zip(&prepared.needs);
        let applies = |taste: &&Written| {
            taste.when.iter().all(|&(field, condition)| condition.holds_of(facts.get(field)))
        };
        for &(from, to) in self.written.iter().filter(applies).flat_map(|taste| &taste.wants) {
            for (need, lines_of) in needs().filter(|(_, lines_of)| lines_of.line == from) {
                let offer = lines_of.offers.iter().position(|&line| line == to).map(|at| &need.offers[at]);
                if let Some(offer) =
                    offer.filter(|offer| need.has_room(offer, &wanted) && allowed(need, offer))
                {
                    wanted.insert(need.link(offer));
                }
            }
        }
        let mut before = 0;
        for &at in &prepared.turns {
            let (need, &NeedLines { line, offers: ref lines, is_converter }) =
                (&prepared.scene.needs()[at], &prepared.needs[at]);
            if is_converter && !wanted.involves(need.from) {
                continue;
            }
            let choice = mix(self.seed ^ facts.room.key(), line.key() ^ need.service.key().rotate_left(31));
            let lot = &self.lots[choice as usize % LOTS];
            let progress = lot.progress(facts.time.unix());
            let (twist, sways) = (self.twist(choice, leaning, facts), self.sways(choice, facts, before));
            let appeal = |option: u64, provider: Option<Name>| {
                let under = |salt: u64, weight: f64| {
                    if weight > 0.0 { weight * sways.appeal(mix(choice ^ salt ^ twist, option)) } else { 0.0 }
                };
                under(lot.old, 1.0 - progress)
                    + under(lot.new, progress)
                    + familiarity.pull(facts.room, need, provider)
            };
            let mut best = (if is_converter { f64::MIN } else { appeal(0, None) - 0.25 }, None);
            for (offer, line) in need.offers.iter().zip(lines) {
                let appeal = appeal(line.key(), Some(offer.to));
                if appeal > best.0 && need.has_room(offer, &wanted) && allowed(need, offer) {
                    best = (appeal, Some((offer, line)));
                }
            }
            before = best.1.map_or(0, |(offer, line)| {
                wanted.insert(need.link(offer));
                line.key()
            });
        }
        wanted
    }

    /// What is added to a choice's salt, to draw it afresh for a weekend or a leaning. With 0 it stays as it is.
    fn twist(&self, choice: u64, leaning: Leaning, facts: &Facts) -> u64 {
        let for_share =
            |share: f64, salt: u64| if unit(mix(choice, salt)) < share { mix(!choice, salt) } else { 0 };
        let of_the_day = if facts.time.is_weekend() { for_share(self.weekends, 0) } else { 0 };
        match leaning {
            Leaning::Settled => of_the_day,
            Leaning::Variation(at) => of_the_day ^ for_share(VARIED_SHARE, at as u64),
            Leaning::Party(salt) => for_share(1.0, salt),
        }
    }

    /// If `choice` depends on one of the world's own fields: its value, or for a quantity which side of a threshold.
    fn own_cell(&self, choice: u64, facts: &Facts) -> Option<u64> {
        let dice = mix(choice, u64::MAX);
        if facts.own.is_empty() || unit(dice) >= self.mix.fields {
            return None;
        }
        let fact = facts.own[mix(dice, 1) as usize % facts.own.len()];
        let threshold = 0.25 + 0.5 * unit(mix(dice, 2));
        let value = fact.level.map_or(fact.value, |level| Value::Flag(level > threshold));
        Some(mix(dice, value.key()))
    }

    /// What a choice depends on is part of the person, and outlives a change of taste.
    fn sways(&self, choice: u64, facts: &Facts, before: u64) -> Sways {
        let (factor, which) = (unit(choice), (choice >> 8) % 4);
        let (TasteMix { context, ambient, seasonal, coupled, .. }, air) = (self.mix, facts.ambient);
        let (mut by_context, mut level) = (None, None);
        if factor < context {
            by_context = Some(match which {
                0 | 1 => facts.activity as u64,
                2 => facts.time.part() as u64,
                _ => facts.time.is_weekend().into(),
            });
        } else if factor < context + ambient {
            let distance = match which {
                0 | 1 => (air.daylight - 10.0) / 15.0,
                2 => (air.temperature - 21.0) / 1.5,
                _ => (air.noise - 44.0) / 5.0,
            };
            level = Some(distance.clamp(-1.0, 1.0));
        } else if factor < context + ambient + seasonal {
            by_context = Some(air.is_summer.into());
        }
        let by_the_link_before = (unit(choice.rotate_left(32)) < coupled).then_some(!before);
        Sways { by_context, level, by_own_field: self.own_cell(choice, facts), by_the_link_before }
    }
}

impl Lot {
    /// How far the new taste has replaced the old, from 0 to 1.
    fn progress(&self, now: i64) -> f64 {
        let Change { from, to, until } = self.change;
        if now >= until { 0.0 } else { ((now - from + 1) as f64 / (to - from + 1) as f64).clamp(0.0, 1.0) }
    }
}
