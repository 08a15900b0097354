//! The cycles that a learner is timed on, made ready in memory.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, json};

use crate::assembly::{Cycle, Entry, Notice, Reply, mix};
use crate::engine::{Answer, BareLearner, LateAnswer, Observer, Served, SimulatedHome, step};
use crate::format::Timeline;
use crate::guard::{DecisionId, Setup};
use crate::interrupt::check_interrupt;
use crate::logs::{Hints, Recording};
use crate::stats::Mean;
use crate::{Error, Problem};

const MAX_ENTRIES: usize = 5_000_000;
/// A home of a given size lives for this long, which makes some 3,000 cycles.
const DAYS_OF_A_SIZE: u32 = 120;
/// So many cycles tell one workload from another. No resident has yet reacted to the learner by then.
const TELLING_CYCLES: usize = 8;

/// Each home's entries, by its number.
pub(super) type Entries = BTreeMap<u64, Vec<Entry>>;

pub(crate) enum Workload {
    /// A world's first home.
    Simulated(Box<Timeline>),
    /// One resident in one room, where this many links fit.
    OfSize(u32),
    Recorded {
        title: String,
        homes: Entries,
    },
}

/// Records a simulated home as it responds to a learner, so that the simulator's own time is not measured.
#[derive(Default)]
struct Transcript {
    entries: Vec<Entry>,
    best: Mean,
}

impl Workload {
    /// With its controls, that stays within a world's limit on devices.
    pub(crate) const MAX_SIZE: u32 = 800;

    /// A trace, a log or a world's first home. With none, 90 days of the family house.
    pub(crate) fn read(path: Option<&Path>, hints: &Hints) -> Result<Self, Error> {
        match path {
            Some(path) if Recording::is_likely(path) => Self::recorded(path, hints),
            Some(path) => Ok(Self::Simulated(Box::new(Timeline::read(path)?))),
            None => Ok(Self::Simulated(Box::new(Timeline::family(90)))),
        }
    }

    pub(crate) fn title(&self) -> &str {
        match self {
            Self::Simulated(timeline) => &timeline.name,
            Self::OfSize(_) => "one room, by the number of links that fit",
            Self::Recorded { title, .. } => title,
        }
    }

    pub(super) fn size(&self) -> Option<u32> {
        if let Self::OfSize(links) = *self { Some(links) } else { None }
    }

    /// The cycles as this learner would meet them, and what an oracle scores on them if that is known.
    pub(super) fn cycles_for(&self, setup: &Setup) -> Result<(Cow<'_, Entries>, Mean), Error> {
        let Transcript { entries, best } = match self {
            Self::Simulated(timeline) => record(setup, timeline)?,
            &Self::OfSize(links) => record(setup, &room_of(links)?)?,
            Self::Recorded { homes, .. } => return Ok((Cow::Borrowed(homes), Mean::default())),
        };
        Ok((Cow::Owned(Entries::from([(0, entries)])), best))
    }

    /// A hash of how its cycles begin and of its length, so that results on different ones are not compared.
    pub(super) fn fingerprint(&self, homes: &Entries) -> String {
        let length = match self {
            Self::Simulated(timeline) => u64::from(timeline.days),
            Self::OfSize(_) => u64::from(DAYS_OF_A_SIZE),
            Self::Recorded { homes, .. } => homes.values().map(|entries| entries.len() as u64).sum(),
        };
        let key =
            |entry: &Entry| if let Entry::Cycle(cycle) = entry { Some(cycle.situation.key()) } else { None };
        format!("{:016x}", homes.values().flatten().filter_map(key).take(TELLING_CYCLES).fold(length, mix))
    }

    fn recorded(path: &Path, hints: &Hints) -> Result<Self, Error> {
        let mut homes = Entries::new();
        for (count, record) in Recording::open(path, hints)?.enumerate() {
            let record = record?;
            if count == MAX_ENTRIES {
                let cause = format!("more than {MAX_ENTRIES} lines cannot be held in memory");
                return Err(Problem::new(
                    path,
                    Some(record.line),
                    cause,
                    "use the start of the trace, or `replay`",
                )
                .into());
            }
            homes.entry(record.home).or_default().push(record.entry);
        }
        Ok(Self::Recorded { title: path.display().to_string(), homes })
    }
}

/// The choices, and the providers for each, both grow by the root of the number of `links`.
fn room_of(links: u32) -> Result<Timeline, Error> {
    let (services, mut catalogue, mut devices) = (links.isqrt(), Map::new(), Map::new());
    for service in 0..services {
        let (control, needs) = (format!("control {service}"), [format!("Service{service}")]);
        catalogue.insert(control.clone(), json!({"requires": needs}));
        catalogue.insert(format!("provider {service}"), json!({"provides": needs}));
        devices.insert(control.clone(), control.into());
    }
    for link in 0..links {
        devices.insert(format!("device {link}"), format!("provider {}", link % services).into());
    }
    let rooms = json!({"room": {"kind": "living", "devices": devices}});
    let world = json!({"catalogue": catalogue, "rooms": rooms, "residents": {"Ana": {"routine": "at-home"}}});
    Timeline::from_text(json!({"world": world, "days": DAYS_OF_A_SIZE}).to_string())
}

/// A learner proposes the same in every pass, so it is given the same feedback in each as it is here.
fn record(setup: &Setup, timeline: &Timeline) -> Result<Transcript, Error> {
    let (mut home, mut transcript) =
        (SimulatedHome::new(setup, timeline, timeline.first_home), Transcript::default());
    let mut learner = BareLearner::start(setup, 0)?;
    while transcript.entries.len() < MAX_ENTRIES && step(&mut home, &mut learner, &mut transcript)? {
        check_interrupt()?;
    }
    Ok(transcript)
}

impl Observer for Transcript {
    fn noticed(&mut self, notice: &Notice) {
        self.entries.push(Entry::Notice(notice.clone()));
    }

    fn served(&mut self, cycle: &Served) {
        let reply = match cycle.answer {
            Answer::Now(feedback) => Reply::giving(feedback),
            Answer::Later { .. } | Answer::Never => Reply::Later(cycle.decision.id().0.to_string()),
        };
        if let Some(insight) = cycle.insight {
            self.best.add(insight.best_score);
        }
        let (situation, truth) = (cycle.request.situation.clone(), cycle.truth.cloned());
        self.entries.push(Entry::Cycle(Cycle { truth, ..Cycle::new(situation, reply) }));
    }

    fn answered(&mut self, id: DecisionId, answer: &LateAnswer) {
        let reply = Reply::giving(&answer.feedback);
        self.entries.push(Entry::Answer {
            was_early: false,
            id: id.0.to_string(),
            time: answer.time,
            reply,
            probability: None,
        });
    }
}
