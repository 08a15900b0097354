//! The handle that a product holds.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::{fmt, io};

use super::chores::{Job, Reply};
use super::worker::Worker;
use super::{Decision, DecisionId, Declarations, Event, GuardBuilder, Request, Snapshot};
use crate::assembly::{Feedback, HomeId, Time};
use crate::format::{FeedbackWord, LinkSpec, Said};
use crate::guard::GuardedLearner;
use crate::learn::LearnerSpec;
use crate::store::back_up_state;
use crate::stream::SaveScope;
use crate::{Error, host};

/// A learner for each of many homes, under the monitors, the limits and the guard that the drills test.
///
/// ```
/// use dollhouse::{Component, Declarations, Feedback, Guard, LearnerSpec, Limit, Request};
///
/// let guard = Guard::builder(LearnerSpec::default()).open()?;
/// guard.declare(
///     Declarations::for_all()
///         .component(Component::new("dial", &[], &["Power"]))
///         .component(Component::new("lamp", &["Power"], &[]))
///         .component(Component::new("heater", &["Power"], &[]))
///         .user("Kit", &[("age", "child")])
///         .limits([Limit::new().who("child").to("heater")]),
/// )?;
///
/// let decision = guard.propose(Request::new(["dial", "lamp", "heater"]).home("ash").user("Kit").word("room", "den"))?;
/// assert!(decision.assembly.links().iter().all(|link| link.to.as_str() != "heater"));
/// guard.feedback(&decision.id, Feedback::Accept)?;
/// for event in guard.events() {
///     println!("{event}");
/// }
/// # Ok::<(), dollhouse::Error>(())
/// ```
///
/// Clones share one guard, and any thread may call it. The learners all live on one thread of the guard's own, which
/// takes the calls in turn, so a learner must never call its guard. Dropping the last clone saves the state.
///
/// A crash loses the changes since the last save, which are usually those of the last second or two. [`Guard::flush`]
/// waits until none is left, and so does each of an operator's orders. A declaration is never lost.
#[derive(Clone)]
pub struct Guard(Arc<Running>);

struct Running {
    /// `None` only while it is being dropped.
    worker: Option<(Sender<Job>, JoinHandle<()>)>,
    events: Arc<Mutex<VecDeque<Event>>>,
    address: Option<SocketAddr>,
    state_directory: Option<PathBuf>,
}

impl Guard {
    /// Begins to set one up for `learner`.
    pub fn builder(learner: LearnerSpec) -> GuardBuilder {
        GuardBuilder::new(learner)
    }

    /// Declares components, users and limits, and returns once they are on disk. If any is invalid, none is applied.
    ///
    /// [`Error::System`] from a failed save means that they are all in force, but would not survive a crash yet.
    pub fn declare(&self, declarations: Declarations) -> Result<(), Error> {
        if !self.call(|worker| worker.declare(declarations))? {
            return Ok(());
        }
        self.save(SaveScope::Declarations).map_err(|error| match error {
            Error::System(action, cause) => {
                Error::System(format!("{action} (the declaration is in force)"), cause)
            }
            other => other,
        })
    }

    /// Decides what to serve.
    ///
    /// It fails only for a faulty request, such as one with a component that was never declared. If the learner or the
    /// disk fails, a snapshot or the fixed rules decide, within the limits, and [`Decision::trouble`] says why.
    pub fn propose(&self, request: Request) -> Result<Decision, Error> {
        self.call(|worker| worker.propose(request))
    }

    /// Gives the feedback on a decision, at once or up to a day later. A decision that gets none was met with silence.
    ///
    /// A second answer takes the first back. Returns false if nothing came of it: it was too late, or said nothing new.
    pub fn feedback(&self, id: &DecisionId, feedback: Feedback) -> Result<bool, Error> {
        self.answer(id.clone(), spelled(feedback), None)
    }

    /// The alerts and actions since the last call, in all homes. Only the last 10,000 are kept.
    pub fn events(&self) -> Vec<Event> {
        self.0.events.lock().unwrap_or_else(PoisonError::into_inner).drain(..).collect()
    }

