//! Follows a live trace: it waits through quiet spells, saves as it goes, and can be stopped and started again.

use std::path::Path;
use std::task::Poll;

use super::intake::Intake;
use super::leaps::Leaps;
use super::posting::Posting;
use super::saving::Sums;
use super::seen::Seen;
use super::{Homes, HomesConfig, News, Purpose, ReplayOptions, SaveScope};
use crate::Error;
use crate::format::{Lines, Skip};
use crate::guard::Setup;
use crate::results::{Ending, Outputs, Replayed, Totals};
use crate::store::{MigratedStream, RunDirectory, State, Storable, remove_state, restore_declarations, v2};

struct Stream<'a> {
    intake: Intake<'a>,
    options: &'a ReplayOptions,
    outputs: &'a Outputs,
    posting: Posting,
    /// Whether each earlier run was stopped, so that no scrape has seen more than was saved.
    is_unbroken: bool,
}

/// Follows standard input until it ends or the user interrupts, going on from the run directory's state if it has one.
pub(super) fn follow(
    setup: &Setup,
    options: &ReplayOptions,
    outputs: &Outputs,
) -> Result<(Totals, Ending), Error> {
    options.hints.check_for_a_trace()?;
    let setup = &Setup { learner: setup.learner.outliving_a_stop(), ..setup.clone() };
    let mut stream = Stream::open(HomesConfig::new(Purpose::Stream, setup, outputs), options)?;
    let ending = match stream.read(&mut Lines::open(Path::new("-"))?) {
        Ok(()) => Ending::RanOut,
        Err(Error::Interrupted) => Ending::Interrupted,
        Err(error) => return Err(error),
    };
    stream.finish(ending).map(|totals| (totals, ending))
}

impl<'a> Stream<'a> {
    fn open(config: HomesConfig<'a>, options: &'a ReplayOptions) -> Result<Self, Error> {
        let outputs = config.outputs;
        let mut homes = Homes::new(config, options.memory, outputs.open_sinks()?);
        homes.ledger.needs_served = config.setup.learner.is_recorded();
        let (mut seen, mut leaps, mut is_unbroken, mut migrated) = (None, Leaps::default(), true, Vec::new());
        let mut undecided_lines = Vec::new();
        if let Some(directory) = &outputs.directory {
            let state = State::open(directory.path())?;
            let (earlier, mut bookmarks) = (state.part::<v2::Stream>()?, state.part()?);
            homes.keep_in(state)?;
            let mut input = v2::Input::default();
            if let Some(earlier) = earlier {
                directory.cut_the_log_back_to(Storable::restore(earlier.log))?;
                (leaps, is_unbroken) = (Storable::restore(earlier.leaps), earlier.is_unbroken);
                undecided_lines = earlier.undecided_lines;
                // With no cycle so far, its lines were bad for want of declarations, and deserve another try.
                input = if homes.ledger.account.cycles > 0 { earlier.input } else { input };
            } else if let Some((old_bookmarks, old_homes)) = migrate(directory, &mut homes, options)? {
                (bookmarks, migrated) = (Some(old_bookmarks), old_homes);
            }
            seen = Some(Seen::after(input, bookmarks));
        }
        let account = &mut homes.ledger.account;
        account.skipped.remove(&Skip::SeenBefore);
        if account.cycles > 0 {
            options.tell(News::Resumed(account.cycles));
        }
        homes.go_live(is_unbroken && homes.ledger.account.cycles > 0)?;
        let intake = Intake::new(homes, seen, leaps, undecided_lines, options);
        let mut stream = Self { intake, options, outputs, posting: Posting::default(), is_unbroken };
        // No save begins in the middle of a migration, so a crash there leaves the old checkpoint to be read again.
        for (id, home) in migrated {
            stream.intake.homes.adopt(id, home)?;
        }
        stream.intake.homes.post(usize::MAX);
        stream.outputs.live.mark_begun();
        // From here until it has stopped, the state says that it is running.
        stream.begin_a_save(false)?;
        Ok(stream)
    }

    /// Takes lines until they end, or the user interrupts and all that had been read is taken.
    fn read(&mut self, lines: &mut Lines) -> Result<(), Error> {
        loop {
            let polled = lines.poll().and_then(|polled| match polled {
                Poll::Ready(true) => lines.current().map(|text| Poll::Ready(Some(text))),
                polled => Ok(polled.map(|_| None)),
            });
            match polled {
                Ok(Poll::Ready(None)) => return Ok(()),
                Ok(Poll::Ready(Some(text))) => self.intake.take(lines.number(), text.trim_start(), None)?,
                Ok(Poll::Pending) => {
                    self.intake.pause()?;
                    while self.intake.homes.save_a_little() {}
                }
                Err(Error::Input(mut problems)) if problems.len() == 1 && problems[0].line.is_some() => {
                    const ENOUGH_TO_KNOW_IT_BY: usize = 1_000;
                    let start = &lines.bytes()[..lines.bytes().len().min(ENOUGH_TO_KNOW_IT_BY)];
                    self.intake.take(lines.number(), &start.escape_ascii().to_string(), problems.pop())?;
                }
                Err(error) => return Err(error),
            }
            self.tend()?;
        }
    }

