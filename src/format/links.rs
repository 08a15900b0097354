//! Links and lists of components as files spell them, resolved against what is declared.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::fault::{Fault, at};
use crate::assembly::{Assembly, Component, InvalidLink, Link, Name, Scene};
use crate::words::did_you_mean;

const MAX_LINKS: usize = 50_000;

/// A link: in full, or as `requirer -> provider` when just one service fits.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum LinkSpec {
    Arrow(String),
    Full(Link),
}

impl LinkSpec {
    /// The short spelling of `link` if that is clear in `scene`, and otherwise the full one.
    pub(super) fn spell(link: Link, scene: &Scene) -> Self {
        let arrow = Self::Arrow(format!("{} -> {}", link.from.as_str(), link.to.as_str()));
        if arrow.resolve(scene) == Ok(link) { arrow } else { Self::Full(link) }
    }

    pub(crate) fn resolve(&self, scene: &Scene) -> Result<Link, Fault> {
        let text = match self {
            Self::Arrow(text) => text,
            Self::Full(link) => {
                return scene
                    .validate(&Assembly::from_iter([*link]))
                    .map(|()| *link)
                    .map_err(|why| explain(&why, scene));
            }
        };
        let find = |name: &str| {
            scene.components().find(|it| it.name.as_str() == name || it.name.as_str() == name.trim())
        };
        // A name may itself hold an arrow, so every arrow is tried.
        let splits = || {
            ["->", "→"]
                .into_iter()
                .flat_map(|arrow| text.match_indices(arrow))
                .map(|(at, arrow)| (&text[..at], &text[at + arrow.len()..]))
        };
        let Some((from, to)) = splits().find_map(|(from, to)| find(from).zip(find(to))) else {
            let Some((from, to)) = splits().next() else {
                return Err(Fault::new(
                    at![],
                    format!("`{text:.80}` is not a link"),
                    "write it as \"Requirer -> Provider\"",
                ));
            };
            return Err(absent(if find(from).is_none() { from } else { to }.trim(), scene));
        };
        let mut services = shared_services(from, to);
        match (services.next(), services.next()) {
            (Some(service), None) => Ok(Link { from: from.name, to: to.name, service }),
            (Some(first), Some(second)) => {
                let remedy = format!(
                    r#"write {{"from": "{}", "to": "{}", "service": "{first}"}}"#,
                    from.name, to.name
                );
                Err(Fault::new(at![], format!("`{text}` could be for `{first}` or for `{second}`"), remedy))
            }
            (None, _) => Err(Fault::new(
                at![],
                format!("`{}` provides nothing that `{}` requires", to.name, from.name),
                unfit_remedy(from, to),
            )),
        }
    }
}

pub(super) fn spell_assembly(assembly: &Assembly, scene: &Scene) -> Vec<LinkSpec> {
    assembly.links().iter().map(|&link| LinkSpec::spell(link, scene)).collect()
}

pub(super) fn resolve_assembly(links: &[LinkSpec], scene: &Scene) -> Result<Assembly, Fault> {
    // Links in full need only be checked together. One by one is for telling which is at fault.
    let full = links.iter().map(|link| if let LinkSpec::Full(link) = link { Some(*link) } else { None });
    if let Some(assembly) = full.collect::<Option<Assembly>>().filter(|it| scene.validate(it).is_ok()) {
        return Ok(assembly);
    }
    let resolve =
        |(index, link): (usize, &LinkSpec)| link.resolve(scene).map_err(|fault| fault.within(at![index]));
    let assembly = links.iter().enumerate().map(resolve).collect::<Result<Assembly, Fault>>()?;
    scene.validate(&assembly).map(|()| assembly).map_err(|why| explain(&why, scene))
}

