//! Measures a suite by which deliberately faulty learners it catches.

use super::{Law, Property, Search, Searched, Strictness, falsify, test_one};
use crate::Error;
use crate::engine::Verdict;
use crate::format::Input;
use crate::guard::Setup;
use crate::learn::Flaw;
use crate::words::Word;

/// The tests that a sound learner passes. One that it fails would catch every mutant for no reason.
pub(crate) struct MutationSuite<'a> {
    setup: &'a Setup,
    tests: Vec<Test<'a>>,
    /// The names of the others.
    pub(crate) left_out: Vec<String>,
}

enum Test<'a> {
    Scenario(&'a Input),
    Property(Property),
    Law(Law),
}

impl<'a> MutationSuite<'a> {
    /// A hunt with `suite`, and `with_all` also with the properties and the laws. The quickest go first.
    pub(crate) fn new(setup: &'a Setup, suite: &'a [Input], with_all: bool) -> Result<Self, Error> {
        let (short, long): (Vec<_>, Vec<_>) = suite.iter().partition(|it| matches!(it, Input::Cycles(_)));
        let properties = Property::for_learner(&setup.learner)?.into_iter().map(Test::Property);
        let built_in = properties.chain(Law::ALL.iter().copied().map(Test::Law)).filter(|_| with_all);
        let mut hunt = Self { setup, tests: Vec::new(), left_out: Vec::new() };
        for test in
            short.into_iter().map(Test::Scenario).chain(built_in).chain(long.into_iter().map(Test::Scenario))
        {
            if test.is_passed_by(setup)? { hunt.tests.push(test) } else { hunt.left_out.push(test.name()) }
        }
        Ok(hunt)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    /// The name of the first test that the learner fails once it has `flaw`.
    pub(crate) fn catcher(&self, flaw: Flaw) -> Result<Option<String>, Error> {
        let mutant = Setup { learner: self.setup.learner.with_flaw(flaw), ..self.setup.clone() };
        for test in &self.tests {
            if !test.is_passed_by(&mutant)? {
                return Ok(Some(test.name()));
            }
        }
        Ok(None)
    }
}

impl Test<'_> {
    fn is_passed_by(&self, setup: &Setup) -> Result<bool, Error> {
        let outcome = match self {
            Self::Scenario(input) => {
                test_one(setup, input, Strictness::default()).map(|it| it.verdict == Verdict::Pass)
            }
            Self::Property(property) => falsify(setup, property, Search::default())
                .and_then(Searched::finished)
                .map(|found| found.is_none()),
            Self::Law(law) => law.check(setup, None).map(|result| result.into_breach().is_none()),
        };
        if let Err(Error::Learner(_)) = outcome { Ok(false) } else { outcome }
    }

    fn name(&self) -> String {
        match self {
            Self::Scenario(Input::Cycles(scenario)) => format!("scenario {}", scenario.name),
            Self::Scenario(Input::Timeline(it) | Input::World(it)) => format!("scenario {}", it.name),
            Self::Property(property) => format!("property {}", property.name),
            Self::Law(law) => format!("law {law}"),
        }
    }
}
