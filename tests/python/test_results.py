"""Results as tables, in a notebook, and under pytest."""

import gc
import json
import tempfile
import time
from pathlib import Path

import dollhouse
import pandas
import pytest
from jupyter_client.manager import start_new_kernel


def test_the_tables_are_typed_and_agree_with_the_summary_and_the_command(command):
    result = dollhouse.run("worlds/family.json", "frequent", days=10, homes=2)
    days, cycles = result.days, result.cycles
    assert days.groupby("home").size().to_dict() == {0: 10, 1: 10}
    assert days.cycles.sum() == len(cycles) == result.summary["cycles"]
    assert cycles.groupby(["home", "day"]).jaccard.mean().tolist() == pytest.approx(days.jaccard.tolist())
    assert (cycles.time.dt.normalize().unique() == days.date.unique()).all()
    assert set(result.groups.group) == set(result.summary["groups"])
    assert len(result.alerts) == result.summary["alerts"] and "action" in result.actions
    command("run", "worlds/family.json", "--learner=frequent", "--days=10", "--homes=2", "--tables=csv")
    pandas.testing.assert_frame_equal(pandas.read_csv("csv/days.csv", parse_dates=["date"]), days, check_dtype=False)


def test_users_text_comes_back_as_it_was_written():
    declared = {"components": {"dial": {"requires": ["L"]}, "lamp": {"provides": ["L"]}}}
    users = ["NA", "007", "=1+1", "'tis", 'Zoë, "Z"']
    lines = [declared, *({"home": "01", "user": user, "present": ["dial", "lamp"]} for user in users)]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, lines)))
    cycles = dollhouse.replay("in.jsonl").cycles
    assert (cycles.user.tolist(), set(cycles.home)) == (users, {"01"})


def test_a_table_that_is_cut_or_replaced_says_so():
    with pytest.warns(UserWarning, match="the first 10 of"):
        assert len(dollhouse.run(days=1, cycle_rows=10).cycles) == 10
    first = dollhouse.run(days=1, tables="t")
    dollhouse.run(days=2, tables="t")
    for result, cause in [(first, "changed"), (dollhouse.run(days=1, tables=False), "no tables")]:
        with pytest.raises(dollhouse.UsageError, match=cause):
            len(result.days)


def test_temporary_tables_go_with_their_result(monkeypatch):
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", "scratch")
    result = dollhouse.run(days=1)
    assert list(Path("scratch").iterdir())
    del result
    gc.collect()
    assert not list(Path("scratch").iterdir())


def test_a_result_reads_as_the_command_does(command):
    result = dollhouse.test("scenarios/paper", learner="random", repeat=3)
    with pytest.raises(AssertionError) as failure:
        result.assert_passed()
    assert f"{failure.value}\n" == command("test", "scenarios/paper", "--learner=random", "--repeat=3", code=1).stdout
    with pytest.raises(AssertionError, match="nothing was expected"):
        dollhouse.run(days=1).assert_passed()
    assert not dollhouse.run(days=1, tables=True)
    with pytest.raises(dollhouse.InputError, match="did you mean `worlds/family"):
        dollhouse.run("worlds/famly.json")


def test_a_notebook_shows_a_bar_and_the_report_and_can_be_interrupted():
    manager, client = start_new_kernel()

    def execute(code, interrupts=False):
        client.execute(code)
        shown = []
        while (message := client.get_iopub_msg(timeout=120))["content"].get("execution_state") != "idle" or not shown:
            if message["msg_type"] in ("stream", "error", "execute_result"):
                shown.append(message["content"])
                if interrupts and "cycles" in message["content"].get("text", ""):
                    interrupts = manager.interrupt_kernel()
        return shown

    try:
        execute(f"{Path('mine.py').read_text()}\n1")
        for learner in ("Favourites", "'default'"):
            began = time.monotonic()
            shown = execute(f"dollhouse.run(learner={learner}, days=36500, homes=50, threads=1)", interrupts=True)
            assert "%" in shown[0]["text"] and shown[-1]["ename"] == "KeyboardInterrupt"
            assert time.monotonic() - began < 100
        page = execute("dollhouse.run(learner=Favourites, days=3, homes=2, threads=2)")[-1]["data"]["text/html"]
        assert page.startswith("<iframe") and "py:__main__:Favourites" in page
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_pytest_collects_scenarios_and_a_failure_reads_as_on_the_command_line(pytester, command):
    dollhouse.init(pytester.path)
    pytester.makeini("[pytest]\ndollhouse_flags = --repeat 3")
    assert pytester.runpytest_subprocess("scenarios/paper").ret == pytest.ExitCode.NO_TESTS_COLLECTED
    pytester.runpytest_subprocess("scenarios/everyday", "worlds", "--dollhouse-learner=default").assert_outcomes(
        passed=5
    )

    Path("scenarios/paper/broken.json").write_text('{"cylces": []}')
    failed = pytester.runpytest_subprocess("scenarios/paper", "--dollhouse-learner=random")
    failed.assert_outcomes(failed=3, passed=1)
    shown = command("test", "scenarios/paper/3-room-by-room.json", "--learner=random", "--repeat=3", code=1).stdout
    assert shown.strip() in failed.stdout.str() and "did you mean `cycles`" in failed.stdout.str()


def test_paced_homes_of_a_python_learner_live_together():
    order = []

    class Noting:
        def propose(self, situation, seed):
            order.append(situation.home)
            return []

        def learn(self, lesson, seed):
            pass

    paced = dollhouse.run("worlds/studio.json", Noting, days=3, homes=3, threads=1, pace=2, listen="127.0.0.1:0")
    assert len(set(order[: len(order) // 2])) == 3
    plain = dollhouse.run("worlds/studio.json", Noting, days=3, homes=3, threads=1)
    assert paced.summary["digest"] == plain.summary["digest"]
