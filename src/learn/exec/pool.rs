//! Shares a few processes among any number of models, by saving one to make room for another.
//!
//! A learner with the feature `models` needs none of that: one process holds them all.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;

use super::Launch;
use super::child::Child;
use super::protocol::{Addressed, Empty, Request, Saved, Started};
use crate::LearnerError;
use crate::error::FailureKind;
use crate::learn::Settings;

/// Enough for a live model and the snapshots that the guard tries beside it.
pub(in crate::learn) const MAX_CHILDREN: usize = 4;

pub(super) struct Pool {
    launch: Launch,
    /// The least recently used first, each with the models that it holds.
    children: Vec<(Child, BTreeSet<u64>)>,
    models: BTreeMap<u64, Model>,
    admitted: u64,
    features: Vec<String>,
}

struct Model {
    settings: Settings,
    seed: u64,
    place: Place,
}

enum Place {
    Unstarted,
    InChild,
    Parked(String),
    /// It went down with its process.
    Lost(LearnerError),
}

impl Pool {
    pub(super) fn new(launch: Launch) -> Self {
        Self { launch, children: Vec::new(), models: BTreeMap::new(), admitted: 0, features: Vec::new() }
    }

    /// Starts an untaught model, and returns its number.
    pub(super) fn admit(&mut self, settings: &Settings, seed: u64) -> Result<u64, LearnerError> {
        self.admitted += 1;
        let model = self.admitted;
        self.models.insert(model, Model { settings: settings.clone(), seed, place: Place::Unstarted });
        self.ensure_loaded(model).map(|_| model).inspect_err(|_| self.release(model))
    }

    pub(super) fn release(&mut self, model: u64) {
        self.models.remove(&model);
        if let Some(at) = self.position(model) {
            self.children[at].1.remove(&model);
            if self.supports("models") {
                // Nobody needs this model any more. If the process has failed, its other models report that.
                let _ = self.ask_child::<Empty>(at, model, &Request::Drop);
            }
        }
    }

    pub(super) fn ask<T: DeserializeOwned>(
        &mut self,
        model: u64,
        request: &Request,
    ) -> Result<T, LearnerError> {
        let at = self.ensure_loaded(model)?;
        self.ask_child(at, model, request)
    }

    /// The end of the standard error of the process that holds `model`.
    pub(super) fn log(&self, model: u64) -> String {
        self.position(model).map(|at| self.children[at].0.log()).unwrap_or_default()
    }

    pub(super) fn supports(&self, feature: &str) -> bool {
        self.features.iter().any(|it| it == feature)
    }

    pub(super) fn memory_bytes(&self, model: u64) -> Option<u64> {
        self.children[self.position(model)?].0.memory_bytes()
    }

    fn position(&self, model: u64) -> Option<usize> {
        self.children.iter().position(|(_, held)| held.contains(&model))
    }

    /// Makes sure that a process holds `model`, and returns that process's place.
    fn ensure_loaded(&mut self, model: u64) -> Result<usize, LearnerError> {
        let at = match self.position(model) {
            Some(at) => at,
            None => self.load_into_child(model)?,
        };
        self.children[at..].rotate_left(1);
        Ok(self.children.len() - 1)
    }

    fn load_into_child(&mut self, model: u64) -> Result<usize, LearnerError> {
        if let Place::Lost(error) = &self.models[&model].place {
            let kind = if error.kind == FailureKind::Stopped { error.kind } else { FailureKind::Lost };
            return Err(error.clone().with_kind(kind));
        }
        let at = self.free_child()?;
        let Model { settings, seed, place } = &self.models[&model];
        let state = if let Place::Parked(state) = place { Some(state.clone()) } else { None };
        let started: Started = self.ask_child(at, model, &Request::start(&settings.clone(), *seed))?;
        self.features = started.features.unwrap_or_default();
        if let Some(state) = state {
            let Empty {} = self.ask_child(at, model, &Request::Load { state: &state })?;
        }
        self.children[at].1.insert(model);
        self.put(model, Place::InChild);
        Ok(at)
    }

    fn free_child(&mut self) -> Result<usize, LearnerError> {
        let holds_many = self.supports("models");
        let has_room = |(_, held): &(Child, BTreeSet<u64>)| holds_many || held.is_empty();
        if self.children.len() == MAX_CHILDREN
            && !self.children.iter().any(has_room)
            && let Some(evicted) = self.children[0].1.pop_first()
        {
            // A failure to save is the evicted model's to report, when it is next used.
            let saved = self.ask_child(0, evicted, &Request::Save);
            self.put(evicted, saved.map_or_else(Place::Lost, |Saved { state }| Place::Parked(state)));
        }
        if let Some(at) = self.children.iter().rposition(has_room) {
            return Ok(at);
        }
        self.children.push((Child::spawn(&self.launch)?, BTreeSet::new()));
        Ok(self.children.len() - 1)
    }

    fn ask_child<T: DeserializeOwned>(
        &mut self,
        at: usize,
        model: u64,
        request: &Request,
    ) -> Result<T, LearnerError> {
        // Only the reply to `start` shows whether a learner wants the number.
        let is_numbered = self.supports("models") || matches!(request, Request::Start { .. });
        let reply = self.children[at].0.ask(&Addressed { request, model: is_numbered.then_some(model) });
        if let Err(error) = &reply
            && self.children[at].0.is_broken()
        {
            for held in self.children.remove(at).1 {
                self.put(held, Place::Lost(error.clone()));
            }
        }
        reply
    }

    fn put(&mut self, model: u64, place: Place) {
        if let Some(model) = self.models.get_mut(&model) {
            model.place = place;
        }
    }
}
