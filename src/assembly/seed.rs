//! Derives independent random streams and stable hashes from one seed.

use rand::SeedableRng;

use super::Name;

/// The one generator in use: it is portable and can be saved.
pub(crate) type Rng = rand::rngs::Xoshiro256PlusPlus;

/// Hashes two words into one, with the finaliser of SplitMix64.
#[inline]
pub(crate) fn mix(a: u64, b: u64) -> u64 {
    let mut z = (a.rotate_left(23) ^ b).wrapping_add(a).wrapping_add(0x9E37_79B9_7F4A_7C15);
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

/// A stream for one purpose, so that a draw for one never moves the draws for another.
pub(crate) fn stream(seed: u64, purpose: &str) -> Rng {
    Rng::seed_from_u64(mix(seed, Name::new(purpose).key()))
}

/// A hash as a number from 0 up to 1.
#[inline]
pub(crate) fn unit(hash: u64) -> f64 {
    (hash >> 11) as f64 / (1u64 << 53) as f64
}
