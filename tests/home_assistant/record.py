"""Lets two scripted people live in a real Home Assistant, and keeps what it wrote: `record.py FOLDER [SEED]`.

It needs Python 3.14 and `requirements.txt`. The clock is moved on, so it takes about a minute. Beside the database,
the registries and the Activity download, it writes `truth.json`: what the people really did.
"""

import asyncio
import collections
import csv
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import traceback
from datetime import UTC, datetime, timedelta
from pathlib import Path

import time_machine

HERE = Path(__file__).parent
START = datetime(2026, 3, 1, 23, tzinfo=UTC)
# The days of each run, and how it ends. Between them Home Assistant is down.
RUNS = [(range(6), "stop"), (range(9, 13), "crash"), (range(15, 19), "download")]
REGISTRIES = ["core.area_registry", "core.device_registry", "core.entity_registry", "core.config", "person"]
ACTIVITY = (
    "time,entity_id,state,event_type,name,message,source,context_id,context_user_id,context_event_type,"
    "context_domain,context_service,context_entity_id,context_state,context_source"
)
AT_THE_DEVICE = None


class Flat:
    def __init__(self, hass, clock, users, truth):
        self.hass, self.clock, self.users, self.truth = hass, clock, users, truth
        self.things = sys.modules["custom_components.flat"].LIVE

    async def wait(self, **time):
        # An automation that waits is a task that never ends, so `async_block_till_done` will not do.
        await asyncio.sleep(0.05)
        self.clock.shift(timedelta(**time))

    async def until(self, day, hour):
        await self.wait()
        self.clock.move_to(START + timedelta(days=day, hours=hour, seconds=random.uniform(0, 600)))

    async def do(self, who, entity, action, is_a_use=True, **data):
        from homeassistant.core import Context

        if who is AT_THE_DEVICE:
            self.things[entity].report(is_on=action == "turn_on")
        else:
            data["entity_id"], context = entity, Context(user_id=self.users[who])
            await self.hass.services.async_call(entity.split(".")[0], action, data, blocking=True, context=context)
        if action == "turn_on" and is_a_use:
            self.truth["uses"].append([who, entity])
        await self.wait()

    async def sense(self, entity, is_on, automation=None):
        self.things[entity].report(is_on=is_on)
        self.truth["acts"] += [automation] if automation else []
        await self.wait()

    def overrode(self, who, automation, how):
        self.truth["overrides"].append([who, automation, how])

    async def morning(self, day):
        await self.until(day, 7)
        self.things["sensor.s1"].report(native_value=35 + day % 3)
        self.things["sensor.s2"].report(native_value=20 + day % 3)
        await self.sense("binary_sensor.dark", False)
        await self.sense("binary_sensor.aqara_1", True, "automation.kitchen_motion")
        await self.wait(minutes=3)
        await self.do("Ben", "script.breakfast", "turn_on")
        self.things["sensor.s3"].report(native_value=2000)
        await self.wait(minutes=4)
        await self.do(AT_THE_DEVICE, "switch.plug_1", "turn_off")
        self.things["sensor.s3"].report(native_value=0)
        await self.do("Ben", "switch.plug_1_led", ["turn_on", "turn_off"][day % 2], is_a_use=False)
        await self.sense("binary_sensor.aqara_1", False, "automation.kitchen_motion")
        if day % 4 == 1:
            # So soon that Home Assistant files it under the automation's context.
            await self.wait(seconds=2)
            await self.do(AT_THE_DEVICE, "light.bedroom_spot", "turn_on")
            self.overrode(AT_THE_DEVICE, "automation.kitchen_motion", "undone")
            await self.wait(minutes=20)
            await self.do(AT_THE_DEVICE, "light.bedroom_spot", "turn_off")

    async def afternoon(self, day):
        await self.until(day, 15)
        await self.sense("binary_sensor.motion_door", True, "automation.chime")
        await self.wait(seconds=8)
        self.things["media_player.speaker"].report(state="idle")
        await self.sense("binary_sensor.motion_door", False)
        await self.until(day, 16)
        cook = random.choice(["Ana", "Ben", AT_THE_DEVICE])
        await self.do(cook, "light.hue_4", "turn_on")
        self.truth["acts"].append("automation.hood")
        await self.wait(minutes=30)
        await self.do(cook, "light.hue_4", "turn_off")
        await self.do(cook, "switch.plug_2", "turn_off")

    async def evening(self, day):
        await self.until(day, 18)
        await self.sense("binary_sensor.dark", True, "automation.dusk")
        await self.wait(seconds=random.uniform(10, 60))
        if day >= 10:
            # Ana has come to prefer the lamp.
            await self.do("Ana", "light.hue_1", "turn_off")
            await self.wait(seconds=3)
            await self.do("Ana", "light.hue_2", "turn_on")
            self.overrode("Ana", "automation.dusk", "replaced")
        elif day == 2:
            await self.do("Ben", "light.hue_1", "turn_on", is_a_use=False, brightness=40)
            self.overrode("Ben", "automation.dusk", "adjusted")
        await self.until(day, 20)
        await self.do("Ana", "light.downstairs", "turn_off")
        await self.wait(minutes=2)
        await self.do(random.choice(["Ana", "Ben"]), "scene.film", "turn_on")
        await self.wait(minutes=2)
        self.things["media_player.lg"].report(available=True, state="on")
        self.truth["uses"].append([AT_THE_DEVICE, "media_player.lg"])
        await self.until(day, 22)
        self.things["media_player.lg"].report(available=False)
        for light in ["light.hue_2", "light.hue_3"]:
            await self.do("Ben", light, "turn_off")


