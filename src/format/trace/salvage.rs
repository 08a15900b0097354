//! Reads the `limits` and `users` of a bad line at their strictest, so that skipping the line lifts no limit.

use serde::Deserialize;
use serde_json::Value;

use super::declare::{MAX_LIMITS, MAX_USERS, ScopeEditor};
use super::{HomeLedger, Label, Ledger};
use crate::assembly::{Groups, HomeId, Limit, Name};

pub(crate) struct Salvage {
    pub(crate) home: Option<HomeId>,
    /// A list that cannot be read is one limit on every link.
    limits: Vec<Limit>,
    /// The groups are `None` if they are null or cannot be read.
    users: Vec<(Name, Option<Groups>)>,
}

impl Salvage {
    /// `None` if the line has neither key, or if its home cannot be read.
    pub(super) fn from_line(line: &Value) -> Option<Self> {
        let home =
            Option::<Label>::deserialize(&line["home"]).ok()?.map(Label::into_home).transpose().ok()?;
        let limits = Option::deserialize(&line["limits"])
            .map_or_else(|_| vec![Limit::new()], Option::unwrap_or_default);
        let read_user =
            |(user, groups): (&String, _)| Some((Name::parse(user).ok()?, Groups::deserialize(groups).ok()));
        let users: Vec<_> = line["users"].as_object().into_iter().flatten().filter_map(read_user).collect();
        (!limits.is_empty() || !users.is_empty()).then_some(Self { home, limits, users })
    }
}

impl Ledger {
    /// Adds the line's limits to those in force, and makes each user that it would have changed count as undeclared.
    pub(crate) fn salvage(&mut self, Salvage { home: id, limits, users }: Salvage, home: &mut HomeLedger) {
        let mut editor = ScopeEditor { ledger: self, id: id.as_ref(), home };
        editor.admit_home();
        if !limits.is_empty() {
            let current = editor.scope().limits();
            let added = limits.into_iter().filter(|limit| !current.contains(limit));
            let merged: Vec<Limit> = current.iter().cloned().chain(added).take(MAX_LIMITS + 1).collect();
            editor.set_limits(if merged.len() > MAX_LIMITS { vec![Limit::new()] } else { merged });
        }
        for (user, groups) in users {
            let scope = editor.scope();
            let has_room = scope.users.len() < MAX_USERS || scope.users.contains_key(&user);
            if has_room && (groups.is_none() || scope.find_user(user, None) != groups.as_ref()) {
                editor.set_user(user, Some(None));
            }
        }
    }
}
