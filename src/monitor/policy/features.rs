//! The numbers of the monitors that read inputs. [The parent](super) explains the origins.

use smart_default::SmartDefault;

/// One context field, and the faults of its sensor.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct FieldPolicy {
    /// Before this, too little is known to call a value new or a sensor stuck. *Guess.*
    #[default(7)]
    pub(crate) warm_up_days: u32,
    /// The least change in a word's share of cycles that is reported. *Drills.*
    #[default(0.12)]
    pub(crate) word_shift: f64,
    /// The least rise in the share of missing values that is reported. *Drills.*
    #[default(0.1)]
    pub(crate) missing_rise: f64,
    /// Missing values need this many nats less evidence than other shifts. *Drills.*
    #[default(2.0)]
    pub(crate) missing_leniency: f64,
    /// A day is wild with this many values out of range. *Drills.*
    #[default(3)]
    pub(crate) least_outliers: u64,
    /// They must also be one in this many of its values that are not missing. *Drills.*
    #[default(10)]
    pub(crate) outliers_one_in: u64,
    /// A field that has changed less often, such as the season, cannot be told from a stuck one. *Guess.*
    #[default(8)]
    pub(crate) least_changes: u32,
    /// Nor can one that has stood still for longer than this. *Guess.*
    #[default(7)]
    pub(crate) longest_usual_rest_days: u32,
    /// A stuck value has stood still for at least this long. *Drills.*
    #[default(3)]
    pub(crate) stuck_days: u32,
    /// It has also stood still for this many cycles. *Drills.*
    #[default(40)]
    pub(crate) stuck_cycles: u32,
    /// Both are this many times the longest rest before. *Drills.*
    #[default(3)]
    pub(crate) stuck_factor: u32,
    /// A value at which the field often rests, as rain does at 0, is stuck only after this long. *Stated.*
    #[default(60)]
    pub(crate) longest_rest_days: u32,
    /// A field with no more different values, all whole, holds codes. *Guess.*
    #[default(6)]
    pub(crate) most_codes: usize,
    /// A new one from here up, or below 0, is more likely a sensor's sign for an error. *Guess.*
    #[default(999.0)]
    pub(crate) largest_code: f64,
    /// A type that lasts this long is the field's own. *Guess.*
    #[default(21)]
    pub(crate) new_type_days: u32,
}

/// A numeric field. Its *scale* is the standard deviation of all its values.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct NumberPolicy {
    /// No value is out of range before this. *Stated.*
    #[default(14)]
    pub(crate) warm_up_days: u32,
    /// A value is out of range once it is this many widths of the range beyond it. *Guess.*
    #[default(2.0)]
    pub(crate) sane_margin: f64,
    /// Before there is a range, a value this many widths beyond the bulk is a spike, and is left out. *Guess.*
    #[default(10.0)]
    pub(crate) spike_margin: f64,
    /// Wild values that go on this long mean a new scale, such as a change of unit. *Guess.*
    #[default(21)]
    pub(crate) adoption_days: u32,
    /// A shift of this many scales is always worth reporting. *Drills.*
    #[default(0.8)]
    pub(crate) most_effect: f64,
    /// One of fewer never is. *Drills.*
    #[default(0.3)]
    pub(crate) least_effect: f64,
    /// In between, it must be this many deviations of the calmest part of the day. *Drills.*
    #[default(3.0)]
    pub(crate) calm_deviations: f64,
    /// Values within this many scales of the day's level count as middling. *Guess.*
    #[default(0.5)]
    pub(crate) cut_width: f64,
    /// For that, the scale is at most this many deviations of the day's own values. *Guess.*
    #[default(2.0)]
    pub(crate) cut_deviations: f64,
    /// The scale is a mean over about this long. *Guess.*
    #[default(90.0)]
    pub(crate) scale_memory_days: f64,
    /// The same for the level of each part of the day. *Guess.*
    #[default(14.0)]
    pub(crate) rhythm_memory_days: f64,
    /// The same for the spread within each part. *Guess.*
    #[default(28.0)]
    pub(crate) calm_memory_days: f64,
}

/// Pairs of fields that no longer go together.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct RelationPolicy {
    /// The least rise in the share of odd cycles that is reported. *Guess.*
    #[default(0.1)]
    pub(crate) least_effect: f64,
    /// A combination can be odd only if unrelated fields would have had it this often. *Guess.*
    #[default(10.0)]
    pub(crate) least_expected: f32,
    /// It is odd if it has come less than this share of that. *Guess.*
    #[default(0.1)]
    pub(crate) odd_share: f32,
    /// An odd one is learned this slowly, or it would be usual before it was reported. *Guess.*
    #[default(0.1)]
    pub(crate) odd_weight: f32,
    /// The share of the past that each day keeps. *Guess.*
    #[default(0.98)]
    pub(crate) daily_keep: f32,
}

