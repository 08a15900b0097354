"""`dollhouse.Guard`, as a product calls it."""

import contextlib
import json
import multiprocessing
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import dollhouse
import numpy
import pytest
from learners import Favourites

COMPONENTS = {"dial": {"requires": ["Light"]}, "lamp": {"provides": ["Light"]}, "spot": {"provides": ["Light"]}}
START = datetime(2026, 1, 5, tzinfo=timezone(timedelta(hours=1)))


def opened(learner=Favourites, **options):
    guard = dollhouse.Guard(learner, **options)
    guard.declare(components=COMPONENTS)
    return guard


def ask(guard, home="ash", **more):
    return guard.propose(present=COMPONENTS, home=home, **{"user": "ana", "context": {"room": "den"}} | more)


def teach(guard, link, times=5, home="ash"):
    for _ in range(times):
        assert guard.feedback(ask(guard, home).id, ideal=[link])


def served(decision):
    return [str(link) for link in decision.links]


@pytest.mark.parametrize("learner", [Favourites, "py:mine:Favourites", "default"])
def test_each_home_learns_and_goes_on_after_a_restart(learner):
    with opened(learner, state="state") as guard:
        teach(guard, "dial -> spot")
        teach(guard, dollhouse.Link("dial", "Light", "lamp"), home=7)
        waiting = ask(guard)
        with pytest.raises(dollhouse.UsageError, match="in use"):
            dollhouse.Guard(learner, state="state")
    with pytest.raises(dollhouse.UsageError, match="closed"):
        ask(guard)
    with dollhouse.Guard(learner, state="state") as guard:
        assert (served(ask(guard)), served(ask(guard, 7))) == (["dial -> spot"], ["dial -> lamp"])
        assert guard.feedback(waiting.id, "accept") and not guard.feedback(waiting.id, feedback="accept")
        assert guard.forget("ash") and not guard.forget("ash")


def test_the_learner_is_told_what_the_product_said():
    lessons = []
    spy = type("Spy", (Favourites,), {"learn": lambda self, lesson, seed: lessons.append(lesson)})
    with opened(spy) as guard:
        context = {"lux": numpy.float32(2.5), "dark": numpy.True_, "noise": float("nan"), "people": 2}
        guard.feedback(ask(guard, context=context, time=START).id, reward=0.7, time=START.isoformat())
    [lesson] = lessons
    assert (lesson.feedback, lesson.reward, lesson.situation.time, lesson.situation.home) == (
        "accept",
        0.7,
        START,
        "ash",
    )
    assert lesson.situation.context == {"lux": 2.5, "dark": True, "noise": None, "people": 2}


def test_limits_hold_and_a_failing_learner_is_served_around(caplog):
    broken = type("Broken", (Favourites,), {"propose": lambda *_: 1 / 0})
    with opened(broken) as guard:
        guard.declare(users={"kit": {"age": "child"}}, limits=[{"who": "child", "to": "lamp"}])
        decision = ask(guard, user="kit")
        assert (served(decision), decision.chosen_by) == (["dial -> spot"], "rules")
        assert "ZeroDivisionError" in decision.trouble and "Traceback" in caplog.text
        event = guard.events()[0]
        assert (event.home, event.kind, event.name, event.severity) == (
            "ash",
            "alert-opened",
            "learner-failure",
            "critical",
        )
        assert str(event).startswith("ash: critical learner-failure")


def test_a_damaged_learner_is_rolled_back_and_an_operator_can_do_it_by_hand():
    class Fragile(Favourites):
        def learn(self, lesson, seed):
            if lesson.situation.context.get("surge"):
                self.rate = -0.5
                self.liking.clear()
            super().learn(lesson, seed)

    with opened(Fragile) as guard:
        for hour in range(1500):
            context = {"room": "den", "surge": hour == 1200}
            decision = ask(guard, time=START + timedelta(minutes=30 * hour), context=context)
            guard.feedback(decision.id, ideal=["dial -> spot"])
        assert "rollback" in [event.name for event in guard.events()]
        assert served(decision) == ["dial -> spot"]
        first = guard.snapshots("ash")[0].version
        guard.pin("ash", first)
        assert guard.snapshots("ash")[0].is_pinned
        guard.unpin("ash")
        guard.pause("ash")
        guard.resume("ash")
        guard.roll_back("ash", first)
        assert [it.name for it in guard.events() if it.kind == "acted"] == [
            "pin",
            "unpin",
            "pause",
            "resume",
            "restore",
        ]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda guard: guard.propose(["dial", "lamb"]), "did you mean `lamp`"),
        (lambda guard: guard.propose("dial"), "present"),
        (lambda guard: ask(guard, context={"room": ["den"]}), "context.room"),
        (lambda guard: ask(guard, time="soon"), "not a time"),
        (lambda guard: guard.declare(components={"fan": {"provide": ["Air"]}}), "provides"),
        (lambda guard: guard.declare(limits=[{"too": "lamp"}]), "too"),
        (lambda guard: guard.feedback(ask(guard).id), "says nothing"),
        (lambda guard: guard.feedback(ask(guard).id, "yes"), "accept"),
        (lambda guard: guard.feedback(ask(guard).id, reward=5), "0 to 1"),
        (lambda guard: guard.feedback(ask(guard).id, reward=float("inf")), "0 to 1"),
        (lambda guard: guard.feedback(ask(guard).id, ideal=["dial -> fan"]), "fan"),
        (lambda guard: guard.feedback("nonsense", "accept"), "not the id"),
        (lambda guard: guard.snapshots("nowhere"), "no home"),
    ],
)
def test_a_faulty_call_is_named_and_harms_nothing(call, cause):
    with opened() as guard:
        with pytest.raises(dollhouse.UsageError, match=cause):
            call(guard)
        assert ask(guard).trouble is None


