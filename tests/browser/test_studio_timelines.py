"""Timelines in the editor."""

import json

from conftest import button, chart_in, fits_a_phone
from editor import answer, open_file, run, save, saved
from playwright.sync_api import expect


def lane(page, words):
    return page.locator(".lane", has=page.locator(".track", has_text=words))


def test_every_scenario_opens_without_a_fault_and_saves_unchanged(page, serve, scenarios):
    with page.expect_response("**/api/lint"):
        page.goto(serve("studio", "scenarios"))
    files = sorted(it for it in scenarios.rglob("*.json") if ".library" not in it.name)
    expect(page.get_by_label("Open").locator("optgroup option")).to_have_count(len(files))
    for file in files:
        before = file.read_text()
        with page.expect_response("**/api/lint") as lint:
            page.get_by_label("Open").select_option(str(file.relative_to(scenarios)))
        assert lint.value.json()["problems"] == []
        with page.expect_response("**/api/list"):
            button(page, "Save").click()
        assert file.read_text() == before


def test_a_timeline_is_moved_edited_and_run(page, serve, scenarios, dollhouse):
    open_file(page, serve("studio", "scenarios"), "homes/scrambled-model.json")
    track = lane(page, "scramble").locator(".track")
    box = track.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 180 / 365, box["y"] + 10)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 100 / 365, box["y"] + 10, steps=5)
    page.mouse.up()
    expect(track).to_contain_text("day 100")
    track.press("Shift+ArrowLeft")
    expect(track).to_contain_text("day 93")
    run(page, "fail")
    expect(lane(page, "no-rollback").locator(".track.fail")).to_contain_text("fail, one on day")
    assert [93, "planted"] in chart_in(page)["marks"]
    expect(page.locator("dollhouse-chart canvas")).to_be_visible()

    track.click()
    lane(page, "scramble").get_by_label("Room").fill("kitchn")
    expect(lane(page, "scramble").locator(".problem")).to_contain_text("did you mean “kitchen”?")
    expect(page.locator("#verdict")).to_contain_text("Stale")
    lane(page, "scramble").get_by_label("Event").select_option("wipe")
    answer(page, "Go on")
    page.get_by_label("File").fill("wiped")
    scenario = saved(page, scenarios / "wiped.json")
    assert (scenario["world"], scenario["timeline"]) == ("../worlds/family.json", [{"day": 93, "event": "wipe"}])
    assert dollhouse("check", "scenarios/wiped.json").returncode == 0
    assert fits_a_phone(page)


def test_a_timeline_is_made_in_an_empty_folder(page, serve, dollhouse, tmp_path):
    page.goto(serve("studio"))
    page.get_by_label("New").select_option("Timeline")
    page.get_by_label("Days", exact=True).fill("20")
    button(page, "Add an event").click()
    page.get_by_label("Event").select_option("crash")
    button(page, "Add an expectation").click()
    page.get_by_label("Expectation").select_option("alert")
    page.get_by_label("To day").fill("12")
    run(page, "pass")
    save(page)
    assert json.loads((tmp_path / "untitled.json").read_text())["expect"] == [{"that": "alert", "from": 10, "to": 12}]
    assert dollhouse("test", "untitled.json").returncode == 0

    page.get_by_label("Homes", exact=True).fill("5000")
    run(page, "error")
    expect(page.locator("#verdict")).to_contain_text("the editor runs at most 20,000")
