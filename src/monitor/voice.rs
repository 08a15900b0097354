//! How someone objects, which tells a group that is served worse from one that only says so more often.

use super::Judgement;
use crate::assembly::{Assembly, Feedback, Need, Value, mix};

const REMEMBERED_NEEDS: usize = 4_096;
/// A favourite is given up after this many choices of another, at most.
const MOST_VOTES: u8 = 6;

/// Counts of cycles.
#[derive(Clone, Copy, Default)]
pub(crate) struct Voice {
    pub(crate) cycles: f64,
    pub(crate) silences: f64,
    pub(crate) objections: f64,
    /// Those of the objections that could be a slip of the hand.
    pub(crate) slips: f64,
}

/// What each resident mostly wants for each need, overall and in each context, by a running vote (Boyer and Moore, 1981).
#[derive(Default)]
pub(crate) struct Favourites {
    /// By a hash of the resident, the need and perhaps the context: a hash of the choice, and its votes. It is empty until it is needed.
    pub(crate) votes: Vec<(u16, u8)>,
}

impl Voice {
    pub(super) fn add_all(&mut self, other: Self, weight: f64) {
        self.cycles += weight * other.cycles;
        self.silences += weight * other.silences;
        self.objections += weight * other.objections;
        self.slips += weight * other.slips;
    }

    pub(super) fn fade_over(&mut self, days: f64) {
        self.add_all(*self, -1.0 / days);
    }

    /// Why this one's objections may say more of how it answers than of how it is served, beside the `rest`.
    pub(super) fn doubt(self, rest: Self) -> Option<&'static str> {
        if self.cycles <= 0.0 || rest.cycles <= 0.0 {
            return None;
        }
        let more = |count: fn(Self) -> f64| count(self) / self.cycles - count(rest) / rest.cycles;
        let (objections, slips, silences) =
            (more(|it| it.objections), more(|it| it.slips), more(|it| it.silences));
        if objections <= 0.0 {
            Some("they object no more often, only more strongly")
        } else if slips > objections / 2.0 {
            Some("most of the extra corrections are one link away from their own habit, as slips are")
        } else if -silences > objections / 2.0 {
            Some("the rest keep silent more often, and may be putting up with as much")
        } else {
            None
        }
    }
}

impl Favourites {
    /// Takes note of what was wanted, and returns the cycle's voice.
    pub(super) fn hear(&mut self, judgement: &Judgement) -> Voice {
        let (lesson, mut voice) = (&judgement.lesson, Voice { cycles: 1.0, ..Voice::default() });
        match lesson.reward() {
            Some(reward) => voice.objections = 1.0 - reward,
            None => voice.silences = 1.0,
        }
        let Some(wanted) = judgement.wanted() else { return voice };
        self.votes.resize(REMEMBERED_NEEDS, (0, 0));
        let words = lesson
            .situation
            .context
            .iter()
            .filter(|(_, value)| matches!(value, Value::Text(_) | Value::Flag(_)));
        let context = words.fold(1, |hash: u64, (_, value)| hash.rotate_left(9) ^ value.key());
        let (mut changed, mut is_out_of_habit) = (0, false);
        for need in lesson.situation.scene.needs() {
            // A phone has the same need in every room, and other offers.
            let offer = need.offers.first().map_or(0, |offer| offer.to.key());
            let key =
                mix(lesson.situation.user_key() ^ offer, need.from.key() ^ need.service.key().rotate_left(1));
            let choice = choice_of(need, wanted);
            let (overall, here) = (self.vote(key, choice), self.vote(mix(key, context), choice));
            if let Feedback::Modify(_) = lesson.feedback
                && let served = choice_of(need, &lesson.proposal)
                && served != choice
            {
                changed += 1;
                is_out_of_habit = here == Some(served) || overall == Some(served) && here != Some(choice);
            }
        }
        voice.slips = f64::from(changed == 1 && is_out_of_habit);
        voice
    }

    /// Counts a `choice`, and returns the favourite before it, if there was a clear one.
    fn vote(&mut self, key: u64, choice: u16) -> Option<u16> {
        let (favourite, votes) = &mut self.votes[key as usize % REMEMBERED_NEEDS];
        let before = (*votes > 1).then_some(*favourite);
        match *votes {
            _ if choice == *favourite => *votes = MOST_VOTES.min(*votes + 1),
            0 => (*favourite, *votes) = (choice, 1),
            _ => *votes -= 1,
        }
        before
    }
}

fn choice_of(need: &Need, assembly: &Assembly) -> u16 {
    let links = assembly.links().iter().filter(|&&link| need.is_met_by(link));
    links.fold(0, |hash, link| hash ^ link.to.key() as u16)
}
