//! What a monitor says when something is wrong. It is for the guard to make alerts of that.

use super::Hotspot;
use crate::assembly::Name;
use crate::words::words;

words! {
    /// What moved.
    pub(crate) enum AlertKind {
        QualityDrop,
        WorseThanRules,
        Miscalibration,
        Forgetting,
        NoFeedback,
        FeatureDrift,
        MissingValues,
        StuckValue,
        OutOfRange,
        SilentSensor,
        Absence,
        GroupGap,
        LatentGap,
        PredictionBias,
        Threshold,
        InvalidProposal,
        LearnerFailure,
        SnapshotFailure,
        AcceptanceDrop,
        StalledLearner,
        FieldType,
        WrongClock,
        TooManyWords,
        ForbiddenLink,
        UnmatchedLimit,
        LimitLifted,
    }
}

words! {
    /// How grave an alert is.
    #[non_exhaustive]
    pub enum Severity {
        /// Something has changed, and may do no harm.
        Info,
        /// Someone should look.
        Warning,
        /// Residents are surely being served worse, or the learner has failed.
        Critical,
    }
}

words! {
    /// The likeliest cause, from what production can see.
    pub(crate) enum Diagnosis {
        ModelDegraded,
        TastesChanged,
        NoisyFeedback,
        HarmlessShift,
        SensorFault,
        UnevenService,
        LearnerFault,
        Inconclusive,
        StoppedLearning,
    }
}

words! {
    /// How sure a diagnosis is. An inconclusive one has no certainty.
    pub(crate) enum Certainty {
        /// The signs point to it, and it may yet be revised.
        Likely,
        /// It was seen directly, or a test has shown it.
        Sure,
    }
}

/// What the monitors have to say after one input.
#[derive(Debug)]
pub(crate) enum Signal {
    /// Something has just gone wrong.
    Found(Finding),
    /// A round is over, and these are all the things of its kinds that are wrong now.
    Reviewed(Round, Vec<Finding>),
}

/// Something that a monitor holds to be wrong now.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) kind: AlertKind,
    /// The field, group, resident or component concerned.
    pub(crate) subject: Option<Name>,
    pub(crate) severity: Severity,
    pub(crate) diagnosis: Diagnosis,
    pub(crate) certainty: Option<Certainty>,
    /// What moved, by how much and for whom.
    pub(crate) detail: String,
    pub(crate) hotspots: Vec<Hotspot>,
}

/// When a kind of alert is judged anew.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Round {
    /// After a day that had enough cycles to judge by.
    FullDay,
    /// After every day, however empty.
    Midnight,
}

impl AlertKind {
    /// Nothing, if it is raised and resolved as things happen.
    pub(crate) fn round(self) -> Option<Round> {
        match self {
            Self::QualityDrop
            | Self::WorseThanRules
            | Self::InvalidProposal
            | Self::LearnerFailure
            | Self::StalledLearner
            | Self::ForbiddenLink
            | Self::UnmatchedLimit
            | Self::SnapshotFailure => None,
            Self::SilentSensor | Self::Absence => Some(Round::Midnight),
            _ => Some(Round::FullDay),
        }
    }

    /// Whether each subject has a cause, and so an episode, of its own.
    pub(crate) fn is_per_subject(self) -> bool {
        matches!(
            self,
            Self::MissingValues
                | Self::StuckValue
                | Self::OutOfRange
                | Self::FieldType
                | Self::SilentSensor
                | Self::Threshold
                | Self::UnmatchedLimit
                | Self::LimitLifted
                | Self::SnapshotFailure
        )
    }
}

impl Finding {
    pub(crate) fn new(kind: AlertKind, severity: Severity, diagnosis: Diagnosis, detail: String) -> Self {
        let certainty = match diagnosis {
            Diagnosis::Inconclusive => None,
            Diagnosis::LearnerFault => Some(Certainty::Sure),
            _ => Some(Certainty::Likely),
        };
        Self { kind, subject: None, severity, diagnosis, certainty, detail, hotspots: Vec::new() }
    }

    pub(crate) fn with_certainty(self, certainty: Certainty) -> Self {
        Self { certainty: Some(certainty), ..self }
    }

    /// Says where the loss is. If that is with one resident, and it is about nobody yet, it is about them.
    pub(crate) fn with_hotspots(mut self, hotspots: Vec<Hotspot>) -> Self {
        let places: Vec<String> = hotspots.iter().map(Hotspot::to_string).collect();
        if !places.is_empty() {
            self.detail = format!("{}; the loss is mostly with {}", self.detail, places.join(", "));
        }
        let resident = hotspots.iter().find(|it| it.by.as_str() == Hotspot::RESIDENT && it.values.len() == 1);
        Self { subject: self.subject.or(resident.map(|it| Name::new(&it.values[0]))), hotspots, ..self }
    }

    pub(crate) fn about(self, subject: impl Into<Option<Name>>) -> Self {
        Self { subject: subject.into(), ..self }
    }
}
