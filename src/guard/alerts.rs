//! Alerts as episodes: one opens when something is found, and resolves when it is found no more.

use super::Action;
use super::policy::AlertPolicy;
use crate::assembly::{Moment, Name};
use crate::monitor::{AlertKind, Certainty, Diagnosis, Finding, Hotspot, Round, Severity};

/// What a guarded learner has to tell.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum GuardEvent {
    AlertOpened(Alert),
    /// It gained a diagnosis, a subject or an action.
    AlertUpdated(Alert),
    AlertResolved(Alert),
    Acted(Action),
    /// What the guard would have done, had it not been only watching.
    Advised(Action),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Alert {
    /// Counts from 1 within a home.
    pub(crate) id: u64,
    pub(crate) kind: AlertKind,
    pub(crate) subjects: Vec<Name>,
    pub(crate) severity: Severity,
    pub(crate) diagnosis: Diagnosis,
    pub(crate) certainty: Option<Certainty>,
    pub(crate) detail: String,
    /// Where the loss is, if it is mostly in a few places.
    pub(crate) hotspots: Vec<Hotspot>,
    /// What the guard did about it.
    pub(crate) actions: Vec<String>,
    pub(crate) opened: Moment,
    pub(crate) resolved: Option<Moment>,
}

/// One home's open alerts, and those that have changed since they were last collected.
#[derive(Default)]
pub(crate) struct Alerts {
    pub(crate) open: Vec<Alert>,
    /// How many there have ever been.
    pub(crate) opened: u64,
    pub(crate) changed: Vec<GuardEvent>,
}

impl Alert {
    const MAX_SUBJECTS: usize = 8;
    const MAX_ACTIONS: usize = 8;

    /// With how sure it is, as in `likely tastes-changed`.
    pub(crate) fn diagnosis_in_words(&self) -> String {
        match self.certainty {
            Some(Certainty::Likely) => format!("likely {}", self.diagnosis),
            Some(Certainty::Sure) | None => self.diagnosis.to_string(),
        }
    }

    pub(crate) fn names(&self, subject: Name) -> bool {
        self.subjects.iter().any(|&it| Self::is_called(it, subject))
    }

    /// A group answers to its name alone, as well as to `attribute=group`.
    pub(crate) fn is_called(subject: Name, name: Name) -> bool {
        subject == name || subject.as_str().split_once('=').is_some_and(|(_, group)| group == name.as_str())
    }

    fn covers(&self, finding: &Finding) -> bool {
        let is_named = finding.subject.is_none_or(|subject| self.subjects.contains(&subject));
        let is_about_the_whole_home = self.kind.round().is_none() && !self.kind.is_per_subject();
        self.kind == finding.kind
            && (is_named || is_about_the_whole_home || self.subjects.len() == Self::MAX_SUBJECTS)
    }

    fn can_adopt(&self, finding: &Finding, now: Moment, policy: &AlertPolicy) -> bool {
        let is_fresh = policy.is_same_episode(self.opened, now);
        // A group that only answers differently must not be named in a warning about another.
        let is_alike = self.kind != AlertKind::GroupGap || self.severity == finding.severity;
        self.kind == finding.kind && !self.kind.is_per_subject() && is_fresh && is_alike
    }
}

impl Alerts {
    /// Opens an alert for `finding`, unless an open one covers it.
    pub(super) fn raise(&mut self, finding: Finding, now: Moment, policy: &AlertPolicy) {
        // A warning must open as one, or whoever counts warnings would miss it. Drift is a warning only if it
        // begins while the loss is up.
        let is_outranked = |alert: &Alert| {
            alert.severity == Severity::Info
                && finding.severity > Severity::Info
                && alert.kind != AlertKind::FeatureDrift
                && alert.covers(&finding)
        };
        let actions =
            self.open.iter().find(|it| is_outranked(it)).map(|it| it.actions.clone()).unwrap_or_default();
        self.resolve_if(is_outranked, now);
        if self.open.iter().any(|alert| alert.covers(&finding)) {
            return;
        }
        if let Some(alert) = self.open.iter_mut().find(|alert| alert.can_adopt(&finding, now, policy)) {
            alert.subjects.extend(finding.subject);
            alert.detail = format!("{}; {}", alert.detail, finding.detail);
            self.changed.push(GuardEvent::AlertUpdated(alert.clone()));
            return;
        }
        let Finding { kind, subject, severity, diagnosis, certainty, detail, hotspots } = finding;
        self.opened += 1;
        let (id, subjects) = (self.opened, Vec::from_iter(subject));
        let alert = Alert {
            id,
            kind,
            subjects,
            severity,
            diagnosis,
            certainty,
            detail,
            hotspots,
            actions,
            opened: now,
            resolved: None,
        };
        self.changed.push(GuardEvent::AlertOpened(alert.clone()));
        self.open.push(alert);
    }

