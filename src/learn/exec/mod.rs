//! A learner in another process, spoken to in JSON Lines.

mod child;
mod log;
mod pool;
mod protocol;

use std::sync::{Arc, Mutex, PoisonError};
use std::thread::ThreadId;
use std::time::Duration;

use rustc_hash::FxHashMap;

pub(super) use self::pool::MAX_CHILDREN;
use self::pool::Pool;
pub(crate) use self::protocol::portable;
use self::protocol::{Empty, Explained, Proposed, Request, Saved};
use super::{Learner, LearnerError, LearnerLog, Proposal, Reason, Settings};
use crate::assembly::{Lesson, Situation};

/// A command, and the processes that run it. They end when the last of its learners is dropped.
pub(super) struct Program {
    launch: Launch,
    /// Threads share no process, so that they never wait for each other.
    pools: Mutex<FxHashMap<ThreadId, Arc<Mutex<Pool>>>>,
}

#[derive(Clone)]
struct Launch {
    words: Vec<String>,
    timeout: Duration,
    log: LearnerLog,
}

/// One model, which lives in one of the pool's processes or waits, saved, for its turn.
pub(super) struct External {
    pool: Arc<Mutex<Pool>>,
    model: u64,
}

impl Program {
    pub(super) fn new(command: &str, timeout: Duration, log: LearnerLog) -> Result<Self, String> {
        match shlex::split(command) {
            Some(words) if !words.is_empty() => {
                Ok(Self { launch: Launch { words, timeout, log }, pools: Mutex::default() })
            }
            Some(_) => Err("`exec:` needs a command, as in 'exec:python3 learner.py'".to_owned()),
            None => Err(format!("the command `{command}` has a quote that is never closed")),
        }
    }

    pub(super) fn start(&self, settings: &Settings, seed: u64) -> Result<External, LearnerError> {
        let pool = Arc::clone(
            (self.pools.lock().unwrap_or_else(PoisonError::into_inner))
                .entry(std::thread::current().id())
                .or_insert_with(|| Arc::new(Mutex::new(Pool::new(self.launch.clone())))),
        );
        let model = pool.lock().unwrap_or_else(PoisonError::into_inner).admit(settings, seed)?;
        Ok(External { pool, model })
    }
}

impl External {
    fn with_pool<T>(&self, work: impl FnOnce(&mut Pool) -> T) -> T {
        work(&mut self.pool.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Learner for External {
    fn propose(&self, situation: &Situation, seed: u64) -> Result<Proposal, LearnerError> {
        self.with_pool(|pool| {
            let reply: Proposed = pool.ask(self.model, &Request::propose(situation, seed))?;
            // Checked here as well as in the engine, so that the report can carry the learner's log.
            reply.into_proposal(&situation.scene).map_err(|error| error.with_log(&pool.log(self.model)))
        })
    }

    fn learn(&mut self, lesson: &Lesson, seed: u64) -> Result<(), LearnerError> {
        self.with_pool(|pool| pool.ask(self.model, &Request::learn(lesson, seed))).map(|Empty {}| ())
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        self.with_pool(|pool| pool.ask(self.model, &Request::Save)).map(|Saved { state }| state.into_bytes())
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        let state = str::from_utf8(model)
            .map_err(|_| LearnerError::new("the stored model is not text, as a `state` must be"))?;
        self.with_pool(|pool| pool.ask(self.model, &Request::Load { state })).map(|Empty {}| ())
    }

    fn explain(&self, situation: &Situation, seed: u64) -> Result<Vec<Reason>, LearnerError> {
        self.with_pool(|pool| {
            if !pool.supports("explain") {
                return Ok(Vec::new());
            }
            pool.ask(self.model, &Request::explain(situation, seed)).map(|Explained { reasons }| reasons)
        })
    }

    fn learns_from_rewards(&self) -> bool {
        self.with_pool(|pool| pool.supports("rewards"))
    }

    fn log(&self) -> String {
        self.with_pool(|pool| pool.log(self.model))
    }

    fn process_memory_bytes(&self) -> Option<u64> {
        self.with_pool(|pool| pool.memory_bytes(self.model))
    }
}

impl Drop for External {
    fn drop(&mut self) {
        self.with_pool(|pool| pool.release(self.model));
    }
}
