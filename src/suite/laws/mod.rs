//! The laws that every learner must keep, tried over whole runs, with a small case for each breach.

mod exact;
mod invariance;
mod probabilities;
mod runs;

use self::invariance::Change;
use crate::Error;
use crate::engine::Verdict;
use crate::error::FailureKind;
use crate::fleet::in_order;
use crate::format::{Draft, Step};
use crate::guard::Setup;
use crate::interrupt::check_interrupt;
use crate::sim::World;
use crate::words::{Word, words};

const MAX_SHRINKING_TRIES: usize = 120;

words! {
    pub(crate) enum Law {
        Valid,
        Repeatable,
        Resumable,
        Pure,
        Unseen,
        Order,
        Names,
        Bystander,
        Probabilities,
    }
}

/// How a learner stands with one law.
pub(crate) enum LawResult {
    Kept,
    Broken(Breach),
    /// The run gave it nothing to be tried on.
    NothingToTest,
    /// The learner cannot get through a run, or the check was interrupted.
    NotTried,
}

/// What one try shows.
enum TryResult {
    Kept,
    Offence(Offence),
    NothingToTest,
}

/// A law that a learner breaks.
#[derive(Debug)]
pub struct Breach {
    pub(crate) law: Law,
    /// What went wrong at the last cycle of the case.
    pub(crate) what: String,
    pub(crate) case: Draft,
}

/// The first cycle that shows a breach, and how.
struct Offence {
    at: usize,
    what: String,
    /// Each further try would cost a whole time-out.
    is_slow: bool,
}

impl Law {
    pub(crate) fn statement(self) -> &'static str {
        match self {
            Self::Valid => "every proposal can be built",
            Self::Repeatable => "the same seed gives the same proposals",
            Self::Resumable => "save, load and continue equals never stopping",
            Self::Pure => "proposing teaches nothing",
            Self::Unseen => "it copes with unseen components and empty rooms",
            Self::Order => "the order of the components changes nothing",
            Self::Names => "renaming the components changes nothing",
            Self::Bystander => "an irrelevant component changes nothing",
            Self::Probabilities => "a stated probability is the share of seeds that give that proposal",
        }
    }

    fn try_on(self, setup: &Setup, steps: &[Step]) -> Result<TryResult, Error> {
        let found = match self {
            Self::Valid | Self::Unseen => exact::alone(setup, steps),
            Self::Repeatable => exact::twins(setup, steps, exact::Treatment::None),
            Self::Resumable => exact::twins(setup, steps, exact::Treatment::Reloaded),
            Self::Pure => exact::twins(setup, steps, exact::Treatment::ExtraProposals),
            Self::Order => invariance::test(setup, steps, Change::Order),
            Self::Names => invariance::test(setup, steps, Change::Names),
            Self::Bystander => invariance::test(setup, steps, Change::Bystander),
            Self::Probabilities => probabilities::test(setup, steps),
        };
        // A learner that was stopped along with us has broken no law.
        check_interrupt()?;
        Ok(found.unwrap_or_else(|(at, error)| {
            TryResult::Offence(Offence {
                at,
                is_slow: error.kind == FailureKind::TimedOut,
                what: error.to_string(),
            })
        }))
    }

    /// Tries it in `world`, or else in the family house. If shrinking is interrupted, the case stays as it is by then.
    pub(super) fn check(self, setup: &Setup, world: Option<&World>) -> Result<LawResult, Error> {
        let ordinary = runs::ordinary(setup, world);
        let mut steps = match self {
            Self::Unseen => runs::strange(ordinary),
            Self::Probabilities => probabilities::with_small_choices(ordinary),
            _ => ordinary,
        };
        let offence = match self.try_on(setup, &steps)? {
            TryResult::Offence(offence) => offence,
            TryResult::Kept if !steps.is_empty() => return Ok(LawResult::Kept),
            TryResult::Kept | TryResult::NothingToTest => return Ok(LawResult::NothingToTest),
        };
        steps.truncate(offence.at + 1);
        let mut case = Case { law: self, setup, steps, offence, tries: 0 };
        match case.shrink() {
            Ok(()) | Err(Error::Interrupted) => {}
            Err(error) => return Err(error),
        }
        let (name, then) = (format!("A case against the law `{self}`"), Some(self.statement().to_owned()));
        let Case { steps, offence, .. } = case;
        Ok(LawResult::Broken(Breach {
            law: self,
            what: offence.what,
            case: Draft { name, then, steps, ..Draft::default() },
        }))
    }
}

