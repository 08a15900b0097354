//! What a resident asks for: the situation, and what they really want in it.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_ecs::query::QueryData;
use smallvec::SmallVec;

use super::Occurrence;
use super::ambient::Weather;
use super::draws::{Draw, Draws};
use super::facts::Facts;
use super::familiarity::Familiarity;
use super::goodwill::Goodwill;
use super::house::House;
use super::leaning::{Leaning, Odds, Temper};
use super::oracle::{DECISIVE_CHANCE, best_bet};
use super::own_field::{Circumstances, OwnField};
use super::resident::{Doing, Person, Resident, Spells};
use super::routine::Activity;
use super::taste::Taste;
use super::tick::Home;
use crate::assembly::{Assembly, LimitField, MatchLabel, Name, Need, Offer, Scene, Situation, Time, mix};
use crate::learn::draw_assembly;

/// They make a noise and fill the room, but ask in their hosts' names.
const PARTY_GUESTS: usize = 8;
/// A wholly random wish has too many outcomes to list, so the oracle goes by this many of them.
const ORACLES_GUESSES: u64 = 64;

/// A resident asks for an assembly.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Wish {
    pub(crate) situation: Situation,
    /// What they really want.
    pub(crate) truth: Assembly,
    pub(crate) insight: Insight,
    pub(super) asker: Entity,
    pub(super) room: Name,
    pub(super) draws: Draws,
}

/// What only a simulation knows of a wish, beyond its truth.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Insight {
    pub(crate) who: Arc<Person>,
    /// What an oracle scores on it, knowing the odds but not the draw.
    pub(crate) best_score: f64,
    /// Whether they would want something else, had they not grown used to what they were served.
    pub(crate) is_trained: bool,
}

/// A resident has a wish, and sees to it by hand rather than ask.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Unasked {
    pub(crate) time: Time,
    pub(crate) who: Arc<Person>,
    /// Whether they have stopped asking altogether.
    pub(crate) has_stopped: bool,
}

/// All that is a resident's own, and goes into a wish.
#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Asker {
    pub(super) resident: &'static Resident,
    pub(super) spells: &'static Spells,
    taste: &'static Taste,
    temper: &'static mut Temper,
    goodwill: &'static Goodwill,
    familiarity: &'static Familiarity,
}

pub(super) fn ask_for_an_assembly(home: &mut Home, entity: Entity) {
    let Home { everyone, askers, devices, house, weather, clock, sensors, outbox, scenes, .. } = home;
    let (Ok(mut asker), Ok((.., doing))) = (askers.get_mut(entity), everyone.get(entity)) else { return };
    let (who, room, now) = (Arc::clone(&asker.resident.person), doing.room, clock.now);
    let prepared = scenes.of(|| devices.at_hand(room, who.name, now.unix()));
    if prepared.scene.needs().is_empty() {
        return;
    }
    // The sensors are read and the leaning is drawn even if nobody asks, so that asking less moves no later wish.
    let (draws, party) = (
        Draws { key: mix(house.seed ^ who.name.key(), now.unix() as u64), now },
        asker.spells.party_at(now.unix()),
    );
    let facts = facts(doing, everyone.iter().map(|(.., it)| it), party.is_some(), house, weather, now);
    let context = sensors.read(&facts);
    let odds = asker.temper.odds(now, room, party);
    let leaning = odds.draw(draws.roll(Draw::Leaning));
    asker.temper.remember(leaning, now, room);
    if !asker.goodwill.asks(draws.roll(Draw::Asking)) {
        let has_stopped = asker.goodwill.has_stopped();
        return outbox.occurrences.push_back(Occurrence::Unasked(Unasked { time: now, who, has_stopped }));
    }

    let scene = &prepared.scene;
    let is_user = |term| MatchLabel::from_user(who.name, &who.groups).any(|label| label.matches(term));
    let limits: SmallVec<_, 4> = house.world.limits.iter().filter(|limit| limit.is_for(is_user)).collect();
    let is_match = |field, name: Name, term: Name| match field {
        LimitField::Service => name.match_key() == term.match_key(),
        _ => scene.component(name).is_some_and(|component| component.matches(term)),
    };
    let allowed =
        |need: &Need, offer: &Offer| !limits.iter().any(|limit| limit.covers(need.link(offer), is_match));
    let want = |leaning, familiarity: &Familiarity| {
        asker.taste.want(prepared, &facts, leaning, familiarity, allowed)
    };
    let (wanted, fickle) = (want(leaning, asker.familiarity), draws.share_of(asker.spells.fickle));
    let is_random = draws.happens(Draw::Fickle, fickle);
    let is_trained =
        !is_random && !asker.familiarity.is_empty() && wanted != want(leaning, &Familiarity::default());
    let wish_with = |other| if other == leaning { wanted.clone() } else { want(other, asker.familiarity) };
    let bet = oracles_bet(scene, &odds, wish_with, fickle, draws.roll(Draw::OraclesGuesses));
    let truth = if is_random { draw_assembly(scene, draws.key) } else { wanted };

    let situation =
        Situation { time: Some(now), user: Some(who.name), context, ..Situation::new(Arc::clone(scene)) };
    let insight = Insight { who, best_score: truth.jaccard(&bet), is_trained };
    let wish = Wish { situation, truth, insight, asker: entity, room: facts.room, draws };
    outbox.occurrences.push_back(Occurrence::Wish(wish));
}

