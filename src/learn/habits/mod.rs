//! The default learner: a mixture of simple experts for each required service.
//!
//! Each expert counts the choices that it sees through one view of the situation (the resident, a
//! context field, the hour, the last use, what another service is getting, or a few of these
//! together) and forgets them at a steady or a quick pace. Trust flows to the experts that foresee
//! the feedback. That one mechanism finds the context that matters and the links that go together,
//! and tells a changed taste from a slip.
//!
//! To propose, read [`forecast`], [`question`] and [`outlook`]. To learn, read [`lesson`] and [`update`].

mod answer_style;
mod assemble;
mod blend;
mod calibration;
mod cells;
mod explain;
mod explore;
mod fields;
mod flat;
mod forecast;
mod forget;
mod habit;
mod history;
mod lanes;
mod lesson;
mod outlook;
mod question;
mod refusals;
mod scout;
mod trust;
mod update;
mod upgrade;
mod views;
mod wins_and_tries;

use std::cell::RefCell;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use self::answer_style::AnswerStyle;
use self::blend::Blend;
use self::calibration::Calibration;
use self::fields::Fields;
use self::forecast::Forecast;
use self::habit::Habit;
use self::history::{History, Past};
use self::lanes::{Lanes, by_view};
use self::refusals::Refusals;
use super::{Learner, LearnerError, Proposal, Reason, Settings, state};
use crate::assembly::{Lesson, Name, Scene, Situation, mix};

const TAG: &str = "habits/2";
const MAX_RESIDENTS: usize = 256;
const MAX_HEIRS: usize = 1_024;
const MOST_DOUBT: f32 = 0.3;

pub(super) struct Habits {
    tuning: Tuning,
    model: Model,
    /// Learning usually follows a proposal for the same situation, and reuses its working.
    forecast: RefCell<Forecast>,
}

struct Tuning {
    /// How many lessons each one counts as.
    rate: f32,
    /// The same for a silence that is surely consent.
    silence: f32,
    budget_bytes: usize,
}

#[derive(Serialize, Deserialize)]
struct Model {
    lessons: u32,
    /// Breaks ties, differently for each seed.
    salt: u64,
    /// By a hash of the requirer and the service.
    habits: IndexMap<u64, Habit, FxBuildHasher>,
    /// For each replacement device, the key of the first of its line.
    heirs: IndexMap<u64, u64, FxBuildHasher>,
    fields: Fields,
    /// The trust that has served across the home, which a new habit starts from.
    #[serde(with = "by_view")]
    prior: Lanes,
    /// How many tries each expert needs before it goes by its own as much as by a wider view.
    #[serde(with = "by_view")]
    caution: Lanes,
    blend: Blend,
    /// The share of lessons that seem to be wholly random.
    noise: f32,
    /// How far short of certain it has lately been of what was wanted.
    doubt: f32,
    /// How many bits an option loses when its companions are away.
    loneliness: f32,
    residents: IndexMap<u64, Resident, FxBuildHasher>,
    refusals: Refusals,
    calibration: Calibration,
}

#[derive(Default, Serialize, Deserialize)]
struct Resident {
    answer_style: AnswerStyle,
    history: History,
}

impl Habits {
    pub(super) fn new(settings: &Settings, seed: u64) -> Result<Self, LearnerError> {
        let [rate, silence, memory_kb] = settings.read([
            // A negative rate unlearns. It is allowed so that a drill can plant it.
            ("rate", 1.0, -8.0..=8.0),
            ("silence", 0.5, 0.0..=1.0),
            ("memory_kb", 512.0, 1.0..=1_048_576.0),
        ])?;
        let tuning = Tuning {
            rate: rate as f32,
            silence: (2.0 * silence * rate) as f32,
            budget_bytes: (memory_kb * 1024.0) as usize,
        };
        Ok(Self { tuning, model: Model::new(seed), forecast: RefCell::default() })
    }
}