    /// Waits until all that has happened so far is on disk. Other calls go on meanwhile.
    pub fn flush(&self) -> Result<(), Error> {
        self.save(SaveScope::Everything)
    }

    /// Copies the state, with all that has happened so far, to a new or empty directory. Other calls go on meanwhile.
    ///
    /// To restore it, open that directory as a guard's state. If a learner fails to save its model, the copy is still
    /// made, with the last model that was saved, and that failure is returned.
    pub fn backup(&self, directory: impl AsRef<Path>) -> Result<(), Error> {
        let no_state = || Error::Usage("this guard has no `state` to back up".to_owned());
        let state_directory = self.0.state_directory.as_ref().ok_or_else(no_state)?;
        match self.flush() {
            flushed @ (Ok(()) | Err(Error::Learner(_))) => {
                back_up_state(state_directory, directory.as_ref()).and(flushed)
            }
            failed => failed,
        }
    }

    /// Where `/metrics` and the live view are served. It has a port even if port 0 was asked for.
    pub fn address(&self) -> Option<SocketAddr> {
        self.0.address
    }

    /// A home's snapshots, the oldest first.
    pub fn snapshots(&self, home: impl Into<HomeId>) -> Result<Vec<Snapshot>, Error> {
        let home = home.into();
        self.call(move |worker| worker.snapshots(&home))
    }

    /// Puts a snapshot's model in service, to learn on from there. The model that it replaces becomes a snapshot.
    pub fn roll_back(&self, home: impl Into<HomeId>, version: u32) -> Result<(), Error> {
        self.order(home.into(), move |learner| learner.roll_back_by_hand(version))
    }

    /// Lets a snapshot serve every request until [`Guard::unpin`] or [`Guard::roll_back`].
    ///
    /// The live model goes on learning behind it. The monitors go on too, but the guard takes no snapshot and no action.
    pub fn pin(&self, home: impl Into<HomeId>, version: u32) -> Result<(), Error> {
        self.order(home.into(), move |learner| learner.pin(version))
    }

    /// Lets the live model serve again.
    pub fn unpin(&self, home: impl Into<HomeId>) -> Result<(), Error> {
        self.order(home.into(), |learner| {
            learner.unpin();
            Ok(())
        })
    }

    /// Stops a home's learning, as for a party. The model serves as it is, and feedback is only counted.
    pub fn pause(&self, home: impl Into<HomeId>) -> Result<(), Error> {
        self.set_paused(home.into(), true)
    }

    /// Lets it learn again. Feedback on what was served during the pause is never learned from.
    pub fn resume(&self, home: impl Into<HomeId>) -> Result<(), Error> {
        self.set_paused(home.into(), false)
    }

    /// Erases a home from memory, from the state and from the trace: its models, its monitors and its own declarations,
    /// limits too. Backups and rotated traces are not touched.
    ///
    /// Returns whether there was such a home. It fails if a reader of the database keeps old rows on disk; call it again.
    pub fn forget(&self, home: impl Into<HomeId>) -> Result<bool, Error> {
        let home = home.into();
        let forgotten = home.clone();
        let (was_known, trace_eraser) = self.call(move |worker| worker.forget(&forgotten))?;
        trace_eraser.map_or(Ok(()), |eraser| eraser.erase_home(&home))?;
        self.save(SaveScope::Declarations)?;
        self.call_and_wait(|worker, reply| worker.homes.erase_old_records(reply)).map(|()| was_known)
    }

    /// Takes feedback as a line of a trace spells it.
    pub(crate) fn answer(&self, id: DecisionId, said: Said, time: Option<Time>) -> Result<bool, Error> {
        self.call(move |worker| worker.feedback(id, said, time))
    }

    /// It is so within a learner, and Python's collector may drop a guard from there. To wait would be to wait for ever.
    pub(crate) fn is_on_its_own_thread(&self) -> bool {
        self.0.is_this_thread()
    }

