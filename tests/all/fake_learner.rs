//! A learner whose model is the set of lessons that it has learned, and that fails on demand.
//!
//! It proposes the context's `device`, whatever is on offer. A lesson is identified by its context's `lesson`, and the
//! context's `fault` injects a failure.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use dollhouse::{
    Assembly, Component, Declarations, Learner, LearnerError, LearnerSpec, Lesson, Link, Proposal, Request,
    Situation, Value,
};

pub const DEVICES: [&str; 3] = ["heater", "lamp", "fan"];
/// The `fault` of a lesson after which the model fails on every request.
pub const CORRUPTION: &str = "corrupt the model";
/// Each of these `fault`s concerns one request alone.
pub const REQUEST_FAULTS: [&str; 4] =
    ["error in propose", "error in learn", "panic in propose", "panic in learn"];

pub type Lessons = BTreeSet<u64>;

/// The behaviour of the learner's code.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Release {
    #[default]
    Sound,
    /// `load` fails for a model with more than this many lessons.
    LoadsUpTo(usize),
    /// `propose` fails for such a model.
    ProposesUpTo(usize),
    /// Every call fails, as when a dependency is down.
    Outage,
    /// Half of all calls to `propose` fail, whatever the request.
    Flaky,
}

/// What a test shares with all the learners of one spec.
#[derive(Clone, Default)]
pub struct Control(Arc<Mutex<ControlState>>);

#[derive(Default)]
struct ControlState {
    release: Release,
    call_count: u64,
    /// The lessons of the first model to answer a request with the flag `inspect`, since they were last taken.
    inspected: Option<Lessons>,
}

struct FakeLearner {
    lessons: Lessons,
    is_corrupt: bool,
    control: Control,
}

impl Control {
    pub fn create_spec(&self) -> LearnerSpec {
        let control = self.clone();
        LearnerSpec::new("fake", move |_, _| {
            Ok(FakeLearner { lessons: Lessons::new(), is_corrupt: false, control: control.clone() })
        })
    }

    pub fn set_release(&self, release: Release) {
        self.0.lock().unwrap().release = release;
    }

    pub fn get_release(&self) -> Release {
        self.0.lock().unwrap().release
    }

    pub fn take_inspected(&self) -> Option<Lessons> {
        self.0.lock().unwrap().inspected.take()
    }
}

/// The dial and the devices, for every home.
pub fn declare_devices() -> Declarations {
    let dial = Declarations::for_all().component(Component::new("dial", &[], &["Power"]));
    DEVICES.iter().fold(dial, |all, name| all.component(Component::new(name, &["Power"], &[])))
}

pub fn create_request(home: &str, device: &str) -> Request {
    Request::new(DEVICES.into_iter().chain(["dial"])).home(home).word("device", device)
}

pub fn link_to(device: &str) -> Assembly {
    Assembly::from_iter([Link { from: "dial".into(), to: device.into(), service: "Power".into() }])
}

fn get_field(situation: &Situation, field: &str) -> Option<Value> {
    situation.context.iter().find(|(name, _)| name.as_str() == field).map(|(_, value)| value)
}

fn get_word(situation: &Situation, field: &str) -> &'static str {
    if let Some(Value::Text(word)) = get_field(situation, field) { word.as_str() } else { "" }
}

impl FakeLearner {
    fn inject_fault(&self, call: &str, situation: &Situation) -> Result<(), LearnerError> {
        match get_word(situation, "fault").split_once(" in ") {
            // Unlike `panic!`, this prints nothing.
            Some(("panic", faulty_call)) if faulty_call == call => {
                std::panic::resume_unwind(Box::new("injected"))
            }
            Some(("error", faulty_call)) if faulty_call == call => Err(LearnerError::new("a bad request")),
            _ if self.control.get_release() == Release::Outage => Err(LearnerError::new("an outage")),
            _ => Ok(()),
        }
    }
}

impl Learner for FakeLearner {
    fn propose(&self, situation: &Situation, _: u64) -> Result<Proposal, LearnerError> {
        self.inject_fault("propose", situation)?;
        let mut control = self.control.0.lock().unwrap();
        control.call_count += 1;
        match control.release {
            _ if self.is_corrupt => return Err(LearnerError::new("a corrupt model")),
            Release::ProposesUpTo(max) if self.lessons.len() > max => {
                return Err(LearnerError::new("an old model"));
            }
            Release::Flaky
                if xxhash_rust::xxh3::xxh3_64(&control.call_count.to_le_bytes()).is_multiple_of(2) =>
            {
                return Err(LearnerError::new("a flaky call"));
            }
            _ => {}
        }
        if get_field(situation, "inspect").is_some() {
            control.inspected.get_or_insert_with(|| self.lessons.clone());
        }
        Ok(Proposal::new(link_to(get_word(situation, "device"))))
    }

    fn learn(&mut self, Lesson { situation, .. }: &Lesson, _: u64) -> Result<(), LearnerError> {
        self.inject_fault("learn", situation)?;
        self.is_corrupt |= get_word(situation, "fault") == CORRUPTION;
        if let Some(Value::Number(id)) = get_field(situation, "lesson") {
            self.lessons.insert(id as u64);
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        Ok(serde_json::to_vec(&(&self.lessons, self.is_corrupt)).unwrap())
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        (self.lessons, self.is_corrupt) = serde_json::from_slice(model).unwrap();
        match self.control.get_release() {
            Release::LoadsUpTo(max) if self.lessons.len() > max => {
                Err(LearnerError::new("an unknown format"))
            }
            Release::Outage => Err(LearnerError::new("an outage")),
            _ => Ok(()),
        }
    }
}
