//! Turns a home into the bytes of its rows, and back.

use std::io;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::Compressor;

use crate::assembly::{Component, Scene};
use crate::guard::SavedModel;
use crate::store::{migrate, v2};

/// The version of the records that are written, and the newest that is read.
pub(super) const VERSION: u32 = 3;

/// The snapshots are apart from the rest, since they seldom change and are most of the bytes.
#[derive(Clone)]
pub(super) struct Rows {
    pub(super) version: u32,
    /// A [`v2::Record`], as compressed JSON.
    pub(super) record: Arc<[u8]>,
    /// The live model, packed with the newest snapshot as its base.
    pub(super) model: Arc<[u8]>,
    pub(super) snapshots: Arc<[u8]>,
}

impl Rows {
    pub(super) fn of(mut home: v2::Home) -> Self {
        let mut components = IndexSet::<Arc<Component>, FxBuildHasher>::default();
        let mut scenes = IndexSet::<Vec<usize>, FxBuildHasher>::default();
        let mut places = FxHashMap::<*const Scene, usize>::default();
        for stored in scenes_in(&mut home) {
            let Some(scene) = &stored.whole else { continue };
            stored.place = *places.entry(Arc::as_ptr(scene)).or_insert_with(|| {
                let parts =
                    scene.shared_components().iter().map(|it| components.insert_full(Arc::clone(it)).0);
                scenes.insert_full(parts.collect()).0
            });
        }
        let [live, kept] =
            snapshots_in(&mut home).map(|all| Vec::from_iter(all.iter().map(|it| it.model.clone())));
        let snapshots = SavedModel::pack(&kept, None);
        let model = SavedModel::pack(&live, kept.first());
        let record =
            v2::Record { components: Vec::from_iter(components), scenes: Vec::from_iter(scenes), home };
        Self { version: VERSION, record: compress(&record).into(), model, snapshots }
    }

    /// A record of version 2 is migrated against `old_fleet_scope`.
    pub(super) fn home(&self, old_fleet_scope: &v2::Scope) -> io::Result<v2::Home> {
        if !(2..=VERSION).contains(&self.version) {
            return Err(io::Error::other(format!("version {} needs a later Dollhouse", self.version)));
        }
        let v2::Record { components, scenes, mut home } = expand(&self.record)?;
        if self.version == 2 {
            migrate::separate_fleet_users(&mut home, old_fleet_scope);
        }
        let scene = |places: Vec<usize>| {
            let parts = places.into_iter().map(|place| components.get(place).cloned());
            parts.collect::<Option<Vec<_>>>().map(|parts| Arc::new(Scene::new(parts)))
        };
        let scenes: Vec<_> = scenes.into_iter().map(scene).collect();
        for stored in scenes_in(&mut home) {
            stored.whole =
                Some(scenes.get(stored.place).cloned().flatten().ok_or(io::ErrorKind::InvalidData)?);
        }
        let [live, kept] = snapshots_in(&mut home);
        let newest = fill_in(kept, &self.snapshots, None);
        fill_in(live, &self.model, newest.as_ref());
        Ok(home)
    }
}

/// With a checksum, since SQLite keeps none.
pub(super) fn compress(value: &impl Serialize) -> Vec<u8> {
    let compress = || {
        let mut compressor = Compressor::new(1)?;
        compressor.include_checksum(true)?;
        compressor.compress(&serde_json::to_vec(value)?)
    };
    compress().expect("a stored type has only text for keys")
}

pub(super) fn expand<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    Ok(crate::store::from_json(&zstd::decode_all(bytes)?)?)
}

fn scenes_in(home: &mut v2::Home) -> impl Iterator<Item = &mut v2::Scene> {
    let (ledger, learner) = (&mut home.ledger, &mut home.learner);
    let answerable = ledger.answerable.iter_mut().chain(&mut ledger.answered).map(|it| &mut it.scene);
    let decisions = learner.waiting.iter_mut().chain(&mut learner.answered).map(|(_, it)| &mut it.situation);
    let evidence = learner.guard.iter_mut().flat_map(|it| &mut it.backlog).chain(&mut learner.in_order.held);
    let situations = decisions.chain(evidence.map(|it| &mut it.judgement.lesson.situation));
    answerable.chain(situations.map(|it| &mut it.scene))
}

/// The live model, and the guard's snapshots. The newest is first, so that it is the quickest to unpack.
fn snapshots_in(home: &mut v2::Home) -> [Vec<&mut v2::Snapshot>; 2] {
    let kept = home.learner.guard.iter_mut().flat_map(|guard| &mut guard.snapshots.kept);
    [home.learner.model.iter_mut().collect(), kept.rev().collect()]
}

/// Gives `snapshots` their models in `pack`, and returns the first.
fn fill_in(
    snapshots: Vec<&mut v2::Snapshot>,
    pack: &Arc<[u8]>,
    base: Option<&SavedModel>,
) -> Option<SavedModel> {
    let models = SavedModel::in_pack(pack, &Vec::from_iter(snapshots.iter().map(|it| it.info.bytes)), base);
    for (snapshot, model) in snapshots.into_iter().zip(&models) {
        snapshot.model = model.clone();
    }
    models.into_iter().next()
}
