//! Keeps what it takes to look into the worst incidents.
//!
//! A home's life is a function of its seed, so nothing is recorded while a soak runs. The few homes
//! that turn out to matter are run again at the end.

use std::path::Path;

use super::in_order;
use crate::Error;
use crate::assembly::{Moment, Notice};
use crate::engine::{Happening, HomeRun, LateAnswer, Observer, Served, SimulatedHome};
use crate::format::{Timeline, TraceWriter};
use crate::guard::{DecisionId, Setup, Snapshot};
use crate::interrupt::check_interrupt;
use crate::results::{Incident, Summary};
use crate::store::{INCIDENT_CYCLES, LEARNER_LOG, SCENARIO, sync_directory, write_snapshot};

/// Kept on each side of the cycle at which the alert opened.
const CYCLES_AROUND: u64 = 300;

/// Writes the cycles around an incident as a trace.
struct Excerpt<'a> {
    incident: &'a Incident,
    trace: TraceWriter,
    has_begun: bool,
    has_recurred: bool,
}

/// Writes whatever evidence the run directory lacks.
pub(super) fn keep_evidence(summary: &Summary, timeline: &Timeline) -> Result<(), Error> {
    let worst = summary.totals.incidents.worst();
    let keep = |at: u64| match summary.evidence_folder(at as usize + 1).filter(|folder| !folder.exists()) {
        Some(folder) => write_evidence(&summary.setup, timeline, &worst[at as usize], &folder),
        None => Ok(()),
    };
    in_order(0..worst.len() as u64, keep, |_, ()| Ok(()))
}

fn write_evidence(
    setup: &Setup,
    timeline: &Timeline,
    incident: &Incident,
    folder: &Path,
) -> Result<(), Error> {
    let draft = folder.with_extension("partial");
    std::fs::create_dir_all(&draft).map_err(Error::file("create", &draft))?;
    let write = |name: &str, text: &str| {
        std::fs::write(draft.join(name), text).map_err(Error::file("write in", &draft))
    };
    let trace = TraceWriter::create(&draft.join(INCIDENT_CYCLES))?;
    let mut excerpt = Excerpt { incident, trace, has_begun: false, has_recurred: false };
    let log = match run_again(setup, timeline, &mut excerpt, &draft) {
        Err(Error::Learner(error)) => error.to_string(),
        log => log?,
    };
    excerpt.trace.finish()?;
    let caveat = if excerpt.has_recurred {
        ""
    } else {
        "The alert did not recur when the home was run again for these files.\n"
    };
    write(LEARNER_LOG, &format!("{caveat}{}\n", incident.failure.as_ref().unwrap_or(&log)))?;
    write(SCENARIO, &incident.scenario(timeline, setup.seed).text())?;
    sync_directory(&draft)?;
    std::fs::rename(&draft, folder).map_err(Error::file("create", folder))
}

/// Runs the incident's home until just after it, and returns the learner's log as it was then.
fn run_again(
    setup: &Setup,
    timeline: &Timeline,
    excerpt: &mut Excerpt,
    folder: &Path,
) -> Result<String, Error> {
    let (id, opened) = (excerpt.incident.home, excerpt.incident.alert.opened.cycle);
    let (mut run, mut home) =
        (HomeRun::start_in(setup, timeline, id)?, SimulatedHome::new(setup, timeline, id));
    let mut log = String::new();
    loop {
        check_interrupt()?;
        let now = run.learner.clock.now;
        if !excerpt.has_begun && now.cycle + CYCLES_AROUND >= opened {
            excerpt.has_begun = true;
            if let Ok(mut snapshot) = Snapshot::of(&run.learner.live, now) {
                snapshot.info.history.push("the model before an incident".to_owned());
                write_snapshot(&folder.join("before.snapshot"), &snapshot)?;
            }
        }
        if now.cycle >= opened + CYCLES_AROUND || !run.step(&mut home, excerpt)? {
            return Ok(log);
        }
        if run.learner.clock.now.cycle == opened {
            log = run.learner.live.learner.log();
        }
    }
}

impl Observer for Excerpt<'_> {
    fn noticed(&mut self, notice: &Notice) {
        self.trace.noticed(notice);
    }

    fn served(&mut self, cycle: &Served) {
        if self.has_begun {
            self.trace.served(cycle);
        }
    }

    fn answered(&mut self, id: DecisionId, answer: &LateAnswer) {
        if self.has_begun {
            self.trace.answered(id, answer);
        }
    }

    fn happened(&mut self, _: Moment, what: &Happening) {
        let first = &self.incident.alert;
        self.has_recurred |=
            what.opened_alert().is_some_and(|it| (it.kind, it.opened) == (first.kind, first.opened));
    }
}
