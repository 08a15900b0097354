"""A learner is a class, and gets all that a built-in one gets."""

import asyncio
import collections
import copy
import dataclasses
import functools
import json
import logging
import pickle
import shlex
import sys
import threading
from datetime import datetime, timedelta, timezone
from pathlib import Path

import dollhouse
import pytest
from dollhouse import Link, Situation
from learners import AsJson, Crashes, Favourites, Talkative, Uniform

STUDIO = "worlds/studio.json"
COMPONENTS = {"dial": {"requires": ["Light"]}, "lamp": {"provides": ["Light"]}, "spot": {"provides": ["Light"]}}
SERVED = f"exec:{sys.executable} -m dollhouse.serve"


def digest(*arguments, **flags):
    return dollhouse.run(STUDIO, *arguments, days=5, **flags).summary["digest"]


def answering(answer):
    return type("Fixed", (Favourites,), {"propose": lambda self, situation, seed: answer(situation)})


def test_a_link_is_a_value():
    link = Link("dial", "Light", "lamp")
    assert (link.requirer, link.service, link.provider, str(link)) == ("dial", "Light", "lamp", "dial -> lamp")
    assert {link, pickle.loads(pickle.dumps(link)), copy.deepcopy(link), eval(repr(link))} == {link}
    assert link < Link("dial", "Light", "spot")
    assert link != "dial -> lamp"


def test_a_situation_can_be_made_by_hand_and_pickled():
    time = datetime(2026, 1, 5, 7, tzinfo=timezone(timedelta(hours=-5)))
    context = {"room": "den", "lux": 3.5, "dark": True, "noise": None}
    made = Situation(components=COMPONENTS, time=time, home="ash", user="ana", context=context)
    for situation in (made, pickle.loads(pickle.dumps(made))):
        assert (situation.time, situation.time.hour, situation.home, situation.context) == (time, 7, "ash", context)
        assert (situation.present, situation, hash(situation)) == (["dial", "lamp", "spot"], made, hash(made))
        assert situation.assemble(["dial -> spot", "dial -> lamp"]) == [Link("dial", "Light", "spot")]
        assert [sorted(need.links) for need in situation.needs] == [situation.candidates]
    with pytest.raises(dollhouse.UsageError, match="did you mean `lamp`"):
        Situation(components=COMPONENTS, present=["lamb"])


def test_every_way_of_giving_one_learner_gives_the_same_run(command):
    ways = [Favourites, lambda: Favourites(), functools.partial(Favourites, rate=0.3), Favourites(), AsJson]
    digests = {digest(way) for way in [*ways, "py:mine:Favourites", f"{SERVED} mine:Favourites"]}
    ran = command("run", STUDIO, "--days=5", "--learner=py:mine:Favourites", "--json")
    assert digests == {json.loads(ran.stdout)["digest"]}
    assert digest(Favourites, set={"rate": 0.9}) == digest(Favourites(0.9)) not in digests


def test_the_summary_is_what_json_prints_and_its_command_repeats_it(command):
    result = dollhouse.run(STUDIO, "frequent", days=5, seed=3, guard=False, alert_if=["jaccard<0.5"])
    printed = json.loads(command(*shlex.split(result.summary["command"])[1:], "--json").stdout)
    assert printed | {"machine": 0} == result.summary | {"machine": 0}


def test_it_is_called_on_the_callers_own_thread():
    threads = set()
    dollhouse.test("scenarios/paper", learner=answering(lambda _: threads.add(threading.get_ident()) or []), repeat=3)
    assert threads == {threading.get_ident()}


def test_the_guard_rolls_a_pickled_learner_back():
    story = {"world": "worlds/family.json", "days": 60, "timeline": [{"day": 50, "event": "wipe"}]}
    Path("story.json").write_text(json.dumps(story))
    result = dollhouse.run("story.json", Favourites, set={"rate": 0.05})
    assert 50 <= result.actions.query("action == 'rollback'").day.min() < 53


