//! Applies a line's `limits`, `users` and `components` to the ledger, all or nothing.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::audit::Redeclaration;
use super::{HomeLedger, Ledger, Line, Scope};
use crate::assembly::{Component, Declaration, Entry, Groups, HomeId, Limit, MatchLabel, Name, Notice};
use crate::format::fault::{Fault, at};
use crate::guard::MAX_REPLACEMENTS;

/// Each of these is for one scope: a home's, or the fleet's.
const MAX_COMPONENTS: usize = 500_000;
pub(super) const MAX_USERS: usize = 500_000;
pub(super) const MAX_LIMITS: usize = 1_000;
const MAX_GROUPS: usize = 64;

/// Edits the scope of the home `id`, or the fleet's if that is `None`. An edit that changes nothing is skipped.
pub(super) struct ScopeEditor<'a> {
    pub(super) ledger: &'a mut Ledger,
    pub(super) id: Option<&'a HomeId>,
    pub(super) home: &'a mut HomeLedger,
}

impl ScopeEditor<'_> {
    /// Takes the declarations out of `line`. If any is invalid, none is applied.
    pub(super) fn apply_declarations(&mut self, line: &mut Line) -> Result<(), Fault> {
        if line.limits.is_none() && line.users.is_none() && line.components.is_none() {
            return Ok(());
        }
        let (users, components) =
            (line.users.take().unwrap_or_default(), line.components.take().unwrap_or_default());
        self.validate(line.limits.as_deref().unwrap_or_default(), &users, &components)?;
        self.admit_home();
        if let Some(limits) = line.limits.take() {
            self.set_limits(limits);
        }
        let mut redeclarations = Vec::new();
        for (user, groups) in users {
            redeclarations.extend(self.set_user(user, groups.map(Some)));
        }
        for (heir, old) in self.list_replacements(&components) {
            self.add_replacement(heir, old);
        }
        for (name, declaration) in components {
            redeclarations.extend(self.set_component(name, declaration));
        }
        redeclarations.into_iter().for_each(|change| self.report_redeclaration(change));
        Ok(())
    }

    pub(super) fn admit_home(&mut self) {
        if let Some(id) = self.id {
            self.ledger.admit(id, self.home);
        }
    }

    pub(super) fn scope(&self) -> &Scope {
        if self.id.is_some() { &self.home.own } else { &self.ledger.shared }
    }

    pub(super) fn set_limits(&mut self, limits: Vec<Limit>) {
        if self.scope().limits.as_deref() != Some(&limits) {
            if self.id.is_none() {
                self.ledger.audit.retain_reports(&limits);
            }
            self.begin_change().limits = Some(limits.into());
        }
    }

    /// An `entry` of `None` removes the user, and one of `Some(None)` makes them count as undeclared.
    pub(super) fn set_user(&mut self, user: Name, entry: Option<Option<Groups>>) -> Option<Redeclaration> {
        let previous = self.scope().users.get(&user).map(|(_, groups)| groups.clone());
        if previous == entry {
            return None;
        }
        let old_groups = self.scope().find_user(user, self.parent()).cloned();
        let groups = entry.clone().flatten();
        self.begin_change();
        let serial = self.ledger.serial;
        let users = &mut self.scope_mut().users;
        match entry {
            Some(groups) => users.insert(user, (serial, groups)),
            None => users.swap_remove(&user),
        };
        let previous = previous.flatten();
        let [removed, added] = [&previous, &groups]
            .map(|groups| groups.iter().flat_map(|groups| MatchLabel::from_user(user, groups)));
        self.replace_labels(user, removed, added);
        if self.id.is_some() {
            self.home.known_fleet_users.swap_remove(&user);
        }
        self.notify_home(Notice::User(user, groups));
        Redeclaration::new(user, true, old_groups?, self.scope().find_user(user, self.parent())?.clone())
    }

    fn set_component(&mut self, name: Name, declaration: Option<Declaration>) -> Option<Redeclaration> {
        let previous = self.scope().components.get(name).cloned();
        if previous.as_ref().map(|component| &component.declaration) == declaration.as_ref() {
            return None;
        }
        let is_without_kind =
            declaration.as_ref().is_some_and(|it| it.kind.is_none() && it.replaces.is_none());
        let find_retired = || Some(Groups::from([("kind".into(), self.find_retired_kind(name)?)]));
        let old_kind = self.get_kind_as_groups(name).or_else(|| is_without_kind.then(find_retired)?);
        let component =
            declaration.map(|declaration| self.ledger.scenes.share(Component { name, declaration }));
        let components = &mut self.begin_change().components;
        match component.clone() {
            Some(component) => components.declare(component),
            None => components.retire(name),
        }
        let [removed, added] = [&previous, &component]
            .map(|component| component.as_deref().into_iter().flat_map(MatchLabel::from_component));
        self.replace_labels(name, removed, added);
        Redeclaration::new(name, false, old_kind?, self.get_kind_as_groups(name)?)
    }

    /// Past `MAX_REPLACEMENTS`, the guard takes any replacement to match.
    fn add_replacement(&mut self, heir: Name, old: Name) {
        let replacements = &self.scope().replacements;
        if replacements.len() < MAX_REPLACEMENTS && !replacements.contains(&(heir, old)) {
            self.begin_change().replacements.insert((heir, old));
            self.replace_labels(heir, [], MatchLabel::from_replaced(old));
            self.notify_home(Notice::Replaced { heir, old });
        }
    }

    fn validate(
        &self,
        limits: &[Limit],
        users: &IndexMap<Name, Option<Groups>>,
        components: &IndexMap<Name, Option<Declaration>>,
    ) -> Result<(), Fault> {
        let scope = self.scope();
        check_count(limits.len(), MAX_LIMITS, "limits", "limit by kind or by group")?;
        for groups in users.values().flatten() {
            check_count(groups.len(), MAX_GROUPS, "groups for one user", "keep those that matter")?;
        }
        for (name, declaration) in components {
            if let Some((cause, remedy)) = declaration.as_ref().and_then(Declaration::fault) {
                return Err(Fault::new(at![], format!("in `{name}`: {cause}"), remedy));
            }
        }
        let user_count = count_after(scope.users.len(), users, |user| scope.users.contains_key(&user));
        check_count(user_count, MAX_USERS, "users", "retire old ones with null")?;
        let component_count = count_after(scope.components.iter().len(), components, |name| {
            scope.components.get(name).is_some()
        });
        check_count(component_count, MAX_COMPONENTS, "components", "retire old ones with null")
    }

    /// Each heir, with what it replaces. One that has no kind of its own is also heir to the old one's kind.
    ///
    /// A scene would not show them all, since a device in the middle of a line need never be present.
    fn list_replacements(&self, components: &IndexMap<Name, Option<Declaration>>) -> Vec<(Name, Name)> {
        let declarations_by_key: FxHashMap<u64, &Declaration> =
            components.iter().filter_map(|(name, it)| Some((name.match_key(), it.as_ref()?))).collect();
        let find_kind = |name: Name| {
            let declared = components.get(&name).and_then(Option::as_ref);
            let earlier = || self.scope().find_component(name, self.parent()).map(|it| &it.declaration);
            let respelled = || {
                let mut scopes = [self.scope()].into_iter().chain(self.parent());
                let in_line = declarations_by_key.get(&name.match_key()).copied();
                in_line.or_else(|| {
                    scopes.find_map(|scope| Some(&scope.find_component_by_label(name)?.declaration))
                })
            };
            let declaration = declared.or_else(earlier).or_else(respelled);
            declaration.map_or_else(|| self.find_retired_kind(name), |declaration| declaration.kind)
        };
        let mut replacements = Vec::new();
        for (&heir, declaration) in components {
            let Some(&Declaration { replaces: Some(old), kind, .. }) = declaration.as_ref() else { continue };
            replacements.push((heir, old));
            if kind.is_none() {
                replacements.extend(find_kind(old).map(|kind| (heir, kind)));
            }
        }
        replacements
    }

    fn find_retired_kind(&self, name: Name) -> Option<Name> {
        [self.scope()].into_iter().chain(self.parent()).find_map(|it| it.components.kind_of_the_retired(name))
    }

    /// `None` if there is no such component.
    fn get_kind_as_groups(&self, name: Name) -> Option<Groups> {
        let component = self.scope().find_component(name, self.parent())?;
        Some(component.declaration.kind.map(|kind| ("kind".into(), kind)).into_iter().collect())
    }

    fn report_redeclaration(&mut self, change: Redeclaration) {
        let (Ledger { shared, audit, serial, .. }, own) = (&mut *self.ledger, &self.home.own);
        if self.id.is_none() {
            return audit.record_redeclaration(*serial, change, shared);
        }
        if let Some(lifted) =
            change.find_lifted_limits(shared.limits().iter().chain(own.limits()), &[own, shared])
        {
            self.notify_home(Notice::LimitsLifted(lifted));
        }
    }

    fn replace_labels(
        &mut self,
        subject: Name,
        removed: impl IntoIterator<Item = MatchLabel>,
        added: impl IntoIterator<Item = MatchLabel>,
    ) {
        for label in added {
            self.scope_mut().vocabulary.add(label, subject);
            if self.id.is_some() {
                self.ledger.audit.add_label(label.field, label.key);
            }
        }
        for label in removed {
            self.scope_mut().vocabulary.remove(label);
            if self.id.is_some() {
                self.ledger.audit.remove_label(label, 1);
            }
        }
    }

    /// Counts a change, and returns the scope to make it in.
    fn begin_change(&mut self) -> &mut Scope {
        self.ledger.change_count += 1;
        self.ledger.serial += u64::from(self.id.is_none());
        (self.home.resolved_revision, self.home.has_unsaved_declarations) = (None, true);
        self.scope_mut()
    }

    fn scope_mut(&mut self) -> &mut Scope {
        if self.id.is_some() { &mut self.home.own } else { &mut self.ledger.shared }
    }

    fn parent(&self) -> Option<&Scope> {
        self.id.map(|_| &self.ledger.shared)
    }

    /// A change to the fleet's scope reaches each home later, in [`Ledger::admit`].
    fn notify_home(&mut self, notice: Notice) {
        self.ledger.ready.extend(self.id.map(|_| Entry::Notice(notice)));
    }
}

/// The size of a map of `count` entries after `changes`, in which `None` removes a name.
fn count_after<T>(
    count: usize,
    changes: &IndexMap<Name, Option<T>>,
    contains: impl Fn(Name) -> bool,
) -> usize {
    count + changes.values().flatten().count() - changes.keys().filter(|&&name| contains(name)).count()
}

fn check_count(count: usize, max_count: usize, noun: &str, remedy: &str) -> Result<(), Fault> {
    if count > max_count {
        return Err(Fault::new(at![], format!("there are more than {max_count} {noun}"), remedy));
    }
    Ok(())
}
