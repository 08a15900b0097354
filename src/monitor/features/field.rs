//! One context field: whether its sensor works, and if so, whether its values have shifted.

use super::numbers::Numbers;
use super::shares::Shares;
use super::types::Types;
use crate::assembly::{Name, Value};
use crate::monitor::AlertKind;
use crate::monitor::observed::FieldCounts;
use crate::monitor::policy::{FieldPolicy, MonitorPolicy};
use crate::monitor::shift::{DayEnd, Shift};
use crate::stats::Mean;

const MAX_WORDS: usize = 48;
const MAX_RESTING_VALUES: usize = 8;

pub(crate) struct FieldMonitor {
    pub(crate) name: Name,
    pub(crate) counts: FieldCounts,
    pub(crate) days: u32,
    pub(crate) today: FieldCounts,
    pub(crate) numbers: Numbers,
    pub(crate) words: Shares,
    pub(crate) missing: Shift,
    pub(crate) streak: Streak,
    pub(crate) types: Types,
}

/// How long the value has stood still, against how long it ever did before.
#[derive(Default)]
pub(crate) struct Streak {
    pub(crate) value: Option<Value>,
    pub(crate) cycles: u32,
    pub(crate) days: u32,
    pub(crate) longest_cycles: u32,
    pub(crate) longest_days: u32,
    pub(crate) changes: u32,
    /// Whether it has stood still for the whole of some day.
    pub(crate) has_filled_a_day: bool,
    /// Values at which it has done so before without being stuck, as rain does at 0.
    pub(crate) resting_values: Vec<Value>,
    /// Whether each value was 0, fading.
    pub(crate) zeros: Mean,
}

/// How a field was found at the end of a day. The text says how, for people.
pub(super) enum Condition {
    Steady,
    Drifted(String),
    Faulty(AlertKind, String),
}

impl FieldMonitor {
    pub(super) fn new(name: Name) -> Self {
        Self {
            name,
            counts: FieldCounts::default(),
            days: 0,
            today: FieldCounts::default(),
            numbers: Numbers::default(),
            words: Shares::new(MAX_WORDS),
            missing: Shift::default(),
            streak: Streak::default(),
            types: Types::default(),
        }
    }

    pub(super) fn drift_score(&self) -> f64 {
        self.numbers.score().max(self.words.score())
    }

    /// Sees one value, and returns a small code for it that keeps its meaning from day to day.
    pub(super) fn see(&mut self, value: Value, part: usize, days: u32, policy: &MonitorPolicy) -> Option<u8> {
        let mut seen = FieldCounts { values: 1, ..FieldCounts::default() };
        let code = match value {
            Value::Missing => {
                seen.missing = 1;
                None
            }
            Value::Number(number) if !self.numbers.admits(number, &policy.field) => {
                seen.out_of_range = 1;
                self.numbers.see_outlier(number);
                None
            }
            Value::Number(number) => self.numbers.see(number, part, policy),
            Value::Flag(_) | Value::Text(_) => {
                let (code, is_new) = self.words.count(value, self.days.min(days), policy);
                seen.never_seen = u64::from(is_new && self.days >= policy.field.warm_up_days);
                code
            }
        };
        if value != Value::Missing {
            self.streak.see(value, self.days, &policy.field);
        }
        self.types.see(value);
        self.today.absorb(seen);
        self.counts.absorb(seen);
        code
    }

    pub(super) fn close_day(&mut self, day: DayEnd) -> Condition {
        let today = std::mem::take(&mut self.today);
        self.days += 1;
        self.streak.close_day(today.values - today.missing, self.days, &day.policy.field);
        if let Some((kind, detail)) = self.fault(today, day) {
            // A broken sensor's day must not become part of what is usual.
            self.numbers.skip_day(kind == AlertKind::OutOfRange, &day.policy.number);
            self.words.skip_day();
            return Condition::Faulty(kind, detail);
        }
        let (name, numbers) = (self.name, self.numbers.close_day(day));
        self.words.close_day((today.values - today.missing) as u32, day);
        match (numbers, self.words.largest_shift()) {
            (Some(how), _) => Condition::Drifted(format!("{name} {how}")),
            (None, Some((word, from, to))) => {
                Condition::Drifted(format!("{name} is {word} in {to:.0}% of cycles, from {from:.0}%"))
            }
            (None, None) => Condition::Steady,
        }
    }

