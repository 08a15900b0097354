//! How people spend a day: a few fixed points kept loosely, pastimes between them, and errands throughout.
//!
//! The numbers here are fitted to the room stays of real homes; `benches/realism.py` measures them.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

use super::world::{RoomKind, Routine};
use crate::assembly::{Rng, Time};
use crate::words::words;

const MINUTE: f64 = 60.0;
const HOUR: f64 = 3_600.0;

words! {
    pub(crate) enum Activity {
        Sleep,
        Wash,
        Cook,
        Eat,
        Work,
        Watch,
        Read,
        Listen,
        Chores,
        Rest,
        Out,
    }
}

/// The next thing that someone does, and until when.
pub(super) struct Stay {
    pub(super) activity: Activity,
    /// A short trip to another room in the middle of the activity.
    pub(super) is_errand: bool,
    pub(super) until: i64,
}

/// Where someone is in their day.
pub(super) struct Agenda {
    /// The fixed points still to come, the next one last: activity, start and length in seconds.
    plan: Vec<(Activity, i64, i64)>,
    planned_day: Option<i64>,
    /// Hours by which this person runs late.
    lateness: f64,
    activity: Activity,
    until: i64,
    errands: u32,
}

impl Activity {
    /// The kinds of room that it is done in, best first. `Bedroom` means one's own.
    pub(super) fn rooms(self) -> &'static [RoomKind] {
        use RoomKind::*;
        match self {
            Self::Sleep | Self::Rest => &[Bedroom],
            Self::Wash => &[Bathroom],
            Self::Cook => &[Kitchen, Living],
            Self::Eat => &[Dining, Kitchen, Living],
            Self::Work => &[Study, Dining, Living],
            Self::Watch | Self::Listen => &[Living],
            Self::Read => &[Study, Living],
            Self::Chores => &[Utility, Kitchen],
            Self::Out => &[Hall, Living],
        }
    }

    pub(super) fn loudness(self) -> f64 {
        match self {
            Self::Sleep | Self::Out => 0.0,
            Self::Read | Self::Rest | Self::Work => 0.3,
            Self::Wash | Self::Eat => 1.0,
            Self::Cook | Self::Chores | Self::Watch | Self::Listen => 2.0,
        }
    }
}

impl Agenda {
    pub(super) fn new(rng: &mut Rng) -> Self {
        let lateness = rng.random_range(-0.5..0.5);
        Self {
            plan: Vec::new(),
            planned_day: None,
            lateness,
            activity: Activity::Sleep,
            until: 0,
            errands: 0,
        }
    }

    /// Drops the rest of the day, for someone who is going away or to a party.
    pub(super) fn abandon(&mut self) {
        (self.planned_day, self.until, self.errands) = (None, 0, 0);
        self.plan.clear();
    }

    pub(super) fn next(&mut self, now: Time, routine: Routine, is_ill: bool, rng: &mut Rng) -> Stay {
        let clock = now.unix();
        if self.errands > 0 {
            self.errands -= 1;
            return Stay {
                activity: self.activity,
                is_errand: true,
                until: clock + about(3.3 * MINUTE, 0.6, rng),
            };
        }
        if clock + 5 * MINUTE as i64 >= self.until {
            self.begin_something(now, routine, is_ill, rng);
        }
        let unbroken = match self.activity {
            Activity::Out | Activity::Wash => i64::MAX / 2,
            Activity::Sleep => about(7.0 * HOUR, 0.6, rng),
            Activity::Cook | Activity::Chores => about(12.0 * MINUTE, 0.7, rng),
            _ => about(75.0 * MINUTE, 0.8, rng),
        };
        let until = self.until.min(clock + unbroken).max(clock + MINUTE as i64);
        self.errands = match self.activity {
            Activity::Sleep => 1,
            _ => *[0, 1, 1, 2, 2, 3].choose(rng).unwrap_or(&0),
        };
        Stay { activity: self.activity, is_errand: false, until }
    }

