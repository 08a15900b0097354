//! What a cycle expects, and how a proposal scores against that.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::assembly::{Assembly, Link, Name, Scene};
use crate::format::fault::{Fault, at};
use crate::format::links::{LinkSpec, resolve_assembly, spell_assembly};

/// With several keys, the lowest of their scores counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ExpectSpec {
    /// Scores the Jaccard similarity to this assembly.
    #[serde(skip_serializing_if = "Option::is_none")]
    assembly: Option<Vec<LinkSpec>>,
    /// Scores the similarity to the nearest of these assemblies.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    any_of: Vec<Vec<LinkSpec>>,
    /// Scores the mean similarity to these assemblies.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mean_of: Vec<Vec<LinkSpec>>,
    /// Components or links that must all appear.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    includes: Vec<LinkSpec>,
    /// Components or links of which none may appear.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    excludes: Vec<LinkSpec>,
    /// Scores the best of these expectations.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    either: Vec<ExpectSpec>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expect {
    Assembly(Assembly),
    Includes(Part),
    Excludes(Part),
    Lowest(Vec<Expect>),
    Best(Vec<Expect>),
    Mean(Vec<Expect>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Part {
    Component(Name),
    Link(Link),
}

impl ExpectSpec {
    /// The keys that compile to `expect`.
    pub(super) fn spell(expect: &Expect, scene: &Scene) -> Self {
        let mut spec = Self::default();
        spec.add(expect, scene);
        spec
    }

    fn add(&mut self, expect: &Expect, scene: &Scene) {
        let part = |part: Part| match part {
            Part::Component(name) => LinkSpec::Arrow(name.as_str().to_owned()),
            Part::Link(link) => LinkSpec::spell(link, scene),
        };
        let assemblies = || expect.assemblies().into_iter().map(|it| spell_assembly(it, scene)).collect();
        let are_whole = |parts: &[Expect]| parts.iter().all(|part| matches!(part, Expect::Assembly(_)));
        match expect {
            Expect::Assembly(wanted) => self.assembly = Some(spell_assembly(wanted, scene)),
            Expect::Includes(it) => self.includes.push(part(*it)),
            Expect::Excludes(it) => self.excludes.push(part(*it)),
            Expect::Lowest(parts) => {
                for part in parts {
                    self.add(part, scene);
                }
            }
            Expect::Best(parts) if self.any_of.is_empty() && are_whole(parts) => self.any_of = assemblies(),
            Expect::Best(parts) => self.either = parts.iter().map(|part| Self::spell(part, scene)).collect(),
            Expect::Mean(_) => self.mean_of = assemblies(),
        }
    }

    pub(super) fn compile(
        &self,
        scene: &Scene,
        declared: &dyn Fn(&str) -> Option<Name>,
    ) -> Result<Expect, Fault> {
        let assembly = |links: &Vec<LinkSpec>| resolve_assembly(links, scene).map(Expect::Assembly);
        let part = |spec: &LinkSpec| match spec {
            LinkSpec::Arrow(text) => match declared(text).or(declared(text.trim())) {
                Some(name) if scene.component(name).is_some() => Ok(Part::Component(name)),
                Some(name) => Err(Fault::new(
                    at![],
                    format!("`{name}` is not present in this cycle"),
                    "add it to `present`",
                )),
                None if text.contains("->") || text.contains('→') => spec.resolve(scene).map(Part::Link),
                None => Err(Fault::unknown(
                    at![],
                    "component",
                    text,
                    scene.components().map(|it| it.name.as_str()),
                )),
            },
            LinkSpec::Full(_) => spec.resolve(scene).map(Part::Link),
        };
        let mut all = Vec::from_iter(
            self.assembly
                .as_ref()
                .map(assembly)
                .transpose()
                .map_err(|fault| fault.within(at!["assembly"]))?,
        );
        all.extend(each("includes", &self.includes, |spec| part(spec).map(Expect::Includes))?);
        all.extend(each("excludes", &self.excludes, |spec| part(spec).map(Expect::Excludes))?);
        let several = [
            (each("any_of", &self.any_of, assembly)?, Expect::Best as fn(_) -> _),
            (each("mean_of", &self.mean_of, assembly)?, Expect::Mean),
            (each("either", &self.either, |inner| inner.compile(scene, declared))?, Expect::Best),
        ];
        all.extend(
            several.into_iter().filter(|(parts, _)| !parts.is_empty()).map(|(parts, combine)| combine(parts)),
        );
        match all.len() {
            0 => Err(Fault::new(
                at![],
                "nothing is expected",
                "give `assembly`, `any_of`, `mean_of`, `includes`, `excludes` or `either`",
            )),
            1 => Ok(all.remove(0)),
            _ => Ok(Expect::Lowest(all)),
        }
    }
}

fn each<T>(
    key: &str,
    specs: &[T],
    compile: impl Fn(&T) -> Result<Expect, Fault>,
) -> Result<Vec<Expect>, Fault> {
    specs
        .iter()
        .enumerate()
        .map(|(index, spec)| compile(spec).map_err(|fault| fault.within(at![key, index])))
        .collect()
}

impl Expect {
    /// From 0 to 1.
    pub(crate) fn score(&self, proposal: &Assembly) -> f64 {
        let scores =
            |parts: &[Self]| parts.iter().map(|part| part.score(proposal)).collect::<Vec<_>>().into_iter();
        match self {
            Self::Assembly(wanted) => wanted.jaccard(proposal),
            Self::Includes(part) => part.is_in(proposal).into(),
            Self::Excludes(part) => (!part.is_in(proposal)).into(),
            Self::Lowest(parts) => scores(parts).fold(1.0, f64::min),
            Self::Best(parts) => scores(parts).fold(0.0, f64::max),
            Self::Mean(parts) => scores(parts).sum::<f64>() / parts.len() as f64,
        }
    }

    /// Refuses an expectation that every proposal meets, since its score of 1 would raise the scenario's mean.
    pub(super) fn refuse_if_vacuous(self, scene: &Scene) -> Result<Self, Fault> {
        if scene.needs().is_empty() {
            let cause = "the cycle has nothing to choose: no link fits its components";
            return Err(Fault::new(at![], cause, "add a provider or a requirer to `present`"));
        }
        if self.is_always_met(scene) {
            let cause = "no proposal could fail this, since no link fits what it excludes";
            return Err(Fault::new(at![], cause, "exclude a component that can be linked in this cycle"));
        }
        Ok(self)
    }

    fn is_always_met(&self, scene: &Scene) -> bool {
        match self {
            Self::Excludes(Part::Component(name)) => {
                scene.candidates().all(|link| ![link.from, link.to].contains(name))
            }
            Self::Lowest(parts) => parts.iter().all(|part| part.is_always_met(scene)),
            Self::Best(parts) => parts.iter().any(|part| part.is_always_met(scene)),
            Self::Assembly(_) | Self::Includes(_) | Self::Excludes(Part::Link(_)) | Self::Mean(_) => false,
        }
    }

    /// Whether `proposal` is right. Under `mean_of`, where no proposal scores 1, any that is listed is right.
    pub(crate) fn is_met(&self, proposal: &Assembly) -> bool {
        match self {
            Self::Lowest(parts) => parts.iter().all(|part| part.is_met(proposal)),
            Self::Best(parts) | Self::Mean(parts) => parts.iter().any(|part| part.is_met(proposal)),
            _ => self.score(proposal) == 1.0,
        }
    }

    /// Whether some proposal that meets it needs only links that `is_known`.
    pub(crate) fn rests_on(&self, is_known: &impl Fn(Link) -> bool) -> bool {
        match self {
            Self::Assembly(wanted) => wanted.links().iter().all(|&link| is_known(link)),
            Self::Includes(Part::Link(link)) => is_known(*link),
            Self::Includes(Part::Component(_)) | Self::Excludes(_) => true,
            Self::Lowest(parts) => parts.iter().all(|part| part.rests_on(is_known)),
            Self::Best(parts) | Self::Mean(parts) => parts.iter().any(|part| part.rests_on(is_known)),
        }
    }

    /// The whole assemblies that it names.
    pub(crate) fn assemblies(&self) -> Vec<&Assembly> {
        match self {
            Self::Assembly(wanted) => vec![wanted],
            Self::Includes(_) | Self::Excludes(_) => Vec::new(),
            Self::Lowest(parts) | Self::Best(parts) | Self::Mean(parts) => {
                parts.iter().flat_map(Self::assemblies).collect()
            }
        }
    }

    /// The one of those that is most like `proposal`.
    pub(crate) fn nearest(&self, proposal: &Assembly) -> Option<&Assembly> {
        self.assemblies().into_iter().max_by(|a, b| a.jaccard(proposal).total_cmp(&b.jaccard(proposal)))
    }
}

impl Part {
    fn is_in(self, assembly: &Assembly) -> bool {
        match self {
            Self::Component(name) => assembly.involves(name),
            Self::Link(link) => assembly.contains(link),
        }
    }
}

impl fmt::Display for Expect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: &[Self], word: &str| {
            parts.iter().map(|part| format!("[{part}]")).collect::<Vec<_>>().join(word)
        };
        match self {
            Self::Assembly(wanted) => wanted.fmt(f),
            Self::Includes(Part::Component(name)) => write!(f, "with {name}"),
            Self::Includes(Part::Link(link)) => write!(f, "with {link}"),
            Self::Excludes(Part::Component(name)) => write!(f, "without {name}"),
            Self::Excludes(Part::Link(link)) => write!(f, "without {link}"),
            Self::Lowest(parts) => f.write_str(&joined(parts, " and ")),
            Self::Best(parts) => f.write_str(&joined(parts, " or ")),
            Self::Mean(parts) => write!(f, "close to {}", joined(parts, " and ")),
        }
    }
}
