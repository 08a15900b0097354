"""The scenario editor, from a blank page to a verdict, and what it may touch."""

import json
import re
import shutil
import urllib.error
import urllib.request

import pytest
from conftest import HOSTILE, ROOT, button
from editor import cycle, save
from playwright.sync_api import expect

FAVOURITE = (ROOT / "scenarios" / "paper" / "1-a-favourite-comes-back.json").read_text()


def test_the_papers_first_use_case_is_built_by_pointer_alone(page, serve, dollhouse, tmp_path):
    page.goto(serve("studio"))
    for name in ["Desk", "Text", "Voice", "Tactile"]:
        button(page.locator("#palette"), name).drag_to(cycle(page, 1).locator(".board"))
        expect(button(cycle(page, 1), f"Remove {name}")).to_be_visible()
    button(page, "Voice requires Order").drag_to(button(page, "Desk provides Order"))
    expect(cycle(page, 1).locator("path")).to_have_count(1)
    button(cycle(page, 1), "Duplicate").click()
    button(cycle(page, 2), "Duplicate").click()
    button(cycle(page, 2), "Remove Voice").click()
    button(cycle(page, 2), "Text requires Order").click()
    button(cycle(page, 2), "Desk provides Order").click()
    button(cycle(page, 3), "Remove Tactile").click()
    expect(page.locator(".problem")).to_contain_text("nothing is expected")
    cycle(page, 3).get_by_label("Role").select_option("Expectation")
    expect(page.locator(".problem")).to_have_count(0)
    save(page)
    button(page, "Run").click()
    expect(page.locator("#verdict")).to_contain_text("pass")
    expect(cycle(page, 3).locator(".outcome")).to_contain_text("right, 100 of 100: Voice → Desk (Order)")
    expect(cycle(page, 3).locator(".outcome")).to_contain_text("times chosen")
    assert json.loads((tmp_path / "untitled.json").read_text())["cycles"] == json.loads(FAVOURITE)["cycles"]
    assert dollhouse("test", "untitled.json").returncode == 0


def test_a_scenario_is_built_by_keyboard_alone_and_names_stay_text(page, serve, dollhouse, tmp_path):
    page.goto(serve("studio"))
    expect(cycle(page, 1)).to_be_visible()

    def reach(target):
        expect(target).to_be_visible()
        for _ in range(200):
            if target.evaluate("it => it === document.activeElement"):
                return page.keyboard
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {target}")

    for name, key in [(HOSTILE, "Provides"), ("__proto__", "Requires")]:
        reach(button(page, "Define one")).press("Enter")
        reach(page.get_by_label("Name")).type(name)
        reach(page.get_by_label(key, exact=True)).type("Light\n")
        reach(button(page.locator("#palette"), name)).press("Enter")
    reach(button(page, "__proto__ requires Light")).press("Enter")
    reach(button(page, f"{HOSTILE} provides Light")).press("Enter")
    expect(cycle(page, 1).locator(".links")).to_contain_text(f"__proto__ → {HOSTILE}")
    reach(button(page, "Duplicate")).press("Enter")
    reach(cycle(page, 2).get_by_label("Role")).press("ArrowDown")
    reach(cycle(page, 2).get_by_label("Measure")).press("ArrowDown")
    reach(button(cycle(page, 2), "Move up")).press("Enter")
    expect(cycle(page, 1).locator(".problem")).to_contain_text("no lesson before")
    page.keyboard.press("Control+z")
    reach(page.get_by_label("Title")).type("By keyboard")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("status")).to_contain_text("Saved")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#verdict")).to_contain_text("pass")
    assert "any_of" in (tmp_path / "untitled.json").read_text()
    assert "PASS  By keyboard" in dollhouse("test", "untitled.json").stdout


def test_what_it_cannot_edit_is_kept_and_a_changed_file_is_not_overwritten_unasked(page, serve, tmp_path):
    file, whole = tmp_path / "s.json", (ROOT / "tests" / "stored" / "1" / "scenario.json").read_text()
    file.write_text("// a note\n" + whole)
    page.goto(serve("studio"))
    page.get_by_label("Open").select_option("s.json")
    button(cycle(page, 2), "Delete").click()
    save(page)
    note, rest = file.read_text().split("\n", 1)
    expected = json.loads(whole)
    del expected["cycles"][1]
    assert (note, json.loads(rest)) == ("// a note", expected)

    file.write_text(FAVOURITE)
    button(page, "Undo").click()
    button(page, "Save").click()
    button(page.get_by_role("dialog"), "Cancel").click()
    assert file.read_text() == FAVOURITE
    button(page, "Save").click()
    button(page.get_by_role("dialog"), "Overwrite it").click()
    expect(button(page, "Save")).to_have_text("Save")
    assert json.loads(file.read_text()) == json.loads(whole)


