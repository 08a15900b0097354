//! A comparison, for programs.

use serde_json::{Value, json};

use super::{bad_lines, notes};
use crate::engine::Verdict;
use crate::export::engagement;
use crate::export::replay::shadow_json;
use crate::store::Storable;
use crate::suite::{Comparison, Competitor, Gate};

pub(super) fn json(comparison: &Comparison, margin: Option<f64>, verdict: Option<Verdict>) -> Value {
    let competitor = |it: &Competitor| {
        let (lead, gate) =
            (it.lead.unwrap_or_default(), margin.and_then(|margin| comparison.gate(it, margin)));
        let off_policy = it.off_policy.map(|it| {
            json!({
                "cycles": it.cycles,
                "inverse_propensity": it.inverse_propensity,
                "self_normalised": it.self_normalised,
                "doubly_robust": it.doubly_robust,
                "effective_sample_size": it.effective_answers,
                "largest_weight": it.largest_weight,
                "mean_weight": it.mean_weight,
                "untried": it.untried,
            })
        });
        let needs = if let Some(Gate::Needs(count)) = gate {
            Some(json!({"count": count, "unit": comparison.size.1}))
        } else {
            None
        };
        let has_a_curve = !it.tally.has_only_acceptance();
        json!({
            "learner": it.name,
            "frozen": it.is_frozen,
            "jaccard": it.score(),
            "reward": it.reward.map(|it| json!({"estimate": it.estimate, "low": it.low, "high": it.high})),
            "off_policy": off_policy,
            "best_possible": it.tally.best.get(),
            "residents": engagement::json(it.tally.engagement),
            "difference": lead.estimate,
            "interval": lead.interval,
            "bounds": lead.bounds.map(|it| it.possible()),
            "verdict": gate.map(|it| it.verdict()),
            "needs": needs,
            "shadow": shadow_json(&it.tally),
            "cycles": it.tally.cycles,
            "cycles_per_second": it.cycles_per_second(),
            "curve": it.tally.curve.steps.iter().map(|step| step.get().filter(|_| has_a_curve)).collect::<Vec<_>>(),
            "scenarios": it.scenarios.iter().map(|(name, score)| json!({"name": name, "score": score.get()})).collect::<Vec<_>>(),
        })
    };
    let curve = &comparison.competitors[0].tally.curve;
    json!({
        "verdict": verdict,
        "margin": margin,
        "measure": comparison.measure,
        "paired_by": comparison.unit,
        "bad_lines": bad_lines(comparison),
        "read": comparison.account.store(),
        "notes": notes(comparison, margin),
        "curve_step": {"unit": curve.unit(), "length": curve.step_length()},
        "learners": comparison.competitors.iter().map(competitor).collect::<Vec<_>>(),
    })
}