    /// Does a little of the saving and the posting.
    fn tend(&mut self) -> Result<(), Error> {
        if self.intake.deferred.is_due(&self.intake.homes) {
            self.intake.catch_up()?;
        }
        let homes = &mut self.intake.homes;
        homes.save_a_little();
        homes.outcome_of_the_save(false).transpose()?;
        if homes.is_a_save_due() {
            self.begin_a_save(false)?;
        }
        if self.posting.post_if_due(&mut self.intake.homes) { self.tell() } else { Ok(()) }
    }

    /// Tells and logs what has happened.
    fn tell(&mut self) -> Result<(), Error> {
        let homes = &mut self.intake.homes;
        for (home, home_name, saved) in homes.old_models.drain(..) {
            self.options.tell(News::LessonsLost { home, home_name: &home_name, saved });
        }
        let events = std::mem::take(&mut homes.events);
        for event in &events {
            self.options.tell(News::Event(event));
        }
        self.outputs.log_events(&events)
    }

    /// Finishes any that is under way first.
    fn begin_a_save(&mut self, is_the_last: bool) -> Result<(), Error> {
        self.intake.catch_up()?;
        self.intake.homes.outcome_of_the_save(true).transpose()?;
        self.tell()?;
        let undecided_lines = self.intake.list_undecided_declarations();
        let Intake { homes, seen, leaps, .. } = &mut self.intake;
        let (Some(directory), Some(seen), Some(state)) = (&self.outputs.directory, seen, &mut homes.state)
        else {
            return Ok(());
        };
        let ((log, file), is_unbroken) = (directory.end_of_the_log(), self.is_unbroken && is_the_last);
        state.put_part(&v2::Stream {
            log: log.store(),
            input: seen.now,
            leaps: leaps.store(),
            is_unbroken,
            undecided_lines,
        });
        state.put_lines(std::mem::take(&mut seen.unsaved), file);
        homes.begin_a_save(SaveScope::Everything);
        Ok(())
    }

    fn finish(mut self, ending: Ending) -> Result<Totals, Error> {
        self.intake.end()?;
        // The first may have events of its own, such as that a model could not be saved.
        self.begin_a_save(false)?;
        self.begin_a_save(true)?;
        let mut homes = self.intake.homes;
        homes.outcome_of_the_save(true).transpose()?;
        let mut account = homes.ledger.account.clone();
        for (number, text) in self.intake.leaps.held() {
            account.skip(Skip::Held, *number, || text.clone());
        }
        let remedy = "standard input takes a trace; name a log as a file, or as /dev/stdin";
        if let Some(error) =
            account.nothing_but_bad_lines(Path::new("-"), remedy).filter(|_| ending == Ending::RanOut)
        {
            // Then the command can be put right and repeated, with any learner.
            if let Some(directory) = self.outputs.directory.as_ref().filter(|_| homes.is_empty()) {
                drop(homes);
                remove_state(directory.path());
            }
            return Err(error);
        }
        // It is shown as it stands now. The summary takes cycles that still wait as met with silence.
        homes.post(usize::MAX);
        self.outputs.live.close();
        let mut totals = homes.sum_up(ending)?;
        let arguments = self.options.hints.arguments.clone();
        totals.replayed = Some(Replayed::of(account, arguments));
        self.outputs.checkpoint(&totals, true)?;
        Ok(totals)
    }
}

type OldHomes = Vec<(u64, v2::Home)>;

/// Takes over what the first release's homes shared, if its checkpoint is there. Returns how far it had read, and them.
fn migrate(
    directory: &RunDirectory,
    homes: &mut Homes,
    options: &ReplayOptions,
) -> Result<Option<(v2::Bookmarks, OldHomes)>, Error> {
    let (migrated, notes) = directory.stream_of_version_1()?;
    for note in &notes {
        options.tell(News::Warning(note));
    }
    let Some(MigratedStream { account, declarations, bookmarks, left, homes: old_homes }) = migrated else {
        return Ok(None);
    };
    homes.ledger.account = Storable::restore(account);
    restore_declarations(&mut homes.ledger, declarations);
    homes.sums = Sums::after(Storable::restore(left));
    if let Some(state) = &mut homes.state {
        state.put_part(&bookmarks);
    }
    Ok(Some((bookmarks, old_homes)))
}
