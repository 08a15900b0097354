//! How a resident comes to prefer what they have settled for.

use bevy_ecs::prelude::*;
use rustc_hash::FxHashMap;

use crate::assembly::{Assembly, Name, Need, Scene, mix};

/// No taste is stronger than this.
const MOST_PULL: f64 = 4.0;
const PULL_LOST_A_DAY: f64 = 0.002;

/// For each choice that they have settled in, by a hash of the room and the need.
#[derive(Component, Default)]
pub(super) struct Familiarity(FxHashMap<u64, Familiar>);

struct Familiar {
    /// `None` stands for leaving the need unmet.
    provider: Option<Name>,
    /// What it adds to that provider's appeal.
    pull: f64,
}

pub(super) fn let_habits_fade(mut residents: Query<&mut Familiarity>) {
    for mut familiarity in &mut residents {
        familiarity.0.retain(|_, it| {
            it.pull -= PULL_LOST_A_DAY;
            it.pull > 0.0
        });
    }
}

impl Familiarity {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How much more `provider` appeals for `need` in `room` than it would by taste alone.
    pub(super) fn pull(&self, room: Name, need: &Need, provider: Option<Name>) -> f64 {
        self.0.get(&key(room, need)).filter(|it| it.provider == provider).map_or(0.0, |it| it.pull)
    }

    /// They were content with `served`, though they had `wanted` something else, and grow used to it by one `step`.
    pub(super) fn settle_for(
        &mut self,
        served: &Assembly,
        wanted: &Assembly,
        room: Name,
        scene: &Scene,
        step: f64,
    ) {
        for need in scene.needs() {
            let provider_in =
                |assembly: &Assembly| assembly.links().iter().find(|&&it| need.is_met_by(it)).map(|it| it.to);
            let provider = provider_in(served);
            if provider == provider_in(wanted) {
                continue;
            }
            let familiar = self.0.entry(key(room, need)).or_insert(Familiar { provider, pull: 0.0 });
            // An earlier habit has to wear off before another can form.
            let pull = familiar.pull + if familiar.provider == provider { step } else { -step };
            if pull < 0.0 {
                familiar.provider = provider;
            }
            familiar.pull = pull.abs().min(MOST_PULL);
        }
    }
}

fn key(room: Name, need: &Need) -> u64 {
    mix(mix(room.key(), need.from.key()), need.service.key())
}
