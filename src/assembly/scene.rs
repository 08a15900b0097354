//! The components present, and which assemblies they allow.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Assembly, Component, Link, Name, mix};

/// The components present, with the links that fit worked out once.
#[derive(Debug, Default)]
pub struct Scene {
    components: Vec<Arc<Component>>,
    needs: Vec<Need>,
    key: u64,
    /// Each component that replaces another, with that other.
    heirs: Vec<(Name, Name)>,
    /// If limits have narrowed it: the scene that it was, and the links that it no longer offers, sorted.
    narrowed: Option<(Arc<Scene>, Vec<Link>)>,
    /// What the fixed rules make of it, which the guard asks at every cycle.
    pub(crate) by_rules: OnceLock<Assembly>,
}

/// A required service that at least one component present provides: one choice to make.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Need {
    /// The requirer.
    pub from: Name,
    /// What it requires.
    pub service: Name,
    /// How many providers it can take.
    pub capacity: u32,
    /// The absent component that the requirer stands in for.
    pub replaces: Option<Name>,
    /// Who could provide it.
    pub offers: Vec<Offer>,
}

/// A provider that could meet a [`Need`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Offer {
    /// The provider.
    pub to: Name,
    /// How many requirers it can serve.
    pub capacity: u32,
    /// The absent component that the provider stands in for.
    pub replaces: Option<Name>,
}

/// Why an assembly cannot be built.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidLink {
    /// One of its ends is not there.
    #[error("link {0} is impossible: `{1}` is not present")]
    Absent(Link, Name),
    /// Its ends do not share the service in that direction.
    #[error("link {0} is impossible: it must go from a requirer of the service to another that provides it")]
    Unfit(Link),
    /// One of its ends is full.
    #[error("link {0} is one too many for `{1}`")]
    OverCapacity(Link, Name),
}

impl Scene {
    /// The most components that input may put in one scene.
    pub(crate) const MAX_COMPONENTS: usize = 1_000;

    /// A scene of these components, whose names must differ.
    pub fn new(components: impl IntoIterator<Item = impl Into<Arc<Component>>>) -> Self {
        Self::of_shared(components.into_iter().map(Into::into).collect())
    }

    fn of_shared(components: Vec<Arc<Component>>) -> Self {
        let mut sorted: Vec<&Component> = components.iter().map(Arc::as_ref).collect();
        sorted.sort_unstable_by_key(|component| component.name);
        let stands_in_for = |component: &Component| {
            component.declaration.replaces.filter(|&old| sorted.iter().all(|other| other.name != old))
        };
        let mut needs = Vec::new();
        for from in &sorted {
            for &service in &from.declaration.requires {
                let offers: Vec<Offer> = (sorted.iter().filter(|to| fits(from, to, service)))
                    .map(|to| Offer {
                        to: to.name,
                        capacity: to.capacity(service),
                        replaces: stands_in_for(to),
                    })
                    .collect();
                if !offers.is_empty() {
                    let (capacity, replaces) = (from.capacity(service), stands_in_for(from));
                    needs.push(Need { from: from.name, service, capacity, replaces, offers });
                }
            }
        }
        let key = sorted.iter().fold(0, |hash, component| mix(hash, component.name.key()));
        let heirs = sorted.iter().filter_map(|it| Some((it.name, it.declaration.replaces?))).collect();
        Self { components, needs, key, heirs, narrowed: None, by_rules: OnceLock::new() }
    }

    /// The components, in the order given.
    pub fn components(&self) -> impl ExactSizeIterator<Item = &Component> + Clone {
        self.components.iter().map(Arc::as_ref)
    }

    /// The component of this name, if it is present.
    #[inline]
    pub fn component(&self, name: Name) -> Option<&Component> {
        self.components().find(|component| component.name == name)
    }

    /// The choices to make, in an order that does not depend on the order of the components.
    pub fn needs(&self) -> &[Need] {
        &self.needs
    }