/// What to serve, given the `odds` of each leaning, the wish that comes of each, and the `fickle` share that are random.
fn oracles_bet(
    scene: &Scene,
    odds: &Odds,
    wish_with: impl Fn(Leaning) -> Assembly,
    fickle: f64,
    dice: u64,
) -> Assembly {
    let leanings = odds.0.map(|(leaning, chance)| (leaning, chance * (1.0 - fickle)));
    if let Some(&(likeliest, _)) = leanings.iter().find(|&&(_, chance)| chance >= DECISIVE_CHANCE) {
        return wish_with(likeliest);
    }
    let possible = leanings.into_iter().filter(|&(_, chance)| chance > 0.0);
    let mut wishes: Vec<_> = possible.map(|(leaning, chance)| (wish_with(leaning), chance)).collect();
    if fickle > 0.0 {
        let guess = |at| (draw_assembly(scene, mix(dice, at)), fickle / ORACLES_GUESSES as f64);
        wishes.extend((0..ORACLES_GUESSES).map(guess));
    }
    best_bet(scene, &wishes)
}

/// What is so around someone who is `doing` this, given what `everyone` is.
fn facts<'a>(
    doing: &Doing,
    everyone: impl Iterator<Item = &'a Doing>,
    is_a_party: bool,
    house: &House,
    weather: &Weather,
    time: Time,
) -> Facts {
    let (room, guests) = (&house.rooms[doing.room], if is_a_party { PARTY_GUESTS } else { 0 });
    // Loudness is in tenths, as whole numbers, so that the sum does not depend on the query's order.
    let (mut loudness, mut people_in_the_room, mut people_at_home) = (0, guests, guests);
    for other in everyone.filter(|other| other.activity != Activity::Out) {
        people_at_home += 1;
        if other.room == doing.room {
            people_in_the_room += 1;
            loudness += (10.0 * other.activity.loudness()) as u32;
        } else if room.neighbours.contains(&other.room) {
            loudness += (3.0 * other.activity.loudness()) as u32;
        }
    }
    let around = Circumstances { time, room: room.name, weather, people_in_the_room, people_at_home };
    let own = |(name, field): (&Name, &OwnField)| field.fact(mix(house.seed, name.key()), &around);
    Facts {
        time,
        room: room.name,
        activity: doing.activity,
        ambient: weather.indoors(room, time, f64::from(loudness) / 10.0 + guests as f64),
        own: house.world.fields.iter().map(own).collect(),
    }
}
