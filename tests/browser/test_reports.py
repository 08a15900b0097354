"""The reports."""

import json
import re
import shlex

from conftest import HOSTILE, ROOT, SMALL_LAPTOP, chart_in, fits_a_phone, hostile_story, is_in_sight, section
from playwright.sync_api import expect


def test_a_report_leads_with_the_verdict_and_tells_each_incident(page, dollhouse, tmp_path):
    hostile_story(tmp_path)
    assert dollhouse("run", "story.json", "--out", "kept").returncode == 0
    assert dollhouse("report", "kept", "--out", "again.html").returncode == 0
    page.goto((tmp_path / "again.html").as_uri())
    expect(page.locator("main > :first-child")).to_contain_text(f"pass{HOSTILE}")
    incident = page.locator("article", has_text=re.compile(r"critical day 4[0-2]"))
    expect(incident).to_contain_text("rolled back to snapshot")
    expect(incident.locator(".shares b")).to_have_text(["room", "resident", "time", "device"])
    expect(page.locator("canvas")).to_have_count(2)
    marks = json.loads(page.locator("[data-chart]").first.get_attribute("data-chart"))["marks"]
    assert {kind for day, kind in marks if day >= 40} == {"planted", "warning", "rollback"}
    assert fits_a_phone(page)


def test_the_report_of_a_thousand_homes_is_small(page, dollhouse, tmp_path):
    dollhouse("run", ROOT / "worlds" / "population.json", "--homes", "1000", "--days", "3", "--out", "night")
    report = tmp_path / "night" / "report.html"
    assert report.stat().st_size < 500_000
    page.goto(report.as_uri())
    expect(page.locator("section", has_text="The fleet's spread").locator("canvas")).to_be_visible()
    expect(page.locator("section", has_text="Worst homes").locator("tbody tr")).to_have_count(5)


def test_a_failure_is_drawn_as_wanted_against_proposed(page, dollhouse, tmp_path):
    scenario = (ROOT / "scenarios" / "paper" / "2-used-together.json").read_text()
    (tmp_path / "s.json").write_text(scenario.replace("PhoneSpeaker", "<img src=x onerror=alert(1)>"))
    dollhouse("test", "s.json", "--learner", "oce", "--html", "test.html")
    page.goto((tmp_path / "test.html").as_uri())
    for kind in ["pass", "missing", "extra"]:
        expect(page.locator(".diagram").first.locator(f"path.{kind}")).to_have_count(1)
    expect(page.locator(".matrix")).to_contain_text("<img src=x")
    assert fits_a_phone(page)


def test_a_comparison_has_a_curve_for_each_learner(page, dollhouse, tmp_path):
    world = ROOT / "worlds" / "studio.json"
    dollhouse("compare", world, "--days", "20", "--learner", "default", "--learner", "oce", "--html", "c.html")
    page.goto((tmp_path / "c.html").as_uri())
    expect(page.locator("h1")).to_contain_text("studio.json")
    expect(page.locator(".answer")).to_contain_text("default wins")
    expect(page.locator(".u-series:not(:first-child) .u-label")).to_have_text(["default", "oce"])
    assert fits_a_phone(page)


def test_the_first_screen_says_whether_it_is_all_right_where_it_fails_and_what_next(page, dollhouse, scenarios):
    page.set_viewport_size(SMALL_LAPTOP)
    for learner, colour, words in [("random", "fail", "behind the fixed rules"), ("default", "pass", "ahead of")]:
        dollhouse("run", "worlds/family.json", "--days", "40", "--learner", learner, "--out", learner)
        page.goto((scenarios.parent / learner / "report.html").as_uri())
        expect(page.locator(f".answer.{colour}")).to_contain_text(words)
        expect(section(page, "Is the learner all right?")).to_contain_text("best possible 1.000")
        places = section(page, "Where and for whom")
        expect(places.locator("thead th:first-child")).to_have_text(["Room", "Resident", "Time of day", "Device"])
        assert is_in_sight(places) and is_in_sight(section(page, "What next?"))
        for command in section(page, "What next?").locator("code.command").all_inner_texts():
            assert dollhouse(*shlex.split(command)[1:]).returncode == 0, command


def test_a_real_home_has_dates_and_its_empty_days_are_not_a_collapse(page, dollhouse, tmp_path):
    lines = [{"components": {"dial": {"requires": ["L"]}, "lamp": {"provides": ["L"]}, "fan": {"provides": ["L"]}}}]
    for day in range(1, 21):
        wishes = ["fan"] if day in (10, 11) else ["lamp"] * 20
        for minute, wish in enumerate(wishes):
            time = f"2024-03-{day:02}T08:{minute:02}:00Z"
            lines.append({"time": time, "present": ["dial", "lamp", "fan"], "ideal": [f"dial -> {wish}"]})
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, lines)))
    dollhouse("replay", "t.jsonl", "--out", "kept")
    page.goto((tmp_path / "kept" / "report.html").as_uri())
    part = section(page, "Quality over time")
    chart = chart_in(part)
    assert chart["thin"] == [9, 10]
    assert min(it for it in chart["series"][0]["values"] if it is not None) > 0.8
    part.locator(".u-over").hover(position={"x": 2, "y": 50})
    expect(part.locator(".u-legend")).to_contain_text("2024-03-01")


def test_nothing_is_clipped_or_cut_short(page, dollhouse, scenarios):
    dollhouse("run", "worlds/population.json", "--homes", "3", "--days", "5", "--out", "kept")
    page.goto((scenarios.parent / "kept" / "report.html").as_uri())
    for width in [1366, 800, 380]:
        page.set_viewport_size({"width": width, "height": 800})
        assert section(page, "Groups").locator(".scroll").evaluate("it => it.scrollWidth <= it.clientWidth"), width

    name = "TheLampBesideTheSofaOnTheLeftOfTheWindow"
    scenario = (scenarios / "paper" / "2-used-together.json").read_text()
    (scenarios / "s.json").write_text(scenario.replace("PhoneSpeaker", name))
    dollhouse("test", "scenarios/s.json", "--learner", "oce", "--html", "test.html")
    page.goto((scenarios.parent / "test.html").as_uri())
    expect(page.locator(".diagram").first).to_contain_text(name)
    assert fits_a_phone(page)
