//! The live view: the run so far, and one of its homes from close up.

use std::collections::BTreeMap;

use maud::{Html, html};

use super::day_labels::DayLabels;
use super::house::house;
use super::{figures, headline, incidents, overview, prose, roster, section};
use crate::Error;
use crate::export::quality;
use crate::export::text::{self, plural};
use crate::guard::Setup;
use crate::results::{ListedHome, LiveView, RunStatus, RunningHome, Summary};

/// What the page asks to see.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub(crate) struct Choices {
    #[serde(deserialize_with = "number_if_any")]
    pub(crate) home: Option<u64>,
    /// Part of the name of the homes to list.
    pub(super) find: String,
    /// The pages of these lists, from 0.
    pub(super) homes: usize,
    pub(super) warnings: usize,
}

/// How a run ended, as the terminal tells it.
pub(crate) struct Conclusion {
    state: &'static str,
    overview: Html,
}

impl Conclusion {
    pub(crate) fn of(result: Result<&Summary, &Error>) -> Self {
        match result {
            Ok(summary) => Self { state: text::state(summary), overview: overview::of_a_run(summary) },
            Err(error) => {
                let state = match error {
                    Error::Learner(_) => "learner failed",
                    Error::Interrupted => "interrupted",
                    Error::Usage(_) | Error::Input(_) | Error::System(..) => "error",
                };
                Self { state, overview: section("It could not go on", html! { pre { (error) } }) }
            }
        }
    }
}

/// The page's body. Each part has a place that is always there, so that the page can be updated in place.
pub(crate) fn live(
    view: &LiveView,
    choices: &Choices,
    setup: &Setup,
    title: &str,
    conclusion: Option<&Conclusion>,
) -> Html {
    let LiveView { status, roster, chosen } = view;
    let tally = &status.totals.tally;
    let listed = choices.home.and_then(|id| roster.homes.iter().find(|it| it.id == id));
    let post = if listed.is_some() { chosen.as_deref() } else { status.running.first().map(AsRef::as_ref) };
    let shown = listed.map(|it| it.id).or(post.map(|it| it.id));
    let closeup = post.and_then(|it| it.closeup.as_ref());
    let (story, day_labels) =
        closeup.map_or_else(Default::default, |it| (&it.story[..], DayLabels(it.first_day)));
    let of_the_home = post.map_or_else(
        || listed.map(|it| out_of_sight(it, status)).unwrap_or_default(),
        |post| close_up(post, status.is_fleet),
    );
    let its_incidents = post.map(|it| incidents::of_a_home(story, &it.tally, &BTreeMap::new(), day_labels));
    let its_drift = closeup.map(|it| figures::drift(&it.history, day_labels));
    html! {
        div #headline data-ended[conclusion.is_some()] {
            (headline(conclusion.map_or("running", |it| it.state), title, &facts(status, setup)))
        }
        div #overview { (conclusion.map_or_else(|| overview::so_far(tally), |it| it.overview.clone())) }
        div #shadow { (figures::shadow(tally)) }
        div #all-homes {
            @if status.is_fleet {
                @let (chart, what) = figures::quality_chart(tally, &[], DayLabels::default());
                (section(&format!("{what} over time, in all homes"), chart))
                (figures::residents(tally, &[]))
            }
        }
        div #homes { @if status.is_fleet { (roster::homes(roster, choices, shown)) } }
        div id={ "home-" (shown.unwrap_or(0)) } .chosen.of-many[status.is_fleet] {
            div { (of_the_home) }
            div { @if let Some(post) = post { (own_chart(post, status.is_fleet)) } }
            div { @if let Some(post) = post { (figures::residents(&post.tally, story)) } }
            div { (its_incidents.unwrap_or_default()) }
            div { (its_drift.unwrap_or_default()) }
        }
        div #warnings { @if status.is_fleet { (roster::warnings(roster, status, choices)) } }
        div #groups { (figures::groups(tally)) }
        div #latency { (figures::latency(&status.totals.latency)) }
    }
}

fn facts(status: &RunStatus, setup: &Setup) -> String {
    let homes = match status.live {
        Some(live) => format!("{}, {}, ", plural(live.homes, "home"), plural(live.bad_lines, "bad line")),
        None if status.is_fleet => format!("{} finished, ", plural(status.totals.homes, "home")),
        None => String::new(),
    };
    format!("{homes}learner {}, seed {}", setup.learner, setup.seed)
}

fn close_up(post: &RunningHome, is_one_of_many: bool) -> Html {
    let name = post.name.clone().unwrap_or_else(|| format!("Home {}", post.id));
    let body = html! {
        p.soft {
            @if let Some(time) = post.clock { (format!("{:.16}", time.to_string().replace('T', " "))) ", " }
            (plural(post.tally.cycles, "cycle"))
            @if is_one_of_many { ", " (quality::in_short(&post.tally)) }
            @if post.closeup.as_ref().is_some_and(|it| it.plan.is_none()) { ", " (post.tally.gauges.waiting) " waiting for feedback" }
        }
        @if let Some(closeup) = &post.closeup { @if let Some(plan) = &closeup.plan { (house(plan, closeup)) } }
    };
    section(&name, body)
}

fn own_chart(post: &RunningHome, is_one_of_many: bool) -> Html {
    let Some(closeup) = &post.closeup else { return html! {} };
    let (chart, what) = figures::quality_chart(&post.tally, &closeup.story, DayLabels(closeup.first_day));
    let whose =
        if is_one_of_many { format!(", in {}", text::home(post.id, &post.name)) } else { String::new() };
    section(&format!("{what} over time{whose}"), chart)
}

/// For a home whose last post has had to make room for others.
fn out_of_sight(home: &ListedHome, status: &RunStatus) -> Html {
    let remedy = match status.live {
        Some(_) => "It is on disk, and will be shown again after its next cycle.".to_owned(),
        None => format!("It has finished, and its charts are not kept. `--home {}` runs it alone.", home.id),
    };
    let body = html! {
        p { (plural(home.cycles, "cycle")) ", a score of " (text::share(home.score)) ", and " (plural(home.warnings, "warning")) "." }
        p.soft { (prose(&remedy)) }
    };
    section(&home.name.clone().unwrap_or_else(|| format!("Home {}", home.id)), body)
}

/// `/live?home=` asks for no home in particular.
fn number_if_any<'de, D: serde::Deserializer<'de>>(text: D) -> Result<Option<u64>, D::Error> {
    Ok(<String as serde::Deserialize>::deserialize(text)?.parse().ok())
}
