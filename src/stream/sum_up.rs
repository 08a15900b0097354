//! Ends every home's run, be it in memory or on disk, and adds up the results.

use std::collections::BTreeSet;

use super::homes::HOMES_WITH_HISTORY;
use super::{Home, Homes, Purpose};
use crate::Error;
use crate::results::{Ending, Totals};
use crate::store::{RunDirectory, Storable};

impl Homes<'_> {
    /// A stream must have been saved. Its state is left as it was then, since it may be started again.
    pub(super) fn sum_up(mut self, ending: Ending) -> Result<Totals, Error> {
        let mut ids = BTreeSet::from_iter(self.held.keys().copied());
        if let Some(state) = &mut self.state {
            state.write_now()?;
            ids.extend(state.ids()?);
        }
        let mut totals = Totals::default();
        for id in ids {
            totals.absorb(self.result_of(id, ending)?);
        }
        if let Some(state) = &mut self.state {
            state.write_now()?;
        }
        let mut all = self.left_so_far();
        all.absorb(totals);
        if self.config.purpose == Purpose::Stream && all.homes > HOMES_WITH_HISTORY {
            all.history = Default::default();
        }
        if let Some(files) = self.sinks.close()? {
            self.config.outputs.add_files(files.path())?;
        }
        Ok(all)
    }

    /// What is in no home's result, with the time that all runs have taken.
    pub(super) fn left_so_far(&self) -> Totals {
        let left = self.sums.left.clone();
        Totals {
            elapsed: left.elapsed + self.began.elapsed(),
            latency: self.config.outputs.live.latency(),
            ..left
        }
    }

    /// Whether its snapshots are written as files at the end. For a stream that would take more disk than all its state.
    pub(super) fn has_a_folder(&self, id: u64, home: &Home) -> bool {
        let has_one_already = |it: &RunDirectory| RunDirectory::home_folder(it.path(), id).exists();
        home.recorder.history.is_some() || self.config.outputs.directory.as_ref().is_some_and(has_one_already)
    }

    /// The result of a stream's home is kept until the home changes, so that a stop need not read every record.
    fn result_of(&mut self, id: u64, ending: Ending) -> Result<Totals, Error> {
        let is_a_stream = self.config.purpose == Purpose::Stream;
        let mut home = match self.held.remove(&id) {
            Some(home) => *home,
            None => {
                if let Some(result) = self.state.as_ref().map(|state| state.result(id)).transpose()?.flatten()
                {
                    return Ok(Storable::restore(result));
                }
                let Some(home) = self.load(id)? else { return Ok(Totals::default()) };
                home
            }
        };
        home.recorder.keeps_models &= self.has_a_folder(id, &home);
        let ending = if is_a_stream && ending == Ending::Interrupted { Ending::RanOut } else { ending };
        let mut finished = home.recorder.finish(home.run, ending, &mut self.sinks);
        if is_a_stream {
            // It may be started again, and then nothing that ending it did has happened.
            finished.events.clear();
        }
        self.config.outputs.keep(&finished)?;
        if let Some(state) = self.state.as_mut().filter(|_| self.saving.is_durable) {
            state.put_result(id, &finished.totals.store());
        }
        Ok(finished.totals)
    }
}
