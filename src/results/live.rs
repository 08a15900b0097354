//! Where running homes post their figures, for whoever is watching. A reader never holds them up for long.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::roster::Roster;
use super::{History, Latencies, Presence, RosterView, Totals};
use crate::assembly::{Assembly, Name, Time};
use crate::engine::{Event, Tally};
use crate::monitor::MemoryMonitor;
use crate::sim::FloorPlan;

#[derive(Clone, Default)]
pub(crate) struct LiveMetrics(Arc<Mutex<Posted>>);

#[derive(Default)]
struct Posted {
    /// As if no home were running.
    status: RunStatus,
    running: BTreeMap<u64, Arc<RunningHome>>,
    /// The last home to finish, whose gauges stand while none is running.
    last: Option<Arc<RunningHome>>,
    roster: Roster,
    has_begun: bool,
}

/// What the live view shows. All of it is of one moment, so that its counts and its lists agree.
pub(crate) struct LiveView {
    pub(crate) status: RunStatus,
    pub(crate) roster: RosterView,
    /// The last post of the home that was asked for, if that is still kept.
    pub(crate) chosen: Option<Arc<RunningHome>>,
}

/// The whole run at one moment.
#[derive(Clone, Default)]
pub(crate) struct RunStatus {
    /// The tally, the worst homes and the latency are those of all homes. `homes` counts the finished ones.
    pub(crate) totals: Totals,
    pub(crate) running: Vec<Arc<RunningHome>>,
    /// Only for a live stream or an embedded guard.
    pub(crate) live: Option<LiveStatus>,
    /// When the counters were at zero, unless they go on from an earlier run's, and what is left out of them.
    pub(crate) origin: Option<(Time, Arc<RunStatus>)>,
    pub(crate) is_fleet: bool,
    pub(crate) is_over: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct LiveStatus {
    /// In memory or not.
    pub(crate) homes: u64,
    pub(crate) bad_lines: u64,
    pub(crate) repeated_lines: u64,
    /// Homes that are served nothing, since their records cannot be read.
    pub(crate) damaged_homes: u64,
    /// Only if there is a state to save: whether the last try failed, and when the last that did not began.
    pub(crate) saving: Option<(bool, Option<Time>)>,
}

/// One home, as it last posted.
#[derive(Clone)]
pub(crate) struct RunningHome {
    pub(crate) id: u64,
    pub(crate) name: Option<String>,
    pub(crate) tally: Tally,
    pub(crate) clock: Option<Time>,
    pub(crate) last_lesson: Option<Time>,
    pub(crate) memory: MemoryMonitor,
    /// Only while a page is being served.
    pub(crate) closeup: Option<Closeup>,
}

/// What the live view shows of one home.
#[derive(Clone, Default)]
pub(crate) struct Closeup {
    /// A replayed home has none.
    pub(crate) plan: Option<FloorPlan>,
    /// What each resident was last served.
    pub(crate) served: BTreeMap<Name, Assembly>,
    pub(crate) story: Vec<Event>,
    pub(crate) history: History,
    /// When its day 0 began, unless it is simulated.
    pub(crate) first_day: Option<Time>,
}

impl LiveMetrics {
    /// Begins from the totals of an `earlier` run, with counters at zero.
    ///
    /// A scrape may have seen more than was saved of that run. Prometheus would take the fall for a restart from zero,
    /// and count all the rest again.
    pub(crate) fn begin(&self, earlier: &Totals, is_fleet: bool, live: Option<LiveStatus>) {
        let mut status = RunStatus { is_fleet, live, ..RunStatus::after(earlier) };
        status.origin = Some((Time::now(), Arc::new(status.clone())));
        *self.lock() = Posted { status, has_begun: true, ..Posted::default() };
    }

    /// The same after a run of which all was saved, so that its counters can go on. [`LiveMetrics::mark_begun`] must follow.
    pub(crate) fn resume(&self, earlier: &Totals, live: LiveStatus) {
        let status = RunStatus { live: Some(live), ..RunStatus::after(earlier) };
        *self.lock() = Posted { status, ..Posted::default() };
    }

    pub(crate) fn mark_begun(&self) {
        self.lock().has_begun = true;
    }

    pub(crate) fn post_status(&self, live: LiveStatus) {
        self.lock().status.live = Some(live);
    }

    /// Takes a home that has come back into memory out of the totals, and posts it as running.
    pub(crate) fn note_loaded(&self, home: RunningHome) {
        let mut posted = self.lock();
        if !posted.status.is_over {
            posted.status.totals.tally.take_away(&home.tally);
            posted.add_running(home);
        }
    }

