//! Brings totals and a stream's state from version 1 to version 2, and a home's record from there to version 3.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Storable, v1, v2};
use crate::assembly::{Component, Groups, HomeId, Limit, Name, Scene};
use crate::monitor::Certainty;

/// This was fixed in version 1.
const REJECTION_LOSS: f64 = 0.6;

type Declared = IndexMap<Name, Arc<Component>>;

pub(super) fn totals(totals: &mut v1::Totals) {
    tally(&mut totals.tally);
    history(&mut totals.history);
}

fn history(history: &mut v1::History) {
    for point in &mut history.points {
        tally(&mut point.tally);
    }
}

/// Version 1 kept no rewards, but its counts of feedback give them.
fn tally(tally: &mut v1::Tally) {
    tally.answers = answers(tally.observed.feedback, tally.true_jaccard.count > 0.0);
    observed(&mut tally.observed, &tally.shadow);
}

/// Version 1 gave a rejection a score, which is taken out again. A candidate got it only where it proposed what was
/// served, and how often that was is not known, so a candidate's scores stay.
fn observed(observed: &mut v1::Observed, shadow: &v1::Shadow) {
    observed.answers = answers(observed.feedback, false);
    if shadow.unjudged.count == 0.0 {
        let (rejections, score) = (observed.answers.unscored.count, 1.0 - REJECTION_LOSS);
        let v1::Mean { count, sum, squares } = &mut observed.jaccard;
        for (total, each) in [(count, 1.0), (sum, score), (squares, score * score)] {
            *total = (*total - rejections * each).max(0.0);
        }
    }
}

fn answers(feedback: [u64; 4], has_a_truth: bool) -> v2::Answers {
    let [accepts, corrections, rejections, _] = feedback.map(|count| count as f64);
    let unscored = if has_a_truth { 0.0 } else { rejections };
    v2::Answers {
        rewards: v1::Mean { count: accepts + corrections + rejections, sum: accepts, squares: accepts },
        corrections,
        unscored: v1::Mean { count: unscored, sum: 0.0, squares: 0.0 },
        ceiling: unscored,
    }
}

/// All that a stream's checkpoint held.
pub(crate) struct MigratedStream {
    pub(crate) account: v1::Account,
    pub(crate) declarations: v2::Declarations,
    pub(crate) bookmarks: v2::Bookmarks,
    /// Of the homes that had been forgotten.
    pub(crate) left: v1::Totals,
    pub(crate) homes: Vec<(u64, v2::Home)>,
}

/// All its declarations have one serial number, up to which every home has heard.
const SERIAL: u64 = 1;

pub(super) fn stream(v1::Stream { ledger, mut street }: v1::Stream) -> MigratedStream {
    totals(&mut street.left);
    let v1::Ledger { account, shared, users, limits, homes: mut ledgers, forgotten_until, .. } = ledger;
    let fleet_limits = limits;
    let for_all = scope(&shared, users, fleet_limits.clone(), replacements(&shared, &shared));
    let (mut homes, mut bookmarks) = (Vec::new(), BTreeMap::new());
    for (state, notes) in street.homes {
        let (id, ledger) = (state.id, ledgers.remove(&state.id));
        let own = ledger.as_ref().map(|it| replacements(&it.declared, &shared)).unwrap_or_default();
        let mut home = home(state, notes, [&for_all.replacements[..], &own].concat());
        if let Some(v1::HomeLedger { declared, answerable, bookmark, .. }) = ledger {
            let v2::Limits { users, home_limits, .. } = &home.learner.limits;
            // Version 1 gave each home a copy of the fleet's list.
            let limits =
                home_limits.iter().flat_map(|it| it.iter()).filter(|it| !fleet_limits.contains(it)).cloned();
            let answerable = answerable.into_iter().map(|(id, components, has_served)| v2::Answerable {
                id,
                scene: scene(components),
                has_served,
                answered_at: None,
            });
            home.ledger = v2::HomeLedger {
                own: scope(&declared, users.clone(), limits.collect(), own),
                heard: Some(SERIAL),
                heard_replacements: for_all.replacements.len(),
                answerable: answerable.collect(),
                ..Default::default()
            };
            separate_fleet_users(&mut home, &for_all);
            bookmarks.insert(id, bookmark);
        }
        homes.push((id, home));
    }
    MigratedStream {
        account,
        declarations: v2::Declarations { shared: for_all, serial: SERIAL, deployment: None },
        bookmarks: v2::Bookmarks { homes: bookmarks, forgotten_until },
        left: street.left,
        homes,
    }
}

