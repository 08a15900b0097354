//! Evidence by betting, which may be looked at after every step.

/// The shares of the most that could be staked, which are mixed so that no size of effect has to be guessed.
const STAKES: [f64; 4] = [0.1, 0.3, 0.6, 0.9];
/// The cap keeps old evidence from outweighing a change for long.
const MOST_WEALTH: f64 = 1e18;

/// Shiryaev-Roberts sums: the wealth of bets begun at every step so far.
///
/// Suppose that no gain is above 0 on average, given all before it. Then the evidence reaches `x` nats within `n` bets
/// with a chance of at most `n` over e to the `x`, and the mean number of bets until it does is at least about e to the
/// `x` (Shin, Ramdas and Rinaldo, "E-detectors", 2023). Given for ever, it reaches any level.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bets {
    pub(crate) wealth: [f64; STAKES.len()],
}

impl Bets {
    /// Settles a bet, whose `gain` is at least -1.
    pub(crate) fn settle(&mut self, gain: f64) {
        for (wealth, stake) in self.wealth.iter_mut().zip(STAKES) {
            *wealth = ((*wealth + 1.0) * (1.0 + stake * gain)).min(MOST_WEALTH);
        }
    }

    pub(crate) fn nats(self) -> f64 {
        (1.0 + self.wealth.iter().sum::<f64>() / STAKES.len() as f64).ln()
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::assembly::stream;

    #[test]
    fn fair_bets_reach_a_level_no_more_often_than_the_bound_says() {
        const BETS: usize = 200;
        let (mut rng, level) = (stream(1, "bets"), (20.0 * BETS as f64).ln());
        for odds in [1.0, 9.0, 0.2] {
            let reaches = |_: &u32| {
                let mut bets = Bets::default();
                (0..BETS).any(|_| {
                    bets.settle(if rng.random_bool(1.0 / (1.0 + odds)) { odds } else { -1.0 });
                    bets.nats() >= level
                })
            };
            let reached = (0..2_000).filter(reaches).count();
            assert!((5..=100).contains(&reached), "{reached} of 2,000 at odds of {odds}");
        }
    }
}
