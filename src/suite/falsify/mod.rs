//! Searches for a scenario that breaks a property, confirms it on fresh seeds, and shrinks it.

mod around;
mod catalogue;
mod dice;
mod script;

use std::ops::Range;
use std::sync::Arc;

pub use self::dice::Dice;
pub use self::script::Script;
use super::marks::{exams, mark};
use super::settled_by_rewards::settled_by_rewards;
use crate::Error;
use crate::assembly::{Name, mix};
use crate::engine::Verdict;
use crate::format::{Draft, Scenario, Step};
use crate::guard::Setup;
use crate::interrupt::check_interrupt;

/// Repeats that decide whether a case is worth a closer look, and that take that look.
const GLANCE: u64 = 5;
const CONFIRMATION: u64 = 100;
const MAX_SHRINKING_TRIES: usize = 400;
/// `test` counts its repeats from 0, so what is found here fails there on seeds of its own.
const FIRST_REPEAT: u64 = 1 << 32;

/// A claim of the form "if the lessons are like this, then the model does that".
///
/// ```
/// use dollhouse::{Component, Property, Rig, Scene, Situation};
///
/// let sticks = Property::new("sticks", "a lamp is chosen a few times", "it is proposed", |dice, script| {
///     let lamps = (0..dice.between(2, 5)).map(|n| Component::new(&format!("Lamp {n}"), &["Light"], &[]));
///     let here = Situation::new(Scene::new(lamps.chain([Component::new("Button", &[], &["Light"])])));
///     let first = here.scene.assemble(here.scene.candidates());
///     (0..dice.between(1, 3)).for_each(|_| script.teach(&here, &first));
///     script.expect(&here, &first);
/// });
/// assert!(Rig::default().falsify(&sticks)?.is_none());
/// assert_eq!(Rig::new("random".parse()?).falsify(&sticks)?.unwrap().cycles(), 2);
/// # Ok::<(), dollhouse::Error>(())
/// ```
#[derive(Clone)]
pub struct Property {
    pub(crate) name: String,
    pub(crate) given: String,
    pub(crate) then: String,
    write: Arc<Writer>,
}

type Writer = dyn Fn(&mut Dice, &mut Script) + Send + Sync;

/// A small scenario that a learner fails.
#[derive(Debug)]
pub struct Counterexample {
    pub(crate) draft: Draft,
    /// The cycles that it had before it was shrunk.
    pub(crate) first_cycles: usize,
    /// The share of its proposals that were wrong, on fresh seeds.
    pub(crate) wrong: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Search {
    pub(crate) cases: u64,
    /// The share of wrong proposals that a case may have without being a failure.
    pub(crate) tolerance: f64,
}

/// What came of a search, as far as it got.
#[derive(Default)]
pub(crate) struct Searched {
    /// How many cases were tried, a failing one included. Those that are unfair to the learner are not.
    pub(crate) cases: u64,
    pub(crate) found: Option<Counterexample>,
    pub(crate) is_interrupted: bool,
}

/// A search in progress.
struct Searcher<'a> {
    setup: &'a Setup,
    property: &'a Property,
    search: Search,
    by_rewards: bool,
    next_repeat: u64,
    so_far: Searched,
}

#[derive(Clone)]
struct Case {
    rolls: Vec<usize>,
    steps: Vec<Step>,
}

impl Default for Search {
    fn default() -> Self {
        Self { cases: 200, tolerance: 0.02 }
    }
}

impl Property {
    /// A property whose cases `write` makes. Their lessons must determine what they expect.
    pub fn new(
        name: &str,
        given: &str,
        then: &str,
        write: impl Fn(&mut Dice, &mut Script) + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.to_owned(), given: given.to_owned(), then: then.to_owned(), write: Arc::new(write) }
    }

    fn case(&self, mut dice: Dice) -> Result<Case, Error> {
        let mut script = Script::default();
        (self.write)(&mut dice, &mut script);
        let fault = |why| Error::Usage(format!("property `{}` made a faulty scenario: {why}", self.name));
        Ok(Case { steps: script.finish().map_err(fault)?, rolls: dice.rolled })
    }
}

impl Counterexample {
    pub(crate) const TITLE: &str = "A case against";

    /// The text of a scenario file that `dollhouse test` fails with the same learner.
    pub fn scenario(&self) -> String {
        self.draft.text()
    }

    /// How many cycles that file has.
    pub fn cycles(&self) -> usize {
        self.draft.steps.len()
    }
}

impl Case {
    /// What shrinking lowers.
    fn size(&self) -> (usize, usize, usize, usize) {
        let lessons = self.steps.iter().map(|step| step.lessons()).sum();
        let present = self.steps.iter().map(|step| step.situation.scene.components().len()).sum();
        (self.steps.len(), lessons, present, self.rolls.iter().sum())
    }
}

impl Searched {
    /// Nothing, if the property has no case that is fair to the learner.
    pub(crate) fn verdict(&self) -> Option<Verdict> {
        match self.found {
            Some(_) => Some(Verdict::Fail),
            None if self.is_interrupted => Some(Verdict::Inconclusive),
            None => (self.cases > 0).then_some(Verdict::Pass),
        }
    }

    /// For a caller that has no use for half a search.
    pub(crate) fn finished(self) -> Result<Option<Counterexample>, Error> {
        if self.is_interrupted { Err(Error::Interrupted) } else { Ok(self.found) }
    }
}

