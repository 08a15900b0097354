//! What one cell remembers of one option: its wins and its tries, at both paces.
//!
//! An option's strength is its wins over its tries. A lesson counts as one try over the summed strength of all that
//! were on offer (Hunter, 2004). So beating weak rivals proves little, and a stand-in never overtakes a favourite that is away.

use super::flat::Flat;
use super::lanes::lanes;

/// A count in 16 bits: the middle of a float, from 2^-16 to 2^16 with eleven bits of precision.
type Count = u16;

/// The most tries that one lesson counts as, when all on offer were weak.
pub(super) const MOST_TRIES: f32 = 1000.0;
const DROPPED_BITS: u32 = 12;
/// The bits of the float 2^-16, which a count of 0 stands for.
const ZERO: u32 = (127 - 16) << 23;

/// The steady and the quick wins, and then the steady and the quick tries.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct WinsAndTries(pub(super) [[Count; 2]; 2]);

#[inline(always)]
pub(super) fn unpack(count: Count) -> f32 {
    f32::from_bits((u32::from(count) << DROPPED_BITS) + ZERO)
}

#[inline(always)]
pub(super) fn pack(count: f32) -> Count {
    let rounded = (count.to_bits() as i32 - ZERO as i32 + (1 << (DROPPED_BITS - 1))) >> DROPPED_BITS;
    rounded.clamp(0, Count::MAX.into()) as Count
}

impl Flat<8> for WinsAndTries {
    #[inline]
    fn to_bytes(&self) -> [u8; 8] {
        lanes(|at| self.0[at / 4][at / 2 % 2].to_le_bytes()[at % 2])
    }

    #[inline]
    fn from_bytes(bytes: &[u8; 8]) -> Self {
        let count = |at: usize| Count::from_le_bytes(bytes.as_chunks().0[at]);
        Self([[count(0), count(1)], [count(2), count(3)]])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packed_count_keeps_three_digits_and_never_wraps() {
        for count in (-150..150).map(|step| (step as f32 / 10.0).exp2()) {
            assert!((unpack(pack(count)) / count - 1.0).abs() < 0.00025, "{count}");
        }
        assert_eq!([pack(0.0), pack(1e9)], [0, Count::MAX]);
    }
}
