//! Means, intervals and sequential tests. Each says what it assumes, and a test measures any error rate that it promises.

mod adwin;
mod bets;
mod heavy_mean;
mod mean;
mod off_policy;
mod parts;
mod trend;
mod variation;

pub(crate) use self::adwin::Adwin;
pub(crate) use self::bets::Bets;
pub(crate) use self::heavy_mean::{Extent, HeavyMean};
pub(crate) use self::mean::{Mean, exact_sums, students_t};
pub(crate) use self::off_policy::{OffPolicyMean, STANDARD_ERRORS, Sample, Support, overlap};
pub(crate) use self::parts::Parts;
pub(crate) use self::trend::Trend;
pub(crate) use self::variation::{Variation, angle, median_angle};

/// A normal estimate is within this many standard errors of the truth 95% of the time.
pub(crate) const NORMAL_95: f64 = 1.96;