def test_a_stretch_of_a_trace_and_what_falsify_found_open_and_run(page, serve, dollhouse):
    dollhouse("run", ROOT / "worlds" / "studio.json", "--days", "3", "--trace", "week.jsonl")
    dollhouse("falsify", "used-together", "--learner", "oce:epsilon=0", "--out", "found.json")
    plain = f"exec:python3 {ROOT / 'examples' / 'python' / 'plain_learner.py'}"
    page.goto(serve("studio", "--learner", plain))
    page.get_by_label("Open").select_option("week.jsonl")
    page.get_by_role("dialog").get_by_label("Cycles").fill("4")
    button(page.get_by_role("dialog"), "Open").click()
    expect(page.locator(".cycle")).to_have_count(4)
    button(page, "Run").click()
    expect(page.locator("#verdict")).to_contain_text("inconclusive")
    page.get_by_label("Open").select_option("found.json")
    expect(page.get_by_label("Title")).to_have_value("A case against used-together")
    page.get_by_label("Learner").select_option("oce")
    page.get_by_label("Settings").fill("epsilon=0")
    button(page, "Run").click()
    expect(page.locator("#verdict")).to_contain_text("fail")


def test_chances_and_ratings_are_shown_and_edited(page, serve, tmp_path):
    for name in ["finds-the-best.json", "playlists.library.json"]:
        shutil.copy(ROOT / "scenarios" / "rewards" / name, tmp_path)
    page.goto(serve("studio"))
    page.get_by_label("Open").select_option("finds-the-best.json")
    lesson = cycle(page, 1)
    expect(lesson.get_by_label("Role")).to_have_value("chances")
    expect(lesson.locator(".links").nth(2)).to_contain_text("Radio → Pop")
    expect(lesson.get_by_label("Chance").nth(2)).to_have_value("0.9")
    lesson.get_by_label("Chance").nth(2).fill("0")
    button(page, "Run").click()
    expect(page.locator("#verdict")).to_contain_text("fail")

    lesson.get_by_label("Role").select_option("Rated")
    button(page.get_by_role("dialog"), "Go on").click()
    lesson.get_by_label("Reward").fill("0")
    lesson.get_by_label("Probability").fill("0,25")
    save(page)
    saved = json.loads((tmp_path / "finds-the-best.json").read_text())["cycles"][0]
    assert (saved["served"], saved["reward"], saved["probability"]) == (["Radio -> Jazz"], 0, 0.25)
    expect(lesson.get_by_label("Role")).to_have_value("rating")


def test_each_cycle_shows_the_repeats_that_the_verdict_counted(page, serve, tmp_path):
    """Answers come by chance here, and the bandit is given tries of its own."""
    shutil.copy(ROOT / "scenarios" / "rewards" / "playlists.library.json", tmp_path)
    scenario = json.loads((ROOT / "scenarios" / "rewards" / "finds-the-best.json").read_text())
    scenario["cycles"][0]["repeat"] = 3
    (tmp_path / "short.json").write_text(json.dumps(scenario))
    bandit = f"exec:python3 {ROOT / 'examples' / 'python' / 'vw_bandit.py'}"
    for learner, repeats in [("default", 100), (bandit, 10)]:
        page.goto(serve("studio", "--learner", bandit))
        page.get_by_label("Open").select_option("short.json")
        expect(page.locator(".cycle")).to_have_count(2)
        page.get_by_label("Learner").select_option(learner)
        page.get_by_label("Repeats").fill(str(repeats))
        button(page, "Run").click()
        exact = int(re.search(r"(\d+)% exact", page.get_by_text("% exact").first.inner_text())[1])
        expect(cycle(page, 2).locator(".outcome")).to_contain_text(f"right, {exact * repeats // 100} of {repeats}")


def test_it_keeps_to_its_own_page_folder_and_learners(serve, tmp_path):
    inside, secret = tmp_path / "inside", tmp_path / "secret.json"
    inside.mkdir()
    secret.write_text(FAVOURITE)
    (inside / "link.json").symlink_to(secret)
    (inside / "dangling.json").symlink_to(tmp_path / "new.json")
    address, scenario = serve("studio", "inside"), json.loads(FAVOURITE)

    def status(call, headers=None, **request):
        sent = {"Content-Type": "application/json"} | (headers or {})
        try:
            return urllib.request.urlopen(
                urllib.request.Request(f"{address}api/{call}", json.dumps(request).encode(), sent)
            ).status
        except urllib.error.HTTPError as refusal:
            return refusal.code

    assert status("save", path="own.json", scenario=scenario) == 200
    for headers in [{"Origin": "http://example.test"}, {"Host": "example.test"}, {"Content-Type": "text/plain"}]:
        assert status("list", headers) == 403
    for path in ["../secret.json", str(secret), "link.json", "dangling.json", "../new.json", "run.sh", ".hidden.json"]:
        assert (status("open", path=path), status("save", path=path, scenario={})) == (400, 400), path
    for key in ["library", "Library", "world"]:
        for call in ["lint", "save"]:
            assert status(call, path="other.json", scenario=scenario | {key: "../secret.json"}) == 400, (key, call)
    assert status("run", path="own.json", scenario=scenario, learner="exec:touch ran") == 400
    assert sorted(file.name for file in tmp_path.iterdir()) == ["inside", "secret.json"]
    assert secret.read_text() == FAVOURITE