    /// Every link that fits, in the order of the components. Some exclude each other.
    ///
    /// When the guard asks again after a forbidden proposal, this and [`Scene::needs`] leave out the forbidden links.
    pub fn candidates(&self) -> impl Iterator<Item = Link> {
        let fitting = self.components().flat_map(move |from| {
            from.declaration.requires.iter().flat_map(move |&service| {
                let providers = self.components().filter(move |to| fits(from, to, service));
                providers.map(move |to| Link { from: from.name, to: to.name, service })
            })
        });
        fitting.filter(|link| self.withheld().binary_search(link).is_err())
    }

    /// Builds a valid assembly by taking each link in turn if it fits and both ends have room.
    pub fn assemble(&self, best_first: impl IntoIterator<Item = Link>) -> Assembly {
        let mut assembly = Assembly::default();
        for link in best_first {
            if self.ends(link).is_some_and(|(need, offer)| need.has_room(offer, &assembly)) {
                assembly.insert(link);
            }
        }
        assembly
    }

    /// Checks that `assembly` can be built here.
    pub fn validate(&self, assembly: &Assembly) -> Result<(), InvalidLink> {
        // A link that is withheld is forbidden, not impossible.
        if let Some(whole) = self.whole() {
            return whole.validate(assembly);
        }
        for &link in assembly.links() {
            let Some((need, offer)) = self.ends(link) else {
                let absent = [link.from, link.to].into_iter().find(|&end| self.component(end).is_none());
                return Err(absent.map_or(InvalidLink::Unfit(link), |end| InvalidLink::Absent(link, end)));
            };
            let (from, to) = need.links_at_ends(offer, assembly);
            if from > need.capacity || to > offer.capacity {
                let full = if from > need.capacity { link.from } else { link.to };
                return Err(InvalidLink::OverCapacity(link, full));
            }
        }
        Ok(())
    }

    /// The highest Jaccard similarity that any other assembly here has to `assembly`: with one link more, or else one less.
    pub(crate) fn nearest_other(&self, assembly: &Assembly) -> f64 {
        let has_room_for_more = |need: &Need| {
            need.offers
                .iter()
                .any(|offer| need.has_room(offer, assembly) && !assembly.contains(need.link(offer)))
        };
        let links = assembly.links().len() as f64;
        if self.whole().map_or(self, Arc::as_ref).needs.iter().any(has_room_for_more) {
            links / (links + 1.0)
        } else {
            (links - 1.0).max(0.0) / links.max(1.0)
        }
    }

    /// The same components as in `whole`, with these links not on offer.
    pub(crate) fn without(whole: &Arc<Self>, mut links: Vec<Link>) -> Arc<Self> {
        if links.is_empty() {
            return Arc::clone(whole);
        }
        links.sort_unstable();
        let narrow = |need: &Need| {
            let offers = need.offers.iter().filter(|offer| links.binary_search(&need.link(offer)).is_err());
            Need { offers: offers.cloned().collect(), ..*need }
        };
        Arc::new(Self {
            components: whole.components.clone(),
            needs: whole.needs.iter().map(narrow).filter(|need| !need.offers.is_empty()).collect(),
            key: whole.key,
            heirs: whole.heirs.clone(),
            narrowed: Some((Arc::clone(whole), links)),
            by_rules: OnceLock::new(),
        })
    }

    /// The scene that this was made from by [`Scene::without`], if it was.
    pub(crate) fn whole(&self) -> Option<&Arc<Self>> {
        self.narrowed.as_ref().map(|(whole, _)| whole)
    }

    pub(crate) fn withheld(&self) -> &[Link] {
        self.narrowed.as_ref().map_or(&[], |(_, links)| links)
    }

    /// A hash of who is present.
    pub(crate) fn key(&self) -> u64 {
        self.key
    }

    pub(crate) fn heirs(&self) -> &[(Name, Name)] {
        &self.heirs
    }

    pub(crate) fn shared_components(&self) -> &[Arc<Component>] {
        &self.components
    }

    /// A component's declared kind.
    #[inline]
    pub(crate) fn kind_of(&self, name: Name) -> Option<Name> {
        self.component(name)?.declaration.kind
    }

