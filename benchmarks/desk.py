"""CPU time of the desk's commands and of the page, in a small home and a large one.

The large home has 100 people, one of them with an hour of gaze, 50 colleagues and a year's log.
The gaze is simulated, which suits timing only. Usage: desk.py [FOLDER], where the homes are kept.
"""

import asyncio
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import aiohttp
import psutil

from gazeward_agent.store import Store
from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate
from gazeward_protocol.home import Home

GAZEWARD = [sys.executable, "-m", "gazeward_cli"]
CONFIG = (
    '[agent]\nuser = "p1"\n[bridge.screen]\nwidth_mm = 531\nheight_mm = 299\ndistance_mm = 700\n'
)
IDLE_S = 12
BESIDE = {
    "alone": None,
    "with gaze": "bridge simulate --person 1 --take 5 --patience 0",
    "with gaze and an agent": "agent --allow-replay",
}
COMMANDS = [
    "users list",
    "doctor --listen 1",
    "enroll new {home}/new.csv --allow-duplicate --one-person",
    "users remove new --yes",
    "history --since today",
    "history",
]


def build(folder, people, days):
    home = Home.at(folder)
    store = Store(home)
    home.config_file.write_text(CONFIG)
    record([simulate(999, 60, rate_hz=250.0)], folder / "new.csv")
    for person in range(people):
        minutes = 59 if person == 99 else 1
        minute = simulate(person, 60, rate_hz=250.0)
        store.create(f"p{person}", [minute] * minutes)
    store.calibrate([simulate(200 + n, 60, rate_hz=250.0) for n in range(people // 2)])
    # Eight hours a day, with an entry every 30 s, in files of about 1 MB
    times = [time.time() - 86_400 * d - 30 * n for d in range(days) for n in range(960)]
    for number, first in enumerate(range(0, len(times), 8000)):
        path = home.logs / f"audit.jsonl{f'.{number}' if number else ''}"
        with path.open("w") as log:
            for at in reversed(times[first : first + 8000]):
                state, reason = ("verified", "match") if at % 900 < 800 else ("absent", "no_eye")
                entry = {"time": datetime.fromtimestamp(at, UTC).isoformat(), "what": "alive"}
                entry |= {"user": "p1", "state": state, "reason": reason, "source": "live"}
                print(json.dumps(entry, separators=(",", ":")), file=log)
        os.utime(path, (times[first], times[first]))


def command_s(line, folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([*GAZEWARD, *line.format(home=folder).split()], capture_output=True)
    assert done.returncode < 2, done.stderr
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


async def use_page(start):
    server = start("ui")
    url = server.stdout.readline().strip()

    def cpu_s():
        return sum(server.cpu_times()[:2])

    async def listen(status):
        async for _ in status:
            pass

    async with aiohttp.ClientSession() as session, session.ws_connect(url + "status") as status:
        listening = asyncio.create_task(listen(status))
        await session.post(url + "site/same", json={"name": "nobody"})  # waits for the kernels
        for path in ("site", "people"):
            before_s = cpu_s()
            (await session.get(url + path)).raise_for_status()
            print(f"  {cpu_s() - before_s:6.2f} s  the page's {path}")
        for beside, line in BESIDE.items():
            if line:
                start(line)
                await asyncio.sleep(IDLE_S)
            before_s = cpu_s()
            await asyncio.sleep(IDLE_S)
            print(f"  {(cpu_s() - before_s) / IDLE_S:8.2%}  of a core for the idle page, {beside}")
        listening.cancel()


def measure(folder):
    os.environ["GAZEWARD_HOME"] = str(folder)
    print(f"  {command_s('doctor --listen 1', folder):6.2f} s  doctor, filling the cache")
    for line in COMMANDS:
        print(f"  {command_s(line, folder):6.2f} s  {line.partition(' {')[0]}")
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with ExitStack() as running:

        def start(line):
            process = running.enter_context(psutil.Popen([*GAZEWARD, *line.split()], **quiet))
            running.callback(process.kill)
            return process

        asyncio.run(use_page(start))


with tempfile.TemporaryDirectory() as temporary:
    for name, people, days in (("small", 2, 1), ("large", 100, 365)):
        folder = Path(sys.argv[1] if sys.argv[1:] else temporary, name)
        if not folder.exists():
            folder.mkdir(0o700, parents=True)
            build(folder, people, days)
        print(name)
        measure(folder)
