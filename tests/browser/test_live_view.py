"""The live view."""

import json
import signal

from conftest import ROOT, button, chart_in, crashing_learner, fits_a_phone, hostile_story, section
from playwright.sync_api import expect

FAMILY = ROOT / "worlds" / "family.json"
STUDIO = ROOT / "worlds" / "studio.json"


def tile(page, name):
    return page.locator(".tile", has_text=name).locator("b")


def wait_for_updates(page, count=3):
    for _ in range(count):
        expect(tile(page, "cycles")).not_to_have_text(tile(page, "cycles").inner_text())


def test_it_follows_a_chosen_home_to_the_terminals_verdict(page, serve, tmp_path):
    hostile_story(tmp_path)
    page.goto(serve("run", "story.json", "--homes", "2", "--pace", "6"))
    expect(page.locator("header .badge")).to_have_text("running")
    expect(page.locator(".room")).to_have_count(7)
    expect(page.locator(".room.lit .diagram path").first).to_be_attached()
    page.locator("#pick-1").click()
    expect(page.locator(".chosen h2").first).to_have_text("Home 1")
    expect(page.locator("header .badge")).to_have_text("pass")
    expect(page.locator(".chosen article", has_text="scrambled")).to_be_visible()
    assert fits_a_phone(page)


def test_a_failed_expectation_and_a_crash_are_not_done(page, serve, tmp_path):
    story = {"world": str(STUDIO), "days": 4, "expect": [{"that": "quality", "at_least": 0.99}]}
    (tmp_path / "s.json").write_text(json.dumps(story))
    page.goto(serve("run", "s.json", "--pace", "2", "--learner", "random"))
    expect(page.locator("header .badge")).to_have_text("fail")
    expect(section(page, "Expectations")).to_contain_text("quality at least 0.99")

    page.goto(serve("run", STUDIO, "--days", "2", "--pace", "1", "--learner", crashing_learner(tmp_path)))
    expect(page.locator("header .badge")).to_have_text("learner failed")
    expect(section(page, "The learner failed").locator("pre")).to_contain_text("<b>the third lesson</b>")


def test_paced_homes_live_together_on_one_thread(page, serve):
    page.goto(serve("run", STUDIO, "--homes", "4", "--pace", "1", "--threads", "1"))
    expect(page.locator(".homes a", has_text="running")).to_have_count(4)


def test_a_home_on_a_stream_has_its_own_chart(page, serve):
    lines = [{"components": {"dial": {"requires": ["L"]}, "lamp": {"provides": ["L"]}, "fan": {"provides": ["L"]}}}]
    for home, days in [("ash", 3), ("oak", 6)]:
        cycle = {"home": home, "present": ["dial", "lamp", "fan"], "ideal": ["dial -> lamp"]}
        lines += [cycle | {"time": f"2024-03-0{day + 1}T08:00:00Z"} for day in range(days)]
    page.goto(serve("replay", "-", feed="".join(json.dumps(it) + "\n" for it in lines)))
    for home, days in [("oak", 6), ("ash", 3)]:
        page.locator(".homes a", has_text=home).click()
        expect(section(page, f"Quality over time, in {home}")).to_be_visible()
        assert len(chart_in(section(page, f"Quality over time, in {home}"))["x"]) == days
    assert len(chart_in(section(page, "Quality over time, in all homes"))["x"]) == 6


def test_zoom_hover_selection_folds_and_the_floor_plan_stay_while_updates_go_on(page, serve):
    page.goto(serve("run", FAMILY, "--days", "3000", "--pace", "5"))
    part = section(page, "Quality over time")
    expect(tile(page, "cycles")).to_contain_text(",")
    house = "it => [...it.querySelectorAll('.room')].map(room => [room.offsetLeft, room.offsetHeight])"
    rooms = page.locator(".house").evaluate(house)

    def drawn():
        return part.locator("dollhouse-chart").evaluate("it => [it.plot.scales.x.min, it.plot.scales.x.max]")

    part.scroll_into_view_if_needed()
    box = part.locator(".u-over").bounding_box()
    page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 50, steps=3)
    page.mouse.up()
    page.mouse.move(box["x"] + 0.5 * box["width"], box["y"] + 50)
    wait_for_updates(page, 1)
    zoom, hovered = drawn(), part.locator(".u-value").first.inner_text()
    wait_for_updates(page)
    assert zoom[0] > 0 and hovered.startswith("day")
    assert (drawn(), part.locator(".u-value").first.inner_text()) == (zoom, hovered)
    part.locator(".u-over").dblclick()
    wait_for_updates(page, 1)
    assert drawn()[0] == 0

    page.locator("h1").dblclick(position={"x": 90, "y": 10})
    word = page.evaluate("getSelection().toString()")
    wait_for_updates(page)
    assert page.evaluate("getSelection().toString()") == word != ""
    assert page.locator(".house").evaluate(house) == rooms

    was_open = page.locator("#minor-alerts").evaluate("it => it.open")
    page.locator("#minor-alerts summary").click()
    page.set_viewport_size({"width": 300, "height": 800})
    table = section(page, "Latency").locator(".scroll")
    table.evaluate("it => it.scrollTo(20, 0)")
    wait_for_updates(page)
    assert (page.locator("#minor-alerts").evaluate("it => it.open"), table.evaluate("it => it.scrollLeft")) == (
        not was_open,
        20,
    )


def test_every_home_and_warning_can_be_reached_after_its_home_has_ended(page, serve, tmp_path):
    story = {"world": str(STUDIO), "days": 3, "homes": 60, "timeline": [{"day": 1, "event": "crash", "homes": 0.3}]}
    (tmp_path / "s.json").write_text(json.dumps(story))
    page.goto(serve("run", "s.json", "--linger", "120"))
    expect(page.locator("header .badge")).to_have_text("done")
    warnings = int(tile(page, "warnings or above").inner_text())
    assert warnings > 10
    expect(page.locator("#warnings .pager")).to_contain_text(f"1 to 10 of {warnings}")
    button(page, "Next warnings").click()
    expect(page.locator("#warnings .pager")).to_contain_text("11 to")

    expect(page.locator(".homes a").first).to_contain_text("⚠")
    page.locator(".homes a").first.click()
    expect(page.locator(".chosen article", has_text="learner-failure")).to_be_visible()
    names = set()
    for first in [1, 25, 49]:
        expect(page.locator("#homes .pager")).to_contain_text(f"{first} to")
        names |= set(page.locator(".homes b").all_inner_texts())
        button(page, "Next homes").dispatch_event("click")
    assert len(names) == 60
    page.get_by_label("Find a home").press_sequentially("home 59", delay=100)
    expect(page.locator(".homes b")).to_have_text(["home 59"])


def test_an_interrupted_run_says_so(page, serve):
    page.goto(serve("run", STUDIO, "--pace", "2"))
    wait_for_updates(page, 1)
    serve.started[-1].send_signal(signal.SIGINT)
    expect(page.locator("header .badge")).to_have_text("interrupted")
