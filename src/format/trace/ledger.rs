//! What a trace has declared so far. Entering a line in it gives the entries for that line's home.
//!
//! Each home's part is apart from the shared one, so that it can leave memory with its home. A line for all homes
//! changes the shared part alone, and each home catches up before its own next line.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::answers::{Answerable, EarlyAnswer, assembly};
use super::declare::ScopeEditor;
use super::scenes::Scenes;
use super::{Label, LimitAudit, Parsed, Scope};
use crate::assembly::{Cycle, Deployment, Entry, HomeId, Name, Notice, Reply, Situation};
use crate::format::account::{Account, Format, Skip};
use crate::format::fault::{Fault, at};
use crate::guard::Answered;

/// A line with an id is known to be a repeat if it is among this many of its home's last.
const MAX_IDENTITIES: usize = 1_024;

pub(crate) struct Ledger {
    pub(crate) account: Account,
    /// Whether a cycle that does not say what was served is a bad line.
    pub(crate) needs_served: bool,
    /// Whether the cycles are a product's, so that feedback concerns what is decided here.
    pub(crate) is_serving: bool,
    /// What lines that name no home have declared.
    pub(crate) shared: Scope,
    /// Counts the changes to that.
    pub(crate) serial: u64,
    /// Counts the changes to the declarations of every scope, since the process started.
    pub(crate) change_count: u64,
    /// That count when any home's limits were last resolved.
    pub(super) last_resolved_change: Option<u64>,
    pub(crate) audit: LimitAudit,
    /// The last that was announced to all, with its serial number.
    pub(crate) deployment: Option<(u64, Deployment)>,
    pub(super) scenes: Scenes,
    /// What the last line has made, for its home.
    pub(crate) ready: VecDeque<Entry>,
}

#[derive(Default)]
pub(crate) struct HomeLedger {
    pub(crate) own: Scope,
    /// The serial number up to which it has heard what is shared. `None` until it has had a line.
    pub(crate) heard: Option<u64>,
    /// How many of the shared replacements that makes.
    pub(crate) heard_replacements: usize,
    /// The fleet's users that it has been notified of, each with the serial number of that declaration.
    pub(crate) known_fleet_users: IndexMap<Name, u64, FxBuildHasher>,
    /// The ledger's serial number and audit revision when its limits were last resolved. `None` after its own change.
    pub(crate) resolved_revision: Option<(u64, u64)>,
    pub(crate) has_unsaved_declarations: bool,
    pub(crate) cycles: u64,
    /// The cycles that wait, the newest first.
    pub(crate) answerable: VecDeque<Answerable>,
    pub(crate) answered: Answered<Answerable>,
    /// Answers whose cycles may be yet to come, the oldest first.
    pub(crate) early: VecDeque<EarlyAnswer>,
    /// Hashes of its last lines that had ids, the newest first.
    pub(crate) identities: VecDeque<u64>,
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            account: Account::new(Format::Trace),
            needs_served: false,
            is_serving: false,
            shared: Scope::default(),
            serial: 0,
            change_count: 0,
            last_resolved_change: None,
            audit: LimitAudit::default(),
            deployment: None,
            scenes: Scenes::default(),
            ready: VecDeque::new(),
        }
    }
}

