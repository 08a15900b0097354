//! A trial of the live model against its snapshots: the states, and in [`Trial::next`] every way between them.
//!
//! ```text
//! Closed ──open──► Suspicion ──roll back──► Probation ──roll back──► Probation
//!    ▲                 │                        │
//!    └──────close──────┴────────────────────────┘
//! ```

use super::cause::Cause;
use super::contenders::{Contender, Contenders, Winner};
use super::evidence::{Evidence, Method};
use super::policy::Policy;
use super::snapshots::SnapshotFailure;
use crate::monitor::{AlertKind, Certainty, Diagnosis, Finding, Monitors, Severity};

#[derive(Default)]
pub(crate) enum Trial {
    #[default]
    Closed,
    /// The live model is suspected, and is set against snapshots from before the trouble.
    Suspicion {
        contenders: Contenders,
        cause: Cause,
        /// It goes on for this long, however calm things are.
        least_feedbacks: u64,
    },
    /// After a rollback, the model that was replaced may win its place back.
    Probation { contenders: Contenders },
}

/// What a trial's next step depends on, beyond its own scores.
pub(super) struct Facts {
    /// If the loss seems to have risen, how many feedbacks ago that began.
    pub(super) rise_began: Option<u64>,
    pub(super) is_calm: bool,
    /// Whether the live model has just been found to have changed its answers by itself.
    pub(super) has_forgotten: bool,
    /// Whether a deployment was announced, or the settings have changed since the last snapshot.
    pub(super) is_deployed: bool,
    /// Whether a snapshot is due, and quality is below that of the last ones.
    pub(super) has_slipped: bool,
    /// Whether there is half the proof that the fixed rules do better.
    pub(super) is_behind_rules: bool,
    pub(super) has_fallen_back: bool,
    /// A snapshot that is proved better, if a rollback is allowed now.
    pub(super) winner: Option<Winner>,
}

pub(super) enum Transition {
    Stay,
    /// Begin a [`Trial::Suspicion`], with the feedback of this many feedbacks ago and since.
    Open {
        look_back: u64,
        least_feedbacks: u64,
    },
    /// Restore the winner, and begin a [`Trial::Probation`].
    RollBack(Winner),
    Close,
}

impl Trial {
    pub(super) fn next(&self, facts: &Facts, policy: &Policy) -> Transition {
        let policy = &policy.trial;
        let Some(contenders) = self.contenders() else {
            return match facts.rise_began {
                rise if facts.is_deployed => Transition::Open {
                    look_back: rise.unwrap_or(0),
                    least_feedbacks: policy.new_settings_feedbacks,
                },
                rise if facts.has_forgotten => {
                    Transition::Open { look_back: rise.unwrap_or(1), least_feedbacks: policy.slip_feedbacks }
                }
                Some(look_back) => Transition::Open { look_back, least_feedbacks: 0 },
                // A slow or small decline never trips the monitor of the loss. It shows in these two ways.
                None if facts.has_slipped || facts.is_behind_rules && !facts.has_fallen_back => {
                    Transition::Open {
                        look_back: policy.backlog as u64,
                        least_feedbacks: policy.slip_feedbacks,
                    }
                }
                None => Transition::Stay,
            };
        };
        if let Some(winner) = facts.winner {
            return Transition::RollBack(winner);
        }
        let live_serves = contenders.stand_in.is_none();
        let is_over = match *self {
            Self::Suspicion { least_feedbacks, .. } => {
                live_serves
                    && facts.is_calm
                    && !facts.is_behind_rules
                    && contenders.feedbacks >= least_feedbacks
            }
            Self::Probation { .. } | Self::Closed => {
                live_serves && contenders.feedbacks >= policy.probation_feedbacks
            }
        };
        if is_over || contenders.feedbacks >= policy.most_feedbacks {
            Transition::Close
        } else {
            Transition::Stay
        }
    }

