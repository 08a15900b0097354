//! Puts a forecast into words.

use super::Model;
use super::explore::Candidate;
use super::forecast::Forecast;
use super::history::{Got, PAUSES};
use super::outlook::Outlook;
use super::question::Question;
use super::trust::Trust;
use super::views::*;
use crate::assembly::{Need, Situation, Time};
use crate::learn::Reason;

const VIEWS_SHOWN: usize = 3;
/// A view with less of the say, or an echo that moves the odds by fewer bits, is not worth a line.
const LEAST_SAY: f32 = 0.05;
const LEAST_ECHO_BITS: f32 = 0.5;

/// One question of a forecast, and the option that was taken in it.
struct Choice<'a> {
    model: &'a Model,
    forecast: &'a Forecast,
    situation: &'a Situation,
    at: usize,
    need: &'a Need,
    question: &'a Question,
    trust: &'a Trust,
    /// Counted from the question's first option.
    taken: usize,
}

pub(super) fn reasons(
    model: &Model,
    forecast: &Forecast,
    situation: &Situation,
    drawn: &Candidate,
) -> Vec<Reason> {
    let newcomer = Trust::new(0, 0, &model.prior);
    let reason = |(at, (taken, _))| {
        let (need, question): (&Need, &Question) = (&situation.scene.needs()[at], &forecast.questions[at]);
        let trust = question.trust_in(model).unwrap_or(&newcomer);
        let choice = Choice { model, forecast, situation, at, need, question, trust, taken };
        let providers = need.offers.iter().map(|offer| Some(offer.to)).chain([None]);
        let scores =
            providers.zip(choice.options()).map(|(provider, option)| (provider, option.chance.into()));
        let evidence = choice.why_not_the_likeliest(drawn).into_iter().chain(choice.evidence()).collect();
        Reason { evidence, ..Reason::new(need.from, need.service, scores) }
    };
    forecast.taken_by(situation, &drawn.assembly).enumerate().map(reason).collect()
}

/// What having been `this` does to an option, if it moves its odds by enough `bits` to mention.
fn effect(this: &str, bits: f32) -> Option<String> {
    let (verb, factor) = (if bits > 0.0 { "multiplies" } else { "divides" }, bits.abs().exp2());
    (bits.abs() >= LEAST_ECHO_BITS)
        .then(|| format!("it was {this}, which in this home {verb} its odds by {factor:.1}"))
}

