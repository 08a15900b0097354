//! Results, as they are stored.

use std::sync::Arc;

use super::incident::{Catches, Incidents};
use super::{Baseline, History, Incident, Latencies, Latency, RankedHome, Replayed, Totals, WorstHomes};
use crate::engine::{Gauges, Tally};
use crate::monitor::Readings;
use crate::store::{Storable, field_by_field, v1};

field_by_field!(Totals => v1::Totals { homes, tally, digest, story, outcomes, worst_homes, spread, incidents, history, replayed, memory_growth, latency, elapsed, losses, losses_by_warning });
field_by_field!(RankedHome => v1::RankedHome { home, home_name, jaccard, acceptance });
field_by_field!(Incidents => v1::Incidents { planted, unexplained, gravest });
field_by_field!(Incident => v1::Incident { home, home_name, alert, cycles, failure, losses });
field_by_field!(Replayed => v1::Replayed { account, baselines, household, automation_events, arguments });
field_by_field!(Baseline => v1::Baseline { learner, jaccard, difference });

impl Storable for WorstHomes {
    type Stored = Vec<v1::RankedHome>;

    fn store(&self) -> Self::Stored {
        self.0.store()
    }

    fn restore(stored: Self::Stored) -> Self {
        Self(Storable::restore(stored))
    }
}

impl Storable for Catches {
    type Stored = [u64; 2];

    fn store(&self) -> Self::Stored {
        [self.caught, self.missed]
    }

    fn restore([caught, missed]: Self::Stored) -> Self {
        Self { caught, missed }
    }
}

impl Storable for Latencies {
    type Stored = [v1::Latency; 2];

    fn store(&self) -> Self::Stored {
        [self.propose.store(), self.learn.store()]
    }

    fn restore([propose, learn]: Self::Stored) -> Self {
        Self { propose: Storable::restore(propose), learn: Storable::restore(learn) }
    }
}

impl Storable for Latency {
    type Stored = v1::Latency;

    fn store(&self) -> Self::Stored {
        (
            self.total,
            self.nanoseconds
                .iter_recorded()
                .map(|it| (it.value_iterated_to(), it.count_at_value()))
                .collect(),
        )
    }

    fn restore((total, counts): Self::Stored) -> Self {
        let mut latency = Self { total, ..Self::default() };
        for (time, count) in counts {
            latency.nanoseconds.saturating_record_n(time, count);
        }
        latency
    }
}

impl Storable for History {
    type Stored = v1::History;

    fn store(&self) -> Self::Stored {
        let points = self.points.iter().map(|point| store_point(point)).collect();
        v1::History { start: self.start, doublings: self.doublings, points }
    }

    fn restore(v1::History { start, doublings, points }: Self::Stored) -> Self {
        Self { start, doublings, points: points.into_iter().map(restore_point).map(Arc::new).collect() }
    }
}

/// A tally with its gauges, which are worth keeping in a history and for homes that are still live.
pub(crate) fn store_point(tally: &Tally) -> v1::HistoryPoint {
    let Gauges { readings: Readings { recent, drift, widest_gap }, open_alerts, model_bytes, .. } =
        &tally.gauges;
    let readings = v1::Readings {
        recent: recent.store(),
        drift: drift.store(),
        widest_gap: widest_gap.store(),
        open: open_alerts.clone(),
    };
    v1::HistoryPoint { tally: tally.store(), readings, model_bytes: *model_bytes }
}

pub(crate) fn restore_point(v1::HistoryPoint { tally, readings, model_bytes }: v1::HistoryPoint) -> Tally {
    let v1::Readings { recent, drift, widest_gap, open } = readings;
    let readings = Readings {
        recent: Storable::restore(recent),
        drift: Storable::restore(drift),
        widest_gap: Storable::restore(widest_gap),
    };
    Tally {
        gauges: Gauges { readings, open_alerts: open, model_bytes, waiting: 0 },
        ..Storable::restore(tally)
    }
}
