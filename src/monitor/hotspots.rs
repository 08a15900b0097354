//! Where the loss is: the residents, rooms, times and devices that account for most of it.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use super::Judgement;
use crate::assembly::{Context, Name, Time, Value, mix};

const MAX_SAMPLES: usize = 384;
/// Every error is kept, and one in this many of the rest.
const THINNING: u64 = 4;
const MAX_HOTSPOTS: usize = 3;
const MAX_VALUES: usize = 3;
/// A hotspot has at least this share of the loss, and this much more than its share of the cycles.
const LEAST_SHARE: f64 = 0.6;
const LEAST_EXCESS: f64 = 0.25;
/// It is also this many standard errors from an even spread, since many places are looked at.
const LEAST_ERRORS: f64 = 2.5;

/// A sample of recent feedback.
#[derive(Default)]
pub(crate) struct Hotspots {
    pub(crate) heard: u64,
    pub(crate) samples: VecDeque<Sample>,
}

pub(crate) struct Sample {
    /// Which feedback it was.
    pub(crate) number: u64,
    pub(crate) time: Option<Time>,
    pub(crate) user: Option<Name>,
    pub(crate) context: Context,
    /// One that should have been linked to and was not, or the reverse.
    pub(crate) device: Option<Name>,
    pub(crate) loss: f64,
    pub(crate) weight: f64,
}

/// A few values of one thing, such as two rooms, that have most of the loss beyond the usual.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Hotspot {
    /// `resident`, `time`, `device`, or a field of the context.
    pub(crate) by: Name,
    pub(crate) values: Vec<String>,
    pub(crate) share_of_loss: f64,
    /// A device has none, since one cycle may involve many.
    pub(crate) share_of_cycles: Option<f64>,
}

/// The weight of some samples, and their loss beyond the usual.
#[derive(Clone, Copy, Default)]
struct Part {
    weight: f64,
    excess: f64,
}

impl Hotspots {
    pub(super) fn hear(&mut self, judgement: &Judgement, loss: f64) {
        self.heard += 1;
        let weight = match loss > 0.0 {
            true => judgement.weight,
            false if mix(self.heard, 0).is_multiple_of(THINNING) => THINNING as f64 * judgement.weight,
            false => return,
        };
        if self.samples.len() == MAX_SAMPLES {
            self.samples.pop_front();
        }
        let (situation, device) = (&judgement.lesson.situation, judgement.device_at_fault());
        let (time, user, context) = (situation.time, situation.user, situation.context.clone());
        self.samples.push_back(Sample { number: self.heard, time, user, context, device, loss, weight });
    }

    /// Those of the last so many `feedbacks`, for the loss beyond the `usual`.
    pub(crate) fn of_the_last(&self, feedbacks: u64, usual: f64) -> Vec<Hotspot> {
        self.among(|sample| sample.number + feedbacks > self.heard, usual)
    }

    /// Those of the samples that pass `test`, the sharpest first.
    pub(super) fn among(&self, test: impl Fn(&Sample) -> bool, usual: f64) -> Vec<Hotspot> {
        let (mut all, mut squares) = (Part::default(), 0.0);
        let (mut places, mut devices) = (BTreeMap::<Name, BTreeMap<String, Part>>::new(), BTreeMap::new());
        for sample in self.samples.iter().filter(|sample| test(sample)) {
            let part = Part { weight: sample.weight, excess: sample.weight * (sample.loss - usual) };
            all.add(part);
            squares += part.excess.powi(2);
            for (by, value) in sample.places() {
                places.entry(by).or_default().entry(value).or_default().add(part);
            }
            if sample.loss > 0.0 {
                *devices.entry(sample.device).or_default() += sample.weight * sample.loss;
            }
        }
        if all.excess <= 0.0 {
            return Vec::new();
        }
        let noise = squares.sqrt() / all.excess;
        let mut found: Vec<_> =
            places.into_iter().filter_map(|(by, parts)| hotspot(by, parts, all, noise)).collect();
        found.sort_by(|a, b| b.sharpness().total_cmp(&a.sharpness()));
        // A context often has a field for the part of the day.
        found.dedup_by(|a, b| a.values == b.values);
        found.truncate(MAX_HOTSPOTS);
        found.extend(worst_device(&devices));
        found
    }
}

impl Sample {
    fn places(&self) -> impl Iterator<Item = (Name, String)> {
        let words = self.context.iter().filter(|(_, value)| matches!(value, Value::Text(_) | Value::Flag(_)));
        let resident = self.user.map(|user| (Name::new(Hotspot::RESIDENT), user.to_string()));
        let time = self.time.map(|time| (Name::new("time"), Time::PARTS[time.part()].to_owned()));
        words.map(|(field, value)| (field, value.to_string())).chain(resident).chain(time)
    }
}

impl Hotspot {
    pub(super) const RESIDENT: &str = "resident";

    fn sharpness(&self) -> f64 {
        self.share_of_loss - self.share_of_cycles.unwrap_or(0.0)
    }
}

impl fmt::Display for Hotspot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} ({:.0}% of the extra loss",
            self.by,
            self.values.join(" and "),
            100.0 * self.share_of_loss
        )?;
        match self.share_of_cycles {
            Some(share) => write!(f, ", in {:.0}% of cycles)", 100.0 * share),
            None => f.write_str(")"),
        }
    }
}

impl Part {
    fn add(&mut self, other: Self) {
        self.weight += other.weight;
        self.excess += other.excess;
    }
}

/// The values that have well over their share of the loss, if together they have most of it.
fn hotspot(by: Name, parts: BTreeMap<String, Part>, all: Part, noise: f64) -> Option<Hotspot> {
    let beyond_its_share = |part: &Part| part.excess / all.excess - part.weight / all.weight;
    let mut parts: Vec<_> =
        parts.into_iter().filter(|(_, it)| beyond_its_share(it) > LEAST_EXCESS / 2.0).collect();
    parts.sort_by(|a, b| beyond_its_share(&b.1).total_cmp(&beyond_its_share(&a.1)));
    let (mut together, mut values) = (Part::default(), Vec::new());
    for (value, part) in parts.into_iter().take(MAX_VALUES) {
        together.add(part);
        values.push(value);
    }
    // Where the rest did better than usual, the share would come to more than the whole.
    let (of_loss, of_cycles) = ((together.excess / all.excess).min(1.0), together.weight / all.weight);
    let error = noise * (of_cycles * (1.0 - of_cycles)).sqrt();
    let stands_out = of_loss >= LEAST_SHARE && of_loss - of_cycles >= LEAST_EXCESS.max(LEAST_ERRORS * error);
    stands_out.then_some(Hotspot { by, values, share_of_loss: of_loss, share_of_cycles: Some(of_cycles) })
}

fn worst_device(losses: &BTreeMap<Option<Name>, f64>) -> Option<Hotspot> {
    let (&device, loss) = losses.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
    let (values, share_of_loss) = (vec![device?.to_string()], loss / losses.values().sum::<f64>());
    let hotspot = Hotspot { by: Name::new("device"), values, share_of_loss, share_of_cycles: None };
    (share_of_loss >= LEAST_SHARE).then_some(hotspot)
}
