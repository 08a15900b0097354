//! Decides which links are forbidden in a situation.
//!
//! Limits fail closed: a user or a replacement that is not on record is taken to match.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::lineage::Lineage;
use crate::assembly::{
    Assembly, Groups, Limit, LimitField, LimitSet, Link, MatchLabel, Name, Notice, Scene, Situation,
};
use crate::learn::{by_rules, by_rules_within};

const MAX_USERS: usize = 100_000;

#[derive(Default)]
pub(crate) struct Limits {
    set: Arc<LimitSet>,
    /// The names that each misspelt term is enforced on.
    near_misses: FxHashMap<(LimitField, Name), Vec<Name>>,
    pub(crate) users: IndexMap<Name, Groups, FxBuildHasher>,
    pub(crate) lineage: Lineage,
}

/// The links that are forbidden in one situation, sorted.
#[derive(Clone, Default)]
pub(crate) struct ForbiddenLinks(pub(crate) Vec<Link>);

impl Limits {
    pub(crate) fn limit_set(&self) -> &Arc<LimitSet> {
        &self.set
    }

    pub(crate) fn replace_set(&mut self, set: Arc<LimitSet>) {
        if self.set == set {
            return;
        }
        let unmatched = &set.unmatched_terms;
        self.near_misses = unmatched.iter().map(|it| ((it.field, it.term), it.near_misses.clone())).collect();
        let device_terms = set.iter().flat_map(|limit| [limit.from, limit.to]).flatten();
        self.lineage.follow(device_terms.chain(unmatched.iter().flat_map(|it| &it.near_misses).copied()));
        self.set = set;
    }

    /// Applies `notice` if it concerns limits, users or replacements.
    pub(crate) fn apply_notice(&mut self, notice: &Notice) {
        match notice {
            Notice::User(user, Some(groups))
                if self.users.len() < MAX_USERS || self.users.contains_key(user) =>
            {
                self.users.insert(*user, groups.clone());
            }
            Notice::User(user, _) => drop(self.users.swap_remove(user)),
            Notice::Replaced { heir, old } => self.lineage.add(*heir, *old),
            Notice::Limits(set) => self.replace_set(Arc::clone(set)),
            Notice::LimitsLifted(_)
            | Notice::WordsLost
            | Notice::Deployed(_)
            | Notice::Heard { .. }
            | Notice::Outage { .. } => {}
        }
    }

    /// Also records the replacements in the scene, since a limit that is declared later must hold for them.
    pub(crate) fn find_forbidden_links(&mut self, situation: &Situation) -> ForbiddenLinks {
        let scene = &situation.scene;
        for &(heir, old) in scene.heirs() {
            self.lineage.add(heir, old);
        }
        let limits: SmallVec<&Limit, 4> = self.list_limits_for(situation.user).collect();
        if limits.is_empty() {
            return ForbiddenLinks::default();
        }
        let links = scene.needs().iter().flat_map(|need| need.offers.iter().map(|offer| need.link(offer)));
        let mut forbidden: Vec<Link> =
            links.filter(|&link| limits.iter().any(|limit| self.is_covered(link, limit, scene))).collect();
        forbidden.sort_unstable();
        ForbiddenLinks(forbidden)
    }

    /// A sentence that names the first limit to forbid `link` in `situation`.
    pub(crate) fn describe_violation(&self, link: Link, situation: &Situation) -> String {
        let recipient = match situation.user {
            Some(user) if self.users.contains_key(&user) => format!("`{user}`"),
            Some(user) => format!("the undeclared user `{user}`"),
            None => "a request with no user".to_owned(),
        };
        let mut limits = self.list_limits_for(situation.user);
        let limit = limits.find(|limit| self.is_covered(link, limit, &situation.scene));
        format!("{link} was served to {recipient}, against the limit {}", limit.cloned().unwrap_or_default())
    }

    /// An absent or undeclared `user` is subject to every limit.
    fn list_limits_for(&self, user: Option<Name>) -> impl Iterator<Item = &Limit> {
        let is_user = move |term| {
            user.and_then(|user| self.users.get_key_value(&user)).is_none_or(|(&user, groups)| {
                self.is_any_spelling(LimitField::Who, term, |spelling| {
                    MatchLabel::from_user(user, groups).any(|label| label.matches(spelling))
                })
            })
        };
        self.set.iter().filter(move |limit| limit.is_for(is_user))
    }

    fn is_covered(&self, link: Link, limit: &Limit, scene: &Scene) -> bool {
        limit.covers(link, |field, name, term| {
            self.is_any_spelling(field, term, |spelling| match field {
                LimitField::Service => name.match_key() == spelling.match_key(),
                _ => scene
                    .component(name)
                    .is_none_or(|device| device.matches(spelling) || self.lineage.inherits(device, spelling)),
            })
        })
    }

    /// Whether `predicate` holds for `term`, or for a name that it is a near miss of.
    fn is_any_spelling(&self, field: LimitField, term: Name, predicate: impl Fn(Name) -> bool) -> bool {
        predicate(term)
            || self.near_misses.get(&(field, term)).is_some_and(|names| names.iter().copied().any(&predicate))
    }
}

impl ForbiddenLinks {
    pub(crate) fn contains(&self, link: Link) -> bool {
        self.0.binary_search(&link).is_ok()
    }

    /// The forbidden links of `assembly`.
    pub(crate) fn intersect(&self, assembly: &Assembly) -> impl Iterator<Item = Link> {
        assembly.links().iter().copied().filter(|&link| self.contains(link))
    }

    pub(super) fn intersects(&self, assembly: &Assembly) -> bool {
        self.intersect(assembly).next().is_some()
    }

    /// `situation`, with only the allowed links on offer.
    pub(crate) fn narrow(&self, situation: &Situation) -> Situation {
        let whole = situation.scene.whole().unwrap_or(&situation.scene);
        Situation { scene: Scene::without(whole, self.0.clone()), ..situation.clone() }
    }

    /// What the fixed rules serve within the limits, if that differs from their choice in the whole `scene`.
    pub(super) fn restrict_rules(&self, scene: &Scene) -> Option<Assembly> {
        let is_restricted = !self.0.is_empty() && self.intersects(by_rules(scene));
        is_restricted.then(|| by_rules_within(scene, &|link| !self.contains(link)))
    }
}
