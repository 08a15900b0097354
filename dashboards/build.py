"""Builds the Grafana dashboards.

    pip install -r dashboards/requirements.txt
    python3 dashboards/build.py [--check]

With --check it writes nothing, and fails if the committed JSON is not what this would write.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.common import BigValueGraphMode, DataSourceRef
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

FOLDER = Path(__file__).parent / "grafana" / "dashboards"
SOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")
YEAR = 365 * 86400

Panel = TypeVar("Panel", stat.Panel, table.Panel, timeseries.Panel)


def series(name: str, labels: str = "") -> str:
    return f'dollhouse_{name}{{job=~"$job", instance=~"$instance"{", " + labels if labels else ""}}}'


def rate(name: str, by: str = "", labels: str = "") -> str:
    return f"sum by (instance{', ' + by if by else ''}) (rate({series(name, labels)}[$__rate_interval]))"


def ratio(part: str, whole: str, by: str = "") -> str:
    """Nothing, rather than NaN, while nothing happens."""
    return f"{rate(part, by)} / ({rate(whole, by)} > 0)"


def last(name: str, labels: str = "") -> str:
    """The last value in the period shown, so that a run that has ended still has its figures."""
    return f"last_over_time({series(name, labels)}[$__range])"


def total(name: str, labels: str = "") -> str:
    return f"sum by (instance) ({last(name, labels)})"


def yearly(name: str, labels: str = "") -> str:
    return f"{total(name, labels)} / ({total('home_seconds_total')} > 0) * {YEAR}"


def changed(name: str, labels: str = "") -> str:
    """For annotations, which have no rate interval of their own. Their step grows with the period shown."""
    return f"{series(name, labels)} > {series(name, labels)} offset $__interval"


def query(expression: str, legend: str = "") -> prometheus.Dataquery:
    return prometheus.Dataquery().expr(expression).legend_format(f"{{{{instance}}}} {legend}".strip()).interval("$step")


def described(panel: Panel, title: str, description: str, unit: str, queries: Sequence[prometheus.Dataquery]) -> Panel:
    for letter, target in zip("ABCDEF", queries, strict=False):
        panel.with_target(target.ref_id(letter))
    return panel.title(title).description(description).unit(unit).datasource(SOURCE)


def chart(title: str, description: str, unit: str, *lines: tuple[str, str]) -> timeseries.Panel:
    queries = [query(*line) for line in lines]
    panel = described(timeseries.Panel(), title, description, unit, queries).span(12).height(8)
    return panel.legend(common.VizLegendOptions().show_legend(True))


def figure(title: str, description: str, unit: str, expression: str, *steps: tuple[float | None, str]) -> stat.Panel:
    colours = [models.Threshold(value, colour) for value, colour in steps]
    panel = described(stat.Panel(), title, description, unit, [query(expression).instant()])
    thresholds = dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(colours)
    return panel.thresholds(thresholds).graph_mode(BigValueGraphMode.NONE).span(3).height(4)


def bounded(title: str, description: str, *lines: tuple[str, str]) -> stat.Panel:
    """A share with its bounds. It has no colour, since a low one may be the best that there is."""
    panel = described(stat.Panel(), title, description, "percentunit", [query(*line).instant() for line in lines])
    thresholds = dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE)
    return (
        panel.thresholds(thresholds.steps([models.Threshold(None, "blue")]))
        .graph_mode(BigValueGraphMode.NONE)
        .height(4)
    )


def listing(title: str, description: str, expressions: Sequence[str], names: dict[str, str]) -> table.Panel:
    """A table whose columns are labels and values. A column that is renamed to nothing is hidden."""
    queries = [query(expression).instant().format(PromQueryFormat.TABLE) for expression in expressions]
    hidden = dict.fromkeys(["Time", *(column for column, name in names.items() if not name)], True)
    options = {"excludeByName": hidden, "renameByName": {column: name for column, name in names.items() if name}}
    panel = described(table.Panel(), title, description, "none", queries).span(12).height(8)
    panel.with_transformation(models.DataTransformerConfig(id_val="merge", options={}))
    return panel.with_transformation(models.DataTransformerConfig(id_val="organize", options=options))


def variable(name: str, values: str) -> dashboard.QueryVariable:
    everything = models.VariableOption(selected=True, text="All", value="$__all")
    built = dashboard.QueryVariable(name).label(name.capitalize()).datasource(SOURCE).query(values)
    return built.multi(True).include_all(True).current(everything).refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)


def annotation(name: str, colour: str, expression: str, title: str) -> dashboard.AnnotationQuery:
    built = dashboard.AnnotationQuery().name(name).datasource(SOURCE).enable(True).icon_color(colour)
    return built.expr(expression).step("$step").title_format(title).text_format("{{instance}}")


def verdict() -> list[stat.Panel]:
    # 0 is a run that went silent before its end, 1 one in progress, and 2 one that ended.
    is_heard = f"max by (instance) ({series('run_finished')} == bool 0)"
    state = f"2 * ({total('run_finished')} == 1) or {is_heard} or 0 * {total('run_finished')}"
    words = {"0": ("lost", "red"), "1": ("running", "blue"), "2": ("finished", "green")}
    mapping = models.ValueMap({key: models.ValueMappingResult(*word) for key, word in words.items()})
    warnings, critical = 'severity!="info"', 'severity="critical"'
    open_now = f"sum by (instance) ({series('alerts_open', critical)}) or 0 * {total('run_finished')}"
    return [
        figure("Run", "Whether it is running, has finished, or went silent.", "none", state, (None, "blue")).mappings(
            [mapping]
        ),
        bounded(
            "Acceptance",
            "The mean reward over the whole run, with its 95% interval. Go by this where people only accept or reject.",
            (f"max by (instance, bound) ({last('acceptance_ratio')})", "{{bound}}"),
        ).span(5),
        bounded(
            "Quality",
            "The least and the most Jaccard similarity that the feedback allows. Corrections bring them together.",
            (f"{total('judged_jaccard_total')} / ({total('judged_total')} > 0)", "least"),
            (f"{total('judged_jaccard_most_total')} / ({total('judged_total')} > 0)", "most"),
        ).span(4),
        figure("Critical now", "Critical alerts that are open.", "none", open_now, (None, "green"), (1, "red")),
        figure(
            "Warnings a home-year",
            "Alerts of warning or above, planted faults included. The default budget for false ones is 1.",
            "none",
            yearly("alerts_total", warnings),
            (None, "green"),
            (2, "orange"),
        ),
        figure(
            "Rollbacks", "Snapshots restored so far.", "none", total("rollbacks_total"), (None, "green"), (1, "orange")
        ),
        figure(
            "Learner failures",
            "Crashes, time-outs and invalid proposals.",
            "none",
            total("learner_failures_total"),
            (None, "green"),
            (1, "red"),
        ),
    ]


def board(uid: str, title: str, panels: Sequence[table.Panel | timeseries.Panel]) -> dashboard.Dashboard:
    step = dashboard.CustomVariable("step").label("Step").values("5s,1m,1d,2d,4d,8d,16d,32d")
    # With none chosen, Grafana takes the first by name, not the default one.
    source = dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus")
    opened = changed("alerts_total", 'severity!="info"')
    built = (
        dashboard.Dashboard(f"Dollhouse: {title}")
        .uid(f"dollhouse-{uid}")
        .tags(["dollhouse"])
        .readonly()
        .refresh("10s")
        .time("now-30m", "now")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .link(
            dashboard.DashboardLink("Dollhouse")
            .type(models.DashboardLinkType.DASHBOARDS)
            .tags(["dollhouse"])
            .keep_time(True)
            .include_vars(True)
        )
        .with_variable(source.current(models.VariableOption(selected=True, text="Prometheus", value="prometheus")))
        .with_variable(variable("job", "label_values(dollhouse_run_info, job)"))
        .with_variable(variable("learner", 'label_values(dollhouse_run_info{job=~"$job"}, learner)'))
        .with_variable(
            variable("instance", 'label_values(dollhouse_run_info{job=~"$job", learner=~"$learner"}, instance)')
        )
        .with_variable(step.current(models.VariableOption(selected=True, text="5s", value="5s")))
        .annotation(annotation("Alerts", "orange", opened, "{{kind}}"))
        .annotation(annotation("Rollbacks", "red", changed("rollbacks_total"), "rollback"))
        .with_row(dashboard.Row("Is the learner all right?"))
    )
    for answer in verdict():
        built.with_panel(answer)
    built.with_row(dashboard.Row(title.capitalize()))
    for panel in panels:
        built.with_panel(panel)
    return built


def recent(measures: str) -> tuple[str, str]:
    return series("recent_ratio", f'measure=~"{measures}"'), "{{measure}}"


def of_residents(name: str, prefix: str = "") -> str:
    return f"{series(prefix + name)} / ({series(prefix + 'residents_total')} > 0)"


def quality() -> dashboard.Dashboard:
    worst = [f"max by (instance, rank) ({last(name)})" for name in ("worst_home_number", "worst_home_jaccard_ratio")]
    panels: list[table.Panel | timeseries.Panel] = [
        chart(
            "Acceptance",
            "The mean reward of the cycles that have one. A few percent can be healthy.",
            "percentunit",
            (ratio("reward_total", "answers_total"), "acceptance"),
        ),
        chart(
            "Quality",
            "Jaccard similarity as far as feedback tells, and against the truth, which only a simulation has.",
            "percentunit",
            (ratio("judged_jaccard_total", "judged_total"), "by feedback, at the least"),
            (ratio("judged_jaccard_most_total", "judged_total"), "by feedback, at the most"),
            (ratio("true_jaccard_total", "true_cycles_total"), "true (simulation only)"),
            (ratio("best_jaccard_total", "best_cycles_total"), "best possible (simulation only)"),
        ),
        chart(
            "Links",
            "Over about the last 200 feedbacks of each running home.",
            "percentunit",
            recent("acceptance|precision|recall|f1"),
        ),
        chart(
            "Calibration error and forgetting",
            "Lower is better for both.",
            "percentunit",
            recent("calibration-error|forgetting"),
        ),
        chart(
            "Feedback",
            "How residents answer.",
            "percentunit",
            (
                f"{rate('feedback_total', 'feedback')} / on (instance) group_left () ({rate('feedback_total')} > 0)",
                "{{feedback}}",
            ),
        ),
        chart(
            "Engagement",
            "The share of wishes that residents ask for. Quality counts only those. Simulation only.",
            "percentunit",
            (ratio("requests_total", "wishes_total"), "engagement"),
            (ratio("trained_requests_total", "requests_total"), "habituation"),
        ),
        chart(
            "Abandonment",
            "The share of residents who have stopped using it, in all homes so far. Simulation only.",
            "percentunit",
            (of_residents("residents_stopped_total"), "ever stopped"),
            (of_residents("residents_away"), "still away"),
        ),
        listing(
            "Worst homes",
            "Without a truth, quality is the least that it can be. Run one alone with `run --home N`.",
            worst,
            {"Value #A": "home", "Value #B": "quality"},
        ),
        listing(
            "Runs",
            "What each instance is running.",
            [f"max by (instance, learner, seed, guard, version) ({last('run_info')})"],
            {"Value": ""},
        ),
    ]
    return board("quality", "learner quality", panels)


def drift() -> dashboard.Dashboard:
    def share(name: str) -> tuple[str, str]:
        return ratio(f"feature_{name}_total", "feature_values_total", "field"), "{{field}}"

    panels = [
        chart(
            "Evidence of drift",
            "In the worst running home. 1 raises an alert.",
            "none",
            (series("feature_drift_ratio"), "{{field}}"),
        ),
        chart("Missing", "Readings that were missing.", "percentunit", share("missing")),
        chart("Out of range", "Numbers far outside their usual range.", "percentunit", share("out_of_range")),
        chart("Never seen", "Words that a field never had before.", "percentunit", share("never_seen")),
    ]
    return board("drift", "feature drift", panels)


def bias() -> dashboard.Dashboard:
    proposed, wanted = (rate("kind_links_total", "kind", f'status="{status}"') for status in ("proposed", "wanted"))
    panels = [
        chart(
            "Acceptance by group",
            "The mean reward, for each declared group.",
            "percentunit",
            (ratio("group_reward_total", "group_answers_total", "group"), "{{group}}"),
        ),
        chart(
            "Quality by group",
            "The least that the feedback allows, for each declared group.",
            "percentunit",
            (ratio("group_jaccard_total", "group_judged_total", "group"), "{{group}}"),
        ),
        chart(
            "Corrections by group",
            "Corrections and rejections, for each feedback.",
            "percentunit",
            (ratio("group_corrections_total", "group_judged_total", "group"), "{{group}}"),
        ),
        chart(
            "Engagement by group",
            "The share of wishes that are asked for. A group that leaves drops out of other panels. Simulation only.",
            "percentunit",
            (ratio("group_requests_total", "group_wishes_total", "group"), "{{group}}"),
        ),
        chart(
            "Abandonment by group",
            "The share of residents who have ever stopped using it. Simulation only.",
            "percentunit",
            (of_residents("residents_stopped_total", "group_"), "{{group}}"),
        ),
        chart(
            "Widest gap",
            "How far the worst group trails the rest over four weeks, with its 95% interval.",
            "percentunit",
            (series("group_gap_ratio"), "{{group}} {{bound}}"),
        ),
        chart(
            "Proposed against wanted",
            "Links to each kind of device. 1 is no bias.",
            "none",
            (f"{proposed} / ({wanted} > 0)", "{{kind}}"),
        ),
    ]
    return board("bias", "bias", panels)


def guard() -> dashboard.Dashboard:
    panels: list[table.Panel | timeseries.Panel] = [
        listing(
            "Open alerts",
            "With their diagnoses.",
            [f"sum by (instance, severity, kind, diagnosis) ({series('alerts_open')}) > 0"],
            {"Value": "homes"},
        ),
        listing(
            "Ended alerts",
            "By their last diagnosis.",
            [f"sum by (instance, diagnosis) ({last('diagnoses_total')}) > 0"],
            {"Value": "alerts"},
        ),
        chart(
            "Served in the learner's place",
            "The share of cycles in which the guard stood in.",
            "percentunit",
            (ratio("trial_cycles_total", "cycles_total"), "by a snapshot"),
            (ratio("fallback_cycles_total", "cycles_total"), "by the rules"),
        ),
        chart(
            "Actions",
            "So far.",
            "none",
            *((series(f"{name}_total"), name.replace("_", " ")) for name in ("rollbacks", "restarts", "blocked_links")),
        ),
        chart(
            "Latency",
            "Of calls to the learner, over the whole run. Live runs only.",
            "s",
            (series("learner_latency_seconds", 'quantile=~"0.5|0.99"'), "{{op}} {{quantile}}"),
        ),
        chart("Throughput", "Cycles for each second of the time axis.", "ops", (rate("cycles_total"), "")),
        chart(
            "Size",
            "The largest snapshot, and the memory of a learner in another process.",
            "bytes",
            (series("model_size_bytes"), "model"),
            (series("learner_memory_bytes"), "process"),
        ),
        chart(
            "Staleness",
            "The home's time since its learner last had a lesson. Live runs only.",
            "s",
            (f"{series('home_clock_timestamp_seconds')} - {series('last_lesson_timestamp_seconds')}", ""),
        ),
    ]
    return board("guard", "guard and operations", panels)


def production() -> dashboard.Dashboard:
    panels = [
        chart(
            "Stream",
            "Homes, those of them in memory, and cycles that wait for late feedback.",
            "none",
            (series("homes_watched"), "homes"),
            (series("homes_in_memory"), "in memory"),
            (series("cycles_waiting"), "cycles waiting"),
        ),
        chart(
            "Skipped",
            "So far: lines that could not be read or were sent twice, and answers to no waiting cycle.",
            "none",
            (series("bad_lines_total"), "bad lines"),
            (series("repeated_lines_total"), "sent twice"),
            (series("stray_answers_total"), "stray answers"),
        ),
        chart(
            "Candidate against production",
            "Cycles, by how the learner in the shadow compares with what was served.",
            "percentunit",
            (
                f"{rate('shadow_cycles_total', 'outcome')} / on (instance) group_left () "
                f"({rate('shadow_cycles_total')} > 0)",
                "{{outcome}}",
            ),
        ),
        chart(
            "Candidate's lead",
            "The least and the most that it can be, whatever those who gave no feedback wanted.",
            "none",
            (series("shadow_lead_ratio"), "{{bound}}"),
        ),
    ]
    return board("production", "production", panels)


def text(built: dashboard.Dashboard) -> str:
    tree: dict[str, Any] = json.loads(JSONEncoder().encode(built.build()))
    for number, panel in enumerate(tree["panels"], start=1):
        panel["id"] = number
    # Later versions of Grafana would hide these in a menu.
    for control in tree["links"] + tree["annotations"]["list"]:
        control.pop("placement", None)
    return json.dumps(tree, indent=1, sort_keys=True) + "\n"


if __name__ == "__main__":
    for make in (quality, drift, bias, guard, production):
        file, made = FOLDER / f"{make.__name__}.json", text(make())
        if "--check" not in sys.argv:
            file.write_text(made)
        elif file.read_text() != made:
            sys.exit(f"{file} is out of date; run dashboards/build.py")
