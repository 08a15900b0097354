//! Where a learner loses, for people and for programs.

use serde_json::{Map, Value, json};

use super::text::percent;
use crate::assembly::{Aspect, Name};
use crate::engine::{Loss, Losses};
use crate::results::Totals;
use crate::words::{Word, tame};

/// A smaller share of the loss is not worth naming in a line.
const LEAST_SHARE: f64 = 0.1;

/// Nothing for a candidate in the shadow of bare answers, since those speak only of what production served.
pub(super) fn of_a_run(totals: &Totals) -> Option<&Losses> {
    let Totals { tally, losses, .. } = totals;
    let is_unfair = tally.has_only_acceptance() && tally.is_answered_for_production();
    (losses.all.cycles > 0.0 && !is_unfair).then_some(losses)
}

/// Those by which anything is known. In a fleet, one home's residents and devices are not another's.
pub(super) fn aspects(losses: &Losses, is_of_a_fleet: bool) -> Vec<Aspect> {
    let is_known = |aspect: &Aspect| !losses.by(*aspect).is_empty();
    let across = |class: Aspect, own| if is_of_a_fleet && is_known(&class) { class } else { own };
    let [who, what] = [across(Aspect::Group, Aspect::Resident), across(Aspect::Kind, Aspect::Device)];
    [Aspect::Room, who, Aspect::Time, what].into_iter().filter(is_known).collect()
}

/// For each aspect of an incident, the places with much of its loss, as in `kitchen 62%, hall 20%`.
pub(super) fn greatest(losses: &Losses) -> Vec<(Aspect, String)> {
    let named = |(name, loss): (Name, Loss)| {
        let share = losses.share(loss).filter(|&share| share >= LEAST_SHARE)?;
        Some(format!("{} {}", tame(name.as_str()), percent(Some(share))))
    };
    let line = |aspect| {
        let places: Vec<String> = losses.by(aspect).into_iter().filter_map(named).collect();
        (aspect, if places.is_empty() { "spread thinly".to_owned() } else { places.join(", ") })
    };
    aspects(losses, false).into_iter().filter(|_| losses.all.lost > 0.0).map(line).collect()
}

pub(crate) fn in_a_line(losses: &Losses) -> String {
    let parts: Vec<_> =
        greatest(losses).iter().map(|(aspect, places)| format!("{aspect} {places}")).collect();
    if parts.is_empty() { "none is on record".to_owned() } else { parts.join("; ") }
}

pub(super) fn json(losses: &Losses, is_of_a_fleet: bool) -> Value {
    let place = |(name, loss): (Name, Loss)| {
        json!({
            "name": name,
            "share_of_loss": losses.share(loss),
            "share_of_cycles": loss.cycles / losses.all.cycles,
            "score": loss.score(),
            "best_possible": loss.best_possible(),
        })
    };
    let by =
        |aspect: Aspect| (aspect.as_str().to_owned(), losses.by(aspect).into_iter().map(place).collect());
    Value::Object(aspects(losses, is_of_a_fleet).into_iter().map(by).collect::<Map<_, _>>())
}
