//! Weather and seasons, and the daylight and warmth that they bring indoors, at a temperate northern latitude.

use std::f64::consts::TAU;

use bevy_ecs::prelude::*;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::house::Room;
use super::tick::Clock;
use crate::assembly::{Rng, Time, mix, stream, unit};
use crate::words::words;

/// Rain falls from cloud thicker than this.
const RAIN_CLOUD: f64 = 0.6;

words! {
    #[derive(Default)]
    pub(crate) enum Climate {
        /// Each day is much like the last.
        #[default]
        Mild,
        /// Dry spells that may last for weeks, and between them fronts that change the temperature overnight.
        Fronts,
    }
}

#[derive(Resource)]
pub(super) struct Weather {
    seed: u64,
    rng: Rng,
    climate: Climate,
    is_a_dry_spell: bool,
    /// From -1 at midwinter to 1 at midsummer.
    pub(super) summer: f64,
    /// From 0 for clear to 1 for overcast.
    pub(super) cloud: f64,
    /// Degrees above what is usual for the season. Spells last for days.
    spell: f64,
    /// The walls' temperature, which follows the outdoors slowly.
    walls: Option<f64>,
}

/// The true state of a room, which tastes depend on and sensors report.
#[derive(Clone, Copy)]
pub(super) struct Ambient {
    /// Percent of a clear midsummer noon.
    pub(super) daylight: f64,
    /// Degrees Celsius.
    pub(super) temperature: f64,
    /// Decibels.
    pub(super) noise: f64,
    pub(super) is_summer: bool,
}

pub(super) fn change_the_weather(mut weather: ResMut<Weather>, clock: Res<Clock>) {
    const DAYS_FROM_MIDWINTER_TO_1970: f64 = 11.0;
    let mut chance = || weather.rng.sample::<f64, _>(StandardNormal);
    let (cloud, spell) = (chance(), chance());
    weather.summer = -(TAU * (clock.now.day() as f64 + DAYS_FROM_MIDWINTER_TO_1970) / 365.2422).cos();
    match weather.climate {
        Climate::Mild => {
            weather.cloud = (0.5 + 0.5 * (weather.cloud - 0.5) + 0.25 * cloud).clamp(0.0, 1.0);
            weather.spell = 0.8 * weather.spell + 1.8 * spell;
        }
        Climate::Fronts => weather.move_the_fronts(cloud, spell),
    }
    let outdoors = 11.0 + 9.0 * weather.summer + weather.spell;
    weather.walls = Some(weather.walls.map_or(outdoors, |walls| 0.7 * walls + 0.3 * outdoors));
}

impl Weather {
    pub(super) fn new(climate: Climate, seed: u64) -> Self {
        let rng = stream(seed, "weather");
        Self { seed, rng, climate, is_a_dry_spell: false, summer: 0.0, cloud: 0.5, spell: 0.0, walls: None }
    }

    /// How hard it rains, from 0 to 1. Showers come and go by the hour.
    pub(super) fn rain(&self, time: Time) -> f64 {
        let shower = 1.5 * unit(mix(self.seed, time.unix().div_euclid(Time::HOUR) as u64)) - 0.5;
        shower.max(0.0).powi(2) * ((self.cloud - RAIN_CLOUD) / (1.0 - RAIN_CLOUD)).max(0.0)
    }

    /// The state of `room`, where `bustle` counts the people in earshot and how loud they are.
    pub(super) fn indoors(&self, room: &Room, time: Time, bustle: f64) -> Ambient {
        let noon = -(TAU * (time.hour() - 0.5) / 24.0).cos();
        let sun = (0.3 * self.summer + 0.62 * noon).max(0.0) / 0.92;
        // Heating hides most of the cold, but nothing hides the heat.
        let walls = self.walls.unwrap_or(11.0);
        let base = 20.5 + 0.06 * (walls - 15.0).min(0.0) + 0.4 * (walls - 15.0).max(0.0);
        Ambient {
            daylight: 100.0 * sun * room.windows * (1.0 - 0.6 * self.cloud),
            temperature: base + room.warmth + 0.9 * noon,
            noise: 32.0 + 3.0 * noon.max(0.0) + 9.0 * bustle.sqrt(),
            is_summer: self.summer > 0.0,
        }
    }

    /// A day's change, given two standard normal draws.
    fn move_the_fronts(&mut self, cloud: f64, spell: f64) {
        // A dry spell lasts ten days on average and ends with a front. Between dry spells one passes every third day.
        let has_a_front = self.rng.random_bool(if self.is_a_dry_spell { 0.1 } else { 0.33 });
        if has_a_front {
            self.is_a_dry_spell = !self.is_a_dry_spell && self.rng.random_bool(0.4);
        }
        self.spell = if has_a_front { 0.3 * self.spell + 5.0 * spell } else { self.spell + 0.5 * spell };
        self.cloud = if self.is_a_dry_spell {
            (0.2 + 0.15 * cloud).clamp(0.0, RAIN_CLOUD)
        } else {
            (0.75 + 0.2 * cloud).clamp(0.0, 1.0)
        };
    }
}
