//! How bad service drives a resident away, and how they come back.
//!
//! One hidden number sums their good and bad experiences, and sets how often they ask. That follows the long-term
//! satisfaction model of RecSim (Ie et al., 2019).

use bevy_ecs::prelude::*;

use super::house::Serial;
use super::resident::Resident;
use super::tick::Clock;
use super::traits::Reactions;
use super::{Occurrence, Outbox};
use crate::assembly::{Time, unit};
use crate::words::words;

/// Just before they stop, they still ask for this share of their wishes.
const LEAST_ENGAGEMENT: f64 = 0.25;

words! {
    /// What a resident did about the service.
    pub(crate) enum Reaction {
        Stopped,
        Returned,
    }
}

#[derive(Component)]
pub(super) struct Goodwill {
    pub(super) reactions: Reactions,
    /// From 0 to 1, at which they stop.
    annoyance: f64,
    /// The share of their wishes that they ask for. It falls at once, and rises slowly.
    engagement: f64,
    /// If they have stopped, when they will try again.
    returns: Option<i64>,
}

/// Annoyance fades, and those who stopped try again when their time has come.
pub(super) fn let_annoyance_fade(
    mut residents: Query<(&Serial, &Resident, &mut Goodwill)>,
    clock: Res<Clock>,
    mut outbox: ResMut<Outbox>,
) {
    for (_, resident, mut goodwill) in residents.iter_mut().sort::<&Serial>() {
        let days = goodwill.reactions.returns_after;
        goodwill.annoyance *= 0.5f64.powf(1.0 / days);
        if goodwill.returns.take_if(|&mut time| time <= clock.now.unix()).is_some() {
            outbox.occurrences.push_back(Occurrence::Reacted(
                clock.now,
                resident.person.name,
                Reaction::Returned,
            ));
        }
        if !goodwill.has_stopped() {
            goodwill.engagement = goodwill.willingness().min(goodwill.engagement + 1.0 / days);
        }
    }
}

impl Goodwill {
    pub(super) fn new(reactions: Reactions) -> Self {
        Self { reactions, annoyance: 0.0, engagement: 1.0, returns: None }
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.returns.is_some()
    }

    /// Whether they ask. With the same `dice`, the more engaged of two twins asks whenever the other does.
    pub(super) fn asks(&self, dice: u64) -> bool {
        unit(dice) < self.engagement
    }

    /// Takes in a proposal of this `quality`, and returns whether that made them stop.
    pub(super) fn feel(&mut self, quality: f64, now: Time, dice: u64) -> bool {
        let Reactions { patience: Some(patience), expects, returns_after, .. } = self.reactions else {
            return false;
        };
        self.annoyance = (self.annoyance + (expects - quality) / expects / patience).clamp(0.0, 1.0);
        self.engagement = self.engagement.min(self.willingness());
        if self.annoyance == 1.0 {
            let days_away = returns_after * (0.5 + unit(dice));
            self.returns = Some(now.unix() + (days_away * Time::DAY as f64) as i64);
            self.engagement = 0.0;
        }
        self.has_stopped()
    }

    /// The most engagement that their annoyance allows. A little annoyance changes almost nothing.
    fn willingness(&self) -> f64 {
        1.0 - (1.0 - LEAST_ENGAGEMENT) * self.annoyance.powi(2)
    }
}
