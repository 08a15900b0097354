//! A home's monitors, as they are stored.

use super::{Storable, as_they_are, field_by_field};
use crate::assembly::Deployment;
use crate::learn::Proposal;
use crate::monitor::state::{
    AcceptanceMonitor, ActivityMonitor, Bias, DailyLoss, Day, Days, Episode, Favourites, Features,
    FieldCounts, FieldMonitor, Gap, Hotspots, LossMonitor, Numbers, OpenFindings, Pair, Performance,
    QualityMonitor, Relations, ResidentCounts, Sample, Sensor, Shares, Shift, Signs, Slice, Slices, Speaker,
    Spell, Streak, Types, Voice, WordShare,
};
use crate::monitor::{
    AlertKind, Answers, Certainty, Diagnosis, GroupCounts, Hotspot, Judgement, LinkCounts, Monitors,
    Observed, OwnProposal, Severity, Threshold,
};
use crate::stats::Mean;
use crate::store::{v1, v2};

as_they_are!(AlertKind, Certainty, Severity, Diagnosis, Threshold);

field_by_field!(Monitors => v2::Monitors { day, standing, features, performance, bias, activity, speakers, quality, acceptance, observed, deployment, has_lost_words });
field_by_field!(Speaker => v2::Speaker { reticence, answers });
field_by_field!(Answers => v2::Answers { rewards, corrections, unscored, ceiling });
field_by_field!(AcceptanceMonitor => v2::AcceptanceMonitor { today, usual, run, last_distance, evidence, alarmed });
field_by_field!(Days => v2::Days { rewards, scatter, persistence });
field_by_field!(OpenFindings => v2::Standing { findings });
field_by_field!(Judgement => v2::Judgement { lesson, weight });
field_by_field!(Mean => v1::Mean { count, sum, squares });
field_by_field!(Day => v1::Day { number, weekend, cycles });
field_by_field!(Features => v1::Features { days, cycles_today, fields, relations, presence, faulty, last_new_fault });
field_by_field!(Streak => v1::Streak { value, cycles, days, longest_cycles, longest_days, changes, has_filled_a_day, resting_values, zeros });
field_by_field!(Numbers => v1::Numbers { days, origin, today, rhythm, calm, all, range, sane, cuts, last_outlier, wild_days, level, spread, unsifted, codes });
field_by_field!(Relations => v1::Relations { pairs });
field_by_field!(Pair => v1::Pair { usual, today, size, odd });
field_by_field!(Shares => v1::Shares { capacity, words, met });
field_by_field!(WordShare => v1::WordShare { value, code, today, share });
field_by_field!(Shift => v1::Shift { days, usual, scatter, evidence, run, episode, leaps });
field_by_field!(Performance => v1::Performance { acceptance, jaccard, answers, links, calibration, forgetting, mastered, day, heard_today, unheard_cycles });
field_by_field!(Bias => v1::Bias { days, residents, groups, slices, kinds, gaps, skewed, favourites });
field_by_field!(ResidentCounts => v1::ResidentCounts { groups, counts, voice });
field_by_field!(Slices => v1::Slices { slices });
field_by_field!(Slice => v1::Slice { value, days, alerting, age, voice });
field_by_field!(Gap => v1::Gap { attribute, group, size, standard_error });
field_by_field!(Sensor => v1::Sensor { last_heard, reports, days, silent_days, longest_silence, is_a_component });
field_by_field!(Observed => v1::Observed { feedback, jaccard, answers, links, calibration, forgetting, recovery_feedbacks, fields, groups, kinds });
field_by_field!(LinkCounts => v1::LinkCounts { proposed, wanted, both });
field_by_field!(FieldCounts => v1::FieldCounts { values, missing, never_seen, out_of_range });
field_by_field!(GroupCounts => v1::GroupCounts { jaccard, answers, corrections, kinds });
field_by_field!(FieldMonitor => v1::ContextField { name, counts, days, today, numbers, words, missing, streak, types });
field_by_field!(ActivityMonitor => v1::ActivityMonitor { today, signs_today, usual, quiet, sensors, cycles, onlookers });
field_by_field!(QualityMonitor => v2::QualityMonitor { sudden, daily, hotspots, drop_feedbacks });
field_by_field!(LossMonitor => v2::LossMonitor { usual, evidence, run, run_feedbacks, surge, peak, record, days, alarmed });
field_by_field!(DailyLoss => v2::DailyLoss { today, silences, days, best, spell, days_since });
field_by_field!(Spell => v2::Spell { from, to, shown_by, days_open, feedbacks });
field_by_field!(Hotspots => v2::Hotspots { heard, samples });
field_by_field!(Sample => v2::Sample { number, time, user, context, device, loss, weight });
field_by_field!(Hotspot => v2::Hotspot { by, values, share_of_loss, share_of_cycles });
field_by_field!(Voice => v2::Voice { cycles, silences, objections, slips });
field_by_field!(Favourites => v2::Favourites { votes });
field_by_field!(Signs => v2::Signs { today, usual });
field_by_field!(Types => v2::Types { today, has_fractions, usual, odd_days });
field_by_field!(Deployment => v2::Deployment { name, time });

impl Storable for Episode {
    type Stored = (f64, f64, u32);

    fn store(&self) -> Self::Stored {
        (self.from, self.to, self.days_left)
    }

    fn restore((from, to, days_left): Self::Stored) -> Self {
        Self { from, to, days_left }
    }
}

impl Storable for OwnProposal {
    type Stored = v1::Own;

    fn store(&self) -> Self::Stored {
        match self {
            Self::Proposed(proposal) => {
                let Proposal { assembly, confidence, probability, memo } = proposal.clone();
                v1::Own::Proposed { assembly, confidence, probability, memo }
            }
            Self::Invalid => v1::Own::Invalid,
            Self::Absent => v1::Own::Absent,
        }
    }

    fn restore(stored: Self::Stored) -> Self {
        match stored {
            v1::Own::Proposed { assembly, confidence, probability, memo } => {
                Self::Proposed(Proposal { assembly, confidence, probability, memo })
            }
            v1::Own::Invalid => Self::Invalid,
            v1::Own::Absent => Self::Absent,
        }
    }
}