def test_it_can_be_held_to_the_laws_tested_compared_falsified_drilled_and_replayed():
    dollhouse.check(learner=Favourites).assert_passed()
    assert dollhouse.test("scenarios/paper", learner=answering(lambda _: []), repeat=2).verdict == "fail"
    compared = dollhouse.compare(STUDIO, ["rules", Favourites, lambda: Favourites(0)], days=10, homes=2, threads=1)
    rules, learns, never = (it["jaccard"] for it in compared.summary["learners"])
    assert learns > max(rules, never)
    assert not dollhouse.falsify(learner=answering(lambda _: []), cases=3)
    drilled = dollhouse.drill(STUDIO, Favourites, only=["bad-settings"], seeds=1, feedback="corrects")
    assert "bad-settings" in str(drilled) and "Skipped" not in str(drilled)
    run = dollhouse.run(STUDIO, Favourites, days=5, trace="week.jsonl")
    assert dollhouse.replay("week.jsonl", Favourites).summary["quality"]["jaccard"] == run.summary["quality"]["jaccard"]


def test_it_replays_a_home_assistant_and_tells_what_was_overridden_within_the_window():
    home = Path(__file__).parents[1] / "home_assistant" / "recorded"
    truth = json.loads((home / "truth.json").read_text())
    usual, brief = (dollhouse.replay(home, Favourites, **it).summary for it in ({}, {"undo_within": "1s"}))
    assert usual["cycles"] == len(truth["uses"])
    assert [it["household"]["automations"]["overridden"] for it in (usual, brief)] == [len(truth["overrides"]), 0]


def test_the_laws_catch_a_learner_that_learns_from_proposing():
    class Restless(Favourites):
        turn = 0

        def propose(self, situation, seed):
            self.turn += 1
            return situation.candidates[self.turn % 2 :][:1]

    laws = dollhouse.check(learner=Restless, law=["pure", "valid"]).summary["laws"]
    assert {it["law"]: it["verdict"] for it in laws} == {"valid": "pass", "pure": "fail"}


@pytest.mark.parametrize("learner", [Uniform, f"{SERVED} mine:Uniform"])
def test_a_probability_and_a_memo_come_back_with_the_lesson(learner):
    cycles = dollhouse.run("worlds/one-choice.json", learner, days=3, guard="off").cycles
    assert cycles.probability.between(0.1, 0.5).any() and (cycles.confidence == 0.5).all()


def test_a_learner_that_keeps_its_lessons_can_be_pickled():
    class Hoarder:
        def __init__(self, seed):
            self.lessons = collections.deque(maxlen=20)

        def propose(self, situation, seed):
            return situation.assemble(link for lesson in self.lessons for link in lesson.ideal or ())

        def learn(self, lesson, seed):
            self.lessons.appendleft(lesson)

    dollhouse.check(learner=Hoarder, law="resumable").assert_passed()


def test_an_exception_is_a_failure_with_its_traceback_and_the_run_goes_on(command):
    with pytest.raises(
        dollhouse.LearnerError, match=r"(?s)`learn` raised ZeroDivisionError: too early.*learners\.py"
    ) as it:
        dollhouse.run(STUDIO, Crashes, days=3)
    assert isinstance(it.value.__cause__, ZeroDivisionError)
    assert it.value.result.days.day.max() == 2 and "learner-failure" in set(it.value.result.alerts.kind)
    assert 'mine.py", line' in command("run", STUDIO, "--days=3", "--learner=py:mine:Crashes", code=3).stderr


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda _: None, "gave None, where a list of links"),
        (lambda _: "dial -> lamp", "where a list of links"),
        (lambda _: [3], "3 is not a link"),
        (lambda _: [Link("a", "b", "c")], "impossible"),
        (lambda it: it.candidates, "one too many .* `situation.assemble"),
        (lambda _: dollhouse.Proposal([], probability=0), "probability is 0"),
        (lambda _: dollhouse.Proposal([], memo=object()), "is not text, a number"),
        (lambda _: sys.exit(4), "SystemExit"),
        (lambda _: (it for it in ()).throw(asyncio.CancelledError()), "CancelledError"),
    ],
)
def test_a_bad_answer_is_named(answer, cause):
    with pytest.raises(dollhouse.LearnerError, match=cause):
        dollhouse.run(STUDIO, answering(answer), days=1, guard="off")


SHARED = Favourites()


