//! Every public item of the first release's library, with its type. If one goes or changes, this stops compiling.

#![allow(clippy::type_complexity, reason = "the types are what is tested")]

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use dollhouse::*;

const _ASSEMBLY: fn(&Scene, &mut Context) = |scene, context| {
    let _: (fn(&str) -> Name, fn(Name) -> &'static str, fn(Name) -> u64) =
        (Name::new, Name::as_str, Name::key);
    let _: (fn(Time) -> i64, fn(Time) -> f64, fn(Time) -> bool) = (Time::unix, Time::hour, Time::is_weekend);
    let _: fn(&str, &[&str], &[&str]) -> Component = Component::new;
    let _: fn(&Component, Name) -> u32 = Component::capacity;
    let _: fn(Component) -> (Name, Declaration) = |it| (it.name, it.declaration);
    let _: fn(Declaration) -> [Option<Name>; 2] = |it| [it.kind, it.replaces];
    let _: fn(Declaration) -> [Vec<Name>; 2] = |it| [it.provides, it.requires];
    let _: fn(Declaration) -> BTreeMap<Name, u32> = |it| it.capacity;
    let _: fn(Name, Name, Name) -> Link = |from, to, service| Link { from, to, service };
    let _: fn(Link) -> u64 = Link::key;
    let _: fn(&Assembly) -> &[Link] = Assembly::links;
    let _: fn(&Assembly, Link) -> bool = Assembly::contains;
    let _: fn(&mut Assembly, Link) = Assembly::insert;
    let _: fn(&Assembly, &Assembly) -> f64 = Assembly::jaccard;
    let _: fn(Vec<Component>) -> Scene = Scene::new;
    let _: (Vec<&Component>, Vec<Link>) = (scene.components().collect(), scene.candidates().collect());
    let _: fn(&Scene, Name) -> Option<&Component> = Scene::component;
    let _: fn(&Scene) -> &[Need] = Scene::needs;
    let _: fn(&Scene, Vec<Link>) -> Assembly = Scene::assemble;
    let _: fn(&Scene, &Assembly) -> Result<(), InvalidLink> = Scene::validate;
    let _: [fn(Link, Name) -> InvalidLink; 2] = [InvalidLink::Absent, InvalidLink::OverCapacity];
    let _: fn(Link) -> InvalidLink = InvalidLink::Unfit;
    let _: fn(Need) -> (Name, Name, u32, Option<Name>) = |it| (it.from, it.service, it.capacity, it.replaces);
    let _: fn(Need) -> Vec<Offer> = |it| it.offers;
    let _: fn(&Need, &Offer) -> Link = Need::link;
    let _: fn(Offer) -> (Name, u32, Option<Name>) = |it| (it.to, it.capacity, it.replaces);
    let _: fn(Scene) -> Situation = Situation::new;
    let _: fn(Situation) -> (Option<Time>, Option<Name>) = |it| (it.time, it.user);
    let _: fn(Situation) -> (Context, Arc<Scene>) = |it| (it.context, it.scene);
    let _: fn(&Context, Name) -> Value = Context::get;
    let _: fn(&mut Context, Name, Value) = Context::set;
    let _: Vec<(Name, Value)> = context.iter().collect();
    let _ = [Value::Missing, Value::Flag(true), Value::Number(1.0), Value::Text(Name::new("den"))];
    let _ = [Feedback::Accept, Feedback::Modify(Assembly::default()), Feedback::Reject, Feedback::Silence];
    let _: fn(Situation, Assembly, Feedback) -> Lesson = Lesson::new;
    let _: fn(Lesson) -> (Situation, Assembly, Feedback) = |it| (it.situation, it.proposal, it.feedback);
    let _: fn(&Lesson) -> Option<&Assembly> = Lesson::ideal;
};

/// It has only the methods that were required then, and it cannot be sent to another thread.
#[allow(dead_code, reason = "it is only compiled")]
struct Least(std::marker::PhantomData<std::rc::Rc<()>>);

impl Learner for Least {
    fn propose(&self, _: &Situation, _: u64) -> Result<Proposal, LearnerError> {
        Ok(Proposal::new(Assembly::default()).with_confidence(0.5))
    }

    fn learn(&mut self, _: &Lesson, _: u64) -> Result<(), LearnerError> {
        Err(LearnerError::new("it cannot"))
    }

    fn save(&self) -> Result<Vec<u8>, LearnerError> {
        Ok(Vec::new())
    }

    fn load(&mut self, _: &[u8]) -> Result<(), LearnerError> {
        Ok(())
    }
}

const _LEARNERS: fn(LearnerSpec) = |spec| {
    let _: LearnerSpec = LearnerSpec::new("least", |_: &Settings, _: u64| Ok(Least(Default::default())));
    let _: Result<Box<dyn Learner>, LearnerError> = spec.start(0);
    let _: [Result<LearnerSpec, Error>; 2] = [spec.set("rate=1"), "frequent".parse()];
    let _: fn(&Least, &Situation, u64) -> Result<Vec<Reason>, LearnerError> = Least::explain;
    let _: fn(Proposal) -> (Assembly, Option<f64>) = |it| (it.assembly, it.confidence);
    let _: fn(Name, Name, Vec<(Option<Name>, f64)>) -> Reason = Reason::new;
    let _: fn(Reason) -> (Name, Name, Vec<String>) = |it| (it.from, it.service, it.evidence);
    let _: fn(Reason) -> Vec<(Option<Name>, f64)> = |it| it.ranking;
    let _: for<'a> fn(&'a Settings, &str) -> Option<&'a serde_json::Value> = Settings::get;
};

