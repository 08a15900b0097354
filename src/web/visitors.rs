//! Who has been coming for the figures. A run that left before their next visit would look like one that had died.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

const USUAL_INTERVAL: Duration = Duration::from_secs(15);
const LONGEST_WAIT: Duration = Duration::from_secs(90);
const MAX_VISITORS: usize = 256;
/// This many connections from one program, each used once, show that it does not keep them open.
const ONE_OFF_CONNECTIONS: usize = 3;

/// The one that came longest ago is first.
#[derive(Default)]
pub(super) struct Visitors(VecDeque<Visitor>);

/// One connection. Two Prometheus servers on one machine differ in nothing else.
struct Visitor {
    address: SocketAddr,
    program: Program,
    last: Instant,
    /// Since the visit before, if there was one.
    interval: Option<Duration>,
}

#[derive(PartialEq)]
pub(super) struct Program {
    pub(super) agent: Vec<u8>,
    /// A scraper's time-out, which is never longer than its interval.
    pub(super) least_interval: Duration,
}

impl Visitors {
    /// Takes note of a visit. A page knows its own `interval`.
    pub(super) fn note(
        &mut self,
        address: SocketAddr,
        program: Program,
        interval: Option<Duration>,
        now: Instant,
    ) {
        let known = self.0.iter().position(|it| it.address == address).and_then(|at| self.0.remove(at));
        let interval = interval.or(known.map(|it| now - it.last));
        if self.0.len() == MAX_VISITORS {
            self.0.pop_front();
        }
        self.0.push_back(Visitor { address, program, last: now, interval });
    }

    /// Whether anyone who has not come since the run `ended` is still due.
    pub(super) fn are_awaited(&self, ended: Instant, now: Instant) -> bool {
        self.0.iter().any(|it| it.last < ended && now - it.last < self.patience_for(it).min(LONGEST_WAIT))
    }

    fn patience_for(&self, visitor: &Visitor) -> Duration {
        let is_alike = |it: &&Visitor| {
            it.interval.is_none() && it.address.ip() == visitor.address.ip() && it.program == visitor.program
        };
        let visits: Vec<Instant> = self.0.iter().filter(is_alike).map(|it| it.last).collect();
        let longest_gap = visits.array_windows().map(|&[previous, next]| next - previous).max();
        let usual = longest_gap.filter(|_| visits.len() >= ONE_OFF_CONNECTIONS).unwrap_or(USUAL_INTERVAL);
        2 * visitor.interval.unwrap_or(usual.max(visitor.program.least_interval))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For how many seconds a run that ends at second 10 waits, given each visit's second and port.
    fn wait(visits: &[(u64, u16)]) -> u64 {
        let (began, mut visitors) = (Instant::now(), Visitors::default());
        let at = |second| began + Duration::from_secs(second);
        let is_over = |&second: &u64| {
            for &(_, port) in visits.iter().filter(|&&(when, _)| when == second) {
                let program = Program { agent: b"Prometheus".into(), least_interval: Duration::ZERO };
                visitors.note(([127, 0, 0, 1], port).into(), program, None, at(second));
            }
            second >= 10 && !visitors.are_awaited(at(10), at(second))
        };
        (0..).find(is_over).unwrap() - 10
    }

    #[test]
    fn each_scraper_is_waited_for_until_it_comes_or_is_overdue() {
        let quick = [(7, 1), (9, 1), (11, 1)];
        assert_eq!((wait(&[]), wait(&quick)), (0, 1));
        assert_eq!(wait(&[&quick[..], &[(1, 2), (8, 2), (15, 2)]].concat()), 5);
        assert_eq!(wait(&[&quick[..], &[(1, 2), (8, 2)]].concat()), 12);
        assert_eq!(wait(&[(5, 1), (7, 2), (9, 3), (11, 4)]), 3, "it keeps no connection open");
    }
}