    fn begin_something(&mut self, now: Time, routine: Routine, is_ill: bool, rng: &mut Rng) {
        let clock = now.unix();
        if self.plan.is_empty() {
            // Bedtime may fall either side of midnight, and the day to plan is the one that follows it.
            let day = now.plus(6 * Time::HOUR).midnight();
            let day = if self.planned_day == Some(day.unix()) { day.plus(Time::DAY) } else { day };
            self.planned_day = Some(day.unix());
            self.plan = plan(day, routine, is_ill, self.lateness, rng);
            (self.activity, self.until) =
                (Activity::Sleep, self.plan.last().map_or(clock, |&(_, wake, _)| wake));
            return;
        }
        let due = self.plan.last().map_or(clock, |&(_, start, _)| start);
        if due > clock + 15 * MINUTE as i64 {
            use Activity::*;
            let pastimes: &[_] = if is_ill {
                &[Rest, Rest, Watch]
            } else {
                &[Watch, Watch, Watch, Read, Read, Listen, Chores, Rest, Work]
            };
            self.activity = *pastimes.choose(rng).unwrap_or(&Rest);
            let typical = if self.activity == Chores { 25.0 } else { 110.0 };
            self.until = due.min(clock + about(typical * MINUTE, 0.6, rng));
        } else if let Some((activity, _, length)) = self.plan.pop() {
            (self.activity, self.until) = (activity, clock + length);
            if activity == Activity::Sleep {
                self.plan.clear();
                self.begin_something(now, routine, is_ill, rng);
            }
        }
    }
}

/// A day's fixed points, the first one last.
fn plan(
    day: Time,
    routine: Routine,
    is_ill: bool,
    lateness: f64,
    rng: &mut Rng,
) -> Vec<(Activity, i64, i64)> {
    use Activity::*;
    let is_free = day.is_weekend() || is_ill || routine == Routine::AtHome || rng.random_bool(0.08);
    let (wake, bed) = match (routine, is_free) {
        (Routine::Pupil, false) => (7.0, 22.0),
        (Routine::Pupil, true) => (8.2, 22.5),
        (Routine::LateShift, _) => (9.3, 25.0),
        (Routine::AtHome, _) => (7.5, 23.0),
        (_, false) => (6.8, 23.2),
        (_, true) => (8.4, 23.8),
    };
    let busy = match routine {
        _ if is_ill => None,
        _ if is_free => rng.random_bool(0.8).then(|| (Out, rng.random_range(9.5..16.5), 3.0)),
        Routine::Pupil => Some((Out, 8.2, 7.2)),
        Routine::LateShift => Some((Out, 14.0, 8.0)),
        Routine::Remote => Some((Work, 9.0, 6.0)),
        Routine::Worker | Routine::AtHome => Some((Out, 8.3, 8.3)),
    };
    let is_out_at = |hour: f64| {
        busy.is_some_and(|(activity, from, hours)| activity == Out && (from..from + hours).contains(&hour))
    };
    // Activity, hour, hours that it takes, and the chance that it happens at all.
    let mut points =
        vec![(Wash, wake, 0.25, 1.0), (Eat, wake + 0.5, 0.3, 0.85), (Wash, bed - 0.3, 0.15, 0.8)];
    for meal in [12.5, 18.7].into_iter().filter(|&hour| !is_out_at(hour)) {
        points.extend([
            (Cook, meal, 0.4, if routine == Routine::Pupil { 0.1 } else { 0.7 }),
            (Eat, meal + 0.4, 0.45, 0.9),
        ]);
    }
    points.extend(busy.map(|(activity, from, hours)| (activity, from, hours, 1.0)));
    points.extend((!is_ill).then_some((
        Out,
        17.0 + rng.random_range(0.0..3.0),
        1.8,
        if routine == Routine::Remote { 0.9 } else { 0.25 },
    )));
    points.retain(|point| rng.random_bool(point.3));
    points.sort_by(|a, b| a.1.total_cmp(&b.1));
    points.push((Sleep, bed, 0.0, 1.0));
    // Running late carries over from one point to the next, and fades.
    let mut delay = 0.0;
    let timed = points.into_iter().map(|(activity, hour, hours, _)| {
        delay = 0.75 * delay + if is_free { 0.9 } else { 0.7 } * rng.sample::<f64, _>(StandardNormal);
        let spread = if hours > 4.0 { 0.15 } else { 0.35 };
        (activity, day.unix() + ((hour + lateness + delay) * HOUR) as i64, about(hours * HOUR, spread, rng))
    });
    let mut plan: Vec<_> = timed.collect();
    plan.reverse();
    plan
}

/// A log-normal number of seconds.
fn about(median: f64, spread: f64, rng: &mut Rng) -> i64 {
    (median * (spread * rng.sample::<f64, _>(StandardNormal)).exp()) as i64 + 1
}