    /// Needs and offers are in order of name, so that assembling from all the links takes no time by their square.
    fn ends(&self, link: Link) -> Option<(&Need, &Offer)> {
        /// Among fewer, looking at each is quicker than halving.
        const FEW: usize = 16;
        let first =
            if self.needs.len() < FEW { 0 } else { self.needs.partition_point(|need| need.from < link.from) };
        let need = self.needs[first..].iter().find(|need| need.is_met_by(link))?;
        let first =
            if need.offers.len() < FEW { 0 } else { need.offers.partition_point(|offer| offer.to < link.to) };
        Some((need, need.offers[first..].iter().take(FEW).find(|offer| offer.to == link.to)?))
    }
}

impl PartialEq for Scene {
    fn eq(&self, other: &Self) -> bool {
        self.components == other.components && self.withheld() == other.withheld()
    }
}

impl Serialize for Scene {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.components.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Scene {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::<Component>::deserialize(deserializer).map(Self::new)
    }
}

impl Need {
    /// The link that takes up `offer`.
    pub fn link(&self, offer: &Offer) -> Link {
        Link { from: self.from, to: offer.to, service: self.service }
    }

    pub(crate) fn is_met_by(&self, link: Link) -> bool {
        link.from == self.from && link.service == self.service
    }

    /// Whether `assembly` leaves room at both ends for the link to `offer`.
    #[inline]
    pub(crate) fn has_room(&self, offer: &Offer, assembly: &Assembly) -> bool {
        let (from, to) = self.links_at_ends(offer, assembly);
        from < self.capacity && to < offer.capacity
    }

    #[inline]
    fn links_at_ends(&self, offer: &Offer, assembly: &Assembly) -> (u32, u32) {
        let same_service = assembly.links().iter().filter(|link| link.service == self.service);
        same_service.fold((0, 0), |(from, to), link| {
            (from + u32::from(link.from == self.from), to + u32::from(link.to == offer.to))
        })
    }
}

fn fits(from: &Component, to: &Component, service: Name) -> bool {
    from.name != to.name && to.declaration.provides.contains(&service)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(from: &str, to: &str) -> Link {
        Link { from: from.into(), to: to.into(), service: "Audio".into() }
    }

    fn scene() -> Scene {
        let mut mixer = Component::new("Mixer", &["Audio"], &["Audio"]);
        mixer.declaration.capacity.insert("Audio".into(), 2);
        let source = |name| Component::new(name, &[], &["Audio"]);
        Scene::new([source("Radio"), source("Phone"), mixer, Component::new("Speaker", &["Audio"], &[])])
    }

    #[test]
    fn nothing_links_to_itself() {
        assert_eq!(scene().candidates().count(), 5);
        assert!(scene().candidates().all(|link| link.from != link.to));
    }

    #[test]
    fn each_way_of_being_invalid_is_named() {
        let check = |links: &[Link]| scene().validate(&links.iter().copied().collect());
        assert_eq!(
            check(&[link("Radio", "Mixer"), link("Phone", "Mixer"), link("Mixer", "Speaker")]),
            Ok(())
        );
        assert!(
            matches!(check(&[link("Radio", "TV")]), Err(InvalidLink::Absent(_, end)) if end == "TV".into())
        );
        assert!(matches!(check(&[link("Speaker", "Radio")]), Err(InvalidLink::Unfit(_))));
        let crowded = check(&[link("Radio", "Speaker"), link("Phone", "Speaker")]);
        assert!(matches!(crowded, Err(InvalidLink::OverCapacity(_, end)) if end == "Speaker".into()));
    }

    #[test]
    fn assembling_keeps_the_earlier_of_two_links_that_clash() {
        let built =
            scene().assemble([link("Radio", "Speaker"), link("Phone", "Speaker"), link("Phone", "Mixer")]);
        assert_eq!(built, [link("Radio", "Speaker"), link("Phone", "Mixer")].into_iter().collect());
    }
}
