//! What the sensors report of a room, and the ways in which they fail.

use bevy_ecs::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::facts::{Facts, Field, SensorField};
use super::preset::PresetOr;
use super::world::World;
use crate::assembly::{Context, Name, Value, mix, unit};
use crate::words::words;

/// What a sensor with sixteen bits reads when its reading has failed.
const SPIKE: f64 = 65_535.0;

pub(crate) type ReadingsSpec = PresetOr<ReadingsPreset, Readings>;

/// How sound sensors misread a quantity. Each number is a share of readings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Readings {
    /// Its error is from 4 to 100 times the usual.
    pub(crate) tails: f64,
    /// It is 65535.
    pub(crate) spikes: f64,
}

words! {
    pub(crate) enum ReadingsPreset {
        Clean,
        Rough,
    }
}

#[derive(Resource)]
pub(super) struct Sensors {
    seed: u64,
    readings: Readings,
    /// In the order that a context keeps its fields.
    sensors: Vec<Sensor>,
}

struct Sensor {
    field: Field,
    name: Name,
    /// `None` unless it reads a quantity.
    instrument: Option<Instrument>,
    last: Value,
    /// A fault, and when it ends.
    fault: Option<(SensorFault, i64)>,
}

/// How a quantity is measured.
#[derive(Clone, Copy)]
enum Instrument {
    Thermometer,
    SoundMeter,
    LightMeter,
    /// For a world's own field, with the least and the most that it can be.
    Gauge([f64; 2]),
}

#[derive(Clone, Copy)]
pub(super) enum SensorFault {
    Stuck,
    /// Reads `amount` too high, reached gradually between two times.
    Drift {
        amount: f64,
        from: i64,
        to: i64,
    },
    Missing {
        share: f64,
    },
}

impl From<ReadingsPreset> for Readings {
    fn from(preset: ReadingsPreset) -> Self {
        match preset {
            ReadingsPreset::Clean => Self::default(),
            ReadingsPreset::Rough => Self { tails: 0.02, spikes: 0.0002 },
        }
    }
}

impl Sensors {
    pub(super) fn new(world: &World, seed: u64) -> Self {
        let sensor = |(name, field): (Name, Field)| {
            let instrument = match field {
                Field::BuiltIn(SensorField::Temperature) => Some(Instrument::Thermometer),
                Field::BuiltIn(SensorField::Noise) => Some(Instrument::SoundMeter),
                Field::BuiltIn(SensorField::Daylight) => Some(Instrument::LightMeter),
                Field::Own(at) => world.fields[at].range.map(Instrument::Gauge),
                Field::BuiltIn(_) | Field::Hour => None,
            };
            Sensor { field, name, instrument, last: Value::Missing, fault: None }
        };
        let mut sensors: Vec<Sensor> = world.sensed_fields().map(sensor).collect();
        sensors.sort_by_key(|sensor| sensor.name);
        Self { seed, readings: world.readings.map(PresetOr::get).unwrap_or_default(), sensors }
    }

    pub(super) fn impair(&mut self, field: Name, fault: SensorFault, until: i64) {
        for sensor in self.sensors.iter_mut().filter(|sensor| sensor.name == field) {
            sensor.fault = Some((fault, until));
        }
    }

    /// The context as a learner gets it: rounded, a little noisy, and as faulty as the sensors are.
    pub(super) fn read(&mut self, facts: &Facts) -> Context {
        let now = facts.time.unix();
        let read = |sensor: &mut Sensor| {
            let dice = mix(self.seed ^ sensor.name.key(), now as u64);
            (sensor.name, sensor.read(facts.get(sensor.field), now, self.readings, dice))
        };
        self.sensors.iter_mut().map(read).collect()
    }
}

impl Sensor {
    fn read(&mut self, fact: Value, now: i64, readings: Readings, dice: u64) -> Value {
        // There is no such sensor in this room, and so none to be stuck.
        if fact == Value::Missing {
            return fact;
        }
        let fault = self.fault.filter(|&(_, until)| now < until).map(|(fault, _)| fault);
        let offset = match fault {
            Some(SensorFault::Drift { amount, from, to }) => {
                amount * ((now - from + 1) as f64 / (to - from + 1) as f64).min(1.0)
            }
            _ => 0.0,
        };
        self.last = match (fault, fact, self.instrument) {
            (Some(SensorFault::Stuck), ..) if self.last != Value::Missing => self.last,
            (Some(SensorFault::Missing { share }), ..) if unit(mix(dice, 1)) < share => Value::Missing,
            (.., Some(_)) if unit(mix(dice, 2)) < readings.spikes => Value::Number(SPIKE),
            (_, Value::Number(number), Some(instrument)) => {
                Value::Number(instrument.measure(number, offset, readings.jitter(dice)))
            }
            (_, Value::Number(code), None) => Value::Number(code + offset.round()),
            _ => fact,
        };
        self.last
    }
}

impl Readings {
    /// The error of a reading, as a share of its usual spread: from -0.5 to 0.5, unless it is in the tails.
    fn jitter(self, dice: u64) -> f64 {
        let usual = unit(dice) - 0.5;
        if unit(mix(dice, 3)) >= self.tails {
            return usual;
        }
        // A Pareto tail, cut off where a reading would become a spike.
        usual * (4.0 * (1.0 - unit(mix(dice, 4))).powf(-1.0 / 1.5)).min(100.0)
    }
}

impl Instrument {
    fn measure(self, truth: f64, offset: f64, jitter: f64) -> f64 {
        let number = truth + offset;
        match self {
            Self::Thermometer => (10.0 * (number + 0.4 * jitter)).round() / 10.0,
            Self::SoundMeter => (number + 4.0 * jitter).round(),
            Self::LightMeter => (number * (1.0 + 0.1 * jitter).max(0.0)).round(),
            Self::Gauge([least, most]) => {
                // One that rests at its least, as a rain gauge does, reads exactly that, and none reads less.
                let error =
                    if truth == least { 0.0 } else { (0.02 * (most - least) * jitter).max(least - truth) };
                let steps_in_a_unit = 10f64.powf((2.0 - (most - least).log10().floor()).max(0.0));
                (steps_in_a_unit * (number + error)).round() / steps_in_a_unit
            }
        }
    }
}
