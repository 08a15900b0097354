//! What has been declared for one home, or for all.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::Redeclaration;
use super::vocabulary::Vocabulary;
use crate::assembly::{Component, Groups, Limit, LimitField, MatchLabel, Name};

const MAX_RETIRED: usize = 10_000;

/// A home's own user or component hides the fleet's of the same name. Both scopes' limits apply.
#[derive(Default)]
pub(crate) struct Scope {
    pub(crate) components: Components,
    /// Each with the ledger's serial number when it last changed. The groups are `None` after a bad line has named the
    /// user, who then counts as undeclared.
    pub(crate) users: IndexMap<Name, (u64, Option<Groups>), FxBuildHasher>,
    pub(crate) limits: Option<Arc<[Limit]>>,
    /// Each heir, with what it replaced.
    pub(crate) replacements: IndexSet<(Name, Name), FxBuildHasher>,
    /// Derived from the other fields.
    pub(crate) vocabulary: Vocabulary,
}

#[derive(Default)]
pub(crate) struct Components {
    declared: IndexMap<Name, Arc<Component>, FxBuildHasher>,
    /// A hash of those, whatever their order.
    key: u64,
    /// The last to be retired, each with its kind, the newest first. A replacement may come later and need it.
    pub(crate) retired: VecDeque<(Name, Name)>,
}

impl Scope {
    pub(super) fn limits(&self) -> &[Limit] {
        self.limits.as_deref().unwrap_or_default()
    }

    /// The groups of `user` in this scope, or in `parent` if this one does not have the name.
    pub(super) fn find_user<'a>(&'a self, user: Name, parent: Option<&'a Self>) -> Option<&'a Groups> {
        self.users.get(&user).or_else(|| parent?.users.get(&user))?.1.as_ref()
    }

    pub(super) fn find_component<'a>(
        &'a self,
        name: Name,
        parent: Option<&'a Self>,
    ) -> Option<&'a Arc<Component>> {
        self.components.get(name).or_else(|| parent?.components.get(name))
    }

    /// A component whose name or kind is `label`, in any spelling.
    pub(super) fn find_component_by_label(&self, label: Name) -> Option<&Arc<Component>> {
        let mut fields = [LimitField::To, LimitField::From].into_iter();
        self.components.get(fields.find_map(|field| self.vocabulary.find_subject(field, label))?)
    }

    /// Whether this home's scope has its own declaration of the subject of a `change` in the fleet's.
    pub(super) fn hides(&self, change: &Redeclaration) -> bool {
        match change.is_user {
            true => self.users.contains_key(&change.subject),
            false => self.components.get(change.subject).is_some(),
        }
    }

    /// Rebuilds `vocabulary` after the other fields have been restored.
    pub(crate) fn index_labels(&mut self) {
        let vocabulary = &mut self.vocabulary;
        for (&user, groups) in
            self.users.iter().filter_map(|(user, (_, groups))| Some((user, groups.as_ref()?)))
        {
            MatchLabel::from_user(user, groups).for_each(|label| vocabulary.add(label, user));
        }
        for component in self.components.iter() {
            MatchLabel::from_component(component).for_each(|label| vocabulary.add(label, component.name));
        }
        for &(heir, old) in &self.replacements {
            MatchLabel::from_replaced(old).into_iter().for_each(|label| vocabulary.add(label, heir));
        }
    }
}

impl Components {
    pub(super) fn get(&self, name: Name) -> Option<&Arc<Component>> {
        self.declared.get(&name)
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &Arc<Component>> + Clone {
        self.declared.values()
    }

    pub(super) fn key(&self) -> u64 {
        self.key
    }

    pub(crate) fn declare(&mut self, component: Arc<Component>) {
        self.key ^= key_of(&component);
        if let Some(old) = self.declared.insert(component.name, component) {
            self.key ^= key_of(&old);
        }
    }

    pub(super) fn retire(&mut self, name: Name) {
        let Some(old) = self.declared.swap_remove(&name) else { return };
        self.key ^= key_of(&old);
        if let Some(kind) = old.declaration.kind {
            self.retired.truncate(MAX_RETIRED - 1);
            self.retired.push_front((name, kind));
        }
    }

    pub(super) fn kind_of_the_retired(&self, name: Name) -> Option<Name> {
        self.retired
            .iter()
            .find(|&&(device, _)| device.match_key() == name.match_key())
            .map(|&(_, kind)| kind)
    }
}

pub(super) fn key_of(component: &Component) -> u64 {
    Xxh3DefaultBuilder.hash_one(component)
}
