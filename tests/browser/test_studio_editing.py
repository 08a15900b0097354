"""The editor loses nothing that is typed or drawn, and can say all that a file can."""

import json

import pytest
from conftest import SMALL_LAPTOP, button, crashing_learner, fits_a_phone, is_in_sight
from editor import answer, cycle, link, open_file, run, save, saved
from playwright.sync_api import expect

HEATER = "everyday/not-the-heater.json"
FAVOURITE = "paper/1-a-favourite-comes-back.json"


@pytest.fixture
def studio(page, serve, scenarios):
    """Opens one of the project's scenarios, and gives its file."""
    return lambda name, *flags: open_file(page, serve("studio", "scenarios", *flags), name) or scenarios / name


def test_typing_in_one_field_after_another_gives_what_was_typed(page, studio):
    file = studio(FAVOURITE)
    first = cycle(page, 1)
    first.locator("summary").click()
    for label, text in [("Resident", "ana"), ("Context", "room=den, weather=hot"), ("Times", "12")]:
        first.get_by_label(label, exact=True).click()
        page.keyboard.type(text, delay=20)
    page.get_by_label("Passes at").click()
    page.keyboard.type("0.50", delay=20)
    expect(page.get_by_label("Passes at")).to_have_value("0.50")
    scenario = saved(page, file)
    assert scenario["pass"] == 0.5
    assert scenario["cycles"][0].items() >= {"user": "ana", "repeat": 12}.items()
    assert scenario["cycles"][0]["context"] == {"room": "den", "weather": "hot"}
    page.get_by_label("Passes at").fill("")
    assert "pass" not in saved(page, file)


def test_unsaved_and_unreadable_text_outlasts_a_reload_and_is_never_called_saved(page, studio):
    file = studio(FAVOURITE)
    before = file.read_text()
    page.reload()
    expect(page.get_by_label("File")).to_have_value(FAVOURITE)
    cycle(page, 2).locator("summary").click()
    cycle(page, 2).get_by_label("Context").fill("room=kitchen, evening")
    page.get_by_label("Then").fill("all is well")
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("not saved yet")
    expect(page.get_by_label("Then")).to_have_value("all is well")
    button(page, "Save").click()
    expect(page.get_by_role("status")).to_contain_text("Not saved: Context cannot be read. “evening” needs")
    expect(cycle(page, 2).get_by_label("Context")).to_be_focused()
    expect(cycle(page, 2).get_by_label("Context")).to_have_value("room=kitchen, evening")
    assert file.read_text() == before


def test_a_verdict_names_its_learner_and_goes_stale(page, studio):
    page.set_viewport_size(SMALL_LAPTOP)
    studio(FAVOURITE)
    assert is_in_sight(button(page, "Define one"))
    page.mouse.wheel(0, 2000)
    run(page, "pass")
    assert is_in_sight(page.locator("#verdict"))
    page.get_by_label("Learner").select_option("random")
    expect(page.locator("#verdict.stale b")).to_have_text(
        ["default", "Stale: the scenario or the learner has changed since."]
    )

    held = []
    page.route("**/api/run", lambda route: held.append(route), times=1)
    button(page, "Run").click()
    page.get_by_label("Learner").select_option("default")
    run(page, "pass")
    with page.expect_response("**/api/run"):
        held[0].continue_()
    page.wait_for_timeout(200)
    expect(page.locator("#verdict:not(.stale)")).to_contain_text("passdefault")


def test_saving_under_a_new_name_keeps_the_library_and_the_comments(page, studio, scenarios, dollhouse):
    original = scenarios / HEATER
    original.write_text(original.read_text().replace('"cycles": [', '// a note\n  "cycles": ['))
    before = original.read_text()
    studio(HEATER)
    page.get_by_label("File").fill("copy")
    save(page)
    assert (scenarios / "copy.json").read_text() == before.replace('"lounge.', '"everyday/lounge.')
    assert original.read_text() == before
    assert dollhouse("test", "scenarios/copy.json").returncode == 0
    page.reload()
    expect(cycle(page, 1).locator(".port").first).to_be_visible()


