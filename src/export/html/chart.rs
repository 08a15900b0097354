//! Charts: their data, which `assets/charts.js` draws, and intervals, which need no script.

use maud::{Html, html};
use serde::Serialize;

use crate::engine::Curve;
use crate::stats::Mean;

/// A step with less than this share of the usual number of cycles is thin.
const THIN_SHARE: f64 = 0.25;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Chart {
    pub(super) unit: &'static str,
    /// The date of day 0, in days since 1970 began, if days are to be shown as dates.
    pub(super) first_day: Option<i64>,
    pub(super) x: Vec<f64>,
    pub(super) series: Vec<Series>,
    /// Places on the x axis, each `planted`, `warning` or `rollback`.
    pub(super) marks: Vec<(f64, &'static str)>,
    /// The places in `x` that are shaded, for having few cycles or none.
    pub(super) thin: Vec<usize>,
    pub(super) bars: bool,
    /// The y axis goes at least this high.
    pub(super) top: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct Series {
    pub(super) name: String,
    pub(super) values: Vec<Option<f64>>,
    /// The name of one of the style sheet's colours.
    pub(super) colour: Option<&'static str>,
    pub(super) style: Style,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Style {
    Plain,
    /// What the plain ones are to be read against.
    Reference,
    Dots,
}

impl Series {
    pub(super) fn new(name: impl ToString, values: impl IntoIterator<Item = Option<f64>>) -> Self {
        let values = values.into_iter().map(|value| value.map(|it| (it * 1e4).round() / 1e4)).collect();
        Self { name: name.to_string(), values, colour: None, style: Style::Plain }
    }
}

impl Chart {
    /// Quality over time. The curves must have the same steps.
    pub(super) fn of_curves(curves: &[(&str, &Curve)]) -> Self {
        let Some((_, first)) = curves.first() else { return Self::default() };
        let steps = 0..first.steps.len();
        let series = |(name, curve): &(&str, &Curve)| {
            Series::new(name, steps.clone().map(|at| curve.steps.get(at)?.get()))
        };
        let x = steps.clone().map(|at| (at as u64 * first.step_length()) as f64).collect();
        Self {
            unit: first.unit(),
            x,
            series: curves.iter().map(series).collect(),
            top: Some(1.0),
            ..Self::default()
        }
    }

    pub(super) fn add_reference(&mut self, name: &str, curve: &Curve, colour: &'static str) {
        let value =
            |at| curve.steps.get(at).filter(|_| !self.thin.contains(&at)).and_then(|it: &Mean| it.get());
        let series = Series::new(name, (0..self.x.len()).map(value));
        self.series.push(Series { colour: Some(colour), style: Style::Reference, ..series });
    }

    /// Takes the steps in which `leading`, the first curve, has few cycles out of its line, and shows them as dots.
    ///
    /// Two cycles in an empty house would otherwise look like a collapse.
    pub(super) fn set_apart_thin_steps(&mut self, leading: &Curve) {
        let mut counts: Vec<f64> = leading.steps.iter().map(|it| it.count).filter(|&it| it > 0.0).collect();
        counts.sort_by(f64::total_cmp);
        let least = counts.get(counts.len() / 2).map_or(0.0, |median| THIN_SHARE * median);
        // With no clock, a step that has no score is only a cycle that nobody answered.
        let is_thin = |at: &usize| leading.is_by_day && leading.steps[*at].count < least;
        self.thin = (0..self.x.len()).filter(is_thin).collect();
        let mut dots = vec![None; self.x.len()];
        for &at in &self.thin {
            dots[at] = self.series[0].values[at].take();
        }
        // It is there even if it is empty, since a live chart that gains a series has to be made anew.
        let dots = Series::new("few cycles", dots);
        self.series.push(Series { colour: Some("soft"), style: Style::Dots, ..dots });
    }

    /// Nothing, if there is too little to draw.
    pub(super) fn figure(&self, caption: Html) -> Html {
        html! {
            @if self.x.len() > 1 && !self.series.is_empty() {
                figure { dollhouse-chart data-chart=(serde_json::json!(self)) {} figcaption { (caption) } }
            }
        }
    }
}

/// An estimate and the `ends` of its interval, on a scale from `low` to `high` that marks zero.
pub(super) fn interval(estimate: Option<f64>, ends: Option<[f64; 2]>, [low, high]: [f64; 2]) -> Html {
    let Some(estimate) = estimate else { return html! {} };
    let [from, to] = ends.unwrap_or([estimate; 2]);
    let place =
        |value: f64| format!("{:.1}%", 100.0 * ((value - low) / (high - low).max(1e-9)).clamp(0.0, 1.0));
    html! {
        svg.interval aria-hidden="true" {
            line x1="0" x2="100%" y1="7" y2="7" {}
            @if (low..=high).contains(&0.0) { line.zero x1=(place(0.0)) x2=(place(0.0)) y1="0" y2="14" {} }
            line.span x1=(place(from)) x2=(place(to)) y1="7" y2="7" {}
            circle cx=(place(estimate)) cy="7" r="4" {}
        }
    }
}
