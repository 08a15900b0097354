//! The project's words, from text and JSON.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::assembly::{
    Component, Context, Declaration, Feedback, HomeId, Link, Name, Scene, Situation, Time,
};
use crate::format::{Fault, LinkSpec, resolve_scene};
use crate::words::tame;

/// As the learner protocol has it, but only its components must be given.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Spelled {
    time: Option<Time>,
    home: Option<HomeId>,
    user: Option<Name>,
    context: Option<Context>,
    components: IndexMap<Name, Declaration>,
    present: Option<Vec<Name>>,
    candidates: Option<Vec<Link>>,
}

/// The situation in this JSON.
pub fn situation(json: &str) -> Result<Situation, Error> {
    let Spelled { time, home, user, context, components, present, candidates } = parse(json)?;
    let present = present.unwrap_or_else(|| components.keys().copied().collect());
    let look_up = |name| Some(Arc::new(Component { name, declaration: components.get(&name)?.clone() }));
    let scene =
        resolve_scene(&present, look_up, components.keys()).map_err(|mut faults| refuse(faults.remove(0)))?;
    let mut scene = Arc::new(scene);
    if let Some(mut offered) = candidates {
        offered.sort_unstable();
        scene = Scene::without(
            &scene,
            scene.candidates().filter(|it| offered.binary_search(it).is_err()).collect(),
        );
    }
    Ok(Situation { time, home: home.unwrap_or_default(), user, context: context.unwrap_or_default(), scene })
}

/// Whether limits keep some links that fit from being candidates.
pub fn withholds_links(scene: &Scene) -> bool {
    scene.whole().is_some()
}

/// The link that is written as `dial -> lamp`.
pub fn link(scene: &Scene, text: &str) -> Result<Link, Error> {
    LinkSpec::Arrow(text.to_owned()).resolve(scene).map_err(refuse)
}

/// Interns a name, within the limits on length and count.
pub fn name(text: &str) -> Result<Name, Error> {
    Name::parse(text).map_err(Error::Usage)
}

/// Seconds ahead of UTC.
pub fn offset(time: Time) -> i32 {
    time.offset()
}

/// `accept`, `modify`, `reject` or `silence`.
pub fn feedback_word(feedback: &Feedback) -> &'static str {
    feedback.word()
}

/// An error names the argument at fault, and no place in text that the user never saw.
pub(super) fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json))
        .map_err(|error| refuse(Fault::of(&error)))
}

fn refuse(Fault { cause, remedy, .. }: Fault) -> Error {
    Error::Usage(tame(&format!("{cause}; {remedy}")))
}
