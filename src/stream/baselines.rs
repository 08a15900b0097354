//! The simple learners, run beside the user's on a real home's log. Its score means little without theirs.

use crate::Error;
use crate::assembly::Entry;
use crate::engine::{HomeRun, Labels, Playback, Tally};
use crate::guard::{GuardMode, Setup};
use crate::results::Baseline;
use crate::stats::Parts;

const LEARNERS: [&str; 6] =
    ["default", "frequent", "last-used", "frequent:context=0", "last-used:context=0", "home-assistant"];

#[derive(Default)]
pub(super) struct Baselines(Vec<Rival>);

struct Rival {
    learner: &'static str,
    run: HomeRun,
    labels: Labels,
}

impl Baselines {
    pub(super) fn beside(setup: &Setup) -> Result<Self, Error> {
        let mut rivals = Vec::new();
        for learner in LEARNERS.into_iter().filter(|&name| name != setup.learner.to_string()) {
            let setup = Setup { seed: setup.seed, ..Setup::new(learner.parse()?) };
            rivals.push(Rival {
                learner,
                run: HomeRun::start(&setup, 0, GuardMode::Off)?,
                labels: Labels::default(),
            });
        }
        Ok(Self(rivals))
    }

    pub(super) fn take(&mut self, entry: &Entry) -> Result<(), Error> {
        for Rival { run, labels, .. } in &mut self.0 {
            run.step(&mut Playback::new(std::slice::from_ref(entry), labels), &mut ())?;
        }
        Ok(())
    }

    pub(super) fn against(&self, own: &Tally) -> Vec<Baseline> {
        let baseline = |rival: &Rival| {
            let Tally { jaccard, curve, .. } = &rival.run.grader.tally;
            let difference = Parts::of_differences(&curve.periods(), &own.curve.periods()).mean();
            Baseline { learner: rival.learner.to_owned(), jaccard: *jaccard, difference }
        };
        self.0.iter().map(baseline).collect()
    }
}
