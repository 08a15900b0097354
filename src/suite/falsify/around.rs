//! Variations on a user's own scenario, none of which should change its answers.

use std::sync::Arc;

use super::{Dice, Property, Script};
use crate::assembly::{Component, Scene, Situation, Value};
use crate::format::{Role, Scenario, Step};

impl Property {
    pub(crate) fn around(scenario: Scenario) -> Self {
        let given = "its lessons are repeated, its components reordered, or unrelated things come and go";
        let name = scenario.name.clone();
        Self::new(&name, given, "its expectations still hold", move |dice, script| {
            vary(&scenario, dice, script)
        })
    }
}

fn vary(scenario: &Scenario, dice: &mut Dice, script: &mut Script) {
    let bystander = Arc::new(Component::new("an unrelated sensor", &["an unrelated reading"], &[]));
    let service = "an unrelated service";
    let elsewhere = Situation::new(Scene::new([
        Component::new("an unrelated control", &[], &[service]),
        Component::new("an unrelated device", &[service], &[]),
    ]));
    let habit = elsewhere.scene.assemble(elsewhere.scene.candidates());
    // All lessons alike, or repeating one would shift the balance of the evidence.
    let (times, has_field) = (dice.between(1, 3) as u32, dice.flip());
    for step in &scenario.steps {
        for _ in 0..dice.between(0, 2).pow(4) {
            script.teach(&elsewhere, &habit);
        }
        let mut components = step.situation.scene.shared_components().to_vec();
        components.extend(dice.flip().then(|| Arc::clone(&bystander)));
        dice.shuffle(&mut components);
        let mut situation = Situation { scene: Arc::new(Scene::new(components)), ..step.situation.clone() };
        if has_field {
            situation.context.set("an unrelated field".into(), Value::Flag(true));
        }
        let mut role = step.role.clone();
        if let Role::Lesson { repeat, .. } = &mut role {
            *repeat = (*repeat * times).min(Step::MAX_REPEAT);
        }
        script.push(Step { line: None, situation, role });
    }
}
