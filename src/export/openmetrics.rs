//! A finished run's metrics on its simulated time axis, as OpenMetrics that `promtool` can load.

use std::fmt::Write;

use indexmap::IndexMap;
use prometheus::proto::{Metric, MetricType};

use super::metrics::families;
use crate::assembly::Time;
use crate::engine::Tally;
use crate::results::{RunStatus, Summary, Totals};

/// Each family's type and help, and each of its series' samples. A series must not be interleaved with another.
type SeriesByFamily = IndexMap<String, (MetricType, String, IndexMap<String, Vec<(f64, i64)>>)>;

/// The history from `start`, in seconds since 1970, with every series labelled as `instance`.
pub(crate) fn openmetrics(summary: &Summary, start: i64, instance: &str) -> String {
    let (history, mut all) = (&summary.totals.history, SeriesByFamily::new());
    let step = history.step_days() as i64 * Time::DAY;
    for (at, tally) in history.points.iter().enumerate() {
        let is_over = at + 1 == history.points.len();
        let mut totals = Totals { tally: Tally::clone(tally), ..Totals::default() };
        if is_over {
            totals.homes = summary.totals.homes;
            totals.worst_homes = summary.totals.worst_homes.clone();
        }
        let status =
            RunStatus { totals, is_fleet: summary.totals.homes > 1, is_over, ..RunStatus::default() };
        let time = start + at as i64 * step;
        // Latency is of the machine's time, and has no place on this axis.
        for family in
            families(&status, &summary.setup).iter().filter(|it| it.get_field_type() != MetricType::SUMMARY)
        {
            let kind = family.get_field_type();
            let (_, _, series) = all
                .entry(family.name().to_owned())
                .or_insert_with(|| (kind, family.help().to_owned(), IndexMap::new()));
            for metric in family.get_metric() {
                let value = if kind == MetricType::COUNTER {
                    metric.get_counter().get_value()
                } else {
                    metric.get_gauge().get_value()
                };
                series.entry(labels(metric, instance)).or_default().push((value, time));
            }
        }
        end_the_gauges_that_are_gone(&mut all, time - step, time);
    }
    let mut text = String::new();
    for (name, (kind, help, series)) in all {
        let (family, kind) = if kind == MetricType::COUNTER {
            (name.trim_end_matches("_total"), "counter")
        } else {
            (&*name, "gauge")
        };
        let _ = writeln!(text, "# TYPE {family} {kind}\n# HELP {family} {help}");
        for (labels, samples) in series {
            for (value, time) in samples {
                let _ = writeln!(text, "{name}{{{labels}}} {value} {time}");
            }
        }
    }
    text + "# EOF\n"
}

/// A scrape marks a series that is gone as stale. A file has no such mark, so its last value would be taken to stand.
fn end_the_gauges_that_are_gone(all: &mut SeriesByFamily, before: i64, now: i64) {
    for (name, (kind, _, series)) in all {
        // No alert is a count of none. Any other gauge that is gone is undefined.
        let end = if name.ends_with("alerts_open") { 0.0 } else { f64::NAN };
        for samples in series.values_mut().filter(|_| *kind == MetricType::GAUGE) {
            if samples.last().is_some_and(|&(value, time)| time == before && value.total_cmp(&end).is_ne()) {
                samples.push((end, now));
            }
        }
    }
}

fn labels(metric: &Metric, instance: &str) -> String {
    let own = metric.get_label().iter().map(|pair| (pair.name(), pair.value()));
    let spell = |(name, value): (&str, &str)| {
        format!("{name}=\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    };
    [("job", "dollhouse"), ("instance", instance)]
        .into_iter()
        .chain(own)
        .map(spell)
        .collect::<Vec<_>>()
        .join(",")
}