/// Version 2 kept the fleet's users that a home had met among the home's own, and let the later declaration win.
///
/// A user stays the home's own if that declaration was in force. Any other follows the `fleet` scope, as they did.
pub(super) fn separate_fleet_users(home: &mut v2::Home, fleet: &v2::Scope) {
    let v2::HomeLedger { own, known_fleet_users, .. } = &mut home.ledger;
    own.users.retain(|user, (serial, groups)| {
        let follows_fleet = fleet.users.get(user).is_some_and(|(fleet_serial, fleet_groups)| {
            fleet_serial > serial || (fleet_serial, fleet_groups) == (serial, groups)
        });
        if follows_fleet {
            known_fleet_users.insert(*user, *serial);
        }
        !follows_fleet
    });
}

fn scope(
    declared: &Declared,
    users: IndexMap<Name, Groups>,
    limits: Vec<Limit>,
    replacements: Vec<(Name, Name)>,
) -> v2::Scope {
    v2::Scope {
        components: v2::Components { declared: declared.values().cloned().collect(), retired: Vec::new() },
        users: users.into_iter().map(|(user, groups)| (user, (SERIAL, Some(groups)))).collect(),
        limits: Some((SERIAL, limits.into())),
        replacements,
    }
}

/// Those among the components that are still declared. What earlier ones inherited is among a home's limits already.
fn replacements(declared: &Declared, shared: &Declared) -> Vec<(Name, Name)> {
    let mut replacements = Vec::new();
    for heir in declared.values() {
        let Some(old) = heir.declaration.replaces else { continue };
        replacements.push((heir.name, old));
        if heir.declaration.kind.is_none() {
            let kind = declared.get(&old).or(shared.get(&old)).and_then(|old| old.declaration.kind);
            replacements.extend(kind.map(|kind| (heir.name, kind)));
        }
    }
    replacements
}

