//! Follows one home's losses, over its whole life and over each of its warnings.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Losses, Served};
use crate::assembly::{Aspect, Name};
use crate::guard::GuardEvent;
use crate::monitor::{Severity, group_label};

/// Losses are gathered in blocks of this many cycles. What raises a warning comes before it, so a warning's losses
/// begin with the last whole block.
const BLOCK_CYCLES: f64 = 50.0;
const PLACES_A_WARNING: usize = 3;
const MAX_WARNINGS: usize = 2_000;
const MAX_CLASSIFIED: usize = 1_024;

#[derive(Default)]
pub(crate) struct LossLog {
    /// The block that is being filled.
    pub(super) recent: Losses,
    pub(super) last_block: Losses,
    /// All blocks but `recent`.
    pub(super) earlier: Losses,
    /// By alert, and also without `recent`.
    pub(super) open: BTreeMap<u64, Losses>,
    pub(super) resolved: BTreeMap<u64, Losses>,
    /// A simulated resident's groups, and a simulated device's kind.
    pub(super) classes: FxHashMap<(Aspect, Name), Vec<(Aspect, Name)>>,
    /// Hashes of the residents and scenes that have lately been classified together.
    pub(super) classified: FxHashSet<u64>,
}

impl LossLog {
    pub(crate) fn whole(&self) -> Losses {
        let mut whole = self.up_to_now(&self.earlier);
        for (place, loss) in whole.places.clone() {
            for &(aspect, name) in self.classes.get(&place).into_iter().flatten() {
                whole.place(aspect, name).merge(loss);
            }
        }
        whole
    }

    /// The greatest losses during each warning, by its id.
    pub(crate) fn by_warning(&self) -> BTreeMap<u64, Losses> {
        let open = self.open.iter().map(|(&id, it)| (id, self.up_to_now(it).trimmed(PLACES_A_WARNING)));
        self.resolved.clone().into_iter().chain(open).collect()
    }

    /// The memory that it holds, at a guess.
    pub(crate) fn memory_bytes(&self) -> usize {
        const BYTES_A_PLACE: usize = 80;
        let whole_ones = 3 + self.open.len();
        BYTES_A_PLACE * (whole_ones * self.earlier.places.len() + 4 * PLACES_A_WARNING * self.resolved.len())
    }

    /// The block that a cycle is to be added to.
    pub(super) fn block(&mut self) -> &mut Losses {
        if self.recent.all.cycles >= BLOCK_CYCLES {
            std::mem::swap(&mut self.last_block, &mut self.recent);
            self.recent.clear();
            for losses in self.open.values_mut().chain([&mut self.earlier]) {
                losses.absorb(&self.last_block);
            }
        }
        &mut self.recent
    }

    /// Notes what the resident and the devices of a simulated cycle are examples of.
    pub(super) fn classify(&mut self, cycle: &Served) {
        let (Some(insight), scene) = (cycle.insight, &cycle.request.situation.scene) else { return };
        if !self.classified.insert(scene.key() ^ insight.who.name.key()) {
            return;
        }
        if self.classified.len() > MAX_CLASSIFIED {
            self.classified.clear();
        }
        self.classes.entry((Aspect::Resident, insight.who.name)).or_insert_with(|| {
            let groups = insight.who.groups.iter();
            groups.map(|(&attribute, &group)| (Aspect::Group, group_label(attribute, group))).collect()
        });
        for device in scene.components() {
            let kind = device.declaration.kind.unwrap_or(device.name);
            self.classes.entry((Aspect::Device, device.name)).or_insert_with(|| vec![(Aspect::Kind, kind)]);
        }
    }

    pub(super) fn follow(&mut self, event: &GuardEvent) {
        match event {
            GuardEvent::AlertOpened(alert) if alert.severity >= Severity::Warning => {
                self.open.insert(alert.id, self.last_block.clone());
            }
            GuardEvent::AlertResolved(alert) => {
                if let Some(losses) = self.open.remove(&alert.id) {
                    self.resolved.insert(alert.id, self.up_to_now(&losses).trimmed(PLACES_A_WARNING));
                }
                if self.resolved.len() > MAX_WARNINGS {
                    self.resolved.pop_first();
                }
            }
            _ => {}
        }
    }

    fn up_to_now(&self, blocks: &Losses) -> Losses {
        let mut losses = blocks.clone();
        losses.absorb(&self.recent);
        losses
    }
}
