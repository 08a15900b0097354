//! What a product tells its guard: what there is, and what is wanted now.

use indexmap::IndexMap;

use crate::assembly::{Component, Context, Declaration, Groups, HomeId, Limit, Name, Time, Value};

/// Components, users and limits, for one home or for all.
///
/// Declaring a name again replaces it. A home's own component or user hides a shared one of the same name. The
/// limits for all homes and a home's own both apply.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    pub(crate) home: Option<HomeId>,
    pub(crate) components: IndexMap<Name, Option<Declaration>>,
    pub(crate) users: IndexMap<Name, Option<Groups>>,
    pub(crate) limits: Option<Vec<Limit>>,
}

/// A request for a decision.
#[derive(Clone, Debug)]
pub struct Request {
    pub(super) home: HomeId,
    pub(super) time: Option<Time>,
    pub(super) present: Vec<String>,
    user: Option<String>,
    context: Vec<(String, Reading)>,
}

/// A value of the context. Its text is interned only once it is known whose budget that comes from.
#[derive(Clone, Debug)]
enum Reading {
    Word(String),
    Other(Value),
}

impl Declarations {
    /// For every home, those that are yet to come too.
    pub fn for_all() -> Self {
        Self::default()
    }

    /// For one home.
    pub fn for_home(home: impl Into<HomeId>) -> Self {
        Self { home: Some(home.into()), ..Self::default() }
    }

    /// Declares a component.
    pub fn component(mut self, component: Component) -> Self {
        self.components.insert(component.name, Some(component.declaration));
        self
    }

    /// Takes a component away.
    pub fn retire_component(mut self, name: &str) -> Self {
        self.components.insert(Name::new(name), None);
        self
    }

    /// Declares a user with their groups, such as `("age", "child")`. Limits and the monitors of bias go by those.
    pub fn user(mut self, name: &str, groups: &[(&str, &str)]) -> Self {
        let groups = groups.iter().map(|&(attribute, group)| (Name::new(attribute), Name::new(group)));
        self.users.insert(Name::new(name), Some(groups.collect()));
        self
    }

    /// Says that a user has left. Like anyone undeclared, they are then subject to every limit that has a `who`.
    pub fn retire_user(mut self, name: &str) -> Self {
        self.users.insert(Name::new(name), None);
        self
    }

    /// The links that are never served from now on. These replace the earlier list of the same home, or the one for all.
    pub fn limits(self, limits: impl IntoIterator<Item = Limit>) -> Self {
        Self { limits: Some(limits.into_iter().collect()), ..self }
    }

    /// A name that was made in code may be longer than any that can be read back from the state.
    pub(super) fn check_names(&self) -> Result<(), String> {
        let in_components = self
            .components
            .values()
            .flatten()
            .flat_map(|it| it.provides.iter().chain(&it.requires).chain(&it.kind).chain(&it.replaces));
        let in_groups =
            self.users.values().flatten().flatten().flat_map(|(attribute, group)| [attribute, group]);
        let in_limits =
            self.limits.iter().flatten().flat_map(|it| [&it.who, &it.from, &it.to, &it.service]).flatten();
        let mut names = self
            .components
            .keys()
            .chain(self.users.keys())
            .chain(in_components)
            .chain(in_groups)
            .chain(in_limits);
        names.try_for_each(|name| Name::check_length(name.as_str()))
    }
}

impl Request {
    /// A request among the declared components with these names, in home number 0, made now.
    pub fn new(present: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let present = present.into_iter().map(Into::into).collect();
        Self { home: HomeId::default(), time: None, present, user: None, context: Vec::new() }
    }

    /// In this home, by its name or its number. A home begins with its first request or declaration.
    pub fn home(self, home: impl Into<HomeId>) -> Self {
        Self { home: home.into(), ..self }
    }

    /// From this user.
    pub fn user(self, user: impl Into<String>) -> Self {
        Self { user: Some(user.into()), ..self }
    }

    /// At this time, whose offset should be the home's. Otherwise it is the machine's time and zone.
    pub fn at(self, time: Time) -> Self {
        Self { time: Some(time), ..self }
    }

    /// With a word in its context, such as the room.
    pub fn word(self, field: impl Into<String>, word: impl Into<String>) -> Self {
        self.with(field.into(), Reading::Word(word.into()))
    }

    /// With a number in its context. One that is not finite is taken as missing.
    pub fn number(self, field: impl Into<String>, number: f64) -> Self {
        self.with(field.into(), Reading::Other(Value::Number(number)))
    }

    /// With true or false in its context.
    pub fn flag(self, field: impl Into<String>, flag: bool) -> Self {
        self.with(field.into(), Reading::Other(Value::Flag(flag)))
    }

    /// Its user and its context, as names.
    pub(super) fn intern(&self) -> Result<(Option<Name>, Context), String> {
        if self.context.len() > Context::MAX_FIELDS {
            return Err(format!("the context has more than {} fields", Context::MAX_FIELDS));
        }
        let name = |text: &str| Name::check_length(text).and_then(|()| Name::parse(text));
        let field = |(field, reading): &(String, Reading)| match reading {
            Reading::Word(word) => {
                Ok((name(field)?, Name::check_length(word).and_then(|()| Value::parse_word(word))?))
            }
            Reading::Other(value) => Ok((name(field)?, *value)),
        };
        let context = self.context.iter().map(field).collect::<Result<_, String>>()?;
        Ok((self.user.as_deref().map(name).transpose()?, context))
    }

    fn with(mut self, field: String, reading: Reading) -> Self {
        self.context.push((field, reading));
        self
    }
}
