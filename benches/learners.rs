//! One cycle of each built-in learner, as the situation grows: `cargo bench`.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion};
use dollhouse::{Component, Feedback, LearnerSpec, Lesson, Scene, Situation};

/// Four services, shared among `components` of which a quarter are controls.
fn situation(components: usize) -> Situation {
    let component = |n: usize| {
        let service = [["Light", "Sound", "Heat", "Screen"][n % 4]];
        let (provides, requires): (&[&str], &[&str]) =
            if n < components / 4 { (&[], &service) } else { (&service, &[]) };
        Component::new(&format!("component {n}"), provides, requires)
    };
    Situation::new(Scene::new((0..components).map(component)))
}

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    for name in ["default", "oce", "frequent"] {
        for components in [16, 200] {
            let situation = situation(components);
            let ideal = situation.scene.assemble(situation.scene.candidates());
            let mut learner = name.parse::<LearnerSpec>().unwrap().start(0).unwrap();
            let cycle = |bencher: &mut criterion::Bencher, situation: &Situation| {
                bencher.iter(|| {
                    let proposal = learner.propose(black_box(situation), 0).unwrap().assembly;
                    let feedback =
                        if proposal == ideal { Feedback::Accept } else { Feedback::Modify(ideal.clone()) };
                    learner.learn(&Lesson::new(situation.clone(), proposal, feedback), 0).unwrap();
                });
            };
            criterion.bench_with_input(BenchmarkId::new(name, components), &situation, cycle);
        }
    }
    criterion.final_summary();
}