def test_a_change_that_would_lose_something_is_asked_about(page, studio):
    file = studio(HEATER)
    before = json.loads(file.read_text())
    for number, label, choice, loss in [
        (2, "Role", "Expectation", "its 5 repeats"),
        (3, "Measure", "assembly", "Heater"),
    ]:
        was = cycle(page, number).get_by_label(label).input_value()
        cycle(page, number).get_by_label(label).select_option(choice)
        expect(page.get_by_role("dialog")).to_contain_text(loss)
        answer(page, "Cancel")
        expect(cycle(page, number).get_by_label(label)).to_have_value(was)
    button(page, "Define one").click()
    page.get_by_label("Name").fill("Lamp")
    page.get_by_label("Provides", exact=True).fill("Other")
    answer(page, "Define")
    expect(page.get_by_role("alert")).to_contain_text("There is a Lamp already")
    answer(page, "Cancel")
    for role in ["Rated", "Silence", "Accepted", "Thumbs, by chance", "Lesson", "Rejected"]:
        cycle(page, 2).get_by_label("Role").select_option(role)
    assert saved(page, file) == before


def test_a_link_that_is_refused_says_why(page, studio):
    studio(FAVOURITE)
    first, status = cycle(page, 1), page.get_by_role("status")
    link(first, "Text requires Order", "Desk provides Order")
    expect(status).to_contain_text("Desk has no room for another Order link. Remove Voice → Desk (Order)")
    button(first, "Text requires Order").drag_to(button(first, "Voice requires Order"))
    expect(status).to_contain_text("A link joins one that requires a service to one that provides it")
    expect(first.locator(".links li")).to_contain_text(["Voice → Desk (Order)"])
    expect(first.locator(".board path")).to_have_count(1)


def test_the_keyboard_adds_a_component_to_the_middle_cycle(page, studio):
    file = studio(FAVOURITE)
    cycle(page, 2).get_by_label("Role").focus()
    page.keyboard.press("Tab")
    page.keyboard.type("voi\n")
    expect(button(cycle(page, 2), "Remove Voice")).to_be_visible()
    assert [it["present"].count("Voice") for it in saved(page, file)["cycles"]] == [1, 1, 1]


def test_keys_in_any_letter_case_are_read_and_keep_their_comments(page, studio, scenarios):
    text = (scenarios / FAVOURITE).read_text().replace('"cycles"', '// why\n  "cycles"')
    for key in ["cycles", "present", "ideal", "provides"]:
        text = text.replace(f'"{key}"', f'"{key.title()}"')
    (scenarios / "loud.json").write_text(text)
    file = studio("loud.json")
    expect(cycle(page, 1).locator(".board path")).to_have_count(1)
    page.get_by_label("Title").fill("Loud")
    save(page)
    assert "// why" in file.read_text()
    run(page, "pass")


def test_undoing_in_a_field_and_double_clicks_do_the_obvious(page, studio):
    file = studio(FAVOURITE)
    button(cycle(page, 1), "Remove Tactile").click()
    title = page.get_by_label("Title").input_value()
    page.get_by_label("Title").click()
    page.keyboard.type("xyz")
    for _ in range(5):
        page.keyboard.press("Control+z")
    expect(page.get_by_label("Title")).to_have_value(title)
    expect(button(cycle(page, 1), "Remove Tactile")).to_have_count(0)
    button(cycle(page, 1), "Delete").dblclick()
    button(page, "Save").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(json.loads(file.read_text())["cycles"]) == 2


def test_a_new_page_is_calm_and_leaving_offers_to_save(page, serve, tmp_path):
    with page.expect_response("**/api/lint"):
        page.goto(serve("studio"))
    page.wait_for_timeout(200)
    expect(page.locator(".problem")).to_have_count(0)
    button(page.locator("#palette"), "Desk").click()
    expect(page.locator(".problem.fault")).to_contain_text("add a provider or a requirer to this cycle")
    assert "`" not in page.locator("main").inner_text()
    assert fits_a_phone(page)
    page.get_by_label("New").select_option("Timeline")
    answer(page, "Save")
    expect(page.get_by_label("World")).to_be_visible()
    assert "Desk" in (tmp_path / "untitled.json").read_text()