def test_a_reward_may_be_true_or_false():
    with opened() as guard:
        assert all(guard.feedback(ask(guard).id, reward=it) for it in (True, False))


def test_a_threaded_server_can_call_it_and_its_trace_and_metrics_have_every_decision():
    guard = opened(state="state", trace="decisions.jsonl", listen="127.0.0.1:0")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            home = self.path[1:]
            decision = ask(guard, home)
            guard.feedback(decision.id, ideal=["dial -> spot" if int(home) % 2 else "dial -> lamp"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(decision.id.encode())

        def log_message(self, *_):
            pass

    def get(address, path):
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{address}/{path}").read()

    with guard, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, ThreadPoolExecutor(4) as clients:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        ids = set(clients.map(lambda at: get(f"127.0.0.1:{server.server_port}", at % 10), range(400)))
        server.shutdown()
        assert len(ids) == 400 and b"dollhouse_cycles_total" in get(guard.address, "metrics")
        assert [served(ask(guard, home)) for home in (0, 1)] == [["dial -> lamp"], ["dial -> spot"]]
    assert dollhouse.replay("decisions.jsonl", "recorded").summary["cycles"] == 402


def test_a_guard_that_is_never_closed_saves_as_the_program_ends():
    script = f"""import dollhouse, mine
guard = dollhouse.Guard(mine.Favourites, state="state")
guard.declare(components={json.dumps(COMPONENTS)})
for _ in range(5):
    decision = guard.propose({list(COMPONENTS)}, home="ash", user="ana", context={{"room": "den"}})
    guard.feedback(decision.id, ideal=["dial -> spot"])
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60).stderr == b""
    with dollhouse.Guard("py:mine:Favourites", state="state") as guard:
        assert served(ask(guard)) == ["dial -> spot"]


def test_a_request_that_raises_is_served_by_the_rules_and_costs_no_lesson():
    class NeedsRoom(Favourites):
        def propose(self, situation, seed):
            return situation.context["room"] and super().propose(situation, seed)

    with opened(NeedsRoom) as guard:
        teach(guard, "dial -> spot")
        for _ in range(50):
            assert ask(guard, context={"floor": "attic"}).chosen_by == "rules"
            decision = ask(guard)
            assert (served(decision), decision.trouble) == (["dial -> spot"], None)
        [event] = guard.events()
        assert event.name == "learner-failure" and "floor=attic" in str(event)


def test_a_backup_by_the_guard_or_by_sqlite_in_the_same_process_loses_nothing():
    with opened(state="state") as guard:
        teach(guard, "dial -> spot")
        guard.backup("backup")
        with contextlib.closing(sqlite3.connect("state/state.sqlite")) as source:
            source.backup(sqlite3.connect(":memory:"))
        guard.declare(limits=[{"to": "spot"}])
        subprocess.run(["cp", "-r", "state", "killed"], check=True)
    shutil.rmtree("state")
    for directory, expected in [("backup", ["dial -> spot"]), ("killed", [])]:
        with dollhouse.Guard(Favourites, state=directory) as guard:
            assert served(ask(guard)) == expected


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_pool_holds_neither_the_state_nor_the_port_of_a_closed_guard():
    guard = opened(state="state", listen="127.0.0.1:0")
    address = guard.address
    with multiprocessing.get_context("fork").Pool(1):
        guard.close()
        with opened(state="state", listen=address) as reopened:
            assert reopened.address == address


@pytest.mark.skipif(sys.platform != "linux", reason="memory is measured through /proc")
def test_the_memory_limit_holds_for_a_model_that_is_far_larger_than_its_saved_form():
    script = f"""import resource, dollhouse, mine
class Bloated(mine.AsJson):
    def __init__(self):
        super().__init__()
        self.cache = b"x" * 5_000_000
get_peak_megabytes = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
initial_megabytes = get_peak_megabytes()
with dollhouse.Guard(Bloated, memory="150MB") as guard:
    guard.declare(components={json.dumps(COMPONENTS)})
    for home in range(100):
        guard.feedback(guard.propose({list(COMPONENTS)}, home=home).id, ideal=["dial -> spot"])
print(get_peak_megabytes() - initial_megabytes)
"""
    assert int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout) < 150


def test_a_learner_that_calls_its_guard_or_a_forked_process_is_refused_rather_than_hung():
    with opened(type("Nosy", (Favourites,), {"propose": lambda *_: guard.flush()})) as guard:
        assert "its own guard" in ask(guard).trouble
        if (child := os.fork()) == 0:
            try:
                ask(guard)
            finally:
                os._exit(0 if isinstance(sys.exc_info()[1], dollhouse.UsageError) else 1)
        assert os.waitpid(child, 0)[1] == 0


def test_ctrl_c_ends_the_wait_for_a_learner_that_hangs():
    released = threading.Event()
    with opened(type("Stuck", (Favourites,), {"propose": lambda *_: released.wait(120) and []})) as guard:
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            ask(guard)
        released.set()
        assert ask(guard).trouble is None
