"""Runs the drills for four learners, in calm and unpredictable homes, and prints their tables as Markdown.

python3 benches/drills.py [FOLDER]

Each result is kept in FOLDER, and one that is there already is not run again.
"""

import json
import sys
import tempfile
from pathlib import Path

from common import Json, build, dollhouse, table

SEED = 8000
LEARNERS = {"default": "rate=-1", "default:rate=0.1": "rate=-1", "frequent": "rate=-1", "bandit": "epsilon=1"}
CHOICES = ["calm", "unpredictable"]
MANNERS = ["corrects", "thumbs", "tolerant"]
OTHER_MANNERS = ["ratings", "clicks", "quiet", "afterwards"]
SOUND = ["healthy", "tastes-change"]
HARMS = [
    *["scramble", "wipe", "non-finite", "frozen", "bad-settings", "hidden-settings", "bad-feedback"],
    *["half-scramble", "slight-scramble", "one-resident", "one-room", "decay", "random-resident"],
]


def cells(folder: Path, choices: str, manners: list[str], drills: list[str], homes: int) -> list[Json]:
    found: list[Json] = []
    for learner, bad in LEARNERS.items():
        file = folder / f"{learner} {choices} {manners[0]}.json"
        if not file.exists():
            flags = ["--learner", learner, "--bad", bad, "--choices", choices, "--feedback", ",".join(manners)]
            result = dollhouse("drill", "--seed", SEED, "--seeds", homes, "--only", ",".join(drills), *flags)
            file.write_text(json.dumps(result))
        for cell in json.loads(file.read_text())["cells"]:
            found.append({**cell, "choices": choices, "drills": {it["drill"]: it for it in cell["drills"]}})
    return found


def by_manner(found: list[Json]) -> dict[tuple[str, str], list[Json]]:
    rows: dict[tuple[str, str], list[Json]] = {}
    for cell in found:
        rows.setdefault((cell["choices"], cell["feedback"]), []).append(cell)
    return rows


def no_harm(cell: Json) -> str:
    healthy, tastes = (cell["drills"][it] for it in SOUND)
    added = [it["error_added"]["guard"]["estimate"] for it in (healthy, tastes)]
    worst = max(it["error_added"]["worst_home"] for it in (healthy, tastes))
    return f"{added[0]:+.3f}, {added[1]:+.3f} ({worst:.2f})"


def warnings(cell: Json) -> str:
    healthy = cell["drills"]["healthy"]
    false = healthy["warnings_per_year"] - healthy["true_gaps"] / healthy["homes"]
    rollbacks = healthy["rollbacks_per_year"]["guard"] * healthy["homes"]
    return f"{abs(false):.1f} + {healthy['true_gaps'] / healthy['homes']:.1f} ({rollbacks:.0f})"


def removed(cell: Json, drill: str) -> str:
    shares = cell["drills"].get(drill, {}).get("harm_removed", {})
    if shares.get("guard") is None:
        return "-"
    lead = shares["lead_over_naive"]
    is_behind = lead["estimate"] + lead["margin"] < 0
    text = f"{100 * shares['guard']:.0f}/{100 * shares['naive']:.0f}".replace("-0", "0")
    return f"**{text}**" if is_behind else text


def diagnoses(found: list[Json], when: str) -> str:
    counts = [sum(it["first_warning"][when][grade] for it in found) for grade in ("right", "inconclusive", "wrong")]
    return ", ".join(f"{count / sum(counts):.0%}" for count in counts) + f" of {sum(counts)}"


def main(folder: Path) -> None:
    whole = [it for choices in CHOICES for it in cells(folder, choices, MANNERS, SOUND + HARMS, 8)]
    sound = whole + [it for choices in CHOICES for it in cells(folder, choices, OTHER_MANNERS, SOUND, 5)]
    names = [f"`{it}`" for it in LEARNERS]
    for title, figure in [("Error added", no_harm), ("Warnings", warnings)]:
        rows = [[", ".join(key), *map(figure, row)] for key, row in sorted(by_manner(sound).items())]
        table(title, ["Residents", *names], rows)
    for learner in LEARNERS:
        own = [it for it in whole if it["learner"] == learner]
        header = [f"`{learner}`", *(f"{it['choices']}, {it['feedback']}" for it in own)]
        rows = [[drill, *(removed(it, drill) for it in own)] for drill in HARMS if drill in own[0]["drills"]]
        table("Harm removed", header, rows)
    rows = []
    for key, row in [*by_manner(whole).items(), (("all",), whole)]:
        unwarned = sum(it["first_warning"]["none"] for it in row)
        rows.append([", ".join(key), diagnoses(row, "at_first"), diagnoses(row, "in_the_end"), str(unwarned)])
    table("Diagnoses", ["Residents", "As it opened", "As it ended", "No warning"], rows)


if __name__ == "__main__":
    build()
    kept = Path(sys.argv[1] if len(sys.argv) > 1 else tempfile.mkdtemp())
    kept.mkdir(exist_ok=True)
    main(kept)
