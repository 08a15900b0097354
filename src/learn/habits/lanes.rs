//! The experts, laid side by side so that one loop of plain arithmetic scores them all.
//!
//! An expert is a *view* of the situation at a *pace*. Lane `2 * view` is the steady one and lane
//! `2 * view + 1` the quick one. The fixed-size loops here compile to vector instructions.

use super::views::VIEWS;

pub(super) const EXPERTS: usize = 2 * VIEWS;

/// One number for each expert.
pub(super) type Lanes = [f32; EXPERTS];

/// Does `work` with the processor's wider vectors, if it has them. Only what is inlined into it gains.
///
/// The results are the same to the last bit, since no path reorders a sum or fuses a multiplication with it.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub(super) fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Like `array::from_fn`, which is not always inlined and so not always vectorised.
#[inline(always)]
pub(super) fn lanes<T: Copy + Default, const N: usize>(mut each: impl FnMut(usize) -> T) -> [T; N] {
    let mut all = [T::default(); N];
    for (lane, value) in all.iter_mut().enumerate() {
        *value = each(lane);
    }
    all
}

/// Two to the power of `bits`, within 6%.
#[inline(always)]
pub(super) fn exp2(bits: f32) -> f32 {
    f32::from_bits(((bits.clamp(-40.0, 40.0) + 127.0) * (1 << 23) as f32) as u32)
}

/// The base-2 logarithm, within 0.09, by the reverse of the same trick.
#[inline(always)]
pub(super) fn log2(x: f32) -> f32 {
    x.to_bits() as i32 as f32 / (1 << 23) as f32 - 127.0
}

#[inline(always)]
pub(super) fn dot(a: &Lanes, b: &Lanes) -> f32 {
    // Eight running sums, because floats may not be reordered for us.
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        sums = lanes(|at| sums[at] + a[at] * b[at]);
    }
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
}

#[inline(always)]
pub(super) fn normalised(weights: &Lanes) -> Lanes {
    let scale = 1.0 / dot(weights, &[1.0; EXPERTS]);
    lanes(|lane| weights[lane] * scale)
}

/// Lanes as a pair for each view, since `serde` knows no longer array.
pub(super) mod by_view {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Lanes, VIEWS, lanes};

    pub(in super::super) fn serialize<S: Serializer>(all: &Lanes, serializer: S) -> Result<S::Ok, S::Error> {
        lanes::<_, VIEWS>(|view| [all[2 * view], all[2 * view + 1]]).serialize(serializer)
    }

    pub(in super::super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Lanes, D::Error> {
        <[[f32; 2]; VIEWS]>::deserialize(from).map(|pairs| lanes(|lane| pairs[lane / 2][lane % 2]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_power_and_logarithm_stay_within_their_stated_errors() {
        for bits in (-700..=700).map(|step| step as f32 / 17.5) {
            assert!((exp2(bits) / bits.exp2() - 1.0).abs() < 0.062, "{bits}");
            assert!((log2(bits.exp2()) - bits).abs() < 0.09, "{bits}");
        }
    }
}
