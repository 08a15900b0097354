//! What a resident makes of what was served, and what they say of it.

use bevy_ecs::prelude::*;

use super::draws::{Draw, Draws};
use super::familiarity::Familiarity;
use super::goodwill::{Goodwill, Reaction};
use super::request::Wish;
use super::resident::Spells;
use super::tick::Home;
use super::traits::{Manner, Reactions};
use super::{Occurrence, Outbox};
use crate::assembly::{Assembly, Feedback, Scene, Time, mix, unit};
use crate::guard::DecisionId;
use crate::learn::draw_assembly;

const STILL_HERE: &str = "nobody leaves between a wish and its response";
const EVENING_HOUR: i64 = 21;
/// A rating is one of five stars, and may be off by up to this much before it is rounded to one.
const RATING_ERROR: f64 = 0.2;
const LEAST_DELAY_SECONDS: i64 = 60;
const MOST_FURTHER_DELAY_SECONDS: u64 = 2 * Time::HOUR as u64;

/// Feedback on its way, in the order asked, with the time at which each is due.
#[derive(Resource, Default)]
pub(super) struct LateAnswers(Vec<(Time, DecisionId, Feedback)>);

/// The asker's feedback on `served`, unless they give it later.
pub(super) fn respond(
    ecs: &mut World,
    wish: &Wish,
    served: &Assembly,
    decision: DecisionId,
) -> Option<Feedback> {
    let wanted = if wish.insight.who.reacts && react(ecs, wish, served) { served } else { &wish.truth };
    let asker = ecs.entity(wish.asker);
    let (&manner, spells) = (asker.get::<Manner>().zip(asker.get())).expect(STILL_HERE);
    let (feedback, draws) = (feedback(wish, wanted, served, &manner, spells), wish.draws);
    let is_an_objection =
        matches!(feedback, Feedback::Modify(_) | Feedback::Reject | Feedback::Reward(..0.5));
    let is_late = draws.happens(Draw::Lateness, manner.late)
        || is_an_objection && draws.happens(Draw::LateObjection, manner.late_objections);
    let hasty = opposite(&feedback).filter(|_| draws.happens(Draw::SecondThoughts, manner.second_thoughts));
    if !is_late && hasty.is_none() {
        return Some(feedback);
    }
    let evening = draws.now.midnight().plus(EVENING_HOUR * Time::HOUR);
    let due = if is_late && manner.in_the_evening && draws.now.unix() < evening.unix() {
        evening
    } else {
        draws.now.plus(LEAST_DELAY_SECONDS + (draws.roll(Draw::Delay) % MOST_FURTHER_DELAY_SECONDS) as i64)
    };
    let late = &mut ecs.resource_mut::<LateAnswers>().0;
    // Only an answer that names its decision can be taken back, so the hasty one goes the late way too.
    late.extend(hasty.map(|hasty| (draws.now, decision, hasty)));
    late.push((due, decision, feedback));
    None
}

pub(super) fn deliver_late_answers(Home { late_answers, clock, outbox, .. }: &mut Home) {
    for (_, decision, feedback) in late_answers.0.extract_if(.., |(due, ..)| due.unix() <= clock.now.unix()) {
        outbox.occurrences.push_back(Occurrence::Answer(decision, clock.now, feedback));
    }
}

/// Lets what was `served` work on the asker, and returns whether they settled for it in place of their wish.
fn react(ecs: &mut World, wish: &Wish, served: &Assembly) -> bool {
    let (draws, quality) = (wish.draws, wish.truth.jaccard(served));
    let mut goodwill = ecs.get_mut::<Goodwill>(wish.asker).expect(STILL_HERE);
    let Reactions { settles, good_enough, grows_used, .. } = goodwill.reactions;
    let has_settled = (good_enough..1.0).contains(&quality) && draws.happens(Draw::Settling, settles);
    if goodwill.feel(if has_settled { 1.0 } else { quality }, draws.now, draws.roll(Draw::Absence)) {
        let stopped = Occurrence::Reacted(draws.now, wish.insight.who.name, Reaction::Stopped);
        ecs.resource_mut::<Outbox>().occurrences.push_back(stopped);
    }
    if has_settled {
        let mut familiarity = ecs.get_mut::<Familiarity>(wish.asker).expect(STILL_HERE);
        familiarity.settle_for(served, &wish.truth, wish.room, &wish.situation.scene, grows_used);
    }
    has_settled
}

fn feedback(wish: &Wish, wanted: &Assembly, served: &Assembly, manner: &Manner, spells: &Spells) -> Feedback {
    let (draws, scene) = (wish.draws, &wish.situation.scene);
    if draws.happens(Draw::Silence, manner.silence) {
        return Feedback::Silence;
    }
    let ideal = if draws.happens(Draw::Erratic, draws.share_of(spells.erratic)) {
        draw_assembly(scene, !draws.key)
    } else if draws.happens(Draw::Slip, manner.slips) {
        slip(wanted, scene, draws)
    } else {
        wanted.clone()
    };
    let (is_right, quality) = (ideal == *served, ideal.jaccard(served));
    let keeps_quiet = if is_right {
        manner.only_corrects || draws.now.unix() < spells.only_corrects
    } else {
        1.0 - quality < manner.bad_enough || draws.happens(Draw::Tolerance, manner.tolerance)
    };
    if keeps_quiet {
        Feedback::Silence
    } else if draws.happens(Draw::Rating, manner.ratings) {
        let felt = quality + RATING_ERROR * (2.0 * unit(draws.roll(Draw::Stars)) - 1.0);
        Feedback::Reward((4.0 * felt.clamp(0.0, 1.0)).round() / 4.0)
    } else if is_right {
        if draws.happens(Draw::TurningDown, manner.turns_down) { Feedback::Reject } else { Feedback::Accept }
    } else if draws.happens(Draw::Rejection, manner.rejections) {
        Feedback::Reject
    } else {
        Feedback::Modify(ideal)
    }
}

/// What someone in a hurry might say in place of `feedback`.
fn opposite(feedback: &Feedback) -> Option<Feedback> {
    match *feedback {
        Feedback::Accept => Some(Feedback::Reject),
        Feedback::Modify(_) | Feedback::Reject => Some(Feedback::Accept),
        Feedback::Reward(reward) => Some(Feedback::Reward(if reward < 0.5 { 1.0 } else { 0.0 })),
        Feedback::Silence => None,
    }
}

/// `wanted`, with one need given to some other provider, or to none.
fn slip(wanted: &Assembly, scene: &Scene, draws: Draws) -> Assembly {
    let need = &scene.needs()[draws.roll(Draw::SlippedNeed) as usize % scene.needs().len()];
    let others = need.offers.iter().map(|offer| need.link(offer)).filter(|&link| !wanted.contains(link));
    let mistake = others.min_by_key(|link| mix(draws.key, link.key()));
    scene.assemble(
        mistake.into_iter().chain(wanted.links().iter().copied().filter(|&link| !need.is_met_by(link))),
    )
}