@pytest.mark.parametrize(
    ("learner", "flags", "cause"),
    [
        (dict, {}, "has no `propose`"),
        (type("Half", (Favourites,), {"save": lambda self: b""}), {}, "only one of `save` and `load`"),
        (Favourites, {"set": {"rat": 1}}, "unexpected keyword argument 'rat'"),
        (Favourites(), {"set": {"rate": 1}}, "takes no settings"),
        (Favourites, {"dayz": 1}, "(?s)--days.*set="),
        (Favourites, {"set": {"rate": float("inf")}}, "cannot hold inf"),
        (Favourites, {"homes": 0}, "--homes"),
        ("py:nowhere:X", {}, "no module `nowhere`"),
        ("py:mine:Nothing", {}, "has no `Nothing`"),
        ("py:mine.py:Favourites", {}, "py:module:Class"),
    ],
)
def test_a_mistake_is_refused_before_the_run(learner, flags, cause):
    with pytest.raises(dollhouse.UsageError, match=cause):
        dollhouse.run(STUDIO, learner, out="run", **flags)
    assert not Path("run").exists()


def test_a_function_must_make_a_new_learner_each_time():
    with pytest.raises(dollhouse.Error, match="the same object twice"):
        dollhouse.run(STUDIO, lambda: SHARED, days=1)


def test_a_run_goes_on_from_a_snapshot_or_from_a_model_file_of_ones_own():
    def first_day(learner, **flags):
        return dollhouse.run(STUDIO, learner, days=1, **flags).summary["quality"]["jaccard"]

    dollhouse.run(STUDIO, Favourites, days=10, out="pickled")
    dollhouse.run(STUDIO, AsJson, days=10, out="json")
    latest = max(Path("json/home-0").glob("*.snapshot"), key=lambda it: int(it.stem))
    Path("mine.json").write_text(latest.read_text().split("\n", 1)[1])
    plain = Favourites()
    plain.liking = collections.Counter(json.loads(Path("mine.json").read_text()))
    Path("mine.pickle").write_bytes(pickle.dumps(plain))
    begun = {first_day(Favourites, from_=it) for it in ("pickled", "mine.pickle")} | {
        first_day(AsJson, from_="mine.json")
    }
    assert len(begun) == 1 and begun.pop() > first_day(Favourites)
    # A pickle must not bring its old settings back.
    assert digest(Favourites, from_="pickled", set={"rate": 1}) == digest(AsJson, from_="json", set={"rate": 1})
    assert digest(Favourites, from_="pickled", set={"rate": 1}) != digest(Favourites, from_="pickled")
    with pytest.raises(dollhouse.UsageError, match="one of `Favourites`, not of `Crashes`"):
        first_day(Crashes, from_="pickled")


def test_a_pickle_takes_a_changed_constant_and_keeps_what_it_has_learned():
    seen = set()

    @dataclasses.dataclass(frozen=True, slots=True)
    class Frozen:
        rate: float = 0.3
        lessons: int = 0

        def propose(self, situation, seed):
            seen.add((self.rate, self.lessons > 0))
            return []

        def learn(self, lesson, seed):
            object.__setattr__(self, "lessons", self.lessons + 1)

    dollhouse.run(STUDIO, Frozen, days=1, out="run", guard="off")
    for learner, settings in [(Frozen, {"rate": 0.9}), (Frozen(0.9, -5), {}), (functools.partial(Frozen, 0.9), {})]:
        seen.clear()
        dollhouse.run(STUDIO, learner, days=1, from_="run", set=settings, guard="off")
        assert seen == {(0.9, True)}


def test_a_pickle_keeps_what_came_of_its_seed_under_another_seed():
    salts = set()

    class Salted(Favourites):
        def __init__(self, seed):
            super().__init__()
            self.salt = seed

        def learn(self, lesson, seed):
            salts.add(self.salt)

    dollhouse.run(STUDIO, Salted, days=1, seed=1, out="run", guard="off")
    dollhouse.run(STUDIO, Salted, days=1, seed=2, from_="run", guard="off")
    assert len(salts) == 1


def test_a_pickle_gets_the_attributes_that_its_class_has_gained_but_not_those_that_it_dropped():
    class Grown(Favourites):
        def __init__(self, has_a_diary=False):
            super().__init__()
            self.is_new = True
            if has_a_diary:
                self.diary = []

        def learn(self, lesson, seed):
            found.append((hasattr(self, "is_new"), hasattr(self, "diary")))
            vars(self).pop("is_new", None)

    found = []
    dollhouse.run(STUDIO, Grown, days=1, out="run", guard="off")
    found.clear()
    dollhouse.run(STUDIO, lambda: Grown(has_a_diary=True), days=1, from_="run", guard="off")
    assert set(found) == {(False, True)}


