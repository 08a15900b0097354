//! Plants each kind of trouble, and grades the monitors and the guard against twins on the same seeds.

mod home;
mod kinds;
mod naive;
mod result;
mod twin;

use std::collections::BTreeMap;

use self::home::DrillHome;
pub(crate) use self::kinds::{Aim, Drill};
pub(crate) use self::result::{Diagnoses, DrillResult, Estimate, Grades, Protection, share_and_median};
use crate::Error;
use crate::fleet::in_order;
use crate::guard::Setup;
use crate::learn::Settings;
use crate::sim::{MannerPreset, Traits, World};

/// The trouble comes after this many quiet days, and is followed for as long again.
const ONSET: u32 = 60;
const FOLLOWED: std::ops::Range<u32> = ONSET..2 * ONSET;
const YEAR: u32 = 365;

pub(crate) struct DrillPlan {
    pub(crate) world: World,
    /// What every resident is given in place of their own.
    pub(crate) traits: Traits,
    pub(crate) drills: Vec<Drill>,
    /// Homes for each drill.
    pub(crate) seeds: u64,
    /// Home-years for the drill `healthy`, and as many again for the harmless changes together.
    pub(crate) years: u64,
    pub(crate) bad_settings: Settings,
}

/// The drills of one learner, among residents with one manner of feedback.
pub(crate) struct DrillCell {
    pub(crate) learner: String,
    /// `None` if they answer as the world says.
    pub(crate) feedback: Option<MannerPreset>,
    /// A drill that cannot be planted in this world or learner is left out.
    pub(crate) results: BTreeMap<Drill, DrillResult>,
}

pub(crate) fn run_drills(
    setup: &Setup,
    feedback: Option<MannerPreset>,
    plan: &DrillPlan,
    on_drill: impl Fn() + Sync,
) -> Result<DrillCell, Error> {
    let bad_settings = setup.learner.settings().with(&plan.bad_settings);
    let takes_bad_settings = setup.learner.start_with(&bad_settings, None, 0).is_ok();
    let drill_home = |id| {
        let (mut home, mut results) = (DrillHome::new(setup, feedback, plan, id), Vec::new());
        for &drill in plan.drills.iter().filter(|&&drill| id < plan.homes_for(drill)) {
            if takes_bad_settings || !drill.needs_bad_settings() {
                results.extend(home.drill(drill)?.map(|result| (drill, result)));
            }
            on_drill();
        }
        Ok(results)
    };
    let mut results = BTreeMap::<Drill, DrillResult>::new();
    in_order(0..plan.homes(), drill_home, |_, home| {
        for (drill, result) in home {
            results.entry(drill).or_default().absorb(result);
        }
        Ok(())
    })?;
    Ok(DrillCell { learner: setup.learner.to_string(), feedback, results })
}

impl DrillPlan {
    /// How many times a cell drills a home.
    pub(crate) fn count(&self) -> u64 {
        self.drills.iter().map(|&drill| self.homes_for(drill)).sum()
    }

    /// How many homes a cell draws.
    fn homes(&self) -> u64 {
        self.drills.iter().map(|&drill| self.homes_for(drill)).max().unwrap_or(0)
    }

    fn homes_for(&self, drill: Drill) -> u64 {
        match drill.aim() {
            Aim::Quiet | Aim::Restraint => self.seeds.max(self.years.div_ceil(drill.aim().drills())),
            Aim::Rescue | Aim::Notice => self.seeds,
        }
    }
}

impl DrillCell {
    /// The results of the drills with these aims, as one.
    pub(crate) fn together(&self, aims: &[Aim]) -> DrillResult {
        let mut all = DrillResult::default();
        for (_, result) in self.results.iter().filter(|(drill, _)| aims.contains(&drill.aim())) {
            all.absorb(result.clone());
        }
        all
    }

    /// Those of the drills in which the cause is a matter of judgement.
    pub(crate) fn diagnoses(&self) -> Diagnoses {
        self.together(&[Aim::Restraint, Aim::Rescue]).graded
    }
}
