//! Turns the mixture's chance into a confidence that comes true as often as it says.

use serde::{Deserialize, Serialize};

const KNOTS: usize = 12;
/// How many lessons' worth of weight the mixture's own word starts with.
const PRIOR_WEIGHT: f32 = 4.0;
const KEEP: f32 = 0.997;

/// How far, at each of a few chances, the outcome has been above the chance.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calibration {
    weights: [f32; KNOTS],
    excesses: [f32; KNOTS],
}

impl Calibration {
    pub(super) fn confidence(&self, chance: f32) -> f32 {
        let excess =
            |(knot, share): (usize, f32)| share * self.excesses[knot] / (self.weights[knot] + PRIOR_WEIGHT);
        let [below, above] = neighbours(chance);
        (chance + (excess(below) + excess(above))).clamp(0.0, 1.0)
    }

    /// `outcome` is 1 for a proposal that was right, 0 for one that was wrong, and between if that is not known.
    pub(super) fn observe(&mut self, chance: f32, outcome: f32, weight: f32) {
        for (knot, share) in neighbours(chance) {
            let keep = 1.0 - share * (1.0 - KEEP);
            self.weights[knot] = self.weights[knot] * keep + share * weight;
            self.excesses[knot] = self.excesses[knot] * keep + share * weight * (outcome - chance);
        }
    }
}

/// The two knots around `chance`, each with its share. They crowd towards 1, where most chances are.
fn neighbours(chance: f32) -> [(usize, f32); 2] {
    let place = (1.0 - chance).clamp(0.0, 1.0).sqrt() * (KNOTS - 1) as f32;
    let below = (place as usize).min(KNOTS - 2);
    [(below, below as f32 + 1.0 - place), (below + 1, place - below as f32)]
}