    /// Scores the contenders, and counts the `bets` that are settled.
    pub(super) fn hear(
        &mut self,
        evidence: &Evidence,
        method: Method,
        bets: &mut u64,
        policy: &Policy,
        failures: &mut Vec<SnapshotFailure>,
    ) {
        if let Some(contenders) = self.contenders_mut() {
            contenders.hear(evidence, method, bets, policy, failures);
        }
        if let Some((cause, own)) = self.cause_mut().zip(evidence.own.as_ref()) {
            evidence.add_loss(own, &mut cause.live, policy.cause.memory_feedbacks);
        }
    }

    pub(super) fn note_forgetting(&mut self) {
        if let Self::Suspicion { contenders, cause, .. } = self {
            cause.forgot_at = Some(contenders.feedbacks);
        }
    }

    /// Revises the diagnosis, which is sure from `sure_nats` on, and picks the snapshot that is trusted for now, if any.
    pub(super) fn review(&mut self, method: Method, sure_nats: f64, monitors: &Monitors, policy: &Policy) {
        if let Self::Suspicion { contenders, cause, .. } = self {
            cause.revise(contenders, sure_nats, policy);
        }
        let head_start = self.head_start(method, monitors, policy);
        if let Some(contenders) = self.contenders_mut() {
            contenders.choose_stand_in(head_start, method, policy);
        }
    }

    /// What it has found that someone should be told. A snapshot that stands in hides a fall from the monitors, and they
    /// miss a change that a quick learner soon follows.
    pub(super) fn finding(&self, warning_nats: f64, has_dropped: bool, policy: &Policy) -> Option<Finding> {
        let found = |severity, diagnosis, detail| {
            Some(Finding::new(AlertKind::QualityDrop, severity, diagnosis, detail))
        };
        let contenders = self.contenders()?;
        let Some(leader @ Contender { version, contest, .. }) = contenders.leader(policy) else {
            self.diagnosis().filter(|&it| it == (Diagnosis::TastesChanged, Certainty::Sure))?;
            let detail = "earlier models no longer fit the feedback, and the live one is following it";
            return found(Severity::Info, Diagnosis::TastesChanged, detail.to_owned());
        };
        let (lead, evidence) = (contest.mean_lead(), contest.evidence());
        // Forgetting is a sign of its own, so less of another is needed.
        let discount = if self.has_forgotten() { policy.trial.forgetful_discount } else { 0.0 };
        let bar = (warning_nats - discount).max(policy.cause.likely_nats);
        let is_shown = evidence >= bar && self.is_cured_by(leader, has_dropped, policy);
        let is_worth_telling = contenders.stood_in >= policy.trial.long_stand_in
            && (self.has_forgotten() || evidence >= policy.cause.likely_nats);
        let (severity, diagnosis) = match self.diagnosis() {
            Some((Diagnosis::ModelDegraded, _)) if is_shown => (Severity::Critical, Diagnosis::ModelDegraded),
            _ if is_shown => (Severity::Warning, Diagnosis::Inconclusive),
            _ if is_worth_telling => (Severity::Info, Diagnosis::Inconclusive),
            _ => return None,
        };
        found(
            severity,
            diagnosis,
            format!("the live model scores {lead:.2} less than snapshot {version} on recent feedback"),
        )
    }

    /// A snapshot that has this `proof`, and is worth restoring.
    pub(super) fn winner(&self, proof: f64, has_dropped: bool, policy: &Policy) -> Option<Winner> {
        let leader = self.contenders()?.leader(policy)?;
        let has_won = leader.contest.evidence() >= proof && self.is_cured_by(leader, has_dropped, policy);
        has_won.then(|| Winner { version: leader.version, lead: leader.contest.mean_lead() })
    }

    /// How much better the last snapshot from before the trouble has done than the live model.
    pub(super) fn lead_of_the_last_before_trouble(&self) -> Option<f64> {
        Some(self.cause()?.live.get()? - self.contenders()?.list.first()?.loss.get()?)
    }