impl Choice<'_> {
    fn options(&self) -> &[Outlook] {
        &self.forecast.options[self.question.options.clone()]
    }

    fn who(&self) -> String {
        self.situation.user.map_or("the resident".to_owned(), |user| user.to_string())
    }

    fn why_not_the_likeliest(&self, drawn: &Candidate) -> Option<String> {
        let differs_here = |assembly| {
            self.forecast.taken_by(self.situation, assembly).nth(self.at).is_some_and(|it| it.0 != self.taken)
        };
        let (likeliest, percent) = (&self.forecast.assembly, 100.0 * drawn.probability);
        if differs_here(&self.forecast.candidates[0].assembly) {
            Some(format!(
                "a trial, made {percent:.1}% of the time here, since {} seldom says what is wanted",
                self.who()
            ))
        } else if differs_here(likeliest) && self.model.refusals.has(self.situation.user_key(), likeliest) {
            Some(format!("{} rejected the likeliest assembly, and has not accepted it since", self.who()))
        } else {
            None
        }
    }

    fn evidence(&self) -> Vec<String> {
        let (question, chosen) = (self.question, &self.options()[self.taken]);
        let Some((habit, column)) = question.habit.map(|at| &self.model.habits[at]).zip(chosen.column) else {
            return vec!["no lesson has covered this choice, so it is a guess".to_owned()];
        };
        let mut evidence = vec![format!("times chosen in this home: {}", habit.columns[column].times_chosen)];
        if let Some(old) = self.need.offers.get(self.taken).and_then(|offer| offer.replaces) {
            evidence.push(format!("inherits the record of {old}, which it replaced"));
        }
        if !chosen.lonely && self.options().iter().any(|option| option.lonely) {
            evidence
                .push("another option was only ever chosen along with something that is absent".to_owned());
        }
        let say = |view: usize| question.weights[2 * view] + question.weights[2 * view + 1];
        let mut views: Vec<usize> = (0..VIEWS).filter(|&view| say(view) >= LEAST_SAY).collect();
        views.sort_by(|&a, &b| say(b).total_cmp(&say(a)));
        for view in views.into_iter().take(VIEWS_SHOWN) {
            let vote = |lane: usize| question.weights[lane] * chosen.chances[lane];
            let (chance, say) =
                (100.0 * (vote(2 * view) + vote(2 * view + 1)) / say(view), 100.0 * say(view));
            let seen = match view {
                HOUSEHOLD => "the household, in any context".to_owned(),
                RESIDENT => format!("{}, in any context", self.who()),
                _ => format!("{}, when {}", self.who(), self.sight(view)),
            };
            evidence.push(format!("{seen}: {chance:.0}% for it, with {say:.0}% of the say"));
        }
        let blend = &self.model.blend;
        if let Some(echo) = chosen.echo {
            let when = ["the last use", "the use before the last", "the third use back"][echo.uses_back];
            evidence.extend(effect(when, blend.echo_bits(chosen)));
        }
        evidence.extend(effect("the last choice in a situation like this", blend.repeat_bits(chosen)));
        evidence
    }

    /// What a view sees, other than the two that see no context.
    fn sight(&self, view: usize) -> String {
        let together =
            |views: &[usize]| views.iter().map(|&view| self.sight(view)).collect::<Vec<_>>().join(" and ");
        let [first, second, third] = self.trust.cues.map(|cue| cue.map_or(SCENE, usize::from));
        let (time, past) = (self.situation.time, self.model.past(self.situation));
        let hours = |length: u64| {
            let start = time.map_or(0, |time| time.hour() as u64 / length * length);
            format!("it is from {start:02}:00 to {:02}:00", start + length)
        };
        match view {
            _ if FIELDS.contains(&view) => {
                self.model.fields.describe(view - FIELDS.start, self.situation, false)
            }
            _ if PARTNERS.contains(&view) => self.partners(view),
            PART_OF_DAY => format!("it is {}", Time::PARTS[time.map_or(0, Time::part)]),
            KIND_OF_DAY if time.is_some_and(Time::is_weekend) => "it is the weekend".to_owned(),
            KIND_OF_DAY => "it is a weekday".to_owned(),
            PAUSE => format!("the pause has been {}", PAUSES[past.pause.unwrap_or(0)].1),
            LAST_USE => format!("the last use was {}", self.uses(1)),
            TWO_CUES => together(&[first, second]),
            THREE_CUES => together(&[first, second, third]),
            CUE_AND_PARTNER => together(&[first, self.trust.partner.map_or(SCENE, usize::from)]),
            CUE_CLOSELY if FIELDS.contains(&first) => {
                self.model.fields.describe(first - FIELDS.start, self.situation, true)
            }
            CUE_CLOSELY => hours(1),
            TWO_HOURS => hours(2),
            TWO_HOURS_AND_DAY => together(&[TWO_HOURS, KIND_OF_DAY]),
            LAST_USE_AND_PAUSE => together(&[LAST_USE, PAUSE]),
            LAST_TWO_USES => format!("the last two uses were {}", self.uses(2)),
            LAST_TWO_AND_PAUSE => together(&[LAST_TWO_USES, PAUSE]),
            LAST_THREE_USES => format!("the last three uses were {}", self.uses(3)),
            _ => "just these components are present".to_owned(),
        }
    }

    /// The last few, in the order that they came.
    fn uses(&self, count: usize) -> String {
        let got = self.model.past(self.situation).of(self.need);
        let words = got[..count].iter().rev().flatten().map(|got| match got {
            Got::Provider(name) => name.to_string(),
            Got::Nothing => "nothing".to_owned(),
            Got::Elsewhere(assembly) => format!("elsewhere ({assembly})"),
        });
        words.collect::<Vec<_>>().join(", then ")
    }

    fn partners(&self, view: usize) -> String {
        let partner = |(other, _): (usize, usize)| {
            let (need, question) = (&self.situation.scene.needs()[other], &self.forecast.questions[other]);
            match need.offers.get(question.guess - question.options.start) {
                Some(offer) => format!("{} goes to {}", need.from, offer.to),
                None => format!("{}'s {} is unbound", need.from, need.service),
            }
        };
        let seen = self.forecast.partners_of(self.at).filter(|&(_, seen_by)| seen_by == view);
        seen.map(partner).collect::<Vec<_>>().join(" and ")
    }
}