impl Learner for Habits {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        let mut forecast = self.forecast.borrow_mut();
        forecast.make(&self.model, situation);
        let drawn = explore::draw(&forecast.candidates, mix(seed, self.model.salt));
        let confidence = self.model.calibration.confidence(drawn.chance);
        let proposal = Proposal::new(drawn.assembly.clone());
        Ok(proposal.with_confidence(confidence.into()).with_probability(drawn.probability))
    }

    fn learn(&mut self, lesson: &Lesson, _seed: u64) -> Result<(), LearnerError> {
        let (model, forecast, situation) = (&mut self.model, self.forecast.get_mut(), &lesson.situation);
        if model.fields.observe(&situation.context) {
            forecast.expire();
        }
        forecast.make(model, situation);
        model.learn(forecast, lesson, &self.tuning);
        forecast.expire();
        model.note_heirs(&situation.scene);
        if model.fields.is_due_a_swap(model.lessons) {
            model.fields.swap_least_used(model.habits.values().flat_map(|habit| &habit.trusts));
        }
        model.forget(self.tuning.budget_bytes);
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        state::encode(TAG, &self.model)
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        let is_old = state::has_tag(upgrade::TAG, model);
        let model = if is_old { upgrade::read(model)? } else { state::decode(TAG, model)? };
        if !model.habits.values().all(Habit::is_sound) {
            return Err(LearnerError::new("the stored model is damaged: its tables do not agree"));
        }
        self.model = model;
        self.forecast.get_mut().expire();
        Ok(())
    }

    fn explain(&self, situation: &Situation, seed: u64) -> Result<Vec<Reason>, LearnerError> {
        let mut forecast = self.forecast.borrow_mut();
        forecast.make(&self.model, situation);
        let drawn = explore::draw(&forecast.candidates, mix(seed, self.model.salt)).clone();
        forecast.consult_all(&self.model, situation);
        forecast.expire();
        Ok(explain::reasons(&self.model, &forecast, situation, &drawn))
    }
}

impl Model {
    fn new(salt: u64) -> Self {
        Self {
            lessons: 0,
            salt,
            habits: IndexMap::default(),
            heirs: IndexMap::default(),
            fields: Fields::default(),
            prior: *trust::FIRST_PRIOR,
            caution: outlook::first_caution(),
            blend: Blend::default(),
            noise: 0.02,
            doubt: 0.0,
            loneliness: 6.0,
            residents: IndexMap::default(),
            refusals: Refusals::default(),
            calibration: Calibration::default(),
        }
    }

    /// The key under which a component is known: that of the first device in its line of replacements.
    #[inline]
    fn lineage(&self, name: Name, replaces: Option<Name>) -> u64 {
        let Some(old) = replaces else { return name.key() };
        self.heirs.get(&name.key()).or_else(|| self.heirs.get(&old.key())).copied().unwrap_or(old.key())
    }

    fn note_heirs(&mut self, scene: &Scene) {
        for &(heir, old) in scene.heirs() {
            if !self.heirs.contains_key(&heir.key()) {
                let first = self.heirs.shift_remove(&old.key()).unwrap_or(old.key());
                self.heirs.insert(heir.key(), first);
                if self.heirs.len() > MAX_HEIRS {
                    self.heirs.shift_remove_index(0);
                }
            }
        }
    }

    /// Short cuts cost nothing where wishes are spoken and mostly foreseen. Elsewhere every expert needs every lesson.
    #[inline]
    fn can_cut_corners(&self) -> bool {
        self.doubt < MOST_DOUBT
    }

    /// Marks `user` as the most recently used resident, and evicts the least recently used if there are too many.
    fn resident(&mut self, user: u64) -> &mut Resident {
        let entry = self.residents.entry(user);
        let index = entry.index();
        entry.or_default();
        self.residents.move_index(index, self.residents.len() - 1);
        if self.residents.len() > MAX_RESIDENTS {
            self.residents.shift_remove_index(0);
        }
        self.residents.last_mut().expect("it has just been inserted").1
    }

    fn past(&self, situation: &Situation) -> Past<'_> {
        self.residents.get(&situation.user_key()).map(|it| it.history.before(situation)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_guests_evict_each_other_and_not_a_resident_who_keeps_coming() {
        let mut model = Model::new(0);
        model.resident(0);
        for guest in 1..1_000 {
            model.resident(guest);
            assert!(model.residents.contains_key(&0), "after guest {guest}");
            model.resident(if guest % 100 == 0 { 0 } else { guest });
        }
        assert_eq!(model.residents.len(), MAX_RESIDENTS);
    }
}
