//! A product with the guard inside it: it learns, gets damaged, is rolled back, is killed and goes on.
//!
//! `cargo run --example product`

use std::path::Path;
use std::process::{Command, exit};
use std::sync::atomic::{AtomicBool, Ordering};

use dollhouse::{
    Assembly, Component, Declarations, Error, EventKind, Feedback, Guard, Learner, LearnerError, LearnerSpec,
    Lesson, Limit, Link, Proposal, Request, Situation,
};

/// What Ana wants the dial to work in each room.
const WISHES: [(&str, &str); 3] = [("den", "lamp"), ("hall", "fan"), ("loft", "heater")];

static IS_BUG_DUE: AtomicBool = AtomicBool::new(false);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if let Some(state) = std::env::args_os().nth(1) {
        return Ok(first_life(Path::new(&state))?);
    }
    let state = tempfile::tempdir()?;
    Command::new(std::env::current_exe()?).arg(state.path()).status()?;
    println!("The product was killed, and starts again.");
    live(&open(state.path())?, 22..23)?;
    Ok(())
}

fn first_life(state: &Path) -> Result<(), Error> {
    let guard = open(state)?;
    let mut all = Declarations::for_all().component(Component::new("dial", &[], &["Power"]));
    for (_, device) in WISHES {
        all = all.component(Component::new(device, &["Power"], &[]));
    }
    guard.declare(all.user("Ana", &[("age", "adult")]).limits([Limit::new().who("child").to("heater")]))?;

    live(&guard, 1..20)?;
    println!("A bug damages the model.");
    IS_BUG_DUE.store(true, Ordering::Relaxed);
    live(&guard, 20..22)?;
    guard.flush()?;
    // Like `kill -9`, this runs no destructor.
    exit(9)
}

fn open(state: &Path) -> Result<Guard, Error> {
    let learner = LearnerSpec::new("fragile", |_, seed| {
        Ok(Fragile { model: LearnerSpec::default().start(seed)?, is_damaged: false })
    });
    Guard::builder(learner).state(state).open()
}

/// Serves Ana on these days of January.
fn live(guard: &Guard, days: std::ops::Range<u32>) -> Result<(), Error> {
    let (mut right, mut requests) = (0, 0);
    for day in days.clone() {
        for minute in 0..60 {
            let (room, device) = WISHES[(day + minute * minute / 7) as usize % WISHES.len()];
            let time = format!("2026-01-{day:02}T19:{minute:02}:00Z").parse().map_err(Error::Usage)?;
            let request = Request::new(["dial", "lamp", "fan", "heater"]).home("ash").user("Ana");
            let decision = guard.propose(request.word("room", room).at(time))?;

            let wanted = Assembly::from_iter([Link {
                from: "dial".into(),
                to: device.into(),
                service: "Power".into(),
            }]);
            let is_right = decision.assembly == wanted;
            guard
                .feedback(&decision.id, if is_right { Feedback::Accept } else { Feedback::Modify(wanted) })?;
            (right, requests) = (right + u32::from(is_right), requests + 1);
        }
    }
    for event in guard.events().iter().filter(|event| event.kind != EventKind::AlertUpdated) {
        println!("  {event}");
    }
    println!("Days {} to {}: right in {right} of {requests}.", days.start, days.end - 1);
    Ok(())
}

/// The default learner, with a bug that can ruin its model for good.
struct Fragile {
    model: Box<dyn Learner>,
    is_damaged: bool,
}

impl Learner for Fragile {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        if self.is_damaged { Ok(Proposal::default()) } else { self.model.propose(situation, seed) }
    }

    fn learn(&mut self, lesson: &Lesson, seed: u64) -> Result<(), LearnerError> {
        self.is_damaged |= IS_BUG_DUE.swap(false, Ordering::Relaxed);
        self.model.learn(lesson, seed)
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        Ok([vec![self.is_damaged.into()], self.model.save()?].concat())
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        let (&is_damaged, model) =
            model.split_first().ok_or_else(|| LearnerError::new("the model is empty"))?;
        self.is_damaged = is_damaged != 0;
        self.model.load(model)
    }
}
