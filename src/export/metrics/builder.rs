//! Builds Prometheus's families of metrics from names, labels and numbers. It knows nothing of runs.

use prometheus::proto::{Counter, Gauge, LabelPair, Metric, MetricFamily, MetricType, Summary};

pub(super) type Labels = Vec<(&'static str, String)>;

/// Families are built by hand, because the crate's own vectors confuse some sets of label values.
#[derive(Default)]
pub(super) struct Families(pub(super) Vec<MetricFamily>);

impl Families {
    pub(super) fn count(&mut self, name: &str, help: &str, count: u64) {
        self.counter(name, help, bare(Some(count as f64)));
    }

    pub(super) fn counter(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (Labels, f64)>,
    ) {
        let sample = |(labels, value): (Labels, f64)| {
            let mut metric = labelled(labels);
            metric.set_counter(counter(value));
            metric
        };
        self.push(name, help, MetricType::COUNTER, samples.into_iter().map(sample).collect());
    }

    pub(super) fn gauge(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (Labels, f64)>) {
        let sample = |(labels, value): (Labels, f64)| {
            let (mut metric, mut gauge) = (labelled(labels), Gauge::default());
            gauge.set_value(value);
            metric.set_gauge(gauge);
            metric
        };
        self.push(name, help, MetricType::GAUGE, samples.into_iter().map(sample).collect());
    }

    /// Adds a family, unless it is undefined for now.
    pub(super) fn push(&mut self, name: &str, help: &str, kind: MetricType, metrics: Vec<Metric>) {
        if !metrics.is_empty() {
            let mut family = MetricFamily::default();
            family.set_name(format!("dollhouse_{name}"));
            family.set_help(help.to_owned());
            family.set_field_type(kind);
            family.set_metric(metrics);
            self.0.push(family);
        }
    }
}

/// Takes what a family's counters said `earlier` off what they say now.
pub(super) fn count_from(earlier: &MetricFamily, now: &mut MetricFamily) {
    let kind = now.get_field_type();
    for metric in now.mut_metric() {
        let Some(then) = earlier.get_metric().iter().find(|it| it.get_label() == metric.get_label()) else {
            continue;
        };
        if kind == MetricType::COUNTER {
            metric.set_counter(counter(metric.get_counter().get_value() - then.get_counter().get_value()));
        } else if kind == MetricType::SUMMARY {
            let (mut summary, then) = (Summary::clone(metric.get_summary()), then.get_summary());
            summary.set_sample_count(summary.sample_count() - then.sample_count());
            summary.set_sample_sum(summary.sample_sum() - then.sample_sum());
            metric.set_summary(summary);
        }
    }
}

fn counter(value: f64) -> Counter {
    let mut counter = Counter::default();
    // Homes finish in any order, and a sum that fell by a rounding error would look like a restart.
    counter.set_value((value * 1e3).round().max(0.0) / 1e3);
    counter
}

pub(super) fn label(name: &'static str, value: impl ToString) -> Labels {
    vec![(name, value.to_string())]
}

pub(super) fn bare(value: Option<f64>) -> Option<(Labels, f64)> {
    value.map(|value| (Vec::new(), value))
}

pub(super) fn labelled(labels: Labels) -> Metric {
    let pair = |(name, value): (&str, String)| {
        let mut pair = LabelPair::default();
        pair.set_name(name.to_owned());
        pair.set_value(value);
        pair
    };
    Metric::from_label(labels.into_iter().map(pair).collect())
}
