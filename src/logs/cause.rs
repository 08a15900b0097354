//! Who or what made a change, where a log tells.

use crate::assembly::Name;

/// Home Assistant files a change under a call for this long.
pub(super) const CALL_SECONDS: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cause {
    /// The log does not say. In Home Assistant that is the device itself, as when a wall switch is pressed.
    Untold,
    Person(Name),
    Automation(Name),
    /// A script that no known person or automation started.
    Script(Name),
    /// A script that this person started.
    ScriptOf(Name),
    /// Another entity's change, as when a group follows one of its members.
    Following,
    /// Nothing changed. This is the state that was found when recording began.
    Start,
}

impl Cause {
    /// The person who is behind it.
    pub(super) fn person(self) -> Option<Name> {
        match self {
            Self::Person(name) | Self::ScriptOf(name) => Some(name),
            _ => None,
        }
    }

    /// The automation or script that acted with no person behind it.
    pub(super) fn program(self) -> Option<Name> {
        match self {
            Self::Automation(name) | Self::Script(name) => Some(name),
            _ => None,
        }
    }

    /// Whether someone or something is known to have asked for it.
    pub(super) fn is_a_call(self) -> bool {
        self.person().or(self.program()).is_some()
    }
}
