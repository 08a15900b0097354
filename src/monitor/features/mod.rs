//! Watches the inputs: each context field, the relations between fields, and who is present.

mod field;
mod numbers;
mod relations;
mod shares;
mod types;

use self::field::Condition;
pub(crate) use self::field::{FieldMonitor, Streak};
pub(crate) use self::numbers::Numbers;
pub(crate) use self::relations::{Pair, Relations};
pub(crate) use self::shares::{Shares, WordShare};
pub(crate) use self::types::Types;
use super::policy::MonitorPolicy;
use super::shift::DayEnd;
use super::{AlertKind, Certainty, Diagnosis, Finding, Observed, Severity, bounded_entry};
use crate::assembly::{Context, Name, Situation, Value};

pub(crate) struct Features {
    pub(crate) days: u32,
    pub(crate) cycles_today: u32,
    pub(crate) fields: Vec<FieldMonitor>,
    pub(crate) relations: Relations,
    pub(crate) presence: Shares,
    /// The fields whose sensors were at fault yesterday.
    pub(crate) faulty: Vec<Name>,
    /// The last day on which a field went wrong.
    pub(crate) last_new_fault: Option<u32>,
}

/// Something that has shifted, and a phrase that says how.
type Drift = (Name, String);

impl Default for Features {
    fn default() -> Self {
        const MAX_COMPONENTS: usize = 256;
        Self {
            days: 0,
            cycles_today: 0,
            fields: Vec::new(),
            relations: Relations::default(),
            presence: Shares::new(MAX_COMPONENTS),
            faulty: Vec::new(),
            last_new_fault: None,
        }
    }
}

impl Features {
    pub(super) fn drift_scores(&self) -> impl Iterator<Item = (Name, f64)> {
        self.fields.iter().map(|field| (field.name, field.drift_score()))
    }

    pub(super) fn see(&mut self, situation: &Situation, policy: &MonitorPolicy) {
        self.cycles_today += 1;
        let part = situation.time.map_or(0, |time| time.part());
        let mut codes = [None; Relations::FIELDS];
        let mut found = 0;
        for (at, field) in self.fields.iter_mut().enumerate() {
            // A field that is left out is as missing as one that is null.
            let value = situation.context.get(field.name);
            found += usize::from(value != Value::Missing);
            let code = field.see(value, part, self.days, policy);
            if let Some(slot) = codes.get_mut(at) {
                *slot = code;
            }
        }
        if found < situation.context.iter().len() {
            self.meet_new_fields(&situation.context, part, policy);
        }
        self.relations.see(&codes);
        // A replacement carries on its forerunner's record, so the swap is no drift.
        for &(heir, old) in situation.scene.heirs() {
            if !self.presence.has(Value::Text(heir)) && situation.scene.component(old).is_none() {
                self.presence.rename(Value::Text(old), Value::Text(heir));
            }
        }
        for component in situation.scene.components() {
            self.presence.count(Value::Text(component.name), self.days, policy);
        }
    }

    pub(super) fn count_into(&self, observed: &mut Observed) {
        for field in &self.fields {
            bounded_entry(&mut observed.fields, field.name).absorb(field.counts);
        }
    }

    pub(super) fn close_day(&mut self, day: DayEnd, is_loss_up: bool, findings: &mut Vec<Finding>) {
        self.days += 1;
        let were_faulty = std::mem::take(&mut self.faulty);
        let mut drifts: Vec<Drift> = Vec::new();
        for field in &mut self.fields {
            if let Some((severity, how)) = field.types.close_day(field.words.met, &day.policy.field) {
                let finding = Finding::new(
                    AlertKind::FieldType,
                    severity,
                    Diagnosis::SensorFault,
                    format!("{} {how}", field.name),
                );
                findings.push(finding.with_certainty(Certainty::Sure).about(field.name));
            }
            if field.types.odd_days == 1 {
                self.last_new_fault = Some(self.days);
            }
            match field.close_day(day) {
                // Values of a new type are bound to look like drift.
                _ if field.types.odd_days > 0 => {}
                Condition::Steady => {}
                Condition::Drifted(how) => drifts.push((field.name, how)),
                Condition::Faulty(kind, detail) => {
                    // Values that do arrive from a patchy sensor are still good.
                    if kind != AlertKind::MissingValues {
                        self.faulty.push(field.name);
                        if !were_faulty.contains(&field.name) {
                            self.last_new_fault = Some(self.days);
                        }
                    }
                    findings.push(
                        Finding::new(kind, Severity::Warning, Diagnosis::SensorFault, detail)
                            .about(field.name),
                    );
                }
            }
        }
        let broken = self.relations.close_day(day);
        // A field that has shifted by itself breaks its relations too, and that is no news.
        let is_explained =
            |name: &Name| self.faulty.contains(name) || drifts.iter().any(|(drifted, _)| drifted == name);
        let unexplained = broken.map(|(a, b, share)| ([self.fields[a].name, self.fields[b].name], share));
        let unexplained: Vec<_> = unexplained.filter(|(names, _)| !names.iter().any(is_explained)).collect();
        for ([a, b], share) in unexplained {
            let how = format!("{a} and {b} now disagree with their past in {:.0}% of cycles", 100.0 * share);
            drifts.push((Name::joined(&format!("{a} and {b}")), how));
        }
        self.presence.close_day(std::mem::take(&mut self.cycles_today), day);
        if let Some((component, from, to)) = self.presence.largest_shift() {
            drifts.push((
                Name::new("present"),
                format!("{component} is present in {to:.0}% of cycles, from {from:.0}%"),
            ));
        }
        let (severity, diagnosis) = if is_loss_up {
            (Severity::Warning, Diagnosis::Inconclusive)
        } else {
            (Severity::Info, Diagnosis::HarmlessShift)
        };
        let finding = |(subject, how): Drift| {
            Finding::new(AlertKind::FeatureDrift, severity, diagnosis, how).about(subject)
        };
        findings.extend(drifts.into_iter().map(finding));
    }

    fn meet_new_fields(&mut self, context: &Context, part: usize, policy: &MonitorPolicy) {
        for (name, value) in context.iter().filter(|&(_, value)| value != Value::Missing) {
            if self.fields.len() < Context::MAX_FIELDS && self.fields.iter().all(|field| field.name != name) {
                let mut field = FieldMonitor::new(name);
                field.see(value, part, self.days, policy);
                self.fields.push(field);
            }
        }
    }
}
