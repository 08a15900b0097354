//! What the guard can do, by itself or on an operator's order.

use std::fmt;

use crate::monitor::AlertKind;

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Action {
    /// Served a snapshot while the live model was on trial.
    StandIn {
        version: u32,
    },
    /// Restored a snapshot, whose recent Jaccard similarity was `lead` above the live model's.
    Rollback {
        version: u32,
        lead: f64,
    },
    /// Restored a model that an earlier rollback had replaced.
    Undo {
        version: u32,
        lead: f64,
    },
    /// Ended a trial in favour of the live model.
    KeepLearning,
    Fallback,
    /// Went back from the rules to the learner.
    Return,
    /// Started a failed learner again, from a snapshot or untaught.
    Restart {
        version: Option<u32>,
    },
    /// Started a failed learner again, with its latest model.
    #[strum(serialize = "restart")]
    RestartWithLatest,
    /// Started a stalled learner again, with the model that it had.
    Reload,
    // The rest are an operator's orders.
    /// A rollback by hand.
    Restore {
        version: u32,
    },
    Pin {
        version: u32,
    },
    Unpin,
    Pause,
    Resume,
}

impl Action {
    /// The kind of alert that it answers.
    pub(crate) fn answers(self) -> Option<AlertKind> {
        match self {
            Self::StandIn { .. }
            | Self::Rollback { .. }
            | Self::Undo { .. }
            | Self::KeepLearning
            | Self::Restore { .. }
            | Self::Pin { .. } => Some(AlertKind::QualityDrop),
            Self::Fallback | Self::Return => Some(AlertKind::WorseThanRules),
            Self::Restart { .. } | Self::RestartWithLatest => Some(AlertKind::LearnerFailure),
            Self::Reload => Some(AlertKind::StalledLearner),
            Self::Unpin | Self::Pause | Self::Resume => None,
        }
    }

    /// The snapshot that it served or restored.
    pub(crate) fn version(self) -> Option<u32> {
        match self {
            Self::StandIn { version }
            | Self::Rollback { version, .. }
            | Self::Undo { version, .. }
            | Self::Restore { version }
            | Self::Pin { version } => Some(version),
            Self::Restart { version } => version,
            Self::KeepLearning
            | Self::Fallback
            | Self::Return
            | Self::RestartWithLatest
            | Self::Reload
            | Self::Unpin
            | Self::Pause
            | Self::Resume => None,
        }
    }

    pub(crate) fn is_restart(self) -> bool {
        matches!(self, Self::Restart { .. } | Self::RestartWithLatest)
    }

    pub(crate) fn is_rollback(self) -> bool {
        matches!(self, Self::Rollback { .. } | Self::Undo { .. } | Self::Restore { .. })
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::StandIn { version } => {
                write!(f, "served snapshot {version} while the live model was on trial")
            }
            Self::Rollback { version, lead } => {
                write!(f, "rolled back to snapshot {version}, which scored {lead:.2} more on recent feedback")
            }
            Self::Undo { version, lead } => {
                write!(f, "reversed a rollback: snapshot {version} scored {lead:.2} more")
            }
            Self::KeepLearning => f.write_str("kept the live model, which beat its snapshots"),
            Self::Fallback => f.write_str("switched to the fixed rules"),
            Self::Return => f.write_str("returned to the learner"),
            Self::Restart { version: Some(version) } => {
                write!(f, "restarted the learner from snapshot {version}")
            }
            Self::Restart { version: None } => f.write_str("restarted the learner untaught"),
            Self::RestartWithLatest => f.write_str("restarted the learner with its latest model"),
            Self::Reload => f.write_str("started the learner again with the model that it had"),
            Self::Restore { version } => write!(f, "rolled back to snapshot {version} by hand"),
            Self::Pin { version } => write!(f, "pinned snapshot {version}"),
            Self::Unpin => f.write_str("unpinned the snapshot"),
            Self::Pause => f.write_str("paused learning"),
            Self::Resume => f.write_str("resumed learning"),
        }
    }
}
