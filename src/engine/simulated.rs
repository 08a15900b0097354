//! A simulated home as a source.

use super::source::{Input, Response};
use super::{Answer, LateAnswer, Source};
use crate::assembly::Time;
use crate::format::Timeline;
use crate::guard::{Decision, Request, Setup};
use crate::sim::{Movement, Occurrence, Simulation, Unasked};

pub(crate) struct SimulatedHome {
    pub(crate) simulation: Simulation,
    /// What was last yielded, which the loop borrows.
    current: Option<Occurrence>,
    /// What comes next, if it has been looked at.
    upcoming: Option<Occurrence>,
}

impl SimulatedHome {
    /// Home number `home` of a timeline's fleet.
    pub(crate) fn new(setup: &Setup, timeline: &Timeline, home: u64) -> Self {
        let seed = setup.offset_by(timeline.seed).home_seed(home);
        let mut simulation = Simulation::new(&timeline.world, &timeline.events, seed, timeline.days);
        simulation.home = home;
        Self { simulation, current: None, upcoming: None }
    }

    /// The next thing that happens, if that is a movement. One that is not taken is passed over.
    pub(crate) fn take_movement(&mut self) -> Option<Movement> {
        let &Occurrence::Moved(movement) = self.peek()? else { return None };
        self.upcoming = None;
        Some(movement)
    }

    fn peek(&mut self) -> Option<&Occurrence> {
        if self.upcoming.is_none() {
            self.upcoming = self.simulation.next();
        }
        self.upcoming.as_ref()
    }
}

impl Source for SimulatedHome {
    fn next_input(&mut self) -> Option<Input<'_>> {
        while self.take_movement().is_some() {}
        self.current = self.upcoming.take();
        Some(match self.current.as_ref()? {
            Occurrence::Wish(wish) => Input::Request(Request { situation: &wish.situation, recorded: None }),
            Occurrence::Answer(id, time, feedback) => Input::Answer(LateAnswer {
                decision: Some(*id),
                label: None,
                time: Some(*time),
                feedback: feedback.clone(),
                probability: None,
                was_early: false,
            }),
            Occurrence::Notice(notice) => Input::Notice(notice),
            Occurrence::Planted(time, planted) => Input::Planted(*time, planted),
            Occurrence::Unasked(wish) => Input::Unasked(wish),
            &Occurrence::Reacted(time, who, reaction) => Input::Reacted(time, who, reaction),
            Occurrence::Moved(_) => unreachable!("movements have been passed over"),
        })
    }

    fn respond(&mut self, decision: &Decision) -> Response<'_> {
        let Some(Occurrence::Wish(wish)) = &self.current else {
            unreachable!("a response follows a request")
        };
        let feedback = self.simulation.respond(wish, &decision.served, decision.id());
        Response {
            request: Request { situation: &wish.situation, recorded: None },
            truth: Some(&wish.truth),
            insight: Some(&wish.insight),
            answer: feedback.map_or(Answer::Later { label: None }, Answer::Now),
        }
    }

    fn next_time(&mut self) -> Option<Time> {
        match self.peek()? {
            Occurrence::Wish(wish) => wish.situation.time,
            Occurrence::Answer(_, time, _) | Occurrence::Unasked(Unasked { time, .. }) => Some(*time),
            Occurrence::Notice(_)
            | Occurrence::Planted(..)
            | Occurrence::Reacted(..)
            | Occurrence::Moved(_) => None,
        }
    }
}
