//! Things that happen to a home, scripted by day or drawn at a rate.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::facts::SensorField;
use super::world::Routine;
use crate::assembly::{Groups, Name};
use crate::learn::{Damage, Settings};
use crate::words::words;

words! {
    #[schemars(rename = "EventKind")]
    pub(crate) enum WorldEventKind {
        FlatBattery,
        Outage,
        Breakage,
        Replacement,
        Purchase,
        Removal,
        Move,
        SensorStuck,
        SensorDrift,
        SensorMissing,
        Illness,
        Holiday,
        Guest,
        MoveIn,
        MoveOut,
        RoutineChange,
        TasteChange,
        Fickle,
        OnlyCorrects,
        BadFeedback,
        Scramble,
        Wipe,
        NonFinite,
        Settings,
        Crash,
        Party,
        Freeze,
    }
}

/// An event, on a `day` or so many times `per_year`. Whatever it leaves unsaid is drawn.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Event")]
pub(crate) struct WorldEvent {
    pub(crate) event: WorldEventKind,
    pub(crate) day: Option<u32>,
    pub(crate) per_year: Option<f64>,
    /// After its `day`, it comes again just as it was, this many days apart.
    pub(crate) every: Option<u32>,
    /// The share of a fleet's homes that it happens in.
    pub(crate) homes: Option<f64>,
    /// How long it lasts.
    pub(crate) days: Option<f64>,
    /// How many days it takes to set in.
    pub(crate) over: Option<f64>,
    /// A resident, a group, or `everyone`.
    pub(crate) who: Option<Name>,
    pub(crate) groups: Option<Groups>,
    pub(crate) routine: Option<Routine>,
    pub(crate) device: Option<Name>,
    pub(crate) kind: Option<Name>,
    pub(crate) room: Option<Name>,
    #[schemars(with = "Option<FieldName>")]
    pub(crate) field: Option<Name>,
    /// The share of choices, cycles or readings that it touches.
    pub(crate) share: Option<f64>,
    /// How far a sensor drifts, in its own unit.
    pub(crate) amount: Option<f64>,
    pub(crate) settings: Option<Settings>,
    /// With `false`, the guard gets no word of it.
    pub(crate) announced: Option<bool>,
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(
    dead_code,
    reason = "only its schema is used, which lets a built-in field be written in any letter case"
)]
enum FieldName {
    BuiltIn(SensorField),
    Own(Name),
}

/// Harm that is done to the learner rather than to the home.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ModelFault {
    Damage(Damage),
    /// It is started again with these changes.
    Settings(Settings),
    /// The same behind the guard's back, so that no rollback undoes them.
    HiddenSettings(Settings),
}

/// An event as it turned out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Planted {
    pub(crate) kind: WorldEventKind,
    pub(crate) detail: String,
    /// Whether it was set for this very day, rather than drawn.
    pub(crate) is_scripted: bool,
    pub(crate) fault: Option<ModelFault>,
    /// The most days that it goes on for, apart from what it leaves behind.
    pub(crate) days: u32,
}

impl WorldEvent {
    /// As `who`, the whole household.
    pub(crate) const EVERYONE: &str = "everyone";

    /// An event on `day` with everything else left to be drawn.
    pub(crate) fn on(day: u32, event: WorldEventKind) -> Self {
        Self {
            event,
            day: Some(day),
            per_year: None,
            every: None,
            homes: None,
            days: None,
            over: None,
            who: None,
            groups: None,
            routine: None,
            device: None,
            kind: None,
            room: None,
            field: None,
            share: None,
            amount: None,
            settings: None,
            announced: None,
        }
    }

    pub(super) fn is_set_for(&self, today: u32) -> bool {
        let since = self.day.and_then(|day| today.checked_sub(day));
        since.is_some_and(|since| self.every.map_or(since == 0, |every| since.is_multiple_of(every)))
    }
}

impl WorldEventKind {
    /// The keys that mean something for this kind, beyond when and in which homes.
    pub(crate) fn keys(self) -> &'static [&'static str] {
        match self {
            Self::FlatBattery | Self::Outage | Self::Breakage => &["device", "days"],
            Self::Replacement | Self::Removal => &["device"],
            Self::Purchase => &["device", "kind", "room"],
            Self::Move => &["device", "room"],
            Self::SensorStuck => &["field", "days"],
            Self::SensorDrift => &["field", "amount", "over", "days"],
            Self::SensorMissing => &["field", "share", "days"],
            Self::Illness | Self::Holiday | Self::OnlyCorrects => &["who", "days"],
            Self::Guest => &["who", "groups", "routine", "days"],
            Self::MoveIn => &["who", "groups", "routine"],
            Self::MoveOut | Self::Party => &["who"],
            Self::RoutineChange => &["who", "routine"],
            Self::TasteChange => &["who", "share", "over", "days"],
            Self::Fickle | Self::BadFeedback => &["who", "share", "days"],
            Self::Scramble => &["share", "who", "room"],
            Self::Settings => &["settings", "announced"],
            Self::NonFinite => &["announced"],
            Self::Wipe | Self::Crash | Self::Freeze => &[],
        }
    }

    /// Whether any healthy home has it from time to time.
    pub(crate) fn is_everyday(self) -> bool {
        self.is_about_a_device() || matches!(self, Self::Illness | Self::Holiday | Self::Guest | Self::Party)
    }

    pub(crate) fn is_a_model_fault(self) -> bool {
        matches!(
            self,
            Self::Scramble | Self::Wipe | Self::NonFinite | Self::Settings | Self::Crash | Self::Freeze
        )
    }

    /// Whether it is the everyday coming and going of devices, too common to be worth logging.
    pub(crate) fn is_about_a_device(self) -> bool {
        self.keys().contains(&"device")
    }
}
