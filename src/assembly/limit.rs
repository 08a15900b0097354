//! Links that must never be served, whatever a learner says.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Component, Groups, LimitField, Link, Name};

/// Forbids the links that match every term that is given, regardless of case, padding and Unicode form.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limit {
    /// A resident's name, or one of their groups, such as `child` or `age=child`.
    pub(crate) who: Option<Name>,
    /// The requirer's name or kind.
    pub(crate) from: Option<Name>,
    /// The provider's name or kind.
    pub(crate) to: Option<Name>,
    pub(crate) service: Option<Name>,
}

/// The limits in force in one home, resolved against the names that are declared there.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LimitSet {
    /// Each list is `None` if it was never declared. Both lists apply.
    pub(crate) fleet_limits: Option<Arc<[Limit]>>,
    pub(crate) home_limits: Option<Arc<[Limit]>>,
    pub(crate) unmatched_terms: Vec<UnmatchedTerm>,
    /// One declaration for each matched term. A trace repeats these, so that its replay resolves the terms alike.
    pub(crate) matched_components: Vec<Arc<Component>>,
    pub(crate) matched_users: Vec<(Name, Groups)>,
}

/// A term that matches nothing declared in a home.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct UnmatchedTerm {
    pub(crate) field: LimitField,
    pub(crate) term: Name,
    /// The declared names that it is enforced on instead.
    pub(crate) near_misses: Vec<Name>,
    /// Whether this home raises its alert. A term of the fleet's list is reported once, and not by every home.
    pub(crate) is_reported: bool,
}

impl LimitSet {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Limit> {
        self.fleet_limits.iter().chain(&self.home_limits).flat_map(|limits| limits.iter())
    }
}

impl fmt::Display for UnmatchedTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}: {}` in a limit matches nothing that is declared", self.field, self.term)?;
        let names: Vec<String> = self.near_misses.iter().take(8).map(Name::to_string).collect();
        if names.is_empty() { Ok(()) } else { write!(f, ", and is enforced on `{}`", names.join("`, `")) }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms: Vec<String> = self.terms().map(|(field, term)| format!("{field}: {term}")).collect();
        write!(f, "{{{}}}", terms.join(", "))
    }
}

impl Limit {
    /// A limit on every link, for everyone. The other methods narrow it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only for the resident with this name, or for those in this group, such as `child` or `age=child`.
    ///
    /// A request with no user, or with one who is not declared, is subject to it too.
    pub fn who(self, who: &str) -> Self {
        Self { who: Some(Name::new(who)), ..self }
    }

    /// Only from the requirer with this name, or from those of this kind.
    pub fn from(self, requirer: &str) -> Self {
        Self { from: Some(Name::new(requirer)), ..self }
    }

    /// Only to the provider with this name, or to those of this kind.
    pub fn to(self, provider: &str) -> Self {
        Self { to: Some(Name::new(provider)), ..self }
    }

    /// Only for this service.
    pub fn service(self, service: &str) -> Self {
        Self { service: Some(Name::new(service)), ..self }
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = (LimitField, Name)> + use<> {
        use LimitField::{From, Service, To, Who};
        let fields = [(Who, self.who), (From, self.from), (To, self.to), (Service, self.service)];
        fields.into_iter().filter_map(|(field, term)| Some((field, term?)))
    }

    /// Whether it is for this user, given the words that they answer to.
    pub(crate) fn is_for(&self, is_user: impl FnOnce(Name) -> bool) -> bool {
        self.who.is_none_or(is_user)
    }

    /// Whether it covers `link`. `is_match` is given a field, the link's name in that field, and the limit's term.
    pub(crate) fn covers(&self, link: Link, is_match: impl Fn(LimitField, Name, Name) -> bool) -> bool {
        self.service.is_none_or(|term| is_match(LimitField::Service, link.service, term))
            && self.to.is_none_or(|term| is_match(LimitField::To, link.to, term))
            && self.from.is_none_or(|term| is_match(LimitField::From, link.from, term))
    }
}
