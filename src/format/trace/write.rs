//! Writes what a home was served, and what it answered, as a trace.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::file::AppendedFile;
use crate::Error;
use crate::assembly::{
    Assembly, Component, Context, Declaration, Deployment, Feedback, Groups, Limit, LimitSet, Name, Notice,
    Situation, Time,
};
use crate::format::VERSION;
use crate::format::filesystem::create_private_file;

/// Each cycle is preceded by the declarations that it depends on, unless the file has them already.
pub(crate) struct TraceWriter {
    path: PathBuf,
    /// The first error, if writing has failed. It is reported at the end, since a run must not depend on it.
    output: io::Result<Output>,
    /// The lines of the record that is being written.
    buffer: Vec<u8>,
    /// The home that the next lines are about.
    home: u64,
    home_name: Option<String>,
    /// Whether every line names home 0 too. Otherwise its declarations would be read as every home's.
    has_many_homes: bool,
    /// The same for its users alone, where other homes may or may not follow.
    pub(crate) may_have_many_homes: bool,
    homes: FxHashMap<u64, HomeDeclarations>,
    written_fleet_limits: Option<Arc<[Limit]>>,
}

enum Output {
    Buffered(BufWriter<File>),
    /// Unbuffered, so that no line is waiting when the file is rotated.
    Appended(AppendedFile),
}

#[derive(Default)]
struct HomeDeclarations {
    /// Each user's groups, with whether the file has them.
    users: FxHashMap<Name, (Option<Groups>, bool)>,
    limits: Arc<LimitSet>,
    written_limits: Option<Arc<LimitSet>>,
    written_components: FxHashMap<Name, Arc<Component>>,
}

/// A cycle as the resident met it.
pub(crate) struct TracedCycle<'a> {
    pub(crate) situation: &'a Situation,
    pub(crate) served: &'a Assembly,
    pub(crate) confidence: Option<f64>,
    pub(crate) probability: Option<f64>,
    pub(crate) truth: Option<&'a Assembly>,
    pub(crate) feedback: &'a Feedback,
    /// The id by which a later line may answer it.
    pub(crate) id: Option<&'a str>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct AddressedLine<'a> {
    home: Option<serde_json::Value>,
    #[serde(flatten)]
    line: &'a WrittenLine<'a>,
}

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize)]
struct WrittenLine<'a> {
    version: Option<u32>,
    components: Option<IndexMap<Name, Option<&'a Declaration>>>,
    users: Option<IndexMap<Name, Option<&'a Groups>>>,
    limits: Option<&'a [Limit]>,
    id: Option<&'a str>,
    answers: Option<&'a str>,
    heard: Option<&'a [Name]>,
    deployed: Option<&'a str>,
    down_since: Option<Time>,
    time: Option<Time>,
    user: Option<Name>,
    context: Option<&'a Context>,
    present: Option<Vec<Name>>,
    served: Option<&'a Assembly>,
    confidence: Option<f64>,
    probability: Option<f64>,
    feedback: Option<&'static str>,
    reward: Option<f64>,
    ideal: Option<&'a Assembly>,
    truth: Option<&'a Assembly>,
}

impl TraceWriter {
    pub(crate) fn create(path: &Path) -> Result<Self, Error> {
        let file = create_private_file(path).map_err(Error::file("write", path))?;
        let mut writer = Self::new(path, Ok(Output::Buffered(BufWriter::new(file))));
        writer.write_version();
        writer.flush_buffer();
        Ok(writer)
    }

    /// Appends to the trace at `path`, and follows that path when the file is rotated.
    pub(crate) fn append(path: &Path) -> Result<Self, Error> {
        let path = std::path::absolute(path).map_err(Error::file("write", path))?;
        let mut writer = Self::new(&path, Err(io::ErrorKind::NotConnected.into())).of_many_homes();
        writer.reopen();
        writer.get_failure().map_or(Ok(writer), Err)
    }

    pub(crate) fn of_many_homes(self) -> Self {
        Self { has_many_homes: true, ..self }
    }

    fn new(path: &Path, output: io::Result<Output>) -> Self {
        Self {
            path: path.to_owned(),
            output,
            buffer: Vec::new(),
            home: 0,
            home_name: None,
            has_many_homes: false,
            may_have_many_homes: false,
            homes: FxHashMap::default(),
            written_fleet_limits: None,
        }
    }