def test_a_learner_may_be_a_dict_and_hold_a_huge_number():
    class Bits(dict):
        bits = 0

        def propose(self, situation, seed):
            return []

        def learn(self, lesson, seed):
            self.bits |= 1 << 20_000

    dollhouse.check(STUDIO, learner=Bits, law="resumable").assert_passed()


def test_a_sweep_takes_lists_as_values():
    layers_seen = set()

    class Network(Favourites):
        def __init__(self, layers):
            super().__init__()
            layers_seen.add(tuple(layers))

    result = dollhouse.compare(STUDIO, learner=Network, sweep={"layers": [[64, 32], [128, 64]]}, days=1, homes=1)
    assert len(result.summary["learners"]) == 2 and layers_seen == {(64, 32), (128, 64)}


def test_a_partial_is_named_with_its_positional_settings():
    assert dollhouse.run(STUDIO, functools.partial(Favourites, 0.9), days=1).summary["learner"] == "py:<Favourites 0.9>"


def test_nothing_is_unpickled_or_imported_unless_the_class_is_given(command):
    class Bomb:
        def __reduce__(self):
            return open, ("unpickled", "w")

    class Carrier(Favourites):
        def __init__(self):
            super().__init__()
            self.bomb = Bomb()

    Carrier.__name__ = "Favourites"
    dollhouse.run(STUDIO, Carrier, days=1, out="first", guard="off")
    command(
        "run", STUDIO, "--days=1", "--learner=py:mine:Favourites", "--from=first", "--out=run", "--guard=off", code=3
    )
    Path("unpickled").unlink()
    Path("mine.py").write_text("open('imported', 'w')")
    for job in (["run", "--from=first"], ["explain", "first"], ["run", "--resume=run"]):
        assert "if you trust" in command(*job, code=2).stderr
    command("run", "--learner=default", "--from=first", code=2)
    for job in ("snapshots", "report", "export"):
        command(job, "first")
    command("report", "run")
    assert not Path("unpickled").exists() and not Path("imported").exists()


@pytest.mark.parametrize("threads", [1, 2])
def test_what_it_prints_is_kept_with_the_run_and_stays_out_of_json(command, threads):
    flags = ["--days=1", "--homes=2", f"--threads={threads}", "--guard=off", "--out=run", "--json"]
    summary = json.loads(command("run", STUDIO, "--learner=py:mine:Talkative", *flags).stdout)
    log = Path("run/learner.log").read_text().splitlines()
    assert (len(log), log[0], log[-1]) == (summary["cycles"], "learned in home 0", "learned in home 1")


def test_what_it_logs_is_kept_too_and_still_goes_where_it_went(capsys, caplog):
    class Logs(Talkative):
        def propose(self, situation, seed):
            logging.getLogger("mine").warning("asked")
            return []

    stdout = sys.stdout
    cycles = dollhouse.run(STUDIO, Logs, days=1, guard="off", out="run").summary["cycles"]
    assert Path("run/learner.log").read_text().count("WARNING:mine:asked") == cycles == len(caplog.records)
    assert capsys.readouterr().out.count("learned") == cycles and sys.stdout is stdout


def test_a_time_out_needs_another_process(capsys):
    dollhouse.run(STUDIO, Favourites, days=1, timeout=1)
    assert "dollhouse.serve" in capsys.readouterr().err
    with pytest.raises(dollhouse.LearnerError, match="timed out"):
        dollhouse.run(STUDIO, f"{SERVED} mine:Hangs", days=1, timeout=timedelta(seconds=0.2), guard="off")


def test_every_flag_of_a_command_is_a_typed_keyword_argument(command):
    from dollhouse import _flags

    for job in ("run", "replay", "test", "check", "compare", "falsify", "drill"):
        lines = command(job, "--help").stdout.splitlines()
        flags = {line.split()[0][2:].replace("-", "_") for line in lines if line.startswith("      --")}
        typed = {key.removesuffix("_") for key in getattr(_flags, f"{job.title()}Flags").__annotations__}
        assert flags - {"json", "learner"} == typed, job


def test_the_command_can_time_the_pipe_to_itself(command):
    dollhouse.run(STUDIO, days=2, trace="days.jsonl")
    timed = command("bench", "days.jsonl", f"--learner={SERVED} mine:Favourites", "--json")
    assert json.loads(timed.stdout)["pipe_cycles_per_second"] > 0
