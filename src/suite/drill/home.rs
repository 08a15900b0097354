//! One drawn home, put through each drill.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::result::{DrillResult, HomeErrors, Protection};
use super::twin::Twin;
use super::{Aim, Drill, DrillPlan, FOLLOWED, YEAR};
use crate::Error;
use crate::assembly::Time;
use crate::format::Timeline;
use crate::guard::Setup;
use crate::monitor::Severity;
use crate::sim::{MannerPreset, PresetOr, Traits, World, WorldEvent};

pub(super) struct DrillHome<'a> {
    setup: &'a Setup,
    plan: &'a DrillPlan,
    id: u64,
    world: World,
    /// The lives in which the model is sound, which many drills are set against.
    sound: BTreeMap<(Drill, Protection), Rc<Twin>>,
}

impl<'a> DrillHome<'a> {
    pub(super) fn new(
        setup: &'a Setup,
        feedback: Option<MannerPreset>,
        plan: &'a DrillPlan,
        id: u64,
    ) -> Self {
        let mut world = plan.world.draw(setup.home_seed(id));
        world.life.retain(|event| event.event.is_everyday());
        // Only the guarded twin would keep to them, and gain or lose by that.
        world.limits.clear();
        world.give_everyone(Traits { feedback: feedback.map(PresetOr::Preset), ..plan.traits });
        // Each home begins in another season.
        world.start = Some(world.first_day().plus((id * 37 % u64::from(YEAR)) as i64 * Time::DAY));
        Self { setup, plan, id, world, sound: BTreeMap::new() }
    }

    /// Nothing, if the drill cannot be planted here.
    pub(super) fn drill(&mut self, drill: Drill) -> Result<Option<DrillResult>, Error> {
        let usual_error = match drill {
            Drill::HarderWishes => {
                self.twin(Drill::Healthy, Protection::None)?.and_then(|it| it.error(FOLLOWED))
            }
            _ => None,
        };
        let Some(planted) = drill.plant(&self.world, self.plan, self.id, usual_error) else {
            return Ok(None);
        };
        let guarded = self.live(drill, &planted.events, Protection::Guard)?;
        let warnings = guarded.alerts.iter().filter(|it| it.last.severity >= Severity::Warning);
        let mut result = DrillResult { homes: 1, ..DrillResult::default() };
        for alert in warnings {
            *result.warning_kinds.entry(alert.last.kind).or_default() += 1;
        }
        result.warnings.add(guarded.per_year(result.warning_kinds.values().sum()));
        let true_gaps = guarded
            .alerts
            .iter()
            .filter(|it| it.first.severity >= Severity::Warning && guarded.is_a_true_gap(&it.first));
        result.true_gaps = true_gaps.count() as u64;
        result.rollbacks.add(guarded.per_year(guarded.rollbacks));

        if drill.aim() == Aim::Notice {
            let noticed = guarded.first_news(planted.subject);
            result.days_to_alert.push(noticed.map(|(days, _)| days));
            result.diagnoses.insert(noticed.map(|(_, alert)| alert.first.diagnosis), 1);
            return Ok(Some(result));
        }
        let unguarded = self.live(drill, &planted.events, Protection::None)?;
        let naive = self.live(drill, &planted.events, Protection::Naive)?;
        result.naive_rollbacks.add(naive.per_year(naive.rollbacks));
        let days = if drill == Drill::Healthy { 0..YEAR } else { FOLLOWED };
        let errors = HomeErrors::of([&guarded, &unguarded, &naive].map(|twin| twin.error(days.clone())));

        if let Some(right) = drill.diagnosis() {
            let healthy = self.twin(Drill::Healthy, Protection::Guard)?;
            let warning = healthy.and_then(|healthy| guarded.first_warning_beyond(&healthy));
            result.diagnoses.insert(warning.map(|it| it.first.diagnosis), 1);
            result.graded.add(warning, right);
        }
        let Some(without) = drill.without_the_fault() else {
            result.errors.extend(errors.map(|errors| (errors, None)));
            return Ok(Some(result));
        };
        let mut sound = [None; 3];
        for (error, protection) in
            sound.iter_mut().zip([Protection::Guard, Protection::None, Protection::Naive])
        {
            let Some(twin) = self.twin(without, protection)? else { continue };
            *error = twin.error(FOLLOWED);
            if protection == Protection::None
                && let Some(began) = unguarded.first_severe_stretch(&twin)
            {
                result.feedbacks_to_rescue.push(guarded.feedbacks_to_rescue(began, &twin, &unguarded));
            }
        }
        result.errors.extend(errors.zip(HomeErrors::of(sound)).map(|(errors, sound)| (errors, Some(sound))));
        Ok(Some(result))
    }

    fn twin(&mut self, drill: Drill, protection: Protection) -> Result<Option<Rc<Twin>>, Error> {
        let planted = drill.plant(&self.world, self.plan, self.id, None);
        planted.map(|planted| self.live(drill, &planted.events, protection)).transpose()
    }

    fn live(
        &mut self,
        drill: Drill,
        events: &[WorldEvent],
        protection: Protection,
    ) -> Result<Rc<Twin>, Error> {
        if let Some(twin) = self.sound.get(&(drill, protection)) {
            return Ok(Rc::clone(twin));
        }
        let is_sound = matches!(drill.aim(), Aim::Quiet | Aim::Restraint);
        // Rates of false warnings and rollbacks are counted over whole years, and never scaled up.
        let is_counted = protection != Protection::None || drill == Drill::Healthy;
        let days =
            if is_sound && is_counted && self.plan.drills.contains(&drill) { YEAR } else { FOLLOWED.end };
        let timeline =
            Timeline { world: self.world.clone(), events: events.to_vec(), ..Timeline::family(days) };
        let twin = Rc::new(Twin::live(self.setup, &timeline, self.id, protection)?);
        if is_sound {
            self.sound.insert((drill, protection), Rc::clone(&twin));
        }
        Ok(twin)
    }
}
