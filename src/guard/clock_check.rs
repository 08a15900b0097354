//! Notices that a home's clock has run ahead of the times that keep coming.
//!
//! A backlog of old lines looks the same for a while. So it takes more of them in a row than have agreed with the clock
//! since it last leapt.

use crate::assembly::Time;

const LEAST_TIMES_BEHIND: u32 = 3;
const MOST_TIMES_BEHIND: u32 = 100;

#[derive(Default)]
pub(crate) struct ClockCheck {
    /// The times that have agreed with the clock since it last leapt.
    pub(crate) in_step: u32,
    /// The last times, in a row, that were far behind it.
    pub(crate) behind: u32,
}

impl ClockCheck {
    /// Takes a `time` that has come while the home's clock reads `now`. Returns whether the clock is wrong.
    #[inline]
    pub(super) fn shows_it_wrong(&mut self, now: Time, time: Time) -> bool {
        match time.unix() - now.unix() {
            lead if lead > Time::LEAP => *self = Self { in_step: 1, behind: 0 },
            lead if lead >= -Time::LEAP => {
                *self = Self { in_step: self.in_step.saturating_add(1), behind: 0 }
            }
            _ => self.behind += 1,
        }
        let is_wrong =
            self.behind >= self.in_step.saturating_add(1).clamp(LEAST_TIMES_BEHIND, MOST_TIMES_BEHIND);
        if is_wrong {
            *self = Self { in_step: self.behind, behind: 0 };
        }
        is_wrong
    }
}