const _JOBS: fn(&Property, &mut Dice) = |property, dice| {
    let rig: Rig = Rig::new(LearnerSpec::default()).seed(7u64).guard(GuardMode::On);
    let _ = [GuardMode::On, GuardMode::Watch, GuardMode::Off];
    let _ = [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive];
    let _: [Result<Summary, Error>; 2] = [rig.run("world.json", Some(7u32)), rig.replay("trace.jsonl")];
    let _: Result<Vec<TestResult>, Error> = rig.test("scenarios");
    let _: Result<Option<Counterexample>, Error> = rig.falsify(property);
    let _: Result<Vec<Breach>, Error> = rig.check_laws();
    let _: [fn(&Summary) -> u64; 3] = [Summary::cycles, Summary::alerts, Summary::rollbacks];
    let _: fn(&Summary) -> Option<f64> = Summary::jaccard;
    let _: fn(&Summary) -> String = Summary::digest;
    let _: fn(&Summary) -> Option<Verdict> = Summary::verdict;
    let _: fn(&Summary) -> Result<(), Error> = Summary::check_learner;
    let _: fn(TestResult) -> (String, PathBuf) = |it| (it.name, it.path);
    let _: fn(TestResult) -> (Verdict, Option<f64>) = |it| (it.verdict, it.score);
    let _: (fn(&Breach) -> &'static str, fn(&Breach) -> String) = (Breach::law, Breach::scenario);
    let _: fn(&Counterexample) -> String = Counterexample::scenario;
    let _: fn(&Counterexample) -> usize = Counterexample::cycles;
    let _: (usize, bool, ()) = (dice.between(1usize, 2usize), dice.flip(), dice.shuffle(&mut [1, 2]));
    let _: Property = Property::new("name", "if", "then", |_: &mut Dice, _: &mut Script| {});
    let _: [fn(&mut Script, &Situation, &Assembly); 3] = [Script::teach, Script::reject, Script::expect];
};

const _ERRORS: fn(Problem, LearnerError, std::io::Error) = |problem, learner, system| {
    let Problem { file, line, cause, remedy, .. } = problem.clone();
    let _: (PathBuf, Option<usize>, String, String) = (file, line, cause, remedy);
    let _ = [Error::Usage(String::new()), Error::Input(vec![problem]), Error::Learner(learner)];
    let _ = [Error::System(String::new(), system), Error::Interrupted];
};