    /// Appends to whichever file is at the path now. Every declaration is repeated when a cycle next needs it.
    pub(crate) fn reopen(&mut self) {
        self.output = AppendedFile::open(&self.path).map(Output::Appended);
        self.written_fleet_limits = None;
        for home in self.homes.values_mut() {
            home.users.values_mut().for_each(|(_, is_written)| *is_written = false);
            home.written_limits = None;
            home.written_components.clear();
        }
        self.write_version();
        self.flush_buffer();
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Makes the next lines about this home.
    pub(crate) fn select_home(&mut self, home: u64, name: Option<&str>) {
        if (home, name) != (self.home, self.home_name.as_deref()) {
            (self.home, self.home_name) = (home, name.map(str::to_owned));
        }
    }

    /// Sets the declarations of a home that has come into memory. They are written when a cycle needs them.
    pub(crate) fn load_home<'a>(
        &mut self,
        home: u64,
        users: impl IntoIterator<Item = (&'a Name, &'a Groups)>,
        limits: &Arc<LimitSet>,
    ) {
        let users = users.into_iter().map(|(&user, groups)| (user, (Some(groups.clone()), false))).collect();
        self.homes.insert(home, HomeDeclarations { users, limits: Arc::clone(limits), ..Default::default() });
    }

    /// Drops the declarations of a home that has left memory.
    pub(crate) fn unload_home(&mut self, home: u64) {
        self.homes.remove(&home);
    }

    pub(crate) fn notice(&mut self, notice: &Notice) {
        let empty = WrittenLine::default;
        match notice {
            Notice::User(user, groups) => self.write_record(|writer| {
                writer.write_user(*user, groups.as_ref());
                let users = &mut writer.get_declarations().users;
                match groups {
                    Some(groups) => users.insert(*user, (Some(groups.clone()), true)),
                    None => users.remove(user),
                };
            }),
            Notice::Limits(limits) => self.get_declarations().limits = Arc::clone(limits),
            // A replacement is written with its component. A replay derives the other two by itself.
            Notice::Replaced { .. } | Notice::LimitsLifted(_) | Notice::WordsLost => {}
            Notice::Deployed(Deployment { name, time }) => {
                self.write_single_line(&WrittenLine { deployed: Some(name), time: Some(*time), ..empty() });
            }
            &Notice::Outage { since, time } => {
                self.write_single_line(&WrittenLine { down_since: Some(since), time: Some(time), ..empty() });
            }
            Notice::Heard { time, from } => {
                self.write_single_line(&WrittenLine { heard: Some(from), time: Some(*time), ..empty() });
            }
        }
    }

    pub(crate) fn cycle(&mut self, cycle: &TracedCycle) {
        let &TracedCycle { situation, served, confidence, probability, truth, feedback, id } = cycle;
        // More digits than this say nothing, and would double the line's numbers in length.
        let confidence = confidence.map(|it| (it * 1e4).round() / 1e4);
        self.write_cycle(
            situation,
            WrittenLine { id, truth, served: Some(served), confidence, probability, ..spoken(feedback) },
        );
    }

    pub(crate) fn answer(
        &mut self,
        id: &str,
        time: Option<Time>,
        feedback: &Feedback,
        probability: Option<f64>,
    ) {
        self.write_single_line(&WrittenLine { answers: Some(id), time, probability, ..spoken(feedback) });
    }

    /// Writes a cycle that has a situation and nothing more.
    pub(crate) fn situation(&mut self, situation: &Situation) {
        self.write_cycle(situation, WrittenLine::default());
    }

    /// Lets whoever follows the file see all that has been written.
    pub(crate) fn flush(&mut self) {
        if let Ok(Output::Buffered(file)) = &mut self.output
            && let Err(error) = file.flush()
        {
            self.output = Err(error);
        }
    }

    /// The error that has stopped the writing, if any has.
    pub(crate) fn get_failure(&self) -> Option<Error> {
        let error = self.output.as_ref().err()?;
        Some(Error::file("write", &self.path)(io::Error::new(error.kind(), error.to_string())))
    }

    pub(crate) fn finish(mut self) -> Result<(), Error> {
        self.flush();
        self.get_failure().map_or(Ok(()), Err)
    }

    fn write_cycle(&mut self, situation: &Situation, line: WrittenLine) {
        let Situation { time, user, context, scene, .. } = situation;
        let present = Some(scene.components().map(|component| component.name).collect());
        let context = (!context.is_empty()).then_some(context);
        let line = WrittenLine { time: *time, user: *user, context, present, ..line };
        self.write_record(|writer| {
            writer.declare_limits();
            if let Some(user) = *user {
                writer.declare_user(user);
            }
            writer.declare_components(scene.shared_components());
            writer.write_line(&line, writer.has_many_homes);
        });
    }