    /// The reverse, for one that leaves memory with this `tally`.
    pub(crate) fn note_unloaded(&self, id: u64, name: Option<String>, tally: &Tally) {
        let mut posted = self.lock();
        if let Some(home) = posted.running.remove(&id) {
            posted.roster.note_stopped(home, Presence::OnDisk);
        }
        posted.status.totals.tally.absorb(tally);
        posted.status.totals.worst_homes.consider(id, name, tally);
    }

    /// Keeps only the `counts` of a home, since no counter may fall. The series of its `private_labels` end.
    pub(crate) fn forget(&self, id: u64, counts: &Tally, private_labels: &BTreeSet<Name>) {
        let mut posted = self.lock();
        posted.running.remove(&id);
        posted.roster.forget(id);
        posted.status.totals.tally.absorb(counts);
        posted.status.totals.tally.observed.remove_labels(private_labels);
        posted.status.totals.worst_homes.remove(id);
    }

    /// Until then its counters are at zero, which a scrape would take for a fall after a restart.
    pub(crate) fn has_begun(&self) -> bool {
        self.lock().has_begun
    }

    pub(super) fn post(&self, home: RunningHome, latency: &mut Latencies) {
        let mut posted = self.lock();
        if !posted.status.is_over {
            posted.add_running(home);
        }
        posted.status.totals.latency.take_from(latency);
    }

    /// Moves a home's last post into the totals.
    pub(super) fn note_finished(&self, id: u64) {
        let mut posted = self.lock();
        if !posted.status.is_over
            && let Some(home) = posted.running.remove(&id)
        {
            let totals = &mut posted.status.totals;
            totals.tally.absorb(&home.tally.clone().without_gauges());
            totals.homes += 1;
            totals.worst_homes.consider(id, home.name.clone(), &home.tally);
            posted.roster.note_stopped(Arc::clone(&home), Presence::Finished);
            posted.last = Some(home);
        }
    }

    /// Adds a home that a worker has run, and takes its latencies.
    pub(crate) fn add_finished(&self, id: u64, totals: &mut Totals, is_watched: bool) {
        let (tally, memory) = (totals.tally.clone(), MemoryMonitor::default());
        let closeup = is_watched.then(|| Closeup {
            story: totals.story.clone(),
            history: totals.history.clone(),
            ..Closeup::default()
        });
        let home = RunningHome { id, name: None, tally, clock: None, last_lesson: None, memory, closeup };
        self.post(home, &mut totals.latency);
        self.note_finished(id);
    }

    pub(crate) fn latency(&self) -> Latencies {
        self.lock().status.totals.latency.clone()
    }

    /// Its figures stand as they are from now on.
    pub(crate) fn close(&self) {
        self.lock().status.is_over = true;
    }

    pub(crate) fn status(&self) -> RunStatus {
        let parts = self.lock().parts();
        RunStatus::added_up(parts)
    }

    pub(crate) fn view(&self, chosen: Option<u64>) -> LiveView {
        let posted = self.lock();
        let chosen = chosen.and_then(|id| posted.running.get(&id).cloned().or(posted.roster.closeup(id)));
        let (parts, roster) = (posted.parts(), posted.roster.view());
        drop(posted);
        LiveView { status: RunStatus::added_up(parts), roster, chosen }
    }

    fn lock(&self) -> MutexGuard<'_, Posted> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Posted {
    fn add_running(&mut self, home: RunningHome) {
        self.roster.note_running(&home);
        self.running.insert(home.id, Arc::new(home));
    }

    /// The status with the running homes listed but not yet added in, and the last home to finish.
    fn parts(&self) -> (RunStatus, Option<Arc<RunningHome>>) {
        (
            RunStatus { running: self.running.values().cloned().collect(), ..self.status.clone() },
            self.last.clone(),
        )
    }
}

impl RunStatus {
    /// Adding up takes a while, so it is done with the lock let go.
    fn added_up((mut status, last): (Self, Option<Arc<RunningHome>>)) -> Self {
        let running = status.live.map_or(status.running.len() as u64, |it| it.homes);
        status.is_fleet |= status.totals.homes + running > 1;
        // A home that has only just begun is always among the worst, so those count only until some have finished.
        let ranks_the_running = status.totals.homes == 0 || status.live.is_some();
        for home in &status.running {
            status.totals.tally.absorb(&home.tally);
            if ranks_the_running {
                status.totals.worst_homes.consider(home.id, home.name.clone(), &home.tally);
            }
        }
        if let Some(last) = last.filter(|_| status.running.is_empty()) {
            status.totals.tally.gauges = last.tally.gauges.clone();
            status.running.push(last);
        }
        status
    }

    /// With only the parts of `earlier` that are shown live, since each reader copies it.
    fn after(earlier: &Totals) -> Self {
        let Totals { homes, tally, worst_homes, latency, .. } = earlier.clone();
        Self { totals: Totals { homes, tally, worst_homes, latency, ..Totals::default() }, ..Self::default() }
    }
}
