//! What the adapters do at every cycle, which in Python would take as long as a linear model does.
//!
//! An *option* is a link, or leaving a required service unbound. They come need by need, each need's links first.
//! Users' stored models hold the numbers of the features, so those must never change.

use dollhouse::{Assembly, Name, Need, Value};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat};

use crate::words::{Link, Situation, links_of};

/// Each band of a number is about a fifth wider than the last, whatever its unit.
const BANDS_TO_A_DOUBLING: f64 = 4.0;
const HOURS_TO_A_PART: u64 = 6;

/// What a taste may turn on: nothing, who asks, or who asks together with any one fact of the context or the time.
#[pyfunction]
pub(crate) fn crosses(situation: &Situation) -> Vec<u64> {
    let dollhouse::Situation { user, context, time, .. } = &situation.0;
    let user = join(1, user.map_or(0, Name::key));
    let facts = context.iter().map(|(field, value)| join(field.key(), band(value)));
    let times = time
        .iter()
        .flat_map(|it| [join(2, it.hour() as u64 / HOURS_TO_A_PART), join(3, it.is_weekend().into())]);
    [0, user].into_iter().chain(facts.chain(times).map(|fact| join(user, fact))).collect()
}

/// The sparse features of each option: itself, with each of the crosses.
#[pyfunction]
pub(crate) fn rows<'py>(py: Python<'py>, situation: &Situation) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let (crosses, one) = (crosses(situation), PyFloat::new(py, 1.0));
    let row = |(need, link): (&Need, Option<dollhouse::Link>)| {
        let (option, row) = (
            join(join(need.from.key(), need.service.key()), link.map_or(0, |it| it.to.key())),
            PyDict::new(py),
        );
        crosses.iter().try_for_each(|&cross| row.set_item(join(option, cross), &one)).map(|()| row)
    };
    options(&situation.0).map(row).collect()
}

/// The links that score at least as well as going without, the best first. The seed breaks ties.
#[pyfunction]
pub(crate) fn assemble_by_scores(situation: &Situation, scores: Vec<f64>, seed: u64) -> PyResult<Vec<Link>> {
    if scores.iter().any(|score| score.is_nan()) {
        return Err(PyValueError::new_err(
            "the model gave a score that is not a number; its learning rate may be too high",
        ));
    }
    let (mut ranked, mut undecided) = (Vec::new(), Vec::new());
    for ((_, link), score) in options(&situation.0).zip(scores) {
        match link {
            Some(link) => undecided.push((score, join(seed, link.key()), link)),
            None => ranked.extend(undecided.drain(..).filter(|&(own, ..)| own >= score)),
        }
    }
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    Ok(links_of(&situation.0.scene.assemble(ranked.into_iter().map(|(.., link)| link))))
}

/// For each option, whether these links take it.
#[pyfunction]
pub(crate) fn taken(situation: &Situation, links: Vec<Bound<'_, Link>>) -> Vec<bool> {
    let assembly: Assembly = links.iter().map(|link| link.get().0).collect();
    let is_taken = |(need, link): (&Need, Option<dollhouse::Link>)| match link {
        Some(link) => assembly.contains(link),
        None => !need.offers.iter().any(|offer| assembly.contains(need.link(offer))),
    };
    options(&situation.0).map(is_taken).collect()
}

fn options(situation: &dollhouse::Situation) -> impl Iterator<Item = (&Need, Option<dollhouse::Link>)> {
    situation.scene.needs().iter().flat_map(|need| {
        need.offers.iter().map(|offer| Some(need.link(offer))).chain([None]).map(move |link| (need, link))
    })
}

fn band(value: Value) -> u64 {
    match value {
        Value::Text(word) => word.key(),
        Value::Flag(flag) => 1 + u64::from(flag),
        Value::Number(it) => {
            join(4, (BANDS_TO_A_DOUBLING * (1.0 + it.abs()).log2()).copysign(it).round() as i64 as u64)
        }
        _ => 0,
    }
}

/// Hashes two numbers into one of 60 bits, which Python holds and hashes most cheaply.
fn join(first: u64, second: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(&second.to_le_bytes(), first) >> 4
}