/// Tries cases of `property` up to the first that fails, and shrinks that.
pub(crate) fn falsify(setup: &Setup, property: &Property, search: Search) -> Result<Searched, Error> {
    let by_rewards = setup.learner.learns_from_rewards()?;
    let mut searcher = Searcher {
        setup,
        property,
        search,
        by_rewards,
        next_repeat: FIRST_REPEAT,
        so_far: Searched::default(),
    };
    match searcher.run() {
        Ok(()) => Ok(searcher.so_far),
        // A learner that was stopped along with us has not failed.
        Err(_) if check_interrupt().is_err() => Ok(Searched { is_interrupted: true, ..searcher.so_far }),
        Err(error) => Err(error),
    }
}

impl Searcher<'_> {
    fn run(&mut self) -> Result<(), Error> {
        for number in 0..self.search.cases {
            let dice = Dice::new(mix(self.setup.seed ^ Name::new(&self.property.name).key(), number));
            let Some(case) = self.case(dice)? else { continue };
            let is_suspect = self.share_wrong(&case, GLANCE)? > 0.0;
            let wrong = if is_suspect { self.confirm(&case)? } else { 0.0 };
            self.so_far.cases += 1;
            if wrong > self.search.tolerance {
                return self.report(&case, wrong);
            }
        }
        Ok(())
    }

    /// The share wrong. Among many cases some pass the tolerance by luck, so a close call is measured again.
    fn confirm(&mut self, case: &Case) -> Result<f64, Error> {
        let (wrong, tolerance) = (self.share_wrong(case, CONFIRMATION)?, self.search.tolerance);
        let luck = 3.0 * (tolerance * (1.0 - tolerance) / CONFIRMATION as f64).sqrt();
        let is_close = wrong > tolerance && wrong < tolerance + luck;
        if is_close { self.share_wrong(case, 5 * CONFIRMATION) } else { Ok(wrong) }
    }

    /// Nothing, if none of its exams is fair to the learner.
    fn case(&self, dice: Dice) -> Result<Option<Case>, Error> {
        let mut case = self.property.case(dice)?;
        if self.by_rewards {
            case.steps = settled_by_rewards(&case.steps);
        }
        let has_an_exam = exams(&case.steps).next().is_some();
        Ok(has_an_exam.then_some(case))
    }

    /// The case is kept before it is shrunk, so that an interrupt cannot lose it.
    fn report(&mut self, case: &Case, wrong: f64) -> Result<(), Error> {
        let first_cycles = case.steps.len();
        self.keep(case, first_cycles, wrong)?;
        let shrunk = self.shrink(case, (0.7 * wrong).max(self.search.tolerance))?;
        // Shrinking tries so many cases that one may fail by luck alone.
        let again = self.share_wrong(&shrunk, CONFIRMATION)?;
        if again > self.search.tolerance { self.keep(&shrunk, first_cycles, again) } else { Ok(()) }
    }

    fn keep(&mut self, case: &Case, first_cycles: usize, wrong: f64) -> Result<(), Error> {
        // A failure that shows only now and then would pass at the usual mark.
        let score = mark(self.setup, &case.steps, self.fresh(CONFIRMATION))?.score.get().unwrap_or(0.0);
        let draft = Draft {
            name: format!("{} {}", Counterexample::TITLE, self.property.name),
            given: Some(self.property.given.clone()),
            then: Some(self.property.then.clone()),
            pass: (score > 0.75 * Scenario::PASS).then_some(1.0),
            steps: case.steps.clone(),
        };
        self.so_far.found = Some(Counterexample { draft, first_cycles, wrong });
        Ok(())
    }

    /// The smallest case found that is still wrong more often than `least`.
    fn shrink(&mut self, case: &Case, least: f64) -> Result<Case, Error> {
        // The surer the failure, the fewer repeats it takes to see it.
        let repeats = self.fresh(CONFIRMATION.min((8.0 / least.max(0.01)) as u64));
        let (mut best, mut tries) = (case.clone(), 0);
        let (mut at, mut has_shrunk) = (0, false);
        while at < best.rolls.len() && tries < MAX_SHRINKING_TRIES {
            for rolls in dice::simpler(&best.rolls, at) {
                let Some(simpler) = self.case(Dice::loaded(rolls))?.filter(|it| it.size() < best.size())
                else {
                    continue;
                };
                tries += 1;
                if share_wrong(self.setup, &simpler, repeats.clone())? > least {
                    (best, has_shrunk) = (simpler, true);
                    break;
                }
            }
            at += 1;
            if at >= best.rolls.len() && std::mem::take(&mut has_shrunk) {
                at = 0;
            }
        }
        Ok(best)
    }

    /// On `count` seeds that have not been used.
    fn share_wrong(&mut self, case: &Case, count: u64) -> Result<f64, Error> {
        share_wrong(self.setup, case, self.fresh(count))
    }

    fn fresh(&mut self, count: u64) -> Range<u64> {
        self.next_repeat += count;
        self.next_repeat - count..self.next_repeat
    }
}

fn share_wrong(setup: &Setup, case: &Case, repeats: Range<u64>) -> Result<f64, Error> {
    Ok(mark(setup, &case.steps, repeats)?.exact().map_or(0.0, |exact| 1.0 - exact))
}