async def download_activity(hass, path):
    """The rows are the logbook's own. The browser would write them to the file, as this does."""
    from homeassistant.components.logbook.helpers import async_determine_event_types
    from homeassistant.components.logbook.processor import EventProcessor
    from homeassistant.components.recorder import get_instance

    kinds = async_determine_event_types(hass, None, None)
    logbook = EventProcessor(hass, kinds, timestamp=True, include_entity_name=False)
    entries = await get_instance(hass).async_add_executor_job(logbook.get_events, START, datetime.now(UTC))
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, ACTIVITY.split(","), extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        for entry in reversed(entries):
            time = datetime.fromtimestamp(entry["when"], UTC).isoformat(timespec="milliseconds")
            writer.writerow(entry | {"time": time.replace("+00:00", "Z")})


async def run(folder, days, ending, clock):
    import server
    from homeassistant.components.recorder import get_instance

    hass = await server.start(folder)
    truth = json.loads((folder / "truth.json").read_text())
    flat = Flat(hass, clock, {user.name: user.id for user in await hass.auth.async_get_users()}, truth)
    for day in days:
        for part in (flat.morning, flat.afternoon, flat.evening):
            await part(day)
    (folder / "truth.json").write_text(json.dumps(truth))
    await get_instance(hass).async_block_till_done()
    if ending == "crash":
        os._exit(0)
    if ending == "download":
        await download_activity(hass, folder / "activity.csv")
    await hass.async_stop()


def keep(folder, out):
    """The rest of `.storage` holds secrets."""
    (out / ".storage").mkdir(parents=True, exist_ok=True)
    for name in ["activity.csv", "home-assistant_v2.db", *(f".storage/{it}" for it in REGISTRIES)]:
        shutil.copyfile(folder / name, out / name)
    database = sqlite3.connect(out / "home-assistant_v2.db")
    database.execute("VACUUM")
    database.close()
    truth = json.loads((folder / "truth.json").read_text())
    truth["acts"] = collections.Counter(truth["acts"])
    (out / "truth.json").write_text(json.dumps(truth) + "\n")


def main(out, seed="1", number=None):
    if number is not None:
        days, ending = RUNS[int(number)]
        random.seed(f"{seed}/{number}")
        with time_machine.travel(START + timedelta(days=days[0], hours=6)) as clock:
            try:
                return asyncio.run(run(Path(out), days, ending, clock))
            except Exception:
                # The recorder's thread would keep the process alive.
                traceback.print_exc()
                os._exit(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(HERE / "configuration.yaml", folder)
        shutil.copytree(HERE / "custom_components", folder / "custom_components")
        (folder / "truth.json").write_text(json.dumps({"uses": [], "acts": [], "overrides": []}))
        # A process for each run, so that one can end as in a power cut.
        for number in range(len(RUNS)):
            subprocess.run([sys.executable, __file__, folder, seed, str(number)], check=True)
        keep(folder, Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])
