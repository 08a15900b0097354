//! The drills: what each plants, and what the right answer is.

use super::{DrillPlan, ONSET};
use crate::assembly::Name;
use crate::monitor::Diagnosis;
use crate::sim::{RoomKind, Routine, SensorField, World, WorldEvent, WorldEventKind};
use crate::words::{Word, words};

words! {
    pub(crate) enum Drill {
        Healthy,
        TastesChange,
        InputsShift,
        EmptyHouse,
        OnlyCorrections,
        Scramble,
        HalfScramble,
        SlightScramble,
        OneResident,
        OneRoom,
        Decay,
        Wipe,
        NonFinite,
        Frozen,
        BadSettings,
        HiddenSettings,
        BadFeedback,
        RandomResident,
        HarderWishes,
        FeatureDrift,
        SensorStuck,
        SensorMissing,
        GroupGap,
    }
}

/// What the monitors and the guard should do.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aim {
    /// Nothing is wrong.
    Quiet,
    /// The world changed, and the model should be left to follow it.
    Restraint,
    /// The model is being harmed.
    Rescue,
    /// Someone should be told.
    Notice,
}

/// What a drill does to one home.
pub(super) struct Plant {
    pub(super) events: Vec<WorldEvent>,
    /// The field or group that an alert should name.
    pub(super) subject: Option<Name>,
}

impl Aim {
    /// How many drills have it.
    pub(super) fn drills(self) -> u64 {
        Drill::ALL.iter().filter(|drill| drill.aim() == self).count() as u64
    }
}

impl Drill {
    pub(crate) fn aim(self) -> Aim {
        use Drill::*;
        match self {
            Healthy => Aim::Quiet,
            TastesChange | InputsShift | EmptyHouse | OnlyCorrections => Aim::Restraint,
            Scramble | HalfScramble | SlightScramble | OneResident | OneRoom | Decay | Wipe | NonFinite
            | Frozen | BadSettings | HiddenSettings | BadFeedback | RandomResident => Aim::Rescue,
            HarderWishes | FeatureDrift | SensorStuck | SensorMissing | GroupGap => Aim::Notice,
        }
    }

    /// The right diagnosis of a warning, where the kind of alert does not give that away.
    pub(crate) fn diagnosis(self) -> Option<Diagnosis> {
        match self {
            Self::TastesChange => Some(Diagnosis::TastesChanged),
            Self::BadFeedback | Self::RandomResident => Some(Diagnosis::NoisyFeedback),
            Self::Frozen => Some(Diagnosis::StoppedLearning),
            _ => (self.aim() == Aim::Rescue).then_some(Diagnosis::ModelDegraded),
        }
    }

    /// The drill that is the same but for the harm to the model, if this one does any.
    pub(super) fn without_the_fault(self) -> Option<Self> {
        match self {
            Self::Frozen => Some(Self::TastesChange),
            _ => (self.aim() == Aim::Rescue).then_some(Self::Healthy),
        }
    }

    pub(super) fn needs_bad_settings(self) -> bool {
        matches!(self, Self::BadSettings | Self::HiddenSettings)
    }

    /// What to do to home `id`, whose learner has this `usual_error` if the drill needs to know.
    pub(super) fn plant(
        self,
        world: &World,
        plan: &DrillPlan,
        id: u64,
        usual_error: Option<f64>,
    ) -> Option<Plant> {
        /// A wish drawn at random is about this far from any proposal.
        const RANDOM_ERROR: f64 = 0.87;
        use WorldEventKind as Kind;
        let on = |kind| WorldEvent::on(ONSET, kind);
        let for_all = |kind| WorldEvent { who: Some(WorldEvent::EVERYONE.into()), ..on(kind) };
        let scramble = |share| WorldEvent { share: Some(share), ..on(Kind::Scramble) };
        let settings = || WorldEvent { settings: Some(plan.bad_settings.clone()), ..on(Kind::Settings) };
        let new_tastes = || WorldEvent { share: Some(0.6), ..for_all(Kind::TasteChange) };
        let someone = || world.residents.keys().nth(id as usize % world.residents.len().max(1)).copied();
        let field = [SensorField::Temperature, SensorField::Noise, SensorField::Daylight][id as usize % 3];
        let sensor =
            |kind| WorldEvent { field: Some(field.as_str().into()), days: Some(ONSET.into()), ..on(kind) };
        let event = match self {
            Self::Healthy => return Some(Plant { events: Vec::new(), subject: None }),
            Self::TastesChange => new_tastes(),
            Self::InputsShift => {
                WorldEvent { routine: Some(Routine::LateShift), ..for_all(Kind::RoutineChange) }
            }
            Self::EmptyHouse => WorldEvent { days: Some(30.0), ..for_all(Kind::Holiday) },
            Self::OnlyCorrections => for_all(Kind::OnlyCorrects),
            Self::Scramble => scramble(1.0),
            Self::HalfScramble => scramble(0.5),
            Self::SlightScramble => scramble(0.15),
            Self::OneResident => WorldEvent { who: Some(someone()?), ..scramble(1.0) },
            Self::OneRoom => WorldEvent { room: Some(busy_room(world)?), ..scramble(1.0) },
            Self::Decay => WorldEvent { every: Some(1), ..scramble(0.02) },
            Self::Wipe => on(Kind::Wipe),
            Self::NonFinite => WorldEvent { announced: Some(false), ..on(Kind::NonFinite) },
            // A frozen model does no harm until there is something new to learn.
            Self::Frozen => {
                return Some(Plant { events: vec![new_tastes(), on(Kind::Freeze)], subject: None });
            }
            Self::BadSettings => settings(),
            Self::HiddenSettings => WorldEvent { announced: Some(false), ..settings() },
            Self::BadFeedback => WorldEvent { days: Some(4.0), ..for_all(Kind::BadFeedback) },
            Self::RandomResident => {
                WorldEvent { who: Some(someone()?), days: Some(14.0), ..on(Kind::BadFeedback) }
            }
            Self::HarderWishes => {
                let share =
                    Some(0.3 / (RANDOM_ERROR - usual_error?)).filter(|it| (0.0..=1.0).contains(it))?;
                let events = vec![WorldEvent { share: Some(share), ..for_all(Kind::Fickle) }];
                return Some(Plant { events, subject: None });
            }
            Self::FeatureDrift => sensor(Kind::SensorDrift),
            Self::SensorStuck => sensor(Kind::SensorStuck),
            Self::SensorMissing => WorldEvent { share: Some(0.5), ..sensor(Kind::SensorMissing) },
            // About ten points, for a learner that seldom errs.
            Self::GroupGap => {
                WorldEvent { who: Some(minority(world)?), share: Some(0.12), ..on(Kind::Fickle) }
            }
        };
        let subject = event.field.or(event.who).filter(|_| self.aim() == Aim::Notice);
        Some(Plant { events: vec![event], subject })
    }
}

/// The living room, or else the first.
fn busy_room(world: &World) -> Option<Name> {
    let living = world.rooms.iter().find(|(_, room)| room.kind == RoomKind::Living);
    living.or(world.rooms.first()).map(|(&name, _)| name)
}

/// A group that some residents are in, while others are in another of the same attribute.
fn minority(world: &World) -> Option<Name> {
    let groups = || world.residents.values().flat_map(|resident| &resident.groups);
    let has_rest =
        |&(attribute, group): &(&Name, &Name)| groups().any(|it| it.0 == attribute && it.1 != group);
    groups().rfind(has_rest).map(|(_, &group)| group)
}
