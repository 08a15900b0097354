"""Replaying: its speed beside Vowpal Wabbit, its memory, input at the limits, and the largest recorders and homes.

pip install -r examples/python/requirements.txt
python3 benches/replay.py [speed] [memory] [limits] [recorder] [devices]
"""

import json
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from common import PROGRAM, ROOT, build, dollhouse, fastest, table, write_trace
from households import household
from peer_learners.race import race_vw

SEED = 100
CAP_MB, CAP_SECONDS = 1000, 30
DECLARE = {"components": {"Dial": {"requires": ["S"]}, "Lamp": {"provides": ["S"]}, "Fan": {"provides": ["S"]}}}


def family(folder: Path, days: int) -> Path:
    dollhouse("run", "worlds/family.json", "--days", days, "--seed", SEED, "--trace", folder / "family.jsonl")
    return folder / "family.jsonl"


def capped(*arguments: object) -> tuple[int, float, float, str]:
    """The exit code, seconds, peak MB and first complaint of a command that is killed past either cap."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_MB * 10**6,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS,) * 2)

    command = ["/usr/bin/time", "--quiet", "--format", "%e %M", str(PROGRAM), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, check=False)
    *complaints, measures = done.stderr.splitlines()
    seconds, kilobytes = map(float, measures.split())
    return done.returncode, seconds, kilobytes / 1000, "".join(complaints[:1]).split(": ", 2)[-1][:70]


def speed(folder: Path) -> None:
    def seconds(trace: Path, threads: int) -> float:
        began = time.perf_counter()
        dollhouse("replay", trace, "--threads", threads)
        return time.perf_counter() - began

    generated = write_trace(folder / "household.jsonl", household("steady", SEED, cycles=100_000))
    rows = []
    for name, trace in [("The family house", family(folder, 1095)), ("A generated household", generated)]:
        cycles = dollhouse("replay", trace)["cycles"]
        race = race_vw(trace, [partial(seconds, trace, threads) for threads in (1, 2)])
        speeds = [f"{cycles / it:,.0f}, or {cycles / it / race.best:.1f} times" for it in race.ours]
        rows.append([name, f"{cycles:,}", f"{race.best:,.0f}", *speeds])
    table("Cycles a second", ["Trace", "Cycles", "VW at its fastest", "On one thread", "On two"], rows)


def memory(folder: Path) -> None:
    rows = []
    for days in [730, 7300]:
        trace = family(folder, days)
        rows.append([f"{days:,}", f"{trace.stat().st_size / 1e6:,.0f}", f"{capped('replay', trace)[2]:.1f}"])
    table("Memory", ["Days", "Trace, MB", "Peak MB"], rows)


def limits(folder: Path) -> None:
    def rows(count: int) -> Iterable[str]:
        return (
            f"{1_700_000_000 + n},M{n // 2 % 30:03},{['ON', 'OFF'][n % 2] if n % 50 < 2 else 'OFF'}\n"
            for n in range(count)
        )

    def cycles(count: int, more: str) -> Iterable[str]:
        yield json.dumps(DECLARE) + "\n"
        yield from ('{"present": ["Dial", "Lamp"], ' + more.replace("#", str(n)) + "}\n" for n in range(count))

    cases: list[tuple[str, str, Iterable[str]]] = [
        ("A log of 10 million rows", "replay", rows(10_000_000)),
        ("A log of 11 million rows", "replay", rows(11_000_000)),
        ("A line of 1 GB", "replay", ("x" * 10**6 for _ in range(1000))),
        ("A log of 4 million cells in a line", "replay", ["," * 4_000_000 + "x\n"] * 20),
        ("A trace nested a million deep", "replay", ['{"context": ', "[" * 10**6]),
        ("A trace line of 2 million values", "replay", ['{"present": [', "0," * 2_000_000, "]}"]),
        ("A trace with 2 million words", "replay", cycles(2_000_000, '"context": {"id": "#"}')),
        ("A trace with 2 million users", "replay", cycles(2_000_000, '"user": "#"')),
        ("A trace with 20,000 homes", "replay", cycles(20_000, '"home": "h#"')),
        ("A scenario of 1 GB", "test", (" " * 10**6 for _ in range(1000))),
        ("A scenario of 8 million values", "test", ['{"cycles": [', "0," * 8_000_000, "]}"]),
    ]
    results = []
    for name, job, text in cases:
        with (folder / "input").open("w") as file:
            file.writelines(text)
        code, seconds, megabytes, complaint = capped(job, folder / "input")
        outcome = {0: "read", 2: f"refused: {complaint}"}.get(code, "**past the cap**")
        results.append([name, outcome, f"{seconds:.2f}", f"{megabytes:.0f}"])
    table(f"Under caps of {CAP_MB} MB and {CAP_SECONDS} s", ["Input", "Outcome", "Seconds", "Peak MB"], results)


def write_a_recorder(path: Path, rows: int, switching: int) -> None:
    """Ten days in a real recorder's tables. One row in `switching` switches one of 60 lights, and the rest are watts.

    Of the switchings, an automation makes a half, people a quarter, and wall switches the rest.
    """
    shutil.copyfile(ROOT / "tests/home_assistant/recorded/home-assistant_v2.db", path)
    rooms = ["kitchen", "bedroom", "hall", "office", "den", "garage"]
    names = [f"light.{rooms[n % 6]}_{n}" for n in range(60)] + [f"sensor.power_{n}" for n in range(2000)]
    database = sqlite3.connect(path)
    database.executescript("DELETE FROM states; DELETE FROM states_meta; DELETE FROM events; DELETE FROM recorder_runs")
    database.executemany("INSERT INTO states_meta VALUES (?, ?)", enumerate(names))
    database.execute(f"""
        WITH RECURSIVE counted(n, turn) AS (
            SELECT 1, 0 UNION ALL SELECT n + 1, (n + 1) / {switching} FROM counted WHERE n < {rows})
        INSERT INTO states (metadata_id, state, last_updated_ts, old_state_id, context_id_bin, context_user_id_bin)
        SELECT iif(n % {switching}, 60 + n % 2000, turn * 7 % 60),
            iif(n % {switching}, n % 997, iif(turn / 60 % 2, 'on', 'off')),
            1767571200 + n * 864000.0 / {rows}, n - 1, CAST(printf('%016d', n) AS BLOB),
            iif(n % {switching} = 0 AND (turn + turn / 60) % 4 = 1, zeroblob(16), NULL)
        FROM counted""")
    database.execute(f"""
        INSERT INTO events (event_type_id, data_id, time_fired_ts, context_id_bin)
        SELECT event_type_id, (SELECT data_id FROM event_data WHERE shared_data LIKE '%"automation.dusk"%'),
            last_updated_ts, context_id_bin
        FROM states CROSS JOIN event_types WHERE event_type IN ('automation_triggered', 'call_service')
            AND metadata_id < 60 AND (state_id / {switching} + state_id / {switching} / 60) % 2 = 0""")
    database.commit()
    database.close()


def recorder(folder: Path) -> None:
    results = []
    for rows, switching in [(1_000_000, 100), (10_000_000, 100), (10_000_000, 10)]:
        database = folder / "home-assistant_v2.db"
        write_a_recorder(database, rows, switching)
        code, seconds, megabytes, complaint = capped("replay", folder)
        outcome = {0: "read", 2: f"refused: {complaint}"}.get(code, "**past the cap**")
        size = f"{database.stat().st_size / 1e6:,.0f}"
        results.append([f"{rows:,}", f"{rows // switching:,}", size, outcome, f"{seconds:.1f}", f"{megabytes:.0f}"])
    table("A recorder's database", ["Rows", "Switchings", "File, MB", "Outcome", "Seconds", "Peak MB"], results)


def devices(folder: Path) -> None:
    def write(count: int) -> Path:
        dice, path = random.Random(SEED), folder / f"{count}.csv"
        rows = [f"light.den_{n},off,1767571200" for n in range(count)]
        for when in range(1_767_571_500, 1_767_571_500 + 300 * 3_000, 300):
            light = f"light.den_{dice.randrange(count)}"
            rows += [f"{light},on,{when}", f"{light},off,{when + 100}"]
        path.write_text("\n".join(["entity_id,state,last_changed", *rows]))
        return path

    few, many = fastest([partial(lambda log: capped("replay", log)[1], write(count)) for count in (100, 999)], rounds=3)
    header = ["100 devices, seconds", "999 devices", "Ratio"]
    table("3,000 uses in one room", header, [[f"{few:.2f}", f"{many:.2f}", f"{many / few:.1f}"]])


if __name__ == "__main__":
    build()
    parts = {"speed": speed, "memory": memory, "limits": limits, "recorder": recorder, "devices": devices}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
