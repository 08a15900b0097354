//! The loop. Every command, test and benchmark goes through [`step`].

use super::source::{Input, Response};
use super::{Answer, Decider, Happening, Observer, Served, Source};
use crate::interrupt::check_interrupt;
use crate::{Error, LearnerError};

/// Takes steps until the source runs dry, the learner fails for good, or the user interrupts.
pub(crate) fn run(
    source: &mut impl Source,
    learner: &mut impl Decider,
    observer: &mut impl Observer,
) -> Result<(), Error> {
    while step(source, learner, observer)? {
        check_interrupt()?;
    }
    Ok(())
}

/// Takes the source's next input, and returns whether there was one.
pub(crate) fn step(
    source: &mut impl Source,
    learner: &mut impl Decider,
    observer: &mut impl Observer,
) -> Result<bool, LearnerError> {
    let taken = take_input(source, learner, observer);
    // A failure that ends the run is reported too.
    learner.report(observer);
    taken
}

fn take_input(
    source: &mut impl Source,
    learner: &mut impl Decider,
    observer: &mut impl Observer,
) -> Result<bool, LearnerError> {
    let Some(input) = source.next_input() else { return Ok(false) };
    match input {
        Input::Request(request) => {
            let decision = learner.propose(request)?;
            let Response { request, truth, insight, answer } = source.respond(&decision);
            observer.served(&Served { request, decision: &decision, truth, insight, answer: &answer });
            match answer {
                Answer::Now(feedback) => learner.feedback(decision.id(), feedback)?,
                Answer::Later { .. } => {}
                Answer::Never => learner.withdraw(decision.id()),
            }
        }
        Input::Answer(answer) => {
            learner.advance(answer.time)?;
            match answer.decision.filter(|&id| learner.can_be_answered(id)) {
                Some(id) => {
                    observer.answered(id, &answer);
                    learner.late_feedback(id, answer)?;
                }
                // It was counted when it first came.
                None if answer.was_early => {}
                None => observer.answered_nothing(),
            }
        }
        Input::Notice(notice) => {
            observer.noticed(notice);
            learner.take_notice(notice)?;
        }
        Input::Unasked(wish) => observer.went_unasked(learner.clock().moment_at(Some(wish.time)), wish),
        Input::Reacted(time, who, reaction) => {
            observer.happened(learner.clock().moment_at(Some(time)), &Happening::Reacted { who, reaction });
        }
        Input::Planted(time, planted) => {
            if let Some(happening) = Happening::planted(planted) {
                observer.happened(learner.clock().moment_at(Some(time)), &happening);
            }
            if let Some(fault) = &planted.fault {
                learner.suffer(fault)?;
            }
        }
    }
    Ok(true)
}