    fn declare_limits(&mut self) {
        let declarations = self.get_declarations();
        let set = Arc::clone(&declarations.limits);
        let written = declarations.written_limits.replace(Arc::clone(&set));
        // Homes catch up with the fleet's list at different times, so it is compared for every cycle.
        if let Some(limits) =
            set.fleet_limits.as_ref().filter(|_| set.fleet_limits != self.written_fleet_limits)
        {
            self.written_fleet_limits = Some(Arc::clone(limits));
            self.serialize(None, &WrittenLine { limits: Some(limits), ..WrittenLine::default() });
        }
        if written.as_ref().is_some_and(|written| Arc::ptr_eq(written, &set) || *written == set) {
            return;
        }
        if set.home_limits.is_some() && written.is_none_or(|written| written.home_limits != set.home_limits) {
            self.write_line(
                &WrittenLine { limits: set.home_limits.as_deref(), ..WrittenLine::default() },
                true,
            );
        }
        self.declare_components(&set.matched_components);
        for (user, groups) in &set.matched_users {
            let (known_groups, is_written) = self.get_declarations().users.entry(*user).or_default();
            let is_current = known_groups.as_ref() == Some(groups);
            if !std::mem::replace(is_written, is_current) || !is_current {
                self.write_user(*user, Some(groups));
            }
        }
    }

    fn declare_user(&mut self, user: Name) {
        if let Some((groups, is_written @ false)) = self.get_declarations().users.get_mut(&user) {
            *is_written = true;
            let groups = groups.clone();
            self.write_user(user, groups.as_ref());
        }
    }

    fn declare_components(&mut self, components: &[Arc<Component>]) {
        let (written, mut changes) = (&mut self.get_declarations().written_components, IndexMap::new());
        for component in components {
            if written.insert(component.name, Arc::clone(component)).is_none_or(|known| known != *component) {
                let absent =
                    component.declaration.replaces.filter(|&old| components.iter().all(|it| it.name != old));
                changes.extend(absent.filter(|old| written.remove(old).is_some()).map(|old| (old, None)));
                changes.insert(component.name, Some(&component.declaration));
            }
        }
        if !changes.is_empty() {
            self.write_line(
                &WrittenLine { components: Some(changes), ..WrittenLine::default() },
                self.has_many_homes,
            );
        }
    }

    fn get_declarations(&mut self) -> &mut HomeDeclarations {
        self.homes.entry(self.home).or_default()
    }

    fn write_version(&mut self) {
        self.serialize(None, &WrittenLine { version: Some(VERSION), ..WrittenLine::default() });
    }

    fn write_user(&mut self, user: Name, groups: Option<&Groups>) {
        let line = WrittenLine { users: Some(IndexMap::from([(user, groups)])), ..WrittenLine::default() };
        self.write_line(&line, self.has_many_homes || self.may_have_many_homes);
    }

    fn write_single_line(&mut self, line: &WrittenLine) {
        self.write_record(|writer| writer.write_line(line, writer.has_many_homes));
    }

    /// Writes the lines that `render` adds to the buffer. After a rotation it renders them again, for the new file.
    fn write_record(&mut self, render: impl Fn(&mut Self)) {
        render(self);
        while !self.flush_buffer() {
            self.reopen();
            render(self);
        }
    }

    /// Returns false if the buffer was discarded because the file has been rotated.
    fn flush_buffer(&mut self) -> bool {
        let result = match &mut self.output {
            Ok(Output::Buffered(file)) => file.write_all(&self.buffer).map(|()| true),
            Ok(Output::Appended(file)) => file.append_unless_rotated(&self.path, &self.buffer),
            Err(_) => Ok(true),
        };
        self.buffer.clear();
        result.unwrap_or_else(|error| {
            self.output = Err(error);
            true
        })
    }

    fn write_line(&mut self, line: &WrittenLine, names_home_zero: bool) {
        let name = self.home_name.as_deref().map(Into::into);
        self.serialize(name.or((self.home != 0 || names_home_zero).then(|| self.home.into())), line);
    }

    fn serialize(&mut self, home: Option<serde_json::Value>, line: &WrittenLine) {
        serde_json::to_writer(&mut self.buffer, &AddressedLine { home, line })
            .expect("a line has only text for keys");
        self.buffer.push(b'\n');
    }
}

fn spoken(feedback: &Feedback) -> WrittenLine<'_> {
    match feedback {
        Feedback::Modify(ideal) => WrittenLine { ideal: Some(ideal), ..WrittenLine::default() },
        &Feedback::Reward(reward) => WrittenLine { reward: Some(reward), ..WrittenLine::default() },
        Feedback::Silence => WrittenLine::default(),
        Feedback::Accept | Feedback::Reject => {
            WrittenLine { feedback: Some(feedback.word()), ..WrittenLine::default() }
        }
    }
}
