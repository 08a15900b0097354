//! Notices a learner's process growing without end. It reads the machine, so it decides nothing.

use super::policy::MemoryPolicy;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MemoryMonitor {
    warm: Option<u64>,
    latest: Option<u64>,
    has_doubled: bool,
}

impl MemoryMonitor {
    pub(crate) fn observe(&mut self, bytes: u64, cycles: u64, policy: &MemoryPolicy) {
        self.warm = self.warm.or((cycles >= policy.warm_up_cycles).then_some(bytes));
        self.latest = Some(bytes);
        self.has_doubled = self.warm.is_some_and(|warm| bytes >= warm + warm.max(policy.least_growth_bytes));
    }

    pub(crate) fn bytes(self) -> Option<u64> {
        self.latest
    }

    /// Says how far it has grown, once it has doubled since the warm-up.
    pub(crate) fn growth(self) -> Option<String> {
        let (warm, latest) = (self.warm? >> 20, self.latest? >> 20);
        self.has_doubled
            .then(|| format!("the learner's process grew from {warm} MiB to {latest} MiB after its warm-up"))
    }
}
