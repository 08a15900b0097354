"""Fleets in workers give what they give in one process, and stop when they are told to."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import dollhouse
import pytest
from learners import Crashes, Favourites

FLEET = {"world": "worlds/population.json", "homes": 5, "days": 12, "seed": 4}


def everything(name, learner=Favourites, **flags):
    """A fleet's summary and every file that it writes, but for what depends on the machine or on the folder."""
    result = dollhouse.run(learner=learner, out=name, trace=f"{name}.jsonl", **FLEET, **flags)
    kept = [*Path(name).glob("tables/*"), *Path(name).glob("home-*/*.jsonl"), Path(name, "events.jsonl")]
    files = {str(file.relative_to(name)): file.read_text() for file in kept}
    snapshots = sorted(str(file.relative_to(name)) for file in Path(name).glob("home-*/*.snapshot"))
    return result.summary | {"machine": 0}, files, snapshots, Path(f"{name}.jsonl").read_text()


def eventually(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(process):
    status = Path(f"/proc/{process}/status")
    return status.exists() and "zombie" not in status.read_text()


def test_workers_give_the_same_as_one_process():
    assert everything("two", threads=2) == everything("one", threads=1)


def test_homes_really_leave_the_process_and_a_script_needs_no_main_guard():
    Path("script.py").write_text(
        "import os, dollhouse\n"
        "print('script ran')\n"
        "class Mine:\n"
        "    def propose(self, situation, seed): return []\n"
        "    def learn(self, lesson, seed): open(f'pid-{os.getpid()}', 'w').close()\n"
        "result = dollhouse.run('worlds/studio.json', Mine, homes=4, days=2, threads=2)\n"
        "print(result.summary['learner'], os.path.exists(f'pid-{os.getpid()}'))\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("script ran\npy:script:Mine False\n", "")
    assert list(Path().glob("pid-*"))


@pytest.mark.parametrize("learner", [lambda: Favourites(), "default"])
def test_any_executor_can_run_them(learner):
    alone = everything("alone", learner, threads=1)
    with ThreadPoolExecutor(2) as threads:
        assert everything("threads", learner, executor=threads) == alone
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert everything("processes", learner, executor=processes) == alone
        assert processes.submit(int).result() == 0


def test_a_dask_cluster_can_run_them():
    from dask.distributed import Client, LocalCluster, get_worker

    class OnDask(Favourites):
        def learn(self, lesson, seed):
            if os.environ.get("ON_DASK"):
                Path(f"worker-{get_worker().name}").touch()
            super().learn(lesson, seed)

    options = {"host": "127.0.0.1", "dashboard_address": None, "env": {"ON_DASK": "1"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        assert everything("dask", OnDask, executor=client) == everything("alone", OnDask, threads=1)
        assert list(Path().glob("worker-*"))
        compared = [
            dollhouse.compare("worlds/studio.json", ["rules", "oce"], days=3, executor=it) for it in (client, None)
        ]
        assert len({it.summary["learners"][1]["jaccard"] for it in compared}) == 1


def test_a_failure_in_a_worker_has_its_traceback_and_a_dead_worker_is_named():
    with pytest.raises(dollhouse.LearnerError, match=r"(?s)in home 0.*too early.*learners\.py"):
        dollhouse.run("worlds/studio.json", Crashes, homes=2, days=2, threads=2)
    dies = type("Dies", (Favourites,), {"propose": lambda *_: os._exit(1)})
    with pytest.raises(dollhouse.SystemFailure, match="in a worker"):
        dollhouse.run("worlds/studio.json", dies, homes=2, days=2, threads=2)


def test_a_learner_that_cannot_be_sent_is_told_how_to_stay():
    lock = threading.Lock()
    with pytest.raises(dollhouse.UsageError, match="threads=1"):
        dollhouse.run("worlds/studio.json", lambda: lock and Favourites(), homes=2, days=1, threads=2)


def test_a_timed_soak_ends_with_a_whole_batch_that_can_be_repeated(capfd):
    soak = dollhouse.run("worlds/studio.json", Favourites, homes=3, days=2, for_="2s", threads=2).summary
    again = dollhouse.run("worlds/studio.json", Favourites, homes=soak["homes"], days=2, threads=1).summary
    assert (soak["homes"] % 3, soak["digest"]) == (0, again["digest"])
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_hung_fleet_can_be_stopped_and_resumed_and_leaves_no_worker(command, threads, ending):
    call = f"dollhouse.run(**{FLEET}, learner=mine.HangsInTheThirdHome, out='night', threads={threads})"
    script = (
        f"import dollhouse, mine\ntry: {call}\nexcept KeyboardInterrupt: print(dollhouse.run(days=1).summary['days'])"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:
        eventually(lambda: Path("hanging").exists() and Path("hanging").read_text())
        process.send_signal(ending)
        try:
            assert process.communicate(timeout=60)[0] == ("1\n" if ending == signal.SIGINT else "")
        finally:
            process.kill()
    eventually(lambda: not is_running(int(Path("hanging").read_text())))
    Path("go-on").touch()
    with pytest.raises(dollhouse.UsageError, match="give it with --learner"):
        dollhouse.run(resume="night")
    printed = command("run", "--resume=night", "--learner=py:mine:HangsInTheThirdHome", "--json").stdout
    resumed = dollhouse.run(resume="night", learner="py:mine:HangsInTheThirdHome")
    whole = dollhouse.run(learner=Favourites, **FLEET, threads=1)
    assert resumed.summary["digest"] == whole.summary["digest"]
    assert resumed.days.equals(whole.days) and resumed.cycles.equals(whole.cycles)
    assert json.loads(printed)["digest"] == whole.summary["digest"]


def test_a_run_goes_on_only_with_the_learner_that_began_it(command):
    dollhouse.run(learner=Favourites(0.3), days=1, out="given")
    assert dollhouse.run(resume="given", learner=Favourites(0.3)).summary["learner"] == "py:<Favourites rate=0.3>"
    with pytest.raises(dollhouse.UsageError, match="can go on only with that"):
        dollhouse.run(resume="given", learner=Favourites(0.9))
    command("run", "--days=1", "--learner=py:mine:Favourites", "--out=named")
    command("run", "--resume=named")


def test_a_workers_model_holds_a_scripts_own_classes_by_name():
    Path("script.py").write_text(
        "import dollhouse\n"
        "class Count: pass\n"
        "class Mine:\n"
        "    def __init__(self): self.count = Count()\n"
        "    def propose(self, situation, seed): return []\n"
        "    def learn(self, lesson, seed): assert isinstance(self.count, Count)\n"
        "for threads in (1, 2): dollhouse.run(learner=Mine, homes=2, days=1, threads=threads, out=str(threads))\n"
    )
    subprocess.run([sys.executable, "script.py"], check=True)
    assert Path("1/home-0/1.snapshot").read_bytes() == Path("2/home-0/1.snapshot").read_bytes()


@pytest.mark.parametrize("instead", [None, RuntimeError])
def test_ctrl_c_stops_a_learner_that_catches_it(instead):
    class Catches(Favourites):
        def learn(self, lesson, seed):
            try:
                signal.raise_signal(signal.SIGINT)
            except BaseException:
                if instead:
                    raise instead from None

    with pytest.raises(KeyboardInterrupt):
        dollhouse.run(learner=Catches, days=36_500)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_stops_a_built_in_learner_too_with_its_result_so_far():
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt) as stopped:
        dollhouse.run("worlds/family.json", days=36_500, homes=100)
    assert stopped.value.result.summary["interrupted"]


def test_the_command_ends_with_130_on_ctrl_c():
    flags = ["run", "--days=36500", "--learner=py:mine:Talkative", "--json"]
    with subprocess.Popen([sys.executable, "-m", "dollhouse", *flags], stdout=-1, stderr=-1, text=True) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate(timeout=60)[0])["interrupted"]
    assert process.returncode == 130
