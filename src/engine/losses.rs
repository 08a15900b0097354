//! Where a learner loses: in which rooms, for whom, at what times and with which devices.

use std::sync::LazyLock;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::assembly::{Aspect, Assembly, Name, Situation, Time, Value};
use crate::stats::exact_sums;

/// Past this many, the last in [`Aspect`]'s order go. Which ones does not depend on how homes were grouped.
const MAX_PLACES: usize = 2_000;

static ROOM: LazyLock<Name> = LazyLock::new(|| Name::new("room"));
static PARTS_OF_THE_DAY: LazyLock<[Name; 4]> = LazyLock::new(|| Time::PARTS.map(Name::new));

/// A cycle loses 1 minus its score, or 1 minus its reward if it has no score.
#[derive(Clone, Debug, Default)]
pub(crate) struct Losses {
    pub(crate) all: Loss,
    pub(super) places: IndexMap<(Aspect, Name), Loss, FxBuildHasher>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Loss {
    /// A device has a share of each cycle in which it was wanted or served.
    pub(crate) cycles: f64,
    pub(crate) lost: f64,
    /// What an oracle would have lost too. Only a simulation knows it, and not for a device.
    pub(crate) unavoidable: f64,
}

/// Where, for whom and when a cycle took place.
#[derive(Clone, Copy, Default)]
pub(crate) struct Setting {
    pub(super) room: Option<Name>,
    pub(super) resident: Option<Name>,
    pub(super) part_of_the_day: Option<Name>,
}

impl Setting {
    pub(super) fn of(situation: &Situation) -> Self {
        Self {
            room: if let Value::Text(room) = situation.context.get(*ROOM) { Some(room) } else { None },
            resident: situation.user,
            part_of_the_day: situation.time.map(|time| PARTS_OF_THE_DAY[time.part()]),
        }
    }
}

impl Loss {
    pub(crate) fn score(self) -> f64 {
        1.0 - self.lost / self.cycles
    }

    pub(crate) fn best_possible(self) -> Option<f64> {
        (self.unavoidable > 0.0).then(|| 1.0 - self.unavoidable / self.cycles)
    }

    fn add(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.lost += other.lost;
        self.unavoidable += other.unavoidable;
    }

    /// Like `add`, but with the same result however a fleet's homes are grouped.
    pub(super) fn merge(&mut self, other: Self) {
        let [own, more] = [*self, other].map(|it| [it.cycles, it.lost, it.unavoidable]);
        [self.cycles, self.lost, self.unavoidable] = exact_sums(own, more);
    }
}

impl Losses {
    /// The greatest loss first.
    pub(crate) fn by(&self, aspect: Aspect) -> Vec<(Name, Loss)> {
        // An answer that was taken back may have left an empty place.
        let places = self.places.iter().filter(|&(&(by, _), loss)| by == aspect && loss.cycles > 1e-3);
        let mut places: Vec<_> = places.map(|(&(_, name), &loss)| (name, loss)).collect();
        places.sort_by(|a, b| b.1.lost.total_cmp(&a.1.lost).then(a.0.as_str().cmp(b.0.as_str())));
        places
    }

    /// The same, but first the one that loses most beyond its share of the cycles.
    pub(crate) fn worst_served(&self, aspect: Aspect) -> Vec<(Name, Loss)> {
        let excess = |loss: Loss| loss.lost - loss.cycles * (1.0 - self.all.score());
        let mut places = self.by(aspect);
        places.sort_by(|a, b| excess(b.1).total_cmp(&excess(a.1)));
        places
    }

    /// Its share of all the loss.
    pub(crate) fn share(&self, part: Loss) -> Option<f64> {
        (self.all.lost > 0.0).then(|| part.lost / self.all.lost)
    }

    /// Adds a cycle whose `wanted` is known. Each link that is missing or extra is put down to its provider.
    pub(super) fn add_scored(&mut self, setting: Setting, loss: Loss, served: &Assembly, wanted: &Assembly) {
        self.add_cycle(setting, loss);
        let is_right = served == wanted;
        let extra = served.links().iter().filter(|&&link| !is_right && !wanted.contains(link));
        let cycles = loss.cycles / (wanted.links().len() + extra.clone().count()) as f64;
        for &link in wanted.links().iter().chain(extra) {
            let lost = if is_right || wanted.contains(link) && served.contains(link) { 0.0 } else { cycles };
            self.place(Aspect::Device, link.to).add(Loss { cycles, lost, unavoidable: 0.0 });
        }
    }

    /// Adds a cycle that has only a reward. The providers that were served share its loss equally.
    pub(super) fn add_rated(&mut self, setting: Setting, loss: Loss, served: &Assembly) {
        self.add_cycle(setting, loss);
        let links = served.links().len() as f64;
        let share = Loss { cycles: loss.cycles / links, lost: loss.lost / links, unavoidable: 0.0 };
        for link in served.links() {
            self.place(Aspect::Device, link.to).add(share);
        }
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        self.all.merge(other.all);
        for (&(aspect, name), &loss) in &other.places {
            self.place(aspect, name).merge(loss);
        }
        if self.places.len() > MAX_PLACES {
            self.places.sort_keys();
            self.places.truncate(MAX_PLACES);
        }
    }

    /// With only the `few` greatest losses of each aspect.
    pub(super) fn trimmed(&self, few: usize) -> Self {
        let mut trimmed = Self { all: self.all, ..Self::default() };
        for aspect in [Aspect::Room, Aspect::Resident, Aspect::Time, Aspect::Device] {
            let worst = self.by(aspect).into_iter().take(few);
            trimmed.places.extend(worst.map(|(name, loss)| ((aspect, name), loss)));
        }
        trimmed
    }

    pub(super) fn clear(&mut self) {
        self.all = Loss::default();
        self.places.clear();
    }

    pub(super) fn place(&mut self, aspect: Aspect, name: Name) -> &mut Loss {
        self.places.entry((aspect, name)).or_default()
    }

    fn add_cycle(&mut self, Setting { room, resident, part_of_the_day }: Setting, loss: Loss) {
        self.all.add(loss);
        let places = [(Aspect::Room, room), (Aspect::Resident, resident), (Aspect::Time, part_of_the_day)];
        for (aspect, name) in places {
            if let Some(name) = name {
                self.place(aspect, name).add(loss);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::assembly::Link;

    fn assembly(providers: u8) -> Assembly {
        let link = |to: u8| Link { from: "a".into(), to: Name::new(&to.to_string()), service: "s".into() };
        (0..4).filter(|to| providers >> to & 1 == 1).map(link).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_devices_losses_add_up_to_the_whole(cycles: Vec<[u8; 2]>) {
            let mut losses = Losses::default();
            for [served, wanted] in cycles.into_iter().map(|it| it.map(assembly)) {
                let loss = Loss { cycles: 1.0, lost: 1.0 - wanted.jaccard(&served), unavoidable: 0.0 };
                losses.add_scored(Setting::default(), loss, &served, &wanted);
            }
            let by_device: f64 = losses.by(Aspect::Device).iter().map(|(_, it)| it.lost).sum();
            prop_assert!((by_device - losses.all.lost).abs() < 1e-9);
        }
    }
}
