"""These test the installed package. Install first: `pip install .`, and then `.ci/requirements.txt`."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import dollhouse
import pytest

pytest_plugins = ["pytester"]
# A shell starts a job in the background with Ctrl-C ignored, and the processes that the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A user's folder, with the starter files and a copy of `learners.py`."""
    monkeypatch.chdir(tmp_path)
    dollhouse.init()
    shutil.copy(Path(__file__).with_name("learners.py"), "mine.py")
    return tmp_path


@pytest.fixture
def command():
    """Runs the installed `dollhouse`, and checks its exit code."""

    def run(*arguments, code=0):
        program = Path(sys.executable).with_name("dollhouse")
        done = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=300)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run
