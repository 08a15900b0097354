//! The scenes that a home has met, each prepared once for its residents to choose in.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::device::Device;
use super::house::Serial;
use crate::assembly::{Name, Need, Scene, mix};

/// A scene, with what tastes go by in it.
pub(super) struct PreparedScene {
    pub(super) scene: Arc<Scene>,
    /// One for each need, in the scene's order.
    pub(super) needs: Vec<NeedLines>,
    /// Their places, in the order that they choose in.
    pub(super) turns: Vec<usize>,
}

/// A need, with the first name in each component's line of replacements.
pub(super) struct NeedLines {
    pub(super) line: Name,
    pub(super) offers: SmallVec<Name, 8>,
    /// Whether the requirer only passes a signal on.
    pub(super) is_converter: bool,
}

/// By who is present, since the same few scenes come up again and again.
#[derive(Default)]
pub(super) struct SceneCache(FxHashMap<u64, PreparedScene>);

impl PreparedScene {
    fn new(scene: Scene, needs: Vec<NeedLines>) -> Self {
        // By line, so that a replacement's new name does not change who chooses first. Converters
        // come last, since they are wanted only if something feeds them.
        let mut turns: Vec<usize> = (0..needs.len()).collect();
        turns.sort_unstable_by_key(|&at| (needs[at].is_converter, needs[at].line, scene.needs()[at].service));
        Self { scene: Arc::new(scene), needs, turns }
    }
}

impl SceneCache {
    pub(super) fn of<'a, I: Iterator<Item = (&'a Serial, &'a Device)>>(
        &mut self,
        at_hand: impl Fn() -> I,
    ) -> &PreparedScene {
        const MAX_SCENES: usize = 256;
        // A device's own hash covers its kind, since a name can come back on another kind of device.
        let own =
            |it: &crate::assembly::Component| mix(it.name.key(), it.declaration.kind.map_or(0, Name::key));
        let key = at_hand().fold(0u64, |key, (_, device)| key.wrapping_add(own(&device.component)));
        if self.0.len() >= MAX_SCENES {
            self.0.clear();
        }
        self.0.entry(key).or_insert_with(|| {
            let mut devices: Vec<_> = at_hand().collect();
            devices.sort_unstable_by_key(|&(&serial, _)| serial);
            let scene = Scene::new(devices.iter().map(|(_, device)| Arc::clone(&device.component)));
            let device =
                |name| devices.iter().map(|&(_, device)| device).find(|device| device.component.name == name);
            let line = |name| device(name).map_or(name, |device| device.line);
            let lines_of = |need: &Need| NeedLines {
                line: line(need.from),
                offers: need.offers.iter().map(|offer| line(offer.to)).collect(),
                is_converter: device(need.from)
                    .is_some_and(|it| !it.component.declaration.provides.is_empty()),
            };
            let needs = scene.needs().iter().map(lines_of).collect();
            PreparedScene::new(scene, needs)
        })
    }
}