/// The scene of the components that are `present`, each found by `look_up` among those `declared`.
pub(crate) fn resolve_scene<'a>(
    present: &[Name],
    look_up: impl Fn(Name) -> Option<Arc<Component>>,
    declared: impl Iterator<Item = &'a Name> + Clone,
) -> Result<Scene, Vec<Fault>> {
    if present.len() > Scene::MAX_COMPONENTS {
        let cause = format!("more than {} components are present", Scene::MAX_COMPONENTS);
        return Err(vec![Fault::new(at![], cause, "list only those that are within reach")]);
    }
    let (mut components, mut faults) = (Vec::new(), Vec::new());
    for (index, &name) in present.iter().enumerate() {
        match look_up(name) {
            _ if present[..index].contains(&name) => {
                faults.push(Fault::new(at![index], format!("`{name}` is present twice"), "list it once"))
            }
            Some(component) => components.push(component),
            None if faults.len() < 5 => faults.push(Fault::unknown(
                at![index],
                "component",
                name.as_str(),
                declared.clone().map(|it| it.as_str()),
            )),
            None => {}
        }
    }
    if possible_links(&components) > MAX_LINKS {
        let cause = format!("more than {MAX_LINKS} links fit among the components present");
        faults.push(Fault::new(at![], cause, "list only those that are within reach"));
    }
    if faults.is_empty() { Ok(Scene::new(components)) } else { Err(faults) }
}

fn possible_links(components: &[Arc<Component>]) -> usize {
    let mut providers = rustc_hash::FxHashMap::<Name, usize>::default();
    for &service in components.iter().flat_map(|it| &it.declaration.provides) {
        *providers.entry(service).or_default() += 1;
    }
    components
        .iter()
        .flat_map(|it| &it.declaration.requires)
        .filter_map(|service| providers.get(service))
        .sum()
}

fn shared_services<'a>(from: &'a Component, to: &'a Component) -> impl Iterator<Item = Name> + 'a {
    from.declaration
        .requires
        .iter()
        .copied()
        .filter(move |service| from.name != to.name && to.declaration.provides.contains(service))
}

fn unfit_remedy(from: &Component, to: &Component) -> String {
    match (shared_services(from, to).next(), shared_services(to, from).next()) {
        (Some(service), _) => format!("the service that fits is `{service}`"),
        (None, Some(_)) => {
            format!("a link goes from requirer to provider; did you mean `{} -> {}`?", to.name, from.name)
        }
        (None, None) => "check `requires` and `provides` in their declarations".to_owned(),
    }
}

fn absent(name: &str, scene: &Scene) -> Fault {
    let remedy = did_you_mean(name, scene.components().map(|it| it.name.as_str()));
    Fault::new(
        at![],
        format!("`{name:.80}` is not present in this cycle"),
        format!("add it to `present`; or {remedy}"),
    )
}

fn explain(why: &InvalidLink, scene: &Scene) -> Fault {
    match *why {
        InvalidLink::Absent(_, end) => absent(end.as_str(), scene),
        InvalidLink::Unfit(link) => {
            let ends = scene.component(link.from).zip(scene.component(link.to));
            Fault::new(at![], why, ends.map(|(from, to)| unfit_remedy(from, to)).unwrap_or_default())
        }
        InvalidLink::OverCapacity(_, end) => {
            Fault::new(at![], why, format!("drop a link, or declare a `capacity` for `{end}`"))
        }
    }
}

impl<'de> Deserialize<'de> for LinkSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        /// Unlike a learner's reply, a file may not have other keys.
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Strict {
            #[serde(alias = "From", alias = "FROM")]
            from: Name,
            #[serde(alias = "To", alias = "TO")]
            to: Name,
            #[serde(alias = "Service", alias = "SERVICE")]
            service: Name,
        }
        struct Either;
        impl<'de> de::Visitor<'de> for Either {
            type Value = LinkSpec;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a link, as \"Requirer -> Provider\" or as an object with from, to and service")
            }
            fn visit_str<E>(self, text: &str) -> Result<LinkSpec, E> {
                Ok(LinkSpec::Arrow(text.to_owned()))
            }
            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<LinkSpec, A::Error> {
                let Strict { from, to, service } =
                    Strict::deserialize(de::value::MapAccessDeserializer::new(map))?;
                Ok(LinkSpec::Full(Link { from, to, service }))
            }
        }
        deserializer.deserialize_any(Either)
    }
}