    fn fault(&mut self, today: FieldCounts, day: DayEnd) -> Option<(AlertKind, String)> {
        let (name, policy) = (self.name, &day.policy.field);
        let missing = today.missing as f64 / today.values.max(1) as f64;
        let lenient = DayEnd { strictness: day.strictness - policy.missing_leniency, ..day };
        self.missing.observe(missing, policy.missing_rise, lenient);
        if let Some(rise) = self.missing.rise() {
            let [from, to] = rise.percentages();
            let detail = format!("{name} is missing in {to:.0}% of cycles, from {from:.0}%");
            return Some((AlertKind::MissingValues, detail));
        }
        if let Some(value) = self.streak.value.filter(|_| self.streak.is_stuck(self.days, policy)) {
            return Some((
                AlertKind::StuckValue,
                format!("{name} has been {value} for {} days", self.streak.days),
            ));
        }
        let readings = today.values - today.missing;
        let is_wild = today.out_of_range >= policy.least_outliers.max(readings / policy.outliers_one_in);
        is_wild.then(|| (AlertKind::OutOfRange, format!("{name} {}", self.numbers.describe_outliers())))
    }
}

impl Streak {
    fn see(&mut self, value: Value, age_days: u32, policy: &FieldPolicy) {
        if self.value != Some(value) {
            if !self.is_stuck(age_days, policy) {
                self.longest_cycles = self.longest_cycles.max(self.cycles);
                self.longest_days = self.longest_days.max(self.days);
                if let Some(rest) =
                    self.value.filter(|it| self.has_filled_a_day && !self.resting_values.contains(it))
                {
                    self.resting_values.insert(0, rest);
                    self.resting_values.truncate(MAX_RESTING_VALUES);
                }
            }
            (self.value, self.cycles, self.days, self.has_filled_a_day) = (Some(value), 0, 0, false);
            self.changes = self.changes.saturating_add(1);
        }
        self.cycles = self.cycles.saturating_add(1);
        // A stuck sensor's zeros must not come to excuse themselves.
        if !self.has_filled_a_day {
            self.zeros.add(f64::from(value == Value::Number(0.0)));
        }
    }

    /// Ends a day that had this many `values`.
    fn close_day(&mut self, values: u64, age_days: u32, policy: &FieldPolicy) {
        self.days += u32::from(values > 0);
        self.has_filled_a_day |= values > 1 && u64::from(self.cycles) >= values;
        self.zeros.fade_over(f64::from(age_days.clamp(2, policy.longest_rest_days)));
    }

    fn is_resting(&self, policy: &FieldPolicy) -> bool {
        let is_mostly_zero = self.value == Some(Value::Number(0.0)) && self.zeros.get() > Some(0.5);
        self.days < policy.longest_rest_days
            && (is_mostly_zero || self.value.is_some_and(|value| self.resting_values.contains(&value)))
    }

    fn is_stuck(&self, age_days: u32, policy: &FieldPolicy) -> bool {
        let usually_moves = age_days >= policy.warm_up_days
            && self.changes >= policy.least_changes
            && self.longest_days <= policy.longest_usual_rest_days;
        usually_moves
            && self.days >= policy.stuck_days.max(policy.stuck_factor * self.longest_days)
            && self.cycles >= policy.stuck_cycles.max(policy.stuck_factor * self.longest_cycles)
            && !self.is_resting(policy)
    }
}
