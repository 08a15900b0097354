//! A learner of your own, run, tested and guarded as a library: `cargo run --example own_learner`.

use std::collections::BTreeMap;

use dollhouse::{Error, Learner, LearnerError, LearnerSpec, Lesson, Link, Proposal, Rig, Situation};

/// Scores each link by how often each resident has lately wanted it.
#[derive(Default)]
struct Favourites(BTreeMap<u64, f32>);

fn key(situation: &Situation, link: Link) -> u64 {
    link.key() ^ situation.user.map_or(0, |user| user.key())
}

impl Learner for Favourites {
    fn propose(&self, situation: &Situation, _seed: u64) -> Result<Proposal, LearnerError> {
        let liking = |&link: &Link| self.0.get(&key(situation, link)).copied().unwrap_or(0.0);
        let mut links: Vec<Link> = situation.scene.candidates().filter(|link| liking(link) > 0.1).collect();
        links.sort_by(|a, b| liking(b).total_cmp(&liking(a)).then(a.cmp(b)));
        Ok(Proposal::new(situation.scene.assemble(links)))
    }

    fn learn(&mut self, lesson: &Lesson, _seed: u64) -> Result<(), LearnerError> {
        let Some(ideal) = lesson.ideal() else { return Ok(()) };
        for link in lesson.situation.scene.candidates() {
            let liking = self.0.entry(key(&lesson.situation, link)).or_default();
            *liking += 0.2 * (f32::from(ideal.contains(link)) - *liking);
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        serde_json::to_vec(&self.0).map_err(LearnerError::new)
    }

    fn load(&mut self, model: &[u8]) -> Result<(), LearnerError> {
        self.0 = serde_json::from_slice(model).map_err(LearnerError::new)?;
        Ok(())
    }
}

fn main() -> Result<(), Error> {
    let rig = Rig::new(LearnerSpec::new("favourites", |_settings, _seed| Ok(Favourites::default())));
    for breach in rig.check_laws()? {
        println!("breaks `{}`, in {}", breach.law(), breach.scenario());
    }
    for result in rig.test("scenarios/paper")? {
        println!("{}: {}", result.verdict, result.name);
    }
    let year = rig.run("scenarios/homes/scrambled-model.json", None)?;
    println!("quality {:.3?}, alerts {}, rollbacks {}", year.jaccard(), year.alerts(), year.rollbacks());
    Ok(())
}
