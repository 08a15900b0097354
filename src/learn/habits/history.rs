//! A resident's last few uses, which the learner works out from its own lessons.

use serde::{Deserialize, Serialize};

use super::lanes::lanes;
use super::views::*;
use crate::assembly::{Assembly, Name, Need, Offer, Situation, Time, mix};

/// How many uses back a view can look.
pub(super) const DEPTH: usize = 3;
/// A few more are kept, so that a late lesson still finds what came before it.
const KEPT: usize = 6;
/// Where each length of pause ends, in seconds, and what to call it.
pub(super) const PAUSES: [(i64, &str); 7] = [
    (20, "under 20 seconds"),
    (60, "20 to 60 seconds"),
    (4 * 60, "1 to 4 minutes"),
    (15 * 60, "4 to 15 minutes"),
    (Time::HOUR, "15 to 60 minutes"),
    (4 * Time::HOUR, "1 to 4 hours"),
    (i64::MAX, "over 4 hours"),
];

/// Oldest first.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct History(Vec<Use>);

#[derive(Serialize, Deserialize)]
struct Use {
    time: Option<i64>,
    scene: u64,
    assembly: Assembly,
}

/// The uses before one situation.
#[derive(Clone, Copy, Default)]
pub(super) struct Past<'a> {
    uses: &'a [Use],
    scene: u64,
    /// The time since the last, as a place in [`PAUSES`].
    pub(super) pause: Option<usize>,
}

/// What one need got in an earlier use.
#[derive(Clone, Copy)]
pub(super) enum Got<'a> {
    Provider(Name),
    Nothing,
    /// The use was somewhere else, and was this.
    Elsewhere(&'a Assembly),
}

/// An option that was used lately. Some people repeat themselves, and some never do.
#[derive(Clone, Copy)]
pub(super) struct Echo {
    /// 0 for the last use.
    pub(super) uses_back: usize,
    /// A place in [`PAUSES`], or the one after them if there is no clock.
    pub(super) pause: usize,
}

impl History {
    pub(super) fn before(&self, situation: &Situation) -> Past<'_> {
        let now = situation.time.map(Time::unix);
        let uses = &self.0[..self.place_for(now)];
        let seconds =
            now.zip(uses.last().and_then(|last| last.time)).map(|(now, then)| now.saturating_sub(then));
        let pause = seconds.and_then(|seconds| PAUSES.iter().position(|&(end, _)| seconds < end));
        Past { uses, scene: situation.scene.key(), pause }
    }

    pub(super) fn note(&mut self, situation: &Situation, assembly: &Assembly) {
        let time = situation.time.map(Time::unix);
        // No answer comes days late, so the clock was wrong, then or now.
        let latest = self.0.last().and_then(|last| last.time);
        if time.zip(latest).is_some_and(|(now, latest)| latest.saturating_sub(now) > Time::LEAP) {
            self.0.clear();
        }
        let new = Use { time, scene: situation.scene.key(), assembly: assembly.clone() };
        self.0.insert(self.place_for(time), new);
        if self.0.len() > KEPT {
            self.0.remove(0);
        }
    }

    fn place_for(&self, time: Option<i64>) -> usize {
        self.0.iter().rposition(|it| time.is_none() || it.time <= time).map_or(0, |at| at + 1)
    }
}

impl<'a> Past<'a> {
    /// What `need` got in each of the last uses, latest first.
    pub(super) fn of(self, need: &Need) -> [Option<Got<'a>>; DEPTH] {
        let got = |earlier: &'a Use| match earlier.assembly.links().iter().find(|&&link| need.is_met_by(link))
        {
            Some(link) => Got::Provider(link.to),
            None if earlier.scene == self.scene => Got::Nothing,
            None => Got::Elsewhere(&earlier.assembly),
        };
        let mut latest_first = self.uses.iter().rev();
        lanes(|_| latest_first.next().map(got))
    }

    /// The echo that `offer` would be, or going without.
    pub(super) fn echo(self, got: &[Option<Got>; DEPTH], offer: Option<&Offer>) -> Option<Echo> {
        let is_it = |got: &Option<Got>| match (got, offer) {
            (Some(Got::Provider(name)), Some(offer)) => *name == offer.to,
            (Some(Got::Nothing), None) => true,
            _ => false,
        };
        // Among other components it may have been a stand-in.
        let mut latest_first = got.iter().zip(self.uses.iter().rev());
        let uses_back = latest_first.position(|(got, earlier)| earlier.scene == self.scene && is_it(got))?;
        Some(Echo { uses_back, pause: self.pause.unwrap_or(PAUSES.len()) })
    }

    /// Fills in the views of the past.
    pub(super) fn show(self, got: &[Option<Got>; DEPTH], sights: &mut Sights) {
        let [last, second, third] = lanes(|back| got[back].map_or(0, |it| mix(10 + back as u64, it.key())));
        let pause = self.pause.map_or(0, |pause| mix(4, pause as u64));
        (sights[PAUSE], sights[LAST_USE]) = (pause, last);
        // Turned, so that these never share a cell with two cues that see the same.
        sights[LAST_USE_AND_PAUSE] = both(last, pause).rotate_left(1);
        sights[LAST_TWO_USES] = both(last, second);
        sights[LAST_TWO_AND_PAUSE] = both(sights[LAST_TWO_USES], pause);
        sights[LAST_THREE_USES] = both(sights[LAST_TWO_USES], third);
    }
}

impl Got<'_> {
    fn key(self) -> u64 {
        match self {
            Self::Provider(name) => name.key(),
            Self::Nothing => 0,
            Self::Elsewhere(assembly) => assembly.key(),
        }
    }
}