    pub(super) fn has_forgotten(&self) -> bool {
        self.cause().is_some_and(|cause| cause.forgot_at.is_some())
    }

    pub(super) fn diagnosis(&self) -> Option<(Diagnosis, Certainty)> {
        self.cause()?.diagnosis
    }

    pub(super) fn has_run_its_course(&self, policy: &Policy) -> bool {
        self.contenders().is_some_and(|it| it.feedbacks >= policy.trial.most_feedbacks)
    }

    /// The last snapshot from before the trouble, while the live model is suspected.
    pub(super) fn last_before_trouble(&self) -> Option<u32> {
        match self {
            Self::Suspicion { contenders, .. } => contenders.list.first().map(|contender| contender.version),
            Self::Closed | Self::Probation { .. } => None,
        }
    }

    pub(super) fn contenders(&self) -> Option<&Contenders> {
        match self {
            Self::Closed => None,
            Self::Suspicion { contenders, .. } | Self::Probation { contenders } => Some(contenders),
        }
    }

    pub(super) fn contenders_mut(&mut self) -> Option<&mut Contenders> {
        match self {
            Self::Closed => None,
            Self::Suspicion { contenders, .. } | Self::Probation { contenders } => Some(contenders),
        }
    }

    pub(super) fn cause_mut(&mut self) -> Option<&mut Cause> {
        match self {
            Self::Suspicion { cause, .. } => Some(cause),
            Self::Closed | Self::Probation { .. } => None,
        }
    }

    /// Whether restoring `snapshot` would put something right. A learner that chases whims is always a little behind its
    /// own snapshots, and would be again at once.
    fn is_cured_by(&self, snapshot: &Contender, has_dropped: bool, policy: &Policy) -> bool {
        match self {
            Self::Suspicion { cause, .. } => {
                // A trial opens on a run of errors, so a small fall within it shows nothing by itself.
                let is_real = has_dropped || self.has_forgotten() || cause.has_collapsed(&policy.cause);
                cause.is_deployed || is_real && cause.is_cured_by(snapshot, &policy.cause)
            }
            // The first is the one that was restored, and the other is the one that it replaced.
            Self::Probation { contenders } => has_dropped || contenders.list[0].version != snapshot.version,
            Self::Closed => false,
        }
    }

    /// How many standard errors the snapshots are given, for signs against the live model that prove nothing.
    fn head_start(&self, method: Method, monitors: &Monitors, policy: &Policy) -> f64 {
        let (sudden, starts) = (&monitors.quality.sudden, &policy.head_start);
        let Self::Suspicion { contenders, cause, .. } = self else {
            return if method == Method::Experiment { starts.toss } else { 0.0 };
        };
        let fading = |at: u64| (-((contenders.feedbacks - at) as f64) / starts.fading_feedbacks).exp();
        let (usual, forgot, surged) = match method {
            Method::Paired => {
                (0.0, starts.paired_forgot, if sudden.alarmed { starts.paired_surge } else { 0.0 })
            }
            Method::Experiment if sudden.is_unusual(&policy.monitors.loss) => {
                (starts.toss, starts.toss_forgot, starts.toss_surge * fading(0))
            }
            Method::Experiment => (starts.toss, starts.toss_forgot, 0.0),
            Method::WorstCase => return 0.0,
        };
        // When both do badly the feedback may be noise, which only the live model has learned from.
        match cause.diagnosis {
            Some((Diagnosis::TastesChanged, _)) => usual,
            _ => usual + cause.forgot_at.map_or(0.0, |at| forgot * fading(at)).max(surged),
        }
    }

    fn cause(&self) -> Option<&Cause> {
        match self {
            Self::Suspicion { cause, .. } => Some(cause),
            Self::Closed | Self::Probation { .. } => None,
        }
    }
}
