//! What the editor's page has to choose from: files, learners, components, and the words of a timeline.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::folder::{Folder, SCENARIOS, TRACES};
use crate::Error;
use crate::assembly::Name;
use crate::format::{Claim, CommentedFile, Timeline, UnsavedScenario};
use crate::learn::LearnerSpec;
use crate::monitor::{AlertKind, Diagnosis};
use crate::sim::{Routine, World, WorldEvent, WorldEventKind};
use crate::words::Word;

const PAPER: [&str; 3] = [
    include_str!("../../../scenarios/paper/1-a-favourite-comes-back.json"),
    include_str!("../../../scenarios/paper/2-used-together.json"),
    include_str!("../../../scenarios/paper/3-room-by-room.json"),
];

pub(super) fn of(folder: &Folder, commands: &[LearnerSpec]) -> Result<Value, Error> {
    let (mut cycles, mut timelines, mut worlds, mut own) =
        (Vec::new(), Vec::new(), BTreeSet::new(), Map::new());
    for name in folder.names(SCENARIOS)? {
        let path = folder.file(&name, SCENARIOS)?;
        // A broken file is listed, so that opening it can say what is wrong.
        let mut file = CommentedFile::read(&path).map_or(json!({"cycles": []}), |it| it.value);
        folder.refer_from_the_root(&path, &mut file);
        if UnsavedScenario(&file).is_a_timeline() {
            worlds.extend(file["world"].as_str().map(str::to_owned));
            timelines.push(name);
        } else if file.get("cycles").is_some() {
            own.extend(components(&file));
            cycles.push(name);
        } else if ["rooms", "population"].iter().any(|key| file.get(key).is_some()) {
            worlds.insert(name);
        }
    }
    let paper: Map<_, _> =
        PAPER.iter().flat_map(|text| components(&serde_json::from_str(text).unwrap_or_default())).collect();
    let kinds: Map<_, _> = World::default()
        .kinds()
        .map(|(name, kind)| (name.to_string(), json!(kind.component(name, name).declaration)))
        .collect();
    let mut learners: Vec<&str> = commands.iter().map(LearnerSpec::name).collect();
    for name in LearnerSpec::built_in() {
        learners.push(name);
    }
    Ok(json!({
        "cycles": cycles,
        "timelines": timelines,
        "traces": folder.names(TRACES)?,
        "worlds": worlds,
        "familyHouse": Timeline::demonstration().world,
        "learners": learners,
        "shelves": {"From the paper": paper, "From this folder": own, "From the simulator": kinds},
        "words": words(),
    }))
}

/// What the fields of a timeline's events can name, by key.
pub(super) fn names_in(timeline: &Timeline) -> Value {
    let world = &timeline.world;
    let groups = world.residents.values().flat_map(|it| it.groups.values());
    let people: BTreeSet<&str> = world.residents.keys().chain(groups).map(|it| it.as_str()).collect();
    let fields: Vec<Name> = world.sensed_fields().map(|(name, _)| name).collect();
    json!({
        "who": Vec::from_iter(people.iter().chain([&WorldEvent::EVERYONE])),
        "about": Vec::from_iter(people.iter().copied().chain(fields.iter().map(|it| it.as_str()))),
        "room": Vec::from_iter(world.rooms.keys()),
        "device": Vec::from_iter(world.devices().map(|(name, _)| name)),
        "kind": Vec::from_iter(world.kinds().map(|(name, _)| name)),
        "field": fields,
    })
}

/// Each kind of event and of claim with the keys that it takes, and the keys that take one of a few words.
fn words() -> Value {
    let events = WorldEventKind::ALL.iter().map(|it| (it.to_string(), json!(it.keys())));
    let claims = Claim::ALL.iter().map(|it| (it.to_string(), json!(it.keys())));
    let bounds = Claim::ALL.iter().filter_map(|it| Some((it.to_string(), json!(it.bound()?))));
    json!({
        "events": Map::from_iter(events),
        "claims": Map::from_iter(claims),
        "bounds": Map::from_iter(bounds),
        "alerts": AlertKind::ALL,
        "diagnoses": Diagnosis::ALL,
        "routines": Routine::ALL,
    })
}

fn components(scenario: &Value) -> Map<String, Value> {
    scenario["components"].as_object().cloned().unwrap_or_default()
}