impl LawResult {
    pub(crate) fn verdict(&self) -> Verdict {
        match self {
            Self::Kept => Verdict::Pass,
            Self::Broken(_) => Verdict::Fail,
            Self::NothingToTest | Self::NotTried => Verdict::Inconclusive,
        }
    }

    pub(crate) fn breach(&self) -> Option<&Breach> {
        if let Self::Broken(breach) = self { Some(breach) } else { None }
    }

    pub(crate) fn into_breach(self) -> Option<Breach> {
        if let Self::Broken(breach) = self { Some(breach) } else { None }
    }
}

/// Cycles of which the last offends.
struct Case<'a> {
    law: Law,
    setup: &'a Setup,
    steps: Vec<Step>,
    offence: Offence,
    tries: usize,
}

impl Case<'_> {
    /// Leaves out cycles, in ever smaller stretches, and then components, for as long as it still offends.
    fn shrink(&mut self) -> Result<(), Error> {
        let scene = self.steps.last().map(|step| step.situation.scene.key());
        self.adopt(
            self.steps.iter().filter(|step| Some(step.situation.scene.key()) == scene).cloned().collect(),
        )?;
        let mut stretch = self.steps.len();
        while stretch > 0 {
            let mut from = 0;
            while from + 1 < self.steps.len() {
                let to = (from + stretch).min(self.steps.len() - 1);
                if !self.adopt([&self.steps[..from], &self.steps[to..]].concat())? {
                    from = to;
                }
            }
            stretch /= 2;
        }
        let present = self.steps.iter().flat_map(|step| step.situation.scene.components().map(|it| it.name));
        for name in present.collect::<indexmap::IndexSet<_>>() {
            self.adopt(self.steps.iter().map(|step| runs::with_only(step, |other| other != name)).collect())?;
        }
        Ok(())
    }

    fn adopt(&mut self, mut smaller: Vec<Step>) -> Result<bool, Error> {
        if self.offence.is_slow || self.tries == MAX_SHRINKING_TRIES {
            return Ok(false);
        }
        self.tries += 1;
        let TryResult::Offence(offence) = self.law.try_on(self.setup, &smaller)? else { return Ok(false) };
        smaller.truncate(offence.at + 1);
        (self.steps, self.offence) = (smaller, offence);
        Ok(true)
    }
}

impl Breach {
    /// The law's name, such as `repeatable`.
    pub fn law(&self) -> &'static str {
        self.law.as_str()
    }

    /// The case that shows it, as the text of a scenario.
    pub fn scenario(&self) -> String {
        self.case.text()
    }
}

/// Holds the learner to these `laws`, as far as it gets before an interrupt.
///
/// One that cannot get through an ordinary run breaks `valid`, whichever were asked for, and is not tried on the rest.
pub(crate) fn check_laws(
    setup: &Setup,
    laws: &[Law],
    world: Option<&World>,
) -> Result<Vec<(Law, LawResult)>, Error> {
    let check = |law: Law| match check_interrupt().and_then(|()| law.check(setup, world)) {
        Err(Error::Interrupted) => Ok(LawResult::NotTried),
        result => result,
    };
    let valid = check(Law::Valid)?;
    let is_invalid = valid.breach().is_some();
    let mut results =
        Vec::from_iter((is_invalid || laws.contains(&Law::Valid)).then_some((Law::Valid, valid)));
    let others: Vec<Law> =
        Law::ALL.iter().copied().filter(|law| *law != Law::Valid && laws.contains(law)).collect();
    let law = |at: u64| others[at as usize];
    let try_one = |at| if is_invalid { Ok(LawResult::NotTried) } else { check(law(at)) };
    let mut tried = Vec::new();
    match in_order(0..others.len() as u64, try_one, |_, result| {
        tried.push(result);
        Ok(())
    }) {
        Ok(()) | Err(Error::Interrupted) => tried.resize_with(others.len(), || LawResult::NotTried),
        Err(error) => return Err(error),
    }
    results.extend(others.into_iter().zip(tried));
    Ok(results)
}

impl std::fmt::Display for Breach {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "not so that {}: at the last cycle of this case, {}\n{}",
            self.law.statement(),
            self.what,
            self.case.text()
        )
    }
}