    /// Adds a further `cause` to the detail of the open alert of this kind, if there is one.
    pub(super) fn add_cause(&mut self, kind: AlertKind, cause: &str) {
        const SEPARATOR: &str = "; later, ";
        const MAX_ADDED_CAUSES: usize = 3;
        if let Some(alert) = self.open.iter_mut().find(|alert| alert.kind == kind)
            && !alert.detail.contains(cause)
            && alert.detail.matches(SEPARATOR).count() < MAX_ADDED_CAUSES
        {
            alert.detail.extend([SEPARATOR, cause]);
            self.changed.push(GuardEvent::AlertUpdated(alert.clone()));
        }
    }

    /// Resolves the open alerts of this kind.
    pub(super) fn resolve(&mut self, kind: AlertKind, now: Moment) {
        self.resolve_if(|alert| alert.kind == kind, now);
    }

    pub(super) fn resolve_about(&mut self, kind: AlertKind, subject: Name, now: Moment) {
        self.resolve_if(|alert| alert.kind == kind && alert.subjects.contains(&subject), now);
    }

    /// Gives the open alert of this kind a diagnosis. A warning becomes critical if the model is surely degraded.
    pub(super) fn diagnose(&mut self, kind: AlertKind, diagnosis: Diagnosis, certainty: Certainty) {
        // Evidence wavers about any level, so one diagnosis only ever grows surer.
        let is_news = |alert: &Alert| alert.diagnosis != diagnosis || alert.certainty < Some(certainty);
        if let Some(alert) = self.open.iter_mut().find(|alert| alert.kind == kind && is_news(alert)) {
            (alert.diagnosis, alert.certainty) = (diagnosis, Some(certainty));
            if (diagnosis, certainty, alert.severity)
                == (Diagnosis::ModelDegraded, Certainty::Sure, Severity::Warning)
            {
                alert.severity = Severity::Critical;
            }
            self.changed.push(GuardEvent::AlertUpdated(alert.clone()));
        }
    }

    /// Adds to what the open alert of this kind says, once.
    pub(super) fn remark(&mut self, kind: AlertKind, remark: &str) {
        if let Some(alert) =
            self.open.iter_mut().find(|alert| alert.kind == kind && !alert.detail.contains(remark))
        {
            alert.detail = format!("{}; {remark}", alert.detail);
            self.changed.push(GuardEvent::AlertUpdated(alert.clone()));
        }
    }

    /// Records what was done about the open alerts of these kinds.
    pub(super) fn note(&mut self, kinds: &[AlertKind], action: &str) {
        for alert in self.open.iter_mut().filter(|alert| kinds.contains(&alert.kind)) {
            if alert.actions.len() < Alert::MAX_ACTIONS && !alert.actions.iter().any(|done| done == action) {
                alert.actions.push(action.to_owned());
                self.changed.push(GuardEvent::AlertUpdated(alert.clone()));
            }
        }
    }

    /// That of the open alert of this kind, if there is one.
    pub(super) fn severity_of(&self, kind: AlertKind) -> Option<Severity> {
        self.open.iter().find(|alert| alert.kind == kind).map(|alert| alert.severity)
    }

    pub(super) fn take_changes(&mut self) -> Vec<GuardEvent> {
        std::mem::take(&mut self.changed)
    }

    /// Makes the open alerts of this round's kinds match its findings.
    pub(super) fn reconcile(
        &mut self,
        round: Round,
        findings: Vec<Finding>,
        now: Moment,
        policy: &AlertPolicy,
    ) {
        self.resolve_if(
            |alert| alert.kind.round() == Some(round) && !findings.iter().any(|it| alert.covers(it)),
            now,
        );
        for finding in findings {
            self.raise(finding, now, policy);
        }
    }

    pub(super) fn resolve_if(&mut self, is_over: impl Fn(&Alert) -> bool, now: Moment) {
        let over = self.open.extract_if(.., |alert| is_over(alert));
        self.changed
            .extend(over.map(|alert| GuardEvent::AlertResolved(Alert { resolved: Some(now), ..alert })));
    }
}