fn home(mut home: v1::Home, mut notes: v1::Notes, replacements: Vec<(Name, Name)>) -> v2::Home {
    observed(&mut home.monitors.observed, &home.tally.shadow);
    home.tally.answers = answers(home.monitors.observed.feedback, home.tally.true_jaccard.count > 0.0);
    history(&mut notes.history);
    loss(&mut home.monitors);
    let v1::Monitors { day, features, performance, mut bias, pulse, reticence, loss, alerts, observed } =
        home.monitors;
    for slice in bias.groups.slices.values_mut().chain(bias.slices.slices.values_mut()) {
        slice.age = bias.days;
    }
    let (usual_loss, days) =
        (Some(loss.usual.sum / loss.usual.count).filter(|it| it.is_finite()), features.days);
    let id = HomeId::new(home.id, home.name.as_deref());
    // Version 1 has one queue for the learner, the grader and the trace's ids. Version 2 has one for each.
    let (mut waiting, mut ungraded, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for (label, v1::Open { at, situation, own, served, recorded, is_graded }) in home.pending {
        labels.push(v2::Labelled {
            label,
            decision: at.cycle,
            seen: recorded.as_ref().unwrap_or(&served).clone(),
        });
        let shadowed = recorded.clone().filter(|_| !is_graded);
        ungraded.push(v2::Ungraded {
            at,
            served: served.clone(),
            recorded: shadowed,
            had_a_truth: is_graded,
            if_rejected: 1.0,
            setting: v2::Setting::default(),
            by_rules: None,
        });
        waiting.push((
            at,
            v2::Unanswered {
                situation: whole(situation, &id),
                own,
                served,
                recorded,
                probability: None,
                toss: None,
                other_context: None,
                was_paused: false,
                forbidden: Vec::new(),
            },
        ));
    }
    // Groups were known to the monitor of bias alone, which dropped the oldest users when it was full.
    let users: IndexMap<Name, Groups> = bias
        .residents
        .iter()
        .filter_map(|(&user, resident)| Some((user?, resident.groups.clone())))
        .collect();
    let home_limits = Some(home.limits.into());
    let limits =
        v2::Limits { home_limits, fleet_limits: None, unmatched_terms: Vec::new(), users, replacements };
    let standing = standing(&alerts);
    let learner = v2::GuardedLearner {
        start: home.start,
        now: home.now,
        least_seconds: 0,
        // Its clock may have run ahead, so no line counts as in step with it yet.
        clock_check: v2::ClockCheck::default(),
        orders: v2::Orders::default(),
        // A model was stored with no note of when. One that was missing could not be saved.
        model: home
            .live
            .map(|it| snapshot(v1::Snapshot { info: v1::SnapshotInfo { taken: home.now, ..it.info }, ..it })),
        health: home.health,
        monitors: v2::Monitors {
            day,
            standing,
            features,
            performance,
            bias,
            activity: pulse,
            speakers: reticence
                .into_iter()
                .map(|(user, reticence)| (user, v2::Speaker { reticence, answers: v2::Answers::default() }))
                .collect(),
            quality: quality(loss, days),
            acceptance: v2::AcceptanceMonitor::default(),
            observed,
            deployment: None,
            has_lost_words: false,
        },
        guard: home.guard.map(|old| guard(old, usual_loss.unwrap_or(1.0), &id)),
        masking: v2::Masking::default(),
        in_order: v2::InOrder::default(),
        limits,
        last_violation: None,
        alerts,
        waiting,
        answered: Vec::new(),
        last_lesson: home.last_lesson,
    };
    let grades = v2::Grades {
        tally: home.tally,
        ungraded,
        answered: Vec::new(),
        losses: v2::LossLog::default(),
        digest: home.digest,
        feedback_digest: 0,
    };
    v2::Home {
        name: home.name,
        ledger: v2::HomeLedger::default(),
        learner,
        settings: None,
        grades,
        labels,
        answered_labels: Vec::new(),
        notes,
        unlogged_events: Vec::new(),
        session: None,
    }
}

/// A rejection now costs more than it did. Where most objections are rejections that would look like a fall, so
/// the usual loss and the recent quality are learned anew.
fn loss(monitors: &mut v1::Monitors) {
    let answers = &monitors.observed.answers;
    if answers.unscored.count > answers.corrections {
        (monitors.loss.usual, monitors.loss.run, monitors.performance.jaccard) = Default::default();
    }
}

/// Version 1 has only the open alerts, and those are what the monitors found when the last day ended.
fn standing(alerts: &v1::Alerts) -> v2::Standing {
    v2::Standing {
        findings: alerts.open.iter().map(|alert| (alert.kind, alert.subjects.first().copied())).collect(),
    }
}

/// Version 1 kept no daily losses, so those are learned from here on. Its evidence was a sum of loss, which is near
/// enough to nats for a run that is under way.
fn quality(old: v1::Loss, days: u32) -> v2::QualityMonitor {
    let v1::Loss { usual, evidence, run, run_feedbacks, alarmed, .. } = old;
    let sudden = v2::LossMonitor {
        usual,
        evidence,
        run,
        run_feedbacks,
        surge: evidence,
        days,
        alarmed,
        ..Default::default()
    };
    v2::QualityMonitor { sudden, drop_feedbacks: alarmed.then_some(run_feedbacks), ..Default::default() }
}

fn guard(old: v1::Guard, usual_loss: f64, home: &HomeId) -> v2::Guard {
    v2::Guard {
        feedbacks: old.feedbacks,
        manner: v2::Manner { correcting: old.correcting, silent: 0.0 },
        backlog: old.backlog.into_iter().map(|heard| evidence(heard, home)).collect(),
        trial: old.trial.map(|old| trial(old, usual_loss)),
        trial_bets: 0,
        forgetful_bets: 0,
        usual_lead: v1::Mean::default(),
        fallback: v2::Fallback {
            contest: contest(&old.rules),
            lasting_lead: v1::Mean::default(),
            bets: 0,
            is_on: old.has_fallen_back,
        },
        recall: v2::Recall::default(),
        stall: v2::StallCheck::default(),
        is_newly_deployed: false,
        replaced_at: 0,
        cool_down: old.cool_down,
        next_rollback: old.next_rollback,
        snapshots: v2::Snapshots {
            kept: old.shelf.snapshots.into_iter().map(snapshot).collect(),
            taken: old.shelf.taken,
            last_feedbacks: old.shelf.last_feedbacks,
            suspended: None,
            suspension_end: 0,
            protected: Vec::new(),
        },
    }
}

fn trial(old: v1::Trial, usual: f64) -> v2::Trial {
    let contender = |it: &v1::Contender| v2::Contender {
        version: it.version,
        contest: contest(&it.contest),
        loss: v1::Mean::default(),
    };
    let diagnosis = old.diagnosis.map(|diagnosis| (diagnosis, Certainty::Likely));
    v2::Trial {
        contenders: old.contenders.iter().map(contender).collect(),
        feedbacks: old.feedbacks,
        stand_in: old.stand_in.and_then(|at| old.contenders.get(at)).map(|it| it.version),
        stood_in: old.stood_in,
        head_start: 0.0,
        announced_stand_in: old.announced_stand_in,
        announced_winner: old.announced_winner,
        cause: (!old.is_probation).then(|| v2::Cause { usual, diagnosis, ..Default::default() }),
        least_feedbacks: old.least_feedbacks,
    }
}

/// Version 1 made evidence even of ties, so that is gathered anew. Who leads is kept.
fn contest(old: &v1::Contest) -> v2::Contest {
    v2::Contest { score: old.lead, variance: old.lead_squares, ..Default::default() }
}

/// Version 1 kept the live model's loss and not its proposal, which is known only if that loss was none.
fn evidence(v1::Heard { judgement, live_loss, seed, .. }: v1::Heard, home: &HomeId) -> v2::Evidence {
    let v1::Lesson { situation, proposal, feedback } = judgement.lesson;
    let wanted = if let v1::Feedback::Modify(ideal) = &feedback { ideal } else { &proposal };
    let own = (live_loss == 0.0 && !matches!(feedback, v1::Feedback::Reject)).then(|| wanted.clone());
    let lesson =
        v2::Lesson { situation: whole(situation, home), proposal, feedback, rating: None, probability: None };
    let judgement = v2::Judgement { lesson, weight: judgement.weight };
    v2::Evidence {
        judgement,
        cycle: 0,
        seed,
        own,
        loss: Some(live_loss),
        toss: None,
        is_recorded: true,
        restriction: v2::Restriction::default(),
    }
}

fn whole(old: v1::Situation, home: &HomeId) -> v2::Situation {
    let (time, user, context) = (old.time, old.user, old.context.into_iter().collect());
    v2::Situation { time, home: home.clone(), user, context, scene: scene(old.scene), withheld: Vec::new() }
}

fn scene(components: Vec<Arc<Component>>) -> v2::Scene {
    Arc::new(Scene::new(components)).store()
}

fn snapshot(v1::Snapshot { info, model }: v1::Snapshot) -> v2::Snapshot {
    v2::Snapshot { info, model: model.into() }
}
