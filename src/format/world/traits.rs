//! The faults in what residents are said to be like.

use std::ops::RangeInclusive;

use super::Check;
use crate::format::fault::at;
use crate::sim::{Choices, Manner, Population, Reactions, Readings, Traits};

const USAGE: RangeInclusive<f64> = 0.01..=100.0;

impl Check<'_> {
    pub(super) fn traits(&mut self, place: &[String], traits: Traits) {
        let inner = |key: &str| [place.to_vec(), at![key]].concat();
        if let Some(choices) = traits.choices {
            self.choices(&inner("choices"), choices.get());
        }
        if let Some(manner) = traits.feedback {
            self.manner(&inner("feedback"), manner.get());
        }
        if let Some(reactions) = traits.reactions {
            self.reactions(&inner("reactions"), reactions.get());
        }
        self.within(place, "usage", traits.usage, USAGE);
    }

    pub(super) fn drawn_traits(&mut self, population: &Population) {
        for (key, ends, range) in
            [("wildness", population.wildness, 0.0..=1.0), ("usage", population.usage, USAGE)]
        {
            let Some([least, most]) = ends else { continue };
            if least > most || !range.contains(&least) || !range.contains(&most) {
                let remedy =
                    format!("give the least and the most, from {} to {}", range.start(), range.end());
                self.fault(at!["population", key], format!("`{key}` is [{least}, {most}]"), remedy);
            }
        }
        for (index, manner) in population.feedback.iter().enumerate() {
            self.manner(&at!["population", "feedback", index], manner.get());
        }
        for (index, reactions) in population.reactions.iter().enumerate() {
            self.reactions(&at!["population", "reactions", index], reactions.get());
        }
        for (index, readings) in population.readings.iter().enumerate() {
            self.readings(&at!["population", "readings", index], readings.get());
        }
    }

    pub(super) fn readings(&mut self, place: &[String], Readings { tails, spikes }: Readings) {
        self.shares(place, [("tails", tails), ("spikes", spikes)]);
    }

    fn choices(&mut self, place: &[String], choices: Choices) {
        let Choices { sessions, moods, sequences, hours, whims, weekends } = choices;
        self.shares(
            place,
            [
                ("sessions", sessions),
                ("moods", moods),
                ("sequences", sequences),
                ("hours", hours),
                ("whims", whims),
                ("weekends", weekends),
            ],
        );
    }

    fn manner(&mut self, place: &[String], manner: Manner) {
        let shares = [
            ("slips", manner.slips),
            ("silence", manner.silence),
            ("rejections", manner.rejections),
            ("late", manner.late),
            ("ratings", manner.ratings),
            ("tolerance", manner.tolerance),
            ("bad_enough", manner.bad_enough),
            ("turns_down", manner.turns_down),
            ("late_objections", manner.late_objections),
            ("second_thoughts", manner.second_thoughts),
        ];
        self.shares(place, shares);
    }

    fn reactions(&mut self, place: &[String], reactions: Reactions) {
        let Reactions { patience, expects, returns_after, settles, good_enough, grows_used } = reactions;
        self.shares(place, [("settles", settles), ("good_enough", good_enough), ("grows_used", grows_used)]);
        self.within(place, "patience", patience, 1.0..=1_000_000.0);
        self.within(place, "expects", Some(expects), 0.01..=1.0);
        self.within(place, "returns_after", Some(returns_after), 1.0..=super::MAX_DAYS.into());
        let usual = Reactions::default();
        let idle_keys = [
            (
                "patience",
                patience.is_none() && (expects, returns_after) != (usual.expects, usual.returns_after),
            ),
            ("settles", settles == 0.0 && (good_enough, grows_used) != (usual.good_enough, usual.grows_used)),
        ];
        for (key, _) in idle_keys.into_iter().filter(|&(_, are_idle)| are_idle) {
            self.fault(
                place.to_vec(),
                format!("without `{key}`, some of these keys do nothing"),
                format!("give `{key}` too"),
            );
        }
    }
}
