//! Devices and apps, and the services that they provide and require.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Name;

/// A device or app.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Component {
    /// Unique within a home.
    pub name: Name,
    /// What it is and does.
    pub declaration: Declaration,
}

/// What a component is and does, as files and the learner protocol spell it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Declaration {
    /// What sort of thing it is, such as `lamp`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Name>,
    /// The services that it offers to others.
    pub provides: Vec<Name>,
    /// The services that it can use.
    pub requires: Vec<Name>,
    /// How many links a service takes, where that is not one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub capacity: BTreeMap<Name, u32>,
    /// The earlier component that this one stands in for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Name>,
}

impl Component {
    /// A component that provides and requires these services, with one link for each.
    pub fn new(name: &str, provides: &[&str], requires: &[&str]) -> Self {
        let names = |texts: &[&str]| texts.iter().copied().map(Name::new).collect();
        let declaration =
            Declaration { provides: names(provides), requires: names(requires), ..Declaration::default() };
        Self { name: Name::new(name), declaration }
    }

    /// How many links this component takes for `service`.
    pub fn capacity(&self, service: Name) -> u32 {
        self.declaration.capacity.get(&service).copied().unwrap_or(1)
    }

    /// Whether a limit's `term` matches its name, its kind, or the name of the component that it replaces.
    pub(crate) fn matches(&self, term: Name) -> bool {
        let names = [Some(self.name), self.declaration.kind, self.declaration.replaces];
        names.into_iter().flatten().any(|name| name.match_key() == term.match_key())
    }
}

impl Declaration {
    /// What is wrong with this declaration on its own, and the remedy.
    pub(crate) fn fault(&self) -> Option<(String, &'static str)> {
        const MAX_SERVICES: usize = 64;
        for services in [&self.provides, &self.requires] {
            if services.len() > MAX_SERVICES {
                return Some((format!("it lists more than {MAX_SERVICES} services"), "split the component"));
            }
            if let Some(at) = (1..services.len()).find(|&at| services[..at].contains(&services[at])) {
                let cause = format!("service `{}` is listed twice", services[at]);
                return Some((cause, "list it once, and give `capacity` for more links"));
            }
        }
        self.capacity.iter().find_map(|(service, &links)| {
            if !self.provides.contains(service) && !self.requires.contains(service) {
                let cause = format!("`capacity` names `{service}`, which it neither provides nor requires");
                Some((cause, "name one of its services"))
            } else {
                (links == 0).then(|| (format!("the capacity of `{service}` is 0"), "give 1 or more"))
            }
        })
    }
}
