//! How much residents use the service, and what it has done to them. Only a simulation can tell.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Observer, Served};
use crate::assembly::{Moment, Name};
use crate::monitor::{bounded_entry, group_label};
use crate::sim::{Person, Unasked};

/// Counts over some residents. Guests are left out.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Engagement {
    pub(crate) wishes: u64,
    /// The wishes that they asked for.
    pub(crate) requests: u64,
    /// The requests in which they wanted what they had grown used to, in place of their own taste.
    pub(crate) trained: u64,
    pub(crate) residents: u64,
    /// Those whom the service can change at all.
    pub(crate) reacting: u64,
    /// Those who had stopped using it at some time.
    pub(crate) stopped: u64,
    /// Those who had at their last wish.
    pub(crate) away: u64,
}

/// Follows each resident of one home.
#[derive(Default)]
pub(super) struct EngagementLog(Vec<(Arc<Person>, Engagement)>);

impl Engagement {
    /// The share of wishes that were asked for.
    pub(crate) fn share(self) -> Option<f64> {
        share(self.requests, self.wishes)
    }

    /// The share of residents who stopped.
    pub(crate) fn abandonment(self) -> Option<f64> {
        share(self.stopped, self.residents)
    }

    /// The share of requests that the service itself had shaped.
    pub(crate) fn habituation(self) -> Option<f64> {
        share(self.trained, self.requests)
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.wishes += other.wishes;
        self.requests += other.requests;
        self.trained += other.trained;
        self.residents += other.residents;
        self.reacting += other.reacting;
        self.stopped += other.stopped;
        self.away += other.away;
    }
}

impl EngagementLog {
    pub(super) fn total(&self) -> Engagement {
        let mut total = Engagement::default();
        for &(_, own) in &self.0 {
            total.absorb(own);
        }
        total
    }

    /// By `attribute=group`.
    pub(super) fn by_group(&self) -> BTreeMap<Name, Engagement> {
        let mut groups = BTreeMap::<Name, Engagement>::new();
        for (person, own) in &self.0 {
            for (&attribute, &group) in &person.groups {
                bounded_entry(&mut groups, group_label(attribute, group)).absorb(*own);
            }
        }
        groups
    }

    /// Counts a wish, and returns the record of whoever had it, unless that is a guest.
    fn count_a_wish(&mut self, who: &Arc<Person>, has_stopped: bool) -> Option<&mut Engagement> {
        if who.is_a_guest {
            return None;
        }
        let at = self.0.iter().position(|(known, _)| known == who).unwrap_or_else(|| {
            let own = Engagement { residents: 1, reacting: who.reacts.into(), ..Engagement::default() };
            self.0.push((Arc::clone(who), own));
            self.0.len() - 1
        });
        let own = &mut self.0[at].1;
        own.wishes += 1;
        own.away = has_stopped.into();
        own.stopped = own.stopped.max(own.away);
        Some(own)
    }
}

impl Observer for EngagementLog {
    fn served(&mut self, cycle: &Served) {
        if let Some(insight) = cycle.insight
            && let Some(own) = self.count_a_wish(&insight.who, false)
        {
            own.requests += 1;
            own.trained += u64::from(insight.is_trained);
        }
    }

    fn went_unasked(&mut self, _: Moment, wish: &Unasked) {
        self.count_a_wish(&wish.who, wish.has_stopped);
    }
}

fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
