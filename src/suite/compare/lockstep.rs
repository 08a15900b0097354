//! Takes all the learners through a recording together, so that they can be set beside each other cycle by cycle.

use std::collections::btree_map::Entry::{Occupied, Vacant};
use std::collections::{BTreeMap, VecDeque};

use super::chance::chance_of;
use super::naming;
use super::off_policy::Guess;
use super::reward_model::{Features, RewardModel};
use super::scoreboard::{Predictions, Row, Scoreboard};
use crate::LearnerError;
use crate::assembly::{Assembly, Cycle, Entry, Feedback, Reply, mix};
use crate::engine::{Answer, HomeRun, Labels, LateAnswer, Observer, Playback, Served, Tally};
use crate::format::Record;
use crate::guard::{Answered, DecisionId, GuardMode, Setup};
use crate::results::Latencies;

pub(super) struct Lockstep<'a> {
    setups: &'a [Setup],
    homes: BTreeMap<u64, Home>,
    model: RewardModel,
    cycles: u64,
    pub(super) scoreboard: Scoreboard,
    /// For each learner. A tally has the homes that have ended.
    pub(super) tallies: Vec<Tally>,
    pub(super) latencies: Vec<Latencies>,
}

struct Home {
    runs: Vec<(HomeRun, Labels)>,
    /// The cycles that wait for an answer, the oldest first, and those whose answer may yet be taken back.
    waiting: VecDeque<(DecisionId, Row)>,
    answered: Answered<(DecisionId, Row)>,
}

/// What came of one entry. Every learner is told the same, and only their proposals differ.
#[derive(Default)]
struct Outcome {
    proposals: Vec<Assembly>,
    /// What the resident saw, and their feedback unless it comes later.
    cycle: Option<(DecisionId, Assembly, Option<Feedback>)>,
    late_answer: Option<(DecisionId, Feedback, Option<f64>)>,
    oldest_waiting: Option<DecisionId>,
}

impl<'a> Lockstep<'a> {
    /// It holds them all in memory.
    pub(super) const MAX_HOMES: usize = 1_000;

    pub(super) fn new(setups: &'a [Setup]) -> Self {
        Self {
            setups,
            homes: BTreeMap::new(),
            model: RewardModel::default(),
            cycles: 0,
            scoreboard: Scoreboard::new(setups.len()),
            tallies: vec![Tally::default(); setups.len()],
            latencies: vec![Latencies::default(); setups.len()],
        }
    }

    pub(super) fn take(&mut self, Record { home: id, entry, .. }: Record) -> Result<(), LearnerError> {
        if entry == Entry::Left {
            self.end(id);
            return Ok(());
        }
        let home = match self.homes.entry(id) {
            Occupied(known) => known.into_mut(),
            Vacant(place) => place.insert(Home::start(self.setups, id)?),
        };
        self.scoreboard.names_ideals |= names_an_ideal(&entry);
        let cycle = if let Entry::Cycle(cycle) = &entry { Some(cycle) } else { None };
        let predictions =
            cycle.map(|cycle| home.predict(cycle, id, self.setups, &self.model)).transpose()?.flatten();
        let mut outcome =
            Outcome { oldest_waiting: home.waiting.front().map(|(id, _)| *id), ..Outcome::default() };
        for (((run, labels), latency), setup) in
            home.runs.iter_mut().zip(&mut self.latencies).zip(self.setups)
        {
            run.step(&mut Playback::new(std::slice::from_ref(&entry), labels), &mut (&mut outcome, latency))
                .map_err(naming(setup))?;
        }

        if let Some((cycle, (decision, seen, feedback))) = cycle.zip(outcome.cycle) {
            let (truth, probability, proposals) = (cycle.truth.clone(), cycle.probability, outcome.proposals);
            let was_recorded = cycle.served.is_some();
            let mut row = Row {
                number: self.cycles,
                seen,
                was_recorded,
                truth,
                feedback: Feedback::Silence,
                probability,
                proposals,
                predictions,
            };
            self.cycles += 1;
            match feedback {
                Some(feedback) => {
                    row.answer(feedback, &mut self.model);
                    self.scoreboard.add(&row);
                }
                None => home.waiting.push_back((decision, row)),
            }
        }
        if let Some((decision, feedback, probability)) = outcome.late_answer
            && let Some(mut row) = home.take_row(decision)
        {
            row.probability = probability.or(row.probability);
            row.answer(feedback, &mut self.model);
            if let Some((_, settled)) = home.answered.keep((decision, row)) {
                self.scoreboard.add(&settled);
            }
        }
        let was_met_with_silence =
            |(id, _): &mut (DecisionId, Row)| outcome.oldest_waiting.is_none_or(|oldest| *id < oldest);
        while let Some((_, mut row)) = home.waiting.pop_front_if(was_met_with_silence) {
            row.answer(Feedback::Silence, &mut self.model);
            self.scoreboard.add(&row);
        }
        Ok(())
    }

