//! Adds up the evidence that a mixture can only pick among.
//!
//! A mixture soon finds the one view that decides a choice. Real people are swayed a little by many things at once,
//! so a softmax regression corrects it. Its weights are shared by the whole home, so it learns from every lesson.

use serde::{Deserialize, Serialize};

use super::history::{DEPTH, PAUSES};
use super::lanes::*;
use super::outlook::Outlook;

/// The step sizes of AdaGrad, for each kind of weight.
const VIEW_RATE: f32 = 0.05;
const SHARPNESS_RATE: f32 = 0.03;
const ECHO_RATE: f32 = 0.3;
const REPEAT_RATE: f32 = 0.2;
/// The weight for the mixture's bits on an echo or a repeat steps by this share of the plain one's rate.
const MIXTURE_STEP: f32 = 0.66;
/// Added to the sum of squared slopes, so that the first steps are small. Slopes in bits need more than plain ones.
const BITS_DAMPING: f32 = 10.0;
const PLAIN_DAMPING: f32 = 1.0;
/// The sum fades, so that learning never stops.
const SQUARES_FADE: f32 = 0.0002;
/// The blend may flatten the mixture's bits, but never turn them round.
const LEAST_SHARPNESS: f32 = -0.8;
const MIXTURE_FLOOR: f32 = 0.001;

#[derive(Serialize, Deserialize)]
pub(super) struct Blend {
    /// For what each expert adds to the wider one that it falls back on.
    #[serde(with = "by_view")]
    views: Lanes,
    #[serde(with = "by_view")]
    squares: Lanes,
    /// For the mixture's own bits.
    sharpness: Weight,
    /// By uses back and pause: for being an echo, and for the mixture's bits on one.
    echoes: [[[Weight; 2]; PAUSES.len() + 1]; DEPTH],
    /// The same two for each way of being a repeat.
    repeats: [[Weight; 2]; 3],
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Weight {
    value: f32,
    squares: f32,
}

impl Default for Blend {
    fn default() -> Self {
        Self {
            views: [0.0; _],
            squares: [0.0; _],
            sharpness: Weight::default(),
            echoes: Default::default(),
            repeats: Default::default(),
        }
    }
}

impl Blend {
    /// How many bits `option` gains on the mixture's chance.
    #[inline(always)]
    pub(super) fn bits(&self, option: &Outlook) -> f32 {
        dot(&self.views, &option.opinions)
            + self.sharpness.value * mixture_bits(option)
            + self.echo_bits(option)
            + self.repeat_bits(option)
    }

    pub(super) fn echo_bits(&self, option: &Outlook) -> f32 {
        option.echo.map_or(0.0, |echo| Weight::bits(&self.echoes[echo.uses_back][echo.pause], option))
    }

    pub(super) fn repeat_bits(&self, option: &Outlook) -> f32 {
        self.repeats
            .iter()
            .zip(option.repeats)
            .filter(|it| it.1)
            .map(|(pair, _)| Weight::bits(pair, option))
            .sum()
    }

    /// One step towards each option's `target`, as `weight` of a lesson.
    #[inline(always)]
    pub(super) fn learn(&mut self, options: &[Outlook], weight: f32) {
        let (mut slopes, mut slope): (Lanes, f32) = ([0.0; _], 0.0);
        for option in options {
            let miss = weight * (option.target - option.chance);
            slopes = lanes(|lane| slopes[lane] + miss * option.opinions[lane]);
            slope += miss * mixture_bits(option);
            let echo = option.echo.map(|echo| (&mut self.echoes[echo.uses_back][echo.pause], ECHO_RATE));
            let repeats =
                self.repeats.iter_mut().zip(option.repeats).filter(|it| it.1).map(|it| (it.0, REPEAT_RATE));
            for ([plain, by_mixture], rate) in repeats.chain(echo) {
                plain.step(miss, rate, PLAIN_DAMPING);
                by_mixture.step(miss * mixture_bits(option), MIXTURE_STEP * rate, BITS_DAMPING);
            }
        }
        self.sharpness.step(slope, SHARPNESS_RATE, BITS_DAMPING);
        self.sharpness.value = self.sharpness.value.max(LEAST_SHARPNESS);
        self.squares = lanes(|lane| (1.0 - SQUARES_FADE) * self.squares[lane] + slopes[lane] * slopes[lane]);
        self.views = lanes(|lane| {
            self.views[lane] + VIEW_RATE * slopes[lane] / (self.squares[lane] + BITS_DAMPING).sqrt()
        });
    }
}

/// The mixture's chance, in bits.
#[inline]
fn mixture_bits(option: &Outlook) -> f32 {
    log2(option.mixture + MIXTURE_FLOOR)
}

impl Weight {
    fn bits([plain, by_mixture]: &[Self; 2], option: &Outlook) -> f32 {
        plain.value + by_mixture.value * mixture_bits(option)
    }

    fn step(&mut self, slope: f32, rate: f32, damping: f32) {
        self.squares = (1.0 - SQUARES_FADE) * self.squares + slope * slope;
        self.value += rate * slope / (self.squares + damping).sqrt();
    }
}
