//! The results of `bench`, for the terminal and as JSON.

use console::style;
use serde_json::{Value, json};

use super::json::{latency, merge};
use super::quality;
use super::text::{badge, duration, figure, grouped, plural, table};
use crate::format::VERSION;
use crate::results::Latency;
use crate::suite::{Benchmark, Change};
use crate::words::Word;

/// With passes further apart than this, the figure is more of the machine than of the learner.
const MOST_SPREAD: f64 = 0.1;

/// Of one workload. With a learner in another process, the `pipe` is the same for one that does nothing.
pub(crate) fn text(benchmark: &Benchmark, pipe: Option<&Benchmark>) -> Vec<String> {
    let (Some(speed), [slowest, .., fastest] | [slowest @ fastest]) =
        (benchmark.cycles_per_second(), &benchmark.speeds[..])
    else {
        return vec!["There was no cycle to time.".to_owned()];
    };
    let passes = format!(
        "{} of {}",
        plural(benchmark.speeds.len() as u64, "pass"),
        plural(benchmark.tally.cycles, "cycle")
    );
    let (median, range) = (style(grouped(speed)).bold(), [*slowest, *fastest].map(grouped).join(" to "));
    let mut rows =
        vec![("Speed", format!("{median} cycles a second{} ({range}, {passes})", spread(benchmark)))];
    rows.extend(quality::facts(&benchmark.tally));
    let whole = benchmark.latency.total().as_secs_f64();
    rows.push(("Propose", call(&benchmark.latency.propose, whole)));
    rows.push(("Learn", call(&benchmark.latency.learn, whole)));
    rows.push(("Model", format!("{} bytes, as saved", grouped(benchmark.model_bytes as f64))));
    if let Some(alone) = pipe.and_then(Benchmark::cycles_per_second) {
        let [part, cycle] = [alone, speed].map(|it| duration(1.0 / it));
        rows.push((
            "Pipe",
            format!("{part} of each cycle's {cycle}, timed with a learner that does nothing"),
        ));
    }
    rows.extend(benchmark.change.map(|it| ("Change", change(it))));
    let mut lines = table(rows.into_iter().map(|(heading, text)| [heading.to_owned(), text]));
    lines.extend(noise(std::slice::from_ref(benchmark)));
    lines
}

/// Of a sweep over the size of situations.
pub(crate) fn text_of_sizes(sizes: &[Benchmark]) -> Vec<String> {
    let mut header = ["Links", "Cycles a second", "Propose", "Learn", "Quality", "Model bytes"]
        .map(str::to_owned)
        .to_vec();
    header.extend(sizes.iter().any(|it| it.change.is_some()).then(|| "Change".to_owned()));
    let row = |it: &Benchmark| {
        let mut cells = vec![
            it.size.unwrap_or(0).to_string(),
            grouped(it.cycles_per_second().unwrap_or(0.0)) + &spread(it),
            time(it.latency.propose.mean()),
            time(it.latency.learn.mean()),
            figure(it.tally.quality()),
            grouped(it.model_bytes as f64),
        ];
        cells.extend(it.change.map(change));
        cells
    };
    let mut lines = table([header].into_iter().chain(sizes.iter().map(row)));
    if let [.., smaller, largest] = sizes
        && let Some(power) = growth(smaller, largest)
    {
        lines.push(format!(
            "Between the two largest, a cycle's time grows as the links to the power of {power:.1}."
        ));
    }
    lines.extend(noise(sizes));
    lines
}

pub(crate) fn json(benchmark: &Benchmark, pipe: Option<&Benchmark>) -> Value {
    let pipe = json!({"pipe_cycles_per_second": pipe.and_then(Benchmark::cycles_per_second)});
    merge(merge(json!({"version": VERSION}), figures(benchmark)), pipe)
}

pub(crate) fn json_of_sizes(sizes: &[Benchmark]) -> Value {
    let size = |it: &Benchmark| merge(json!({"links": it.size}), figures(it));
    json!({"version": VERSION, "sizes": Vec::from_iter(sizes.iter().map(size))})
}

fn figures(benchmark: &Benchmark) -> Value {
    let change = benchmark.change.map(|it| {
        json!({"verdict": it.verdict().as_str(), "speed_ratio": it.speed_ratio, "quality_gain": it.quality_gain})
    });
    let speed = json!({
        "workload": benchmark.fingerprint,
        "cycles": benchmark.tally.cycles,
        "cycles_per_second": benchmark.cycles_per_second(),
        "spread": benchmark.spread(),
        "passes": benchmark.speeds,
        "latency_seconds": latency(&benchmark.latency),
        "model_bytes": benchmark.model_bytes,
        "change": change,
    });
    merge(speed, quality::json(&benchmark.tally))
}

fn spread(benchmark: &Benchmark) -> String {
    benchmark.spread().map(|it| format!(" ± {:.1}%", 100.0 * it)).unwrap_or_default()
}

fn time(seconds: Option<f64>) -> String {
    seconds.map_or("-".to_owned(), duration)
}

/// One kind of call, where both kinds took `whole` seconds.
fn call(latency: &Latency, whole: f64) -> String {
    let Some(mean) = latency.mean() else { return "never called".to_owned() };
    let [median, p90, p99, p999] = [0.5, 0.9, 0.99, 0.999].map(|share| time(latency.quantile(share)));
    let (mean, percent) = (duration(mean), 100.0 * latency.total.as_secs_f64() / whole);
    format!("{mean} a call, {percent:.0}% of the time (median {median}, 90% {p90}, 99% {p99}, 99.9% {p999})")
}

fn change(change: Change) -> String {
    let speed = match change.speed_ratio {
        Some(ratio) if change.is_too_slow => {
            format!("{ratio:.2} times the saved speed, which is beyond the margin")
        }
        Some(ratio) => format!("{ratio:.2} times the saved speed"),
        None => "one of the two timed no cycle".to_owned(),
    };
    let quality = match change.quality_gain {
        Some(gain) if change.has_lost_quality() => format!("; quality has fallen by {:.3}", -gain),
        Some(gain) if gain.abs() >= 0.0005 => format!("; quality {gain:+.3}"),
        _ => String::new(),
    };
    format!("{} {speed}{quality}", badge(change.verdict()))
}

/// The power of the size by which a cycle's time grows from one to the other.
fn growth(smaller: &Benchmark, larger: &Benchmark) -> Option<f64> {
    let slowing = smaller.cycles_per_second()? / larger.cycles_per_second()?;
    Some(slowing.ln() / (f64::from(larger.size?) / f64::from(smaller.size?)).ln())
}

fn noise(benchmarks: &[Benchmark]) -> Option<String> {
    let is_noisy = benchmarks.iter().any(|it| it.spread() > Some(MOST_SPREAD));
    is_noisy.then(|| "The passes differ widely. Close other programs, or give a larger --repeat.".to_owned())
}