    /// Ends every home's run.
    pub(super) fn finish(&mut self) {
        while let Some(&id) = self.homes.keys().next() {
            self.end(id);
        }
    }

    fn end(&mut self, id: u64) {
        let Some(Home { runs, waiting, answered }) = self.homes.remove(&id) else { return };
        for (_, row) in answered.0.iter().chain(&waiting) {
            self.scoreboard.add(row);
        }
        for (((mut run, _), tally), latency) in
            runs.into_iter().zip(&mut self.tallies).zip(&mut self.latencies)
        {
            run.finish(false, latency);
            tally.absorb(&run.tally().without_gauges());
        }
    }
}

impl Home {
    fn start(setups: &[Setup], id: u64) -> Result<Self, LearnerError> {
        let start = |setup| {
            Ok((HomeRun::start(setup, id, GuardMode::Off).map_err(naming(setup))?, Labels::default()))
        };
        let runs = setups.iter().map(start).collect::<Result<_, LearnerError>>()?;
        Ok(Self { runs, waiting: VecDeque::new(), answered: Answered::default() })
    }

    /// What each learner would do in `cycle`, before it has learned from that. Nothing, if no probability can come.
    fn predict(
        &mut self,
        cycle: &Cycle,
        id: u64,
        setups: &[Setup],
        model: &RewardModel,
    ) -> Result<Option<Predictions>, LearnerError> {
        let may_have_a_probability = cycle.probability.is_some() || matches!(cycle.reply, Reply::Later(_));
        let Some(logged) = cycle.served.as_ref().filter(|_| may_have_a_probability) else { return Ok(None) };
        let features = Features::of(&cycle.situation, id, logged);
        let (predicted, mut guesses) = (model.predict(&features), Vec::new());
        for ((run, _), setup) in self.runs.iter_mut().zip(setups) {
            if setup.learner.is_recorded() {
                guesses.push(Guess { chance: None, key: logged.key(), stated: 1.0, predicted });
                continue;
            }
            run.learner.advance(cycle.situation.time)?;
            let seed = mix(setup.learner_seeds(id).between(run.learner.clock.now.cycle), 1);
            let (own, chance) = chance_of(logged, run.learner.live.learner.as_ref(), &cycle.situation, seed)
                .map_err(naming(setup))?;
            guesses.push(Guess {
                chance: Some(chance),
                key: own.assembly.key(),
                stated: own.probability.unwrap_or(1.0),
                predicted: model.predict(&Features::of(&cycle.situation, id, &own.assembly)),
            });
        }
        Ok(Some(Predictions {
            features: Some(features),
            predicted,
            answered_share: model.answered_share(),
            guesses,
        }))
    }

    fn take_row(&mut self, decision: DecisionId) -> Option<Row> {
        let waiting =
            self.waiting.iter().rposition(|(id, _)| *id == decision).and_then(|at| self.waiting.remove(at));
        waiting.or_else(|| self.answered.take(|(id, _)| *id == decision)).map(|(_, row)| row)
    }
}

fn names_an_ideal(entry: &Entry) -> bool {
    matches!(
        entry,
        Entry::Cycle(Cycle { truth: Some(_), .. } | Cycle { reply: Reply::Ideal(_), .. })
            | Entry::Answer { reply: Reply::Ideal(_), .. }
    )
}

impl Observer for Outcome {
    fn served(&mut self, cycle: &Served) {
        self.proposals.push(cycle.decision.served.clone());
        let feedback = if let Answer::Now(feedback) = cycle.answer { Some(feedback.clone()) } else { None };
        self.cycle = Some((cycle.decision.id(), cycle.seen().clone(), feedback));
    }

    fn answered(&mut self, id: DecisionId, answer: &LateAnswer) {
        self.late_answer = Some((id, answer.feedback.clone(), answer.probability));
    }

    fn waiting_since(&mut self, oldest: Option<DecisionId>) {
        self.oldest_waiting = oldest;
    }
}