impl Ledger {
    /// Enters line `number`, given the part of its [`Parsed::subject`]. Even a bad line may leave entries ready.
    pub(crate) fn enter(
        &mut self,
        mut parsed: Parsed,
        number: usize,
        home: &mut HomeLedger,
    ) -> Result<(), Fault> {
        let fault = |cause: &str, remedy: &str| Err(Fault::new(at![], cause, remedy));
        let (line, time) = (&mut parsed.line, parsed.time);
        ScopeEditor { ledger: self, id: parsed.home.as_ref(), home }.apply_declarations(line)?;
        if let Some(name) = line.deployed.take().map(Label::into_text).transpose()? {
            let Some(time) = time else {
                return fault("`deployed` has no `time`", "add when it went into service");
            };
            if line.is_an_occurrence() {
                return fault("the line is of two kinds at once", "give `deployed` a line of its own");
            }
            self.deploy(parsed.home.as_ref(), Deployment { name, time }, home);
            return Ok(());
        }
        let id = parsed.home.take().unwrap_or_default();
        if let Some(since) = line.down_since.take() {
            let Some(time) = time.filter(|time| time.unix() >= since.unix()) else {
                return fault("`down_since` has no later `time`", "add when the outage ended");
            };
            if line.is_an_occurrence() {
                return fault("the line is of two kinds at once", "give `down_since` a line of its own");
            }
            self.tell(&id, Notice::Outage { since, time }, home);
            return Ok(());
        }
        let says_more = time.is_some()
            || [line.user.is_some(), line.context.is_some(), line.id.is_some()].contains(&true)
            || [line.ideal.is_some(), line.served.is_some(), line.truth.is_some()].contains(&true)
            || line.feedback.is_some()
            || line.reward.or(line.probability).or(line.propensity).is_some();
        match (line.present, line.answers.take(), line.heard.take(), time) {
            (Some(_), None, None, _) if self.needs_served && line.served.is_none() => {
                let remedy = "add that, or replay it with a learner other than `recorded`";
                return fault("the cycle does not say what was `served`", remedy);
            }
            (Some(present), None, None, _) => self.cycle(id, present.get(), parsed, number, home)?,
            (None, Some(cycle), None, _) => {
                let (cycle, said) = (cycle.into_text()?, line.take_said()?);
                self.admit(&id, home);
                let identity = time.map(|time| identity((&cycle, time.unix(), said.key())));
                if identity.is_some_and(|it| home.has_had(it)) {
                    self.account.skip(Skip::SentTwice, number, || format!("the answer to {cycle}"));
                } else {
                    self.ready.push_back(home.answer(cycle, time, said)?);
                    home.remember(identity);
                    if self.is_serving {
                        // A guard's ids are never used again, so no cycle can follow its answer.
                        home.early.clear();
                    }
                }
            }
            (None, None, Some(from), Some(time)) => self.tell(&id, Notice::Heard { time, from }, home),
            (None, None, Some(_), None) => return fault("`heard` has no `time`", "add when they reported"),
            (None, None, None, _) if says_more => {
                return fault("`present` is missing", "list the components that were present");
            }
            (None, None, None, _) => {}
            _ => {
                let remedy = "give just one of `present`, `answers` and `heard`";
                return fault("the line is of two kinds at once", remedy);
            }
        }
        if let Some(time) = time {
            self.account.cover(time);
        }
        Ok(())
    }

    pub(super) fn tell(&mut self, id: &HomeId, notice: Notice, home: &mut HomeLedger) {
        self.admit(id, home);
        self.ready.push_back(Entry::Notice(notice));
    }

    /// Tells a home all that it has not heard. Limits rest on that, so it comes before any entry of the home's own.
    pub(super) fn admit(&mut self, id: &HomeId, home: &mut HomeLedger) {
        let heard = home.heard.replace(self.serial);
        if heard == Some(self.serial) {
            return;
        }
        let (own, shared, mut notices) = (&home.own, &self.shared, Vec::new());
        let unchecked = self
            .audit
            .redeclarations
            .iter()
            .rev()
            .take_while(|(serial, _)| heard.is_some_and(|it| *serial > it));
        for (_, change) in unchecked.filter(|(_, change)| !own.hides(change)) {
            notices.extend(change.find_lifted_limits(own.limits(), &[own, shared]).map(Notice::LimitsLifted));
        }
        if heard.is_none() {
            self.ready.extend(id.name().map(|name| Entry::Named(name.to_owned())));
            notices.extend(own.users.iter().map(|(&user, (_, groups))| Notice::User(user, groups.clone())));
            notices.extend(own.replacements.iter().map(|&(heir, old)| Notice::Replaced { heir, old }));
            home.heard_replacements = 0;
        }
        let replacements = shared.replacements.iter().skip(home.heard_replacements);
        notices.extend(replacements.map(|&(heir, old)| Notice::Replaced { heir, old }));
        home.heard_replacements = shared.replacements.len();
        let deployment = self.deployment.as_ref().filter(|&&(serial, _)| heard.is_some_and(|it| serial > it));
        notices.extend(deployment.map(|(_, it)| Notice::Deployed(it.clone())));
        self.ready.extend(notices.into_iter().map(Entry::Notice));
    }

