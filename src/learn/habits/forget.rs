//! Keeps the model within its memory budget, by forgetting what has gone unused the longest.

use super::Model;
use super::habit::Habit;

/// How often the model is weighed, in lessons.
const SWEEP: u32 = 64;
/// An option that was never chosen is dropped once it has been away this many lessons.
const PASSER_BY: u32 = 2_000;

impl Model {
    pub(super) fn forget(&mut self, budget_bytes: usize) {
        if !self.lessons.is_multiple_of(SWEEP) {
            return;
        }
        if self.lessons.is_multiple_of(16 * SWEEP) {
            for habit in self.habits.values_mut() {
                let cutoff = habit.last_lesson.saturating_sub(PASSER_BY);
                habit.forget_options(|column| column.times_chosen == 0 && column.last_lesson < cutoff);
            }
        }
        for habit in self.habits.values_mut().filter(|habit| habit.is_crowded()) {
            habit.forget_before(stalest_eighth(habit.ages().collect()));
        }
        self.refusals.shrink_to(budget_bytes / 4);
        while self.bytes() > budget_bytes && !self.habits.is_empty() {
            let ages = self.habits.values().flat_map(Habit::ages);
            let cutoff = stalest_eighth(ages.collect());
            self.habits.retain(|_, habit| habit.last_lesson >= cutoff);
            for habit in self.habits.values_mut() {
                habit.forget_before(cutoff);
            }
        }
    }

    fn bytes(&self) -> usize {
        self.habits.values().map(Habit::bytes).sum::<usize>() + self.refusals.bytes()
    }
}

/// A lesson number that at least an eighth of `ages` fall before.
pub(super) fn stalest_eighth(mut ages: Vec<u32>) -> u32 {
    let eighth = ages.len() / 8;
    if ages.is_empty() { u32::MAX } else { ages.select_nth_unstable(eighth).1.saturating_add(1) }
}
