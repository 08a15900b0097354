"""Runs the program, and real Chromium. Build first: `cargo build`."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("DOLLHOUSE", ROOT / "target" / "debug" / "dollhouse")
HOSTILE = "<img src=x onerror=alert(1)></script>"
SMALL_LAPTOP = {"width": 1366, "height": 650}

expect.set_options(timeout=30_000)


def hostile_story(folder):
    world = (ROOT / "worlds" / "family.json").read_text()
    for name in ["Ana", "kettle", "bathroom", "child"]:
        world = world.replace(f'"{name}":', f'"{HOSTILE}{name}":').replace(f'"{name}", ', f'"{HOSTILE}{name}", ')
    world = json.loads(world.replace('"child"}', f'"{HOSTILE}child"}}').replace(f'"kind": "{HOSTILE}', '"kind": "'))
    world["rooms"]["kitchen"]["devices"][f"{HOSTILE}kettle"] = "kettle"
    story = {"name": HOSTILE, "world": world, "days": 60, "timeline": [{"day": 40, "event": "scramble"}]}
    (folder / "story.json").write_text(json.dumps(story | {"expect": [{"that": "rollback"}]}))


def fits_a_phone(page):
    page.set_viewport_size({"width": 380, "height": 800})
    page.wait_for_timeout(200)
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, level=2))


def chart_in(part):
    return json.loads(part.locator("dollhouse-chart").get_attribute("data-chart"))


def is_in_sight(part):
    """All of it, with no scrolling."""
    return part.evaluate("it => (({top, bottom}) => top >= 0 && bottom <= innerHeight)(it.getBoundingClientRect())")


def crashing_learner(folder):
    """The plain learner, which fails at its third lesson."""
    (folder / "crashing.py").write_text(f"""import json, runpy
lessons, loads = [], json.loads
def read(line):
    request = loads(line)
    if isinstance(request, dict) and request.get("op") == "learn":
        lessons.append(request)
        assert len(lessons) < 3, "<b>the third lesson</b>"
    return request
json.loads = read
runpy.run_path({str(ROOT / "examples" / "python" / "plain_learner.py")!r}, run_name="__main__")
""")
    return "exec:python3 crashing.py"


@pytest.fixture(scope="session")
def browser():
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium", args=flags)


@pytest.fixture
def page(browser):
    """A page that fails the test if a script errs, markup is injected, or anything is fetched from elsewhere."""
    page, troubles = browser.new_page(viewport={"width": 1300, "height": 1400}), []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda it: (it.type == "beforeunload" or troubles.append(it.message), it.accept()))
    page.on("request", lambda it: it.url.startswith(("file:", "http://127.0.0.1")) or troubles.append(it.url))
    yield page
    images = page.locator("img").count()
    page.close()
    assert (troubles, images) == ([], 0)


@pytest.fixture
def dollhouse(tmp_path):
    return lambda *arguments: subprocess.run([PROGRAM, *arguments], cwd=tmp_path, capture_output=True, text=True)


@pytest.fixture
def serve(tmp_path):
    """Starts a command on a free port, and gives its address."""
    started = []

    def start(*arguments, feed=None):
        """With a `feed`, that is its standard input, which then stays open."""
        command = [PROGRAM, *arguments, "--listen", "127.0.0.1:0"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, cwd=tmp_path, **pipes))
        if feed:
            started[-1].stdin.write(feed.encode())
            started[-1].stdin.flush()
        return re.search(r"http://[^/]+/", started[-1].stderr.readline().decode())[0]

    start.started = started
    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def scenarios(tmp_path):
    """The project's own scenarios and worlds, in the folder that commands run in."""
    for name in ["scenarios", "worlds"]:
        shutil.copytree(ROOT / name, tmp_path / name)
    return tmp_path / "scenarios"