def test_a_component_is_renamed_changed_and_deleted(page, studio):
    file = studio(FAVOURITE)
    before = file.read_text()
    button(page, "Edit Voice").click()
    page.get_by_label("Name").fill("Speech")
    answer(page, "Change")
    assert saved(page, file) == json.loads(before.replace('"Voice', '"Speech'))

    button(page, "Edit Desk").click()
    page.get_by_label("Provides", exact=True).fill("Other")
    answer(page, "Change")
    expect(page.get_by_role("dialog")).to_contain_text("Speech → Desk (Order) in cycle 1")
    answer(page, "Cancel")
    button(page, "Edit Desk").click()
    page.get_by_label("Capacity").fill("Order=2")
    answer(page, "Change")
    link(cycle(page, 1), "Text requires Order", "Desk provides Order")
    expect(cycle(page, 1).locator(".board path")).to_have_count(2)

    button(page, "Edit Text").click()
    answer(page, "Delete it")
    answer(page, "Go on")
    assert "Text" not in json.dumps([saved(page, file)[key] for key in ["components", "cycles"]])


def test_conditions_are_combined_and_what_is_excluded_looks_it(page, studio):
    file = studio(HEATER)
    exam = cycle(page, 3)
    expect(exam.locator(".node.excludes")).to_contain_text("Heater")
    exam.locator(".node", has_text="Remote").locator(".port").drag_to(exam.locator(".node", has_text="Fan"))
    expect(exam.locator(".board path.excludes")).to_have_count(1)
    button(exam, "Add a condition").click()
    exam.get_by_label("A component, with", exact=True).select_option("Lamp")
    exam.get_by_label("Measure").nth(1).select_option("either")
    assert saved(page, file)["cycles"][2]["expect"] == {
        "excludes": ["Heater", "Remote -> Fan"],
        "either": [{"includes": ["Lamp"]}, {"assembly": []}],
    }


def test_a_failure_shows_its_cycle_the_lesson_to_blame_and_wanted_against_proposed(page, studio):
    studio(FAVOURITE)
    cycle(page, 2).get_by_label("Add a component").press_sequentially("Voice\n")
    cycle(page, 2).locator("summary").click()
    cycle(page, 2).get_by_label("Times").fill("5")
    run(page, "fail")
    button(page.locator("#verdict"), "cycle 3").click()
    expect(cycle(page, 3)).to_be_focused()
    expect(cycle(page, 3).locator(".outcome")).to_contain_text("Most to blame is cycle 2")
    expect(cycle(page, 2).locator(".outcome")).to_contain_text("This lesson is most to blame")
    for kind in ["missing", "extra"]:
        expect(cycle(page, 3).locator(f".diagram path.{kind}")).to_have_count(1)


def test_a_learners_traceback_stays_to_be_read_and_copied(page, studio, tmp_path):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    studio(HEATER, "--learner", crashing_learner(tmp_path))
    run(page, "error")
    button(page, "Copy").click()
    expect(page.get_by_role("status")).to_have_text("Copied.")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "Traceback" in copied and "<b>the third lesson</b>" in copied
    expect(page.locator("#verdict pre")).to_have_text(copied)


def test_comments_follow_their_cycles_and_a_library_is_never_overwritten(page, studio, scenarios):
    file = scenarios / HEATER
    file.write_text(file.read_text().replace('    {"present"', '    // the first\n    {"present"', 1))
    studio(HEATER)
    button(cycle(page, 1), "Move down").click()
    save(page)
    lines = file.read_text().splitlines()
    at = lines.index("    // the first")
    assert '"reject"' in lines[at - 1] and '"ideal"' in lines[at + 1]
    page.get_by_label("File").fill("everyday/lounge.library.json")
    button(page, "Save").click()
    expect(page.get_by_role("status")).to_contain_text(
        "Not saved: everyday/lounge.library.json is the name of a library"
    )


def test_a_replacement_follows_the_new_name_of_a_librarys_component(page, studio):
    file = studio("everyday/new-lamp.json")
    button(page, "Edit Lamp").click()
    page.get_by_label("Name").fill("Old lamp")
    answer(page, "Change")
    assert saved(page, file)["components"]["New lamp"]["replaces"] == "Old lamp"
    run(page, "pass")
