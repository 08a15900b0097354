//! Calibrates the estimate of the homes' memory against the resident memory that they really take.
//!
//! A user's learner may hold far more than it saves, as Vowpal Wabbit does. Only growth during the homes' own work is
//! counted, so a host program's other allocations do not evict them.

use std::fs::File;

use crate::learn::Learner;

/// A learner's own process is measured once in this many operations.
const PROCESS_SAMPLING_INTERVAL: u64 = 16;

#[derive(Default)]
pub(super) struct Footprint {
    /// `/proc/self/statm`. Without it, nothing is measured.
    statm: Option<File>,
    initial_bytes: i64,
    /// The net growth of this process during measured operations.
    own_growth: i64,
    /// The least and the latest resident memory of a learner's own process.
    process_bytes: Option<(u64, u64)>,
    operation_count: u64,
    /// The highest measured total so far, and the estimate at that time.
    peak: Option<(usize, usize)>,
}

/// The resident memory before an operation.
#[must_use]
pub(super) struct Measurement(Option<i64>);

impl Footprint {
    pub(super) fn start_measuring() -> Self {
        let mut footprint = Self { statm: File::open("/proc/self/statm").ok(), ..Self::default() };
        footprint.initial_bytes = footprint.read_resident_bytes().unwrap_or(0);
        footprint
    }

    pub(super) fn begin_operation(&self) -> Measurement {
        Measurement(self.read_resident_bytes())
    }

    /// `learner` is the one that the operation used, unless that has been dropped.
    pub(super) fn end_operation(&mut self, Measurement(before): Measurement, learner: Option<&dyn Learner>) {
        let Some((before, after)) = before.and_then(|before| Some((before, self.read_resident_bytes()?)))
        else {
            return;
        };
        // Memory that an operation allocates may be freed outside any.
        self.own_growth = (self.own_growth + after - before).min(after - self.initial_bytes);
        if self.operation_count.is_multiple_of(PROCESS_SAMPLING_INTERVAL) || self.operation_count < 1_000 {
            let bytes = learner.and_then(Learner::process_memory_bytes);
            let min_bytes = self.process_bytes.map_or(u64::MAX, |(min_bytes, _)| min_bytes);
            self.process_bytes = bytes.map(|bytes| (min_bytes.min(bytes), bytes)).or(self.process_bytes);
        }
        self.operation_count += 1;
    }

    /// The estimate at which the homes would really take `max_bytes`, given that it is `estimate` now.
    ///
    /// The ratio is taken only at a new peak. At any other time the allocator may be holding memory that no home uses.
    pub(super) fn compute_max_estimate(&mut self, estimate: usize, max_bytes: usize) -> usize {
        let process_growth = self.process_bytes.map_or(0, |(min_bytes, bytes)| bytes - min_bytes);
        let measured = self.own_growth.max(0) as usize + process_growth as usize;
        if measured > self.peak.map_or(0, |(peak_bytes, _)| peak_bytes) {
            self.peak = Some((measured, estimate));
        }
        self.peak.map_or(usize::MAX, |(peak_bytes, estimate)| {
            (estimate as f64 * max_bytes as f64 / peak_bytes as f64) as usize
        })
    }

    #[cfg(unix)]
    fn read_resident_bytes(&self) -> Option<i64> {
        let mut buffer = [0; 128];
        let length = std::os::unix::fs::FileExt::read_at(self.statm.as_ref()?, &mut buffer, 0).ok()?;
        let page_count: i64 = str::from_utf8(&buffer[..length]).ok()?.split(' ').nth(1)?.parse().ok()?;
        Some(page_count * rustix::param::page_size() as i64)
    }

    #[cfg(not(unix))]
    fn read_resident_bytes(&self) -> Option<i64> {
        None
    }
}