/// The test for a lasting shift in a daily number. A *score* of 1 raises an alert.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct ShiftPolicy {
    /// There is no evidence before this. *Stated.*
    #[default(14)]
    pub(crate) warm_up_days: u32,
    /// The reference follows about this many weekdays, and as many weekend days. *Drills.*
    #[default(14.0)]
    pub(crate) memory_days: f64,
    /// The noise between days is a mean over about this long. *Drills.*
    #[default(84.0)]
    pub(crate) noise_memory_days: f64,
    /// A day within this many deviations of the usual is no evidence. *Drills.*
    #[default(1.5)]
    pub(crate) slack_deviations: f64,
    /// Evidence counts in deviations, or in this many parts of the least effect if those are larger. *Drills.*
    #[default(3.0)]
    pub(crate) units_in_an_effect: f64,
    /// One day's evidence is capped, so that an odd day or a long weekend raises no alert. *Drills.*
    #[default(2.0)]
    pub(crate) most_a_day: f64,
    /// The evidence that makes a score of 1, at one false alarm a year. *Drills.*
    #[default(10.0)]
    pub(crate) alarm: f64,
    /// What each nat of strictness adds to that. *Guess.*
    #[default(2.0)]
    pub(crate) alarm_per_nat: f64,
    /// However loose the budget, an alarm takes this many days of full evidence. *Guess.*
    #[default(2.0)]
    pub(crate) least_alarm_days: f64,
    /// The cap lets an episode end soon after its cause does. *Guess.*
    #[default(1.25)]
    pub(crate) highest_score: f64,
    /// A day with a higher score does not become part of what is usual. *Drills.*
    #[default(0.3)]
    pub(crate) learning_score: f64,
    /// A shift that lasts this long is the new normal. *Guess.*
    #[default(21.0)]
    pub(crate) adoption_days: f64,
    /// Quiet days before an episode ends, so that a slow ramp is one alert. *Guess.*
    #[default(14)]
    pub(crate) settling_days: u32,
    /// This many days far from an open episode's level are a new shift. *Guess.*
    #[default(3)]
    pub(crate) leap_days: u32,
    /// Far is this many times the episode's own size. *Guess.*
    #[default(1.5)]
    pub(crate) leap_factor: f64,
    /// For that, an episode's size is at least this many deviations. *Guess.*
    #[default(3.0)]
    pub(crate) leap_deviations: f64,
    /// The new shift begins with at most this score. *Guess.*
    #[default(0.5)]
    pub(crate) score_after_a_leap: f64,
    /// A word whose share has fallen below this may be forgotten. *Guess.*
    #[default(0.002)]
    pub(crate) faded_level: f64,
}

/// Absences, and sensors that stop. A *sign of life* is a cycle or a sensor's report.
#[derive(Clone, Debug, SmartDefault)]
pub(crate) struct ActivityPolicy {
    /// A day with less than this share of the usual signs is quiet. *Stated.*
    #[default(0.1)]
    pub(crate) quiet_share: f64,
    /// So is one with under that share of the cycles, if the sensors that only look on have under this one. *Logs.*
    #[default(0.7)]
    pub(crate) pet_share: f64,
    /// In a home with fewer on a usual day, a quiet one is no news. *Guess.*
    #[default(10.0)]
    pub(crate) least_usual_signs: f64,
    /// The usual signs are a mean over about this long. *Logs.*
    #[default(14.0)]
    pub(crate) memory_days: f64,
    /// This many quiet days running are an absence. *Stated.*
    #[default(2)]
    pub(crate) absence_days: i64,
    /// A home that has been quiet, but not empty, for this long has changed its ways. *Guess.*
    #[default(28)]
    pub(crate) adoption_days: i64,
    /// A sensor that has been silent for this long has been taken away, and is forgotten. *Stated.*
    #[default(90)]
    pub(crate) gone_days: u32,
    /// Only a sensor that reports this often is missed. *Stated.*
    #[default(5)]
    pub(crate) least_daily_reports: u64,
    /// It must have done so on this many days. *Logs.*
    #[default(5)]
    pub(crate) least_sensor_days: u32,
    /// It is missed after this many days, and as many again for each of its longest silence. *Stated.*
    #[default(3)]
    pub(crate) silent_days: u32,
}
