//! Paces the posting of live metrics.

use std::time::{Duration, Instant};

use super::Homes;
use crate::results::POST_EVERY;

const LONGEST_TIME_BETWEEN_POSTS: Duration = Duration::from_secs(2);

/// When the homes' figures are next posted. However many there are, that takes a small part of the time.
#[derive(Default)]
pub(super) struct Posting(Option<Instant>);

impl Posting {
    /// Returns whether it was time to.
    pub(super) fn post_if_due(&mut self, homes: &mut Homes) -> bool {
        let now = Instant::now();
        let is_due = self.0.is_none_or(|next| now >= next);
        if is_due {
            homes.post(usize::MAX);
            if let Some(trace) = &mut homes.sinks.trace {
                trace.flush();
            }
            self.0 = Some(now + (20 * now.elapsed()).clamp(POST_EVERY, LONGEST_TIME_BETWEEN_POSTS));
        }
        is_due
    }
}
