//! What the monitors read now, for one home or for several together. One that is undefined is left out.

use std::collections::BTreeMap;

use super::{Gap, Measure, bounded_entry};
use crate::assembly::Name;
use crate::stats::Mean;

#[derive(Clone, Debug, Default)]
pub(crate) struct Readings {
    /// With one value for each home.
    pub(crate) recent: BTreeMap<Measure, Mean>,
    /// For each context field, the strongest and the mean evidence of a shift, as a share of what raises an alert.
    pub(crate) drift: BTreeMap<Name, (f64, Mean)>,
    pub(crate) widest_gap: Option<Gap>,
}

impl Readings {
    pub(crate) fn absorb(&mut self, other: &Self) {
        for (&measure, &more) in &other.recent {
            self.recent.entry(measure).or_default().merge(more);
        }
        for (&field, &score) in &other.drift {
            self.note_drift(field, score);
        }
        if let Some(gap) = &other.widest_gap {
            self.note_gap(gap);
        }
    }

    pub(super) fn note_drift(&mut self, field: Name, more: (f64, Mean)) {
        let (strongest, mean) = bounded_entry(&mut self.drift, field);
        *strongest = strongest.max(more.0);
        mean.merge(more.1);
    }

    pub(super) fn note_gap(&mut self, gap: &Gap) {
        if self.widest_gap.as_ref().is_none_or(|widest| gap.size > widest.size) {
            self.widest_gap = Some(gap.clone());
        }
    }
}
