//! A small chart of quality or acceptance over time, in block characters.

use console::style;

use crate::assembly::Moment;
use crate::engine::Tally;
use crate::stats::Mean;

const WIDTH: usize = 74;
const HEIGHT: usize = 6;
const BLOCKS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const NO_CYCLES: char = '·';

/// The chart, with each of `marks` under the column of its moment. A later mark moves right of an earlier.
pub(super) fn chart(tally: &Tally, marks: &[(Moment, char)]) -> Vec<String> {
    let is_of_acceptance = tally.has_only_acceptance();
    let curve = if is_of_acceptance { &tally.acceptance_curve } else { &tally.curve };
    let steps_per_column = curve.steps.len().div_ceil(WIDTH).max(1);
    let values: Vec<Option<f64>> = curve.columns(WIDTH).map(Mean::get).collect();
    let Some(lowest) = values.iter().flatten().copied().reduce(f64::min).filter(|_| values.len() >= 8) else {
        return Vec::new();
    };
    let floor = (((lowest - 0.03) * 10.0).floor() / 10.0).max(0.0);
    // A few percent would be a flat line under a top of 1.
    let highest = values.iter().flatten().copied().fold(0.0, f64::max);
    let top = [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7]
        .into_iter()
        .find(|&top| is_of_acceptance && highest <= top)
        .unwrap_or(1.0);
    let label = |value: f64| {
        if is_of_acceptance { format!("{:3.0}%┤", 100.0 * value) } else { format!("{value:.1} ┤") }
    };
    let stretch = WIDTH / values.len();
    let row = |level: usize| {
        let block = |value: &Option<f64>| {
            let eighths = value.map_or(0.0, |value| {
                ((value - floor) / (top - floor) * (8 * HEIGHT) as f64).round().max(1.0)
            });
            // A blank column would look like a collapse.
            let is_a_gap = value.is_none() && level == 0;
            let block = if is_a_gap {
                NO_CYCLES
            } else {
                BLOCKS[(eighths as usize).saturating_sub(8 * level).min(8)]
            };
            std::iter::repeat_n(block, stretch)
        };
        let axis = [(HEIGHT - 1, top), (0, floor)].into_iter().find(|&(at, _)| at == level);
        let axis = axis.map_or("    │".to_owned(), |(_, value)| label(value));
        format!("{axis}{}", style(values.iter().flat_map(block).collect::<String>().trim_end()).cyan())
    };
    let (width, span) = (values.len() * stretch, steps_per_column as u64 * curve.step_length());
    let mut ruler = vec!['─'; width];
    for &(moment, mark) in marks {
        let place = if curve.is_by_day { moment.day.unwrap_or(0).into() } else { moment.cycle };
        let column = (place * stretch as u64 / span) as usize;
        if let Some(free) = ruler.iter_mut().skip(column).take(3).find(|drawn| **drawn == '─') {
            *free = mark;
        }
    }

    let (first, last) = (format!("{} 0", curve.unit()), curve.steps.len() as u64 * curve.step_length() - 1);
    let scale = format!("     {first}{last:>0$}", width.saturating_sub(first.len()));
    (is_of_acceptance.then(|| style("acceptance").dim().to_string()).into_iter())
        .chain((0..HEIGHT).rev().map(row))
        .chain([format!("    └{}", String::from_iter(ruler)), style(scale).dim().to_string()])
        .collect()
}
