"""The manual's page on Python runs as it is written, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# So that a night's soak takes a moment.
SMALLER = {"homes=200": "homes=2", "days=730": "days=10", '"8h"': '"1ms"'}


def blocks(page):
    """Each with its language, and the file that its first line names, if it does."""
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE):
        named = re.match(r"# (\S+\.(py|ini))\n", code)
        yield language, named and named[1], code


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def test_the_worked_page_runs(tmp_path_factory):
    folder, script, printed, shown = tmp_path_factory.mktemp("empty"), "", "", []
    for language, file, code in blocks("docs/python.md"):
        if file:
            (folder / file).write_text(code)
        elif language == "sh" and "pip install" not in code:
            printed += run(["sh", "-ec", code], folder)
        elif language == "python":
            script += code
        elif language == "text":
            shown += [line for line in code.splitlines() if line.strip() != "..."]
    for large, small in SMALLER.items():
        assert large in script
        script = script.replace(large, small)
    (folder / "page.py").write_text(script)
    printed += run([sys.executable, "page.py"], folder)
    assert shown and [line for line in shown if line.strip() not in printed] == []


def test_the_readme_takes_a_river_model_to_a_guarded_year_in_ten_lines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    [code] = [code for language, _, code in blocks("README.md") if language == "python"]
    assert len(code.splitlines()) <= 10
    assert "365 days" in run([sys.executable, "-c", code], folder)
    assert "rolled back" in (folder / "report.html").read_text()
