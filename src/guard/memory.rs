//! An estimate of the memory that a guarded learner holds, for keeping many within a limit.
//!
//! A library cannot count its allocations. The factors were fitted to the resident memory of family houses.

use super::GuardedLearner;

const FIXED_BYTES: usize = 40_000;
/// A model in use, against its saved bytes.
const MODEL_FACTOR: usize = 2;
/// A model that has never been saved is taken to grow by this much with each cycle, up to a point.
const UNSAVED_BYTES_A_CYCLE: usize = 400;
const MOST_UNSAVED_BYTES: usize = 350_000;
const BYTES_A_JUDGEMENT: usize = 900;
/// With what the grader and a trace's reader keep of it.
const BYTES_A_DECISION: usize = 1_800;
const BYTES_A_SAMPLE: usize = 300;
const BYTES_A_FIELD: usize = 8_000;
const BYTES_A_SLICE: usize = 600;
const BYTES_A_USER: usize = 300;

impl GuardedLearner {
    pub(crate) fn memory_bytes(&self) -> usize {
        let (guard, monitors) = (&self.guard, &self.monitors);
        let saved = self.live.last_saved.as_ref();
        let model = match saved {
            _ if self.live.is_recorded() => 0,
            Some(saved) => saved.info.bytes,
            None => (UNSAVED_BYTES_A_CYCLE * self.clock.now.cycle as usize).min(MOST_UNSAVED_BYTES),
        };
        let on_trial = guard.trial.contenders().map_or(0, |it| it.list.len());
        let in_use = 1 + on_trial + usize::from(self.orders.pin.is_some());
        let snapshots = guard.snapshots.kept.iter().chain(saved.filter(|it| it.info.version == 0));
        FIXED_BYTES
            + MODEL_FACTOR * model * in_use
            + snapshots.map(|it| it.model.memory_bytes()).sum::<usize>()
            + BYTES_A_JUDGEMENT * (guard.backlog.len() + self.in_order.held.len())
            + BYTES_A_DECISION * (self.waiting.len() + self.waiting.answered.0.len())
            + BYTES_A_SAMPLE * monitors.quality.hotspots.samples.len()
            + BYTES_A_FIELD * monitors.features.fields.len()
            + BYTES_A_SLICE * (monitors.bias.slices.slices.len() + monitors.bias.groups.slices.len())
            + BYTES_A_USER * (self.limits.users.len() + monitors.features.presence.words.len())
    }
}
