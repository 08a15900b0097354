//! The scenes that a trace's cycles have had, since the same few come again and again.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::Components;
use super::scope::key_of;
use crate::assembly::{Allowance, Component, Name, Scene, mix};
use crate::format::fault::{Fault, at, reword};
use crate::format::links::resolve_scene;

/// What it may hold, in components and links.
const MAX_PARTS: usize = 400_000;
/// A scene that this many cycles have done without is let go. Devices come and go, so most scenes never return.
const IDLE_CYCLES: usize = 20_000;
const PARTS_OF_A_COMPONENT: usize = 4;
/// A misspelt name is looked for among this many.
const MAX_SUGGESTIONS: usize = 1_000;

/// Homes that have declared the same share their components and their scenes.
#[derive(Default)]
pub(super) struct Scenes {
    /// By a hash of the declarations and the text of `present`.
    scenes: FxHashMap<u128, Kept>,
    components: FxHashMap<u64, Arc<Component>>,
    parts: usize,
    cycles_since_sweep: usize,
}

struct Kept {
    scene: Arc<Scene>,
    is_used_since_sweep: bool,
}

impl Scenes {
    pub(super) fn share(&mut self, component: Component) -> Arc<Component> {
        let key = key_of(&component);
        if let Some(known) = self.components.get(&key).filter(|known| ***known == component) {
            return Arc::clone(known);
        }
        self.make_room(PARTS_OF_A_COMPONENT);
        Arc::clone(self.components.entry(key).insert_entry(Arc::new(component)).get())
    }

    /// The scene of the names in the JSON list `present`.
    pub(super) fn of(
        &mut self,
        present: &str,
        own: &Components,
        shared: &Components,
    ) -> Result<Arc<Scene>, Fault> {
        self.cycles_since_sweep += 1;
        if self.cycles_since_sweep == IDLE_CYCLES {
            self.sweep();
        }
        let key = xxh3_128_with_seed(present.as_bytes(), mix(mix(0, own.key()), shared.key()));
        if let Some(kept) = self.scenes.get_mut(&key) {
            kept.is_used_since_sweep = true;
            return Ok(Arc::clone(&kept.scene));
        }
        let declared = own.iter().chain(shared.iter()).map(|it| &it.name).take(MAX_SUGGESTIONS);
        let look_up = |name| own.get(name).or_else(|| shared.get(name)).cloned();
        let scene = names_in(present, declared.clone()).and_then(|names| {
            resolve_scene(&names, look_up, declared.clone()).map_err(|mut it| it.remove(0))
        });
        let scene = scene.map_err(|fault| match declared.count() {
            0 => Fault::new(
                at![],
                fault.cause,
                "declare it first; `tail -F -n +1` begins at the top of a file",
            ),
            _ => fault,
        })?;
        self.make_room(parts_of(&scene));
        let scene = Arc::new(scene);
        self.scenes.insert(key, Kept { scene: Arc::clone(&scene), is_used_since_sweep: true });
        Ok(scene)
    }

    fn sweep(&mut self) {
        self.scenes.retain(|_, kept| std::mem::take(&mut kept.is_used_since_sweep));
        self.components.retain(|_, component| Arc::strong_count(component) > 1);
        let in_scenes: usize = self.scenes.values().map(|kept| parts_of(&kept.scene)).sum();
        self.parts = in_scenes + PARTS_OF_A_COMPONENT * self.components.len();
        self.cycles_since_sweep = 0;
    }

    fn make_room(&mut self, parts: usize) {
        if self.parts + parts > MAX_PARTS {
            *self = Self::default();
        }
        self.parts += parts;
    }
}

fn parts_of(scene: &Scene) -> usize {
    let links: usize = scene.needs().iter().map(|need| 2 + need.offers.len()).sum();
    scene.components().len() + links + 8
}

/// A name that was never declared is not interned, or bad lines could use up all the names.
fn names_in<'a>(present: &str, declared: impl Iterator<Item = &'a Name>) -> Result<Vec<Name>, Fault> {
    Allowance::Nothing.spend(|| serde_json::from_str(present)).0.map_err(|error| {
        let texts: Vec<String> = serde_json::from_str(present).unwrap_or_default();
        match texts.iter().find(|text| Name::known(text).is_none()) {
            Some(text) => {
                Fault::unknown(at![], "component", &format!("{text:.300}"), declared.map(|it| it.as_str()))
            }
            None => {
                let (cause, remedy) = reword(&error);
                Fault::new(at![], format!("in `present`: {cause}"), remedy)
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scene_is_kept_only_while_it_comes_up() {
        let (mut scenes, mut home, shared) =
            (Scenes::default(), Components::default(), Components::default());
        home.declare(scenes.share(Component::new("Dial", &[], &["Light"])));
        home.declare(scenes.share(Component::new("Lamp", &["Light"], &[])));
        let once = Arc::downgrade(&scenes.of(r#"["Dial"]"#, &home, &shared).unwrap());
        let usual = scenes.of(r#"["Dial", "Lamp"]"#, &home, &shared).unwrap();
        assert!(once.upgrade().is_some());

        for _ in 0..2 * IDLE_CYCLES {
            assert!(Arc::ptr_eq(&usual, &scenes.of(r#"["Dial", "Lamp"]"#, &home, &shared).unwrap()));
        }

        assert!(once.upgrade().is_none());
        assert_eq!(scenes.parts, parts_of(&usual) + 2 * PARTS_OF_A_COMPONENT);
    }
}
