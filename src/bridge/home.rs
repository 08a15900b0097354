//! A simulated home with no learner, for an agent that drives it a cycle at a time.

use std::path::Path;

use crate::Error;
use crate::assembly::{Assembly, Feedback, Situation};
use crate::engine::SimulatedHome;
use crate::format::Timeline;
use crate::guard::{DecisionId, Limits, Setup};
use crate::sim::{Occurrence, Simulation, Wish};

/// It has no monitors and no guard, but offers no link that its limits forbid.
pub struct Home {
    simulation: Simulation,
    limits: Limits,
    /// The one that is waiting to be served.
    wish: Option<Wish>,
    cycles: u64,
    answers: Vec<Feedback>,
}

impl Home {
    /// The home that `run` would simulate with this seed, in this world or else in the family house.
    pub fn new(world: Option<&Path>, seed: u64, days: Option<u32>) -> Result<Self, Error> {
        let timeline = world.map_or_else(|| Ok(Timeline::family(365)), Timeline::read)?.lasting(days)?;
        let home = SimulatedHome::new(&Setup { seed, ..Setup::default() }, &timeline, timeline.first_home);
        Ok(Self {
            simulation: home.simulation,
            limits: Limits::default(),
            wish: None,
            cycles: 0,
            answers: Vec::new(),
        })
    }

    /// Lives on until someone asks for something. Nothing, once its days are up.
    pub fn next_situation(&mut self) -> Option<Situation> {
        loop {
            match self.simulation.next()? {
                Occurrence::Wish(wish) => {
                    let allowed = self.limits.find_forbidden_links(&wish.situation).narrow(&wish.situation);
                    self.wish = Some(wish);
                    return Some(allowed);
                }
                Occurrence::Answer(_, _, feedback) => self.answers.push(feedback),
                Occurrence::Notice(notice) => self.limits.apply_notice(&notice),
                Occurrence::Unasked(_)
                | Occurrence::Reacted(..)
                | Occurrence::Planted(..)
                | Occurrence::Moved(_) => {}
            }
        }
    }

    /// Serves whoever asked last, and returns what they really wanted.
    pub fn serve(&mut self, served: &Assembly) -> Result<Assembly, Error> {
        let wish =
            self.wish.take().ok_or_else(|| Error::Usage("nobody is waiting to be served".to_owned()))?;
        self.cycles += 1;
        self.answers.extend(self.simulation.respond(&wish, served, DecisionId(self.cycles)));
        Ok(wish.truth)
    }

    /// The feedback that has come since the last call, each with its reward.
    pub fn take_answers(&mut self) -> Vec<(&'static str, Option<f64>)> {
        self.answers.drain(..).map(|it| (it.word(), it.reward())).collect()
    }
}
