//! Events that befall the learner.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy_ecs::prelude::*;

use crate::assembly::{Deployment, Name, Notice, Situation};
use crate::learn::Damage;
use crate::sim::event::{ModelFault, WorldEvent, WorldEventKind};
use crate::sim::tick::Clock;
use crate::sim::{Outbox, Person, Wish};

/// The last wishes, for a scramble to lie about. Only a home that may have one keeps them.
#[derive(Resource, Default)]
pub(in crate::sim) struct RecentSituations(VecDeque<Asked>);

struct Asked {
    situation: Situation,
    who: Arc<Person>,
    room: Name,
}

impl RecentSituations {
    pub(in crate::sim) fn add(&mut self, wish: &Wish) {
        const MAX_KEPT: usize = 400;
        if self.0.len() == MAX_KEPT {
            self.0.pop_front();
        }
        let (situation, who) = (wish.situation.clone(), wish.insight.who.clone());
        self.0.push_back(Asked { situation, who, room: wish.room });
    }
}

/// What to say of the event, and what it does to the learner.
pub(super) fn play(ecs: &mut World, event: &WorldEvent) -> Option<(String, ModelFault)> {
    let is_announced = event.announced.unwrap_or(true);
    let (damage, detail) = match event.event {
        WorldEventKind::Scramble => return Some(scramble(ecs.get_resource()?, event)),
        WorldEventKind::Settings => {
            let settings = event.settings.clone()?;
            let detail = format!("the learner was restarted with {settings}");
            if !is_announced {
                return Some((format!("{detail}, unannounced"), ModelFault::HiddenSettings(settings)));
            }
            let deployment = Deployment { name: settings.to_string(), time: ecs.resource::<Clock>().now };
            ecs.resource_mut::<Outbox>().post(Notice::Deployed(deployment));
            return Some((detail, ModelFault::Settings(settings)));
        }
        WorldEventKind::Wipe => (Damage::Wipe, "the model was wiped"),
        WorldEventKind::NonFinite => {
            (Damage::NonFinite { shows: is_announced }, "the model became non-finite")
        }
        WorldEventKind::Freeze => (Damage::Freeze, "the learner stopped learning"),
        _ => (Damage::Crash, "the learner crashed"),
    };
    Some((detail.to_owned(), ModelFault::Damage(damage)))
}

fn scramble(recent: &RecentSituations, event: &WorldEvent) -> (String, ModelFault) {
    let who = event.who.filter(|who| who.as_str() != WorldEvent::EVERYONE);
    let is_touched = |it: &&Asked| {
        who.is_none_or(|who| it.who.answers_to(who)) && event.room.is_none_or(|room| room == it.room)
    };
    let situations = recent.0.iter().filter(is_touched).map(|it| it.situation.clone()).collect();
    let about = who.map(|who| format!(" about {who}")).unwrap_or_default();
    let place = event.room.map(|room| format!(" in the {room}")).unwrap_or_default();
    (
        format!("the model was scrambled by false lessons{about}{place}"),
        ModelFault::Damage(Damage::Scramble { share: event.share.unwrap_or(1.0), situations }),
    )
}
