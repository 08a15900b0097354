//! The baseline that users of Home Assistant already have, after its `usage_prediction`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::scores::{by_scores, chosen, options, record};
use super::{Learner, LearnerError, Proposal, Reason, state};
use crate::assembly::{Lesson, Name, Need, Situation, Time, mix};

const TAG: &str = "home-assistant/1";
const DAYS: i64 = 30;
/// Where there is no clock, this many lessons stand for a day.
const LESSONS_A_DAY: i64 = 100;

/// Proposes what this resident chose most in this part of the day, in the 30 days before today.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct HomeAssistant {
    lessons: i64,
    /// The day of the last lesson.
    day: i64,
    /// The times that an option was chosen on each day, by a hash of the resident, the part of the day and the option.
    uses: BTreeMap<u64, BTreeMap<i64, u32>>,
}

impl HomeAssistant {
    fn today(&self, situation: &Situation) -> i64 {
        situation.time.map_or(self.lessons / LESSONS_A_DAY, Time::day)
    }

    fn scores(&self, situation: &Situation, need: &Need) -> Vec<(Option<Name>, f64)> {
        let (today, context) = (self.today(situation), context(situation));
        // Its table is made once a day, so today's uses do not count yet.
        let score =
            |days: &BTreeMap<i64, u32>| days.range(today - DAYS..today).map(|(_, &it)| f64::from(it)).sum();
        options(need)
            .map(|option| (option, self.uses.get(&record(context, need, option)).map_or(0.0, score)))
            .collect()
    }
}

impl Learner for HomeAssistant {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        Ok(Proposal::new(by_scores(&situation.scene, seed, |need| self.scores(situation, need))))
    }

    fn learn(&mut self, lesson: &Lesson, _seed: u64) -> Result<(), LearnerError> {
        let Some(ideal) = lesson.ideal() else { return Ok(()) };
        let (today, context) = (self.today(&lesson.situation), context(&lesson.situation));
        self.lessons += 1;
        // By the earlier of two days, so that one wrong clock reading wipes out nothing.
        let before = std::mem::replace(&mut self.day, today);
        if before != today {
            self.uses.retain(|_, days| {
                days.retain(|&day, _| day >= before.min(today) - DAYS);
                !days.is_empty()
            });
        }
        for need in lesson.situation.scene.needs() {
            for option in chosen(need, ideal) {
                *self.uses.entry(record(context, need, option)).or_default().entry(today).or_default() += 1;
            }
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        state::encode(TAG, self)
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        *self = state::decode(TAG, model)?;
        Ok(())
    }

    fn explain(&self, situation: &Situation, _seed: u64) -> Result<Vec<Reason>, LearnerError> {
        let meaning =
            format!("a score is the times it was chosen in this part of the {DAYS} days before today");
        let reason = |need: &Need| Reason {
            evidence: vec![meaning.clone()],
            ..Reason::new(need.from, need.service, self.scores(situation, need))
        };
        Ok(situation.scene.needs().iter().map(reason).collect())
    }
}

/// A hash of the resident and the part of the day, whose evening ends sooner than [`Time::part`]'s.
fn context(situation: &Situation) -> u64 {
    let part = match situation.time.map_or(0.0, Time::hour) {
        6.0..12.0 => 1,
        12.0..18.0 => 2,
        18.0..22.0 => 3,
        _ => 0,
    };
    mix(part, situation.user_key())
}
