//! Events in words: a run's story, and a live stream's news.

use std::collections::BTreeMap;

use console::style;

use super::{home, plural, table};
use crate::engine::{Event, Happening, Landmark};
use crate::export::engagement;
use crate::guard::GuardEvent;
use crate::monitor::Severity;
use crate::stream::News;
use crate::words::tame;

const MAX_STORY_LINES: usize = 16;
const SHORT_STORY_LINES: usize = 5;

/// What a live stream has to say now, if it is worth a line.
pub(crate) fn news(news: News) -> Option<String> {
    let warning = style("warning:").for_stderr().yellow().bold();
    match news {
        News::BadLine(problem, count) => {
            Some(format!("{warning} skipped bad line number {count}: {problem}"))
        }
        News::Resumed(cycles) => Some(format!("Going on from the {} seen before", plural(cycles, "cycle"))),
        News::Warning(note) => Some(format!("{warning} {note}")),
        News::LessonsLost { home: number, home_name, saved } => {
            let model =
                saved.map_or("untaught".to_owned(), |at| format!("from the model of cycle {}", at.cycle));
            Some(format!(
                "{warning} the latest model of {} could not be saved, so it goes on {model}",
                home(number, home_name)
            ))
        }
        News::Timeless => Some(format!(
            "{warning} cycles with no `time` are known by their place, so after a restart send all of the input again, or none"
        )),
        News::Event(event) => (is_told(event) && !event.what.is_an_update()).then(|| {
            let (when, [_, who, what]) = (event.at.time.map(|it| format!("{it}  ")), told(event, false));
            format!(
                "{}{}  {}  {what}",
                when.unwrap_or_default(),
                home(event.home, &event.home_name),
                console::strip_ansi_codes(&who).trim()
            )
        }),
    }
}

/// Everyday life, such as a guest or a cold, is in the event log but not in the story.
pub(super) fn is_told(event: &Event) -> bool {
    match &event.what {
        Happening::Planted { .. } => event.what.landmark().is_some(),
        Happening::Guard(GuardEvent::AlertResolved(alert)) => alert.severity >= Severity::Warning,
        _ => true,
    }
}

pub(super) fn mark(event: &Event) -> Option<char> {
    event.what.landmark().map(|landmark| match landmark {
        Landmark::Planted => '*',
        Landmark::Warning => '!',
        Landmark::Rollback => 'R',
    })
}

/// What happened in a real home goes by its dates, and none of it is left out for being minor.
pub(super) fn tell(story: &[&Event], is_recorded: bool) -> Vec<String> {
    // Beside a warning, what is only for information would bury the story.
    let is_minor =
        |event: &&&Event| event.what.opened_alert().is_some_and(|it| it.severity == Severity::Info);
    let has_more = !is_recorded && story.iter().any(|event| mark(event) == Some('!'));
    let worth_telling =
        story.iter().filter(|event| story.len() <= SHORT_STORY_LINES || !has_more || !is_minor(event));
    // In a long story the first of each kind comes before the second of any, so that none is crowded out.
    let mut counts = BTreeMap::<_, usize>::new();
    let mut shown: Vec<_> = (worth_telling.enumerate())
        .map(|(place, event)| {
            (*counts.entry(topic(event)).and_modify(|it| *it += 1).or_default(), place, event)
        })
        .collect();
    shown.sort_by_key(|&(earlier, place, _)| (earlier, place));
    shown.retain(|&(earlier, ..)| earlier < 2 || story.len() <= MAX_STORY_LINES);
    shown.truncate(MAX_STORY_LINES);
    shown.sort_by_key(|&(_, place, _)| place);
    let mut lines = table(shown.into_iter().map(|(.., event)| told(event, is_recorded)));
    let untold = story.len() - lines.len();
    lines.extend(
        (untold > 0)
            .then(|| style(format!("and {untold} more; --out keeps the whole event log")).dim().to_string()),
    );
    lines
}

/// When, who and what.
fn told(event: &Event, is_dated: bool) -> [String; 3] {
    let (who, what) = (mark(event).unwrap_or(' '), tame(&sentence(&event.what)));
    let (who, what) = match &event.what {
        Happening::Planted { .. } => (style(format!("{who} planted")).magenta(), what),
        Happening::Reacted { .. } => (style("  resident".to_owned()).magenta(), what),
        Happening::Guard(GuardEvent::AlertOpened(alert)) => {
            let colour =
                [console::Color::Blue, console::Color::Yellow, console::Color::Red][alert.severity as usize];
            (
                style(format!("{who} {}", alert.severity)).fg(colour),
                format!("{what} ({})", alert.diagnosis_in_words()),
            )
        }
        Happening::Guard(GuardEvent::Acted(_) | GuardEvent::Advised(_)) => {
            (style(format!("{who} guard")).green(), what)
        }
        Happening::Guard(GuardEvent::AlertUpdated(_) | GuardEvent::AlertResolved(_)) => {
            (style("  alert".to_owned()).dim(), what)
        }
    };
    let date = event.at.time.filter(|_| is_dated).map(|time| format!("{time:.10}"));
    [date.unwrap_or_else(|| event.at.to_string()), who.to_string(), what]
}

fn sentence(what: &Happening) -> String {
    match what {
        Happening::Planted { detail, .. } => detail.clone(),
        &Happening::Reacted { who, reaction } => engagement::sentence(who, reaction),
        Happening::Guard(GuardEvent::AlertOpened(alert) | GuardEvent::AlertUpdated(alert)) => {
            format!("{}: {}", alert.kind, alert.detail)
        }
        Happening::Guard(GuardEvent::AlertResolved(alert)) => format!("{} resolved", alert.kind),
        Happening::Guard(GuardEvent::Acted(action)) => action.to_string(),
        Happening::Guard(GuardEvent::Advised(action)) => format!("would have {action}"),
    }
}

/// What an event is about, as far as it takes to tell a repeat from something new.
fn topic(event: &Event) -> String {
    match &event.what {
        Happening::Guard(GuardEvent::AlertOpened(alert)) => {
            format!("{} {} {:?}", alert.kind, alert.severity, alert.subjects)
        }
        Happening::Planted { event, .. } => event.to_string(),
        other => sentence(other).chars().take_while(|c| !c.is_ascii_digit()).collect(),
    }
}
