//! Finds two fields that each look normal, but no longer go together as they did.

use crate::monitor::shift::{DayEnd, Shift};

const CODES: usize = 16;

/// A table for each pair of the first few fields.
#[derive(Default)]
pub(crate) struct Relations {
    pub(crate) pairs: Vec<Pair>,
}

#[derive(Default)]
pub(crate) struct Pair {
    pub(crate) usual: [[f32; CODES]; CODES],
    pub(crate) today: [[u16; CODES]; CODES],
    /// One past the largest code of each field.
    pub(crate) size: (usize, usize),
    /// The share of cycles with a combination that the past all but rules out.
    pub(crate) odd: Shift,
}

impl Relations {
    pub(super) const FIELDS: usize = 8;

    pub(super) fn see(&mut self, codes: &[Option<u8>; Self::FIELDS]) {
        let code = |field: usize| codes[field].map(usize::from).filter(|&code| code < CODES);
        for second in 1..Self::FIELDS {
            let Some(b) = code(second) else { continue };
            let start = second * (second - 1) / 2;
            if self.pairs.len() < start + second {
                self.pairs.resize_with(start + second, Pair::default);
            }
            for (first, pair) in self.pairs[start..start + second].iter_mut().enumerate() {
                if let Some(a) = code(first) {
                    pair.today[a][b] = pair.today[a][b].saturating_add(1);
                    pair.size = (pair.size.0.max(a + 1), pair.size.1.max(b + 1));
                }
            }
        }
    }

    /// Ends the day, and returns each broken pair of fields with its share of odd cycles.
    pub(super) fn close_day(&mut self, day: DayEnd) -> impl Iterator<Item = (usize, usize, f64)> {
        for pair in &mut self.pairs {
            pair.close_day(day);
        }
        let fields = (1..Self::FIELDS).flat_map(|second| (0..second).map(move |first| (first, second)));
        fields.zip(&self.pairs).filter_map(|((first, second), pair)| {
            pair.odd.rise().map(|episode| (first, second, episode.to.min(1.0)))
        })
    }
}

impl Pair {
    fn close_day(&mut self, day: DayEnd) {
        let (rows, columns) = (&mut self.usual[..self.size.0], self.size.1);
        let policy = &day.policy.relation;
        let mut column_sums = [0.0; CODES];
        for row in &*rows {
            for (sum, count) in column_sums.iter_mut().zip(row) {
                *sum += count;
            }
        }
        let total = column_sums.iter().sum::<f32>().max(1.0);
        let (mut cycles, mut odd) = (0.0, 0.0);
        for (usual, today) in rows.iter_mut().zip(&mut self.today) {
            let row_share = usual.iter().sum::<f32>() / total;
            for b in 0..columns {
                let (count, if_unrelated) =
                    (f32::from(std::mem::take(&mut today[b])), row_share * column_sums[b]);
                let is_odd =
                    if_unrelated >= policy.least_expected && usual[b] < policy.odd_share * if_unrelated;
                cycles += count;
                odd += if is_odd { count } else { 0.0 };
                usual[b] =
                    policy.daily_keep * usual[b] + if is_odd { policy.odd_weight * count } else { count };
            }
        }
        if cycles > 0.0 {
            self.odd.observe(f64::from(odd / cycles), policy.least_effect, day);
        }
    }
}