    fn deploy(&mut self, id: Option<&HomeId>, deployment: Deployment, home: &mut HomeLedger) {
        let is_the_latest =
            self.deployment.as_ref().is_none_or(|(_, it)| it.time.unix() < deployment.time.unix());
        match id {
            Some(id) => self.tell(id, Notice::Deployed(deployment), home),
            None if is_the_latest => {
                self.serial += 1;
                self.deployment = Some((self.serial, deployment));
            }
            None => {}
        }
    }

    fn cycle(
        &mut self,
        id: HomeId,
        present: &str,
        Parsed { mut line, time, has_lost_words, .. }: Parsed,
        number: usize,
        home: &mut HomeLedger,
    ) -> Result<(), Fault> {
        let scene = self.scenes.of(present, &home.own.components, &self.shared.components)?;
        let served = assembly("served", &line.served, &scene)?;
        let truth =
            if line.truth == line.served { served.clone() } else { assembly("truth", &line.truth, &scene)? };
        let said = line.take_said()?;
        let has_served = served.is_some() || self.is_serving;
        let (reply, probability) = said.read(&scene, has_served)?;
        if let Some(chance) = line.confidence.filter(|chance| !(0.0..=1.0).contains(chance)) {
            return Err(Fault::new(at![], format!("`confidence` is {chance}"), "give a number from 0 to 1"));
        }
        let label = line.id.map(Label::into_text).transpose()?;
        self.admit(&id, home);
        let situation =
            Situation { time, home: id, user: line.user, context: line.context.unwrap_or_default(), scene };
        let identity = label.as_ref().map(|label| identity((label, situation.key(), &served, said.key())));
        if let Some(label) = label.as_ref().filter(|_| identity.is_some_and(|it| home.has_had(it))) {
            self.account.skip(Skip::SentTwice, number, || format!("cycle {label}"));
            return Ok(());
        }
        home.remember(identity);
        let introduction = line.user.and_then(|user| self.introduce(user, home));
        self.ready.extend(introduction.map(Entry::Notice));
        self.resolve_limits(situation.home.number(), home);
        self.ready.extend(has_lost_words.then_some(Entry::Notice(Notice::WordsLost)));
        (self.account.cycles, home.cycles) = (self.account.cycles + 1, home.cycles + 1);
        let mut cycle = Cycle { situation, truth, served, confidence: line.confidence, probability, reply };
        // With an id, even an answer on the cycle's own line can be taken back.
        let answers = label.map(|label| {
            let reply = std::mem::replace(&mut cycle.reply, Reply::Later(label.clone()));
            home.await_answers(label, &cycle.situation, has_served, said.is_an_answer().then_some(reply))
        });
        self.ready.push_back(Entry::Cycle(cycle));
        self.ready.extend(answers.into_iter().flatten());
        Ok(())
    }

    /// A home hears of a shared user only when they meet, so that many users and many homes do not multiply.
    fn introduce(&self, user: Name, home: &mut HomeLedger) -> Option<Notice> {
        if home.own.users.contains_key(&user) {
            return None;
        }
        let (serial, groups) = self.shared.users.get(&user).map(|(serial, groups)| (*serial, groups)).unzip();
        let known_serial = match serial {
            Some(serial) => home.known_fleet_users.insert(user, serial),
            None => home.known_fleet_users.swap_remove(&user),
        };
        (known_serial != serial).then(|| Notice::User(user, groups.cloned().flatten()))
    }
}

impl HomeLedger {
    /// Makes it as if the home had never had a line, but for its declarations. Limits rest on those.
    pub(super) fn forget_its_cycles(&mut self) {
        *self = Self { own: std::mem::take(&mut self.own), ..Self::default() };
    }

    /// The memory that its declarations hold, at a guess.
    pub(crate) fn memory_bytes(&self) -> usize {
        const BYTES_A_DECLARATION: usize = 600;
        BYTES_A_DECLARATION
            * (self.own.components.iter().len()
                + self.own.users.len()
                + self.own.replacements.len()
                + self.known_fleet_users.len())
    }

    fn has_had(&self, identity: u64) -> bool {
        self.identities.contains(&identity)
    }

    fn remember(&mut self, identity: Option<u64>) {
        if let Some(identity) = identity {
            self.identities.truncate(MAX_IDENTITIES - 1);
            self.identities.push_front(identity);
        }
    }
}

/// An id may be used again, so a line is a repeat only if what it says is the same too, however that is spelled.
fn identity(parts: impl Hash) -> u64 {
    Xxh3DefaultBuilder.hash_one(parts)
}