    pub(super) fn start(options: GuardBuilder) -> Result<Self, Error> {
        let ((send, jobs), (report, opened)) = (mpsc::channel(), mpsc::channel());
        let events = Arc::<Mutex<VecDeque<Event>>>::default();
        let posted = Arc::clone(&events);
        let to_absolute = |path: &Path| std::path::absolute(path).map_err(Error::file("open", path));
        let state_directory = options.state.as_deref().map(to_absolute).transpose()?;
        let thread = std::thread::Builder::new()
            .name("guard".to_owned())
            .spawn(move || {
                if let Err(error) =
                    Worker::serve(options, &jobs, posted, |address| drop(report.send(Ok(address))))
                {
                    let _ = report.send(Err(error));
                }
            })
            .map_err(|error| Error::System("start a thread".to_owned(), error))?;
        let mut running = Running { worker: Some((send, thread)), events, address: None, state_directory };
        running.address = opened.recv().map_err(|_| ended())??;
        Ok(Self(Arc::new(running)))
    }

    fn save(&self, scope: SaveScope) -> Result<(), Error> {
        self.call_and_wait(move |worker, reply| worker.flush(scope, reply))
    }

    /// Has `begin` start something on the guard's thread, and waits for the reply, which may come after later calls.
    fn call_and_wait(&self, begin: impl FnOnce(&mut Worker, Reply) + Send + 'static) -> Result<(), Error> {
        let (reply, outcome) = mpsc::channel();
        self.call(|worker| {
            begin(worker, reply);
            Ok(())
        })?;
        wait_for(&outcome)
    }

    fn set_paused(&self, home: HomeId, is_paused: bool) -> Result<(), Error> {
        self.order(home, move |learner| {
            learner.set_paused(is_paused);
            Ok(())
        })
    }

    /// An order holds even if it then cannot be saved.
    fn order(
        &self,
        home: HomeId,
        order: impl FnOnce(&mut GuardedLearner) -> Result<(), Error> + Send + 'static,
    ) -> Result<(), Error> {
        self.call(move |worker| worker.order(&home, order))?;
        self.flush()
    }

    /// Has `work` done on the guard's thread, and waits for its answer.
    fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Worker) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        if self.is_on_its_own_thread() {
            return Err(Error::Usage("a learner must not call its own guard".to_owned()));
        }
        let (reply, answer) = mpsc::sync_channel(1);
        let job: Job = Box::new(move |worker| {
            let done = work(worker);
            worker.pass_on_events();
            let _ = reply.send(done);
        });
        let (jobs, _) = self.0.worker.as_ref().ok_or_else(ended)?;
        jobs.send(job).map_err(|_| ended())?;
        wait_for(&answer)
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guard").field("address", &self.0.address).finish_non_exhaustive()
    }
}

impl Running {
    fn is_this_thread(&self) -> bool {
        self.worker.as_ref().is_some_and(|(_, thread)| thread.thread().id() == std::thread::current().id())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let is_another_thread = !self.is_this_thread();
        if let Some((jobs, thread)) = self.worker.take() {
            drop(jobs);
            if is_another_thread {
                let _ = thread.join();
            }
        }
    }
}

/// In Python, Ctrl-C ends the wait, though not the work.
fn wait_for<T>(answer: &Receiver<Result<T, Error>>) -> Result<T, Error> {
    loop {
        match answer.recv_timeout(host::POLL_EVERY) {
            Ok(answer) => return answer,
            Err(RecvTimeoutError::Disconnected) => return Err(ended()),
            Err(RecvTimeoutError::Timeout) if host::is_stopping() => return Err(Error::Interrupted),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}

fn spelled(feedback: Feedback) -> Said {
    let mut said = Said { feedback: None, ideal: None, reward: None, probability: None };
    match feedback {
        Feedback::Accept => said.feedback = Some(FeedbackWord::Accept),
        Feedback::Reject => said.feedback = Some(FeedbackWord::Reject),
        Feedback::Silence => said.feedback = Some(FeedbackWord::Silence),
        Feedback::Reward(reward) => said.reward = Some(reward),
        Feedback::Modify(ideal) => {
            said.ideal = Some(ideal.links().iter().copied().map(LinkSpec::Full).collect())
        }
    }
    said
}

/// Only a bug brings this about.
fn ended() -> Error {
    Error::System("reach the guard".to_owned(), io::Error::other("its thread has ended"))
}
