"""One agent through a day of gaze at speed, and then a million malformed messages.

An app asks for checks throughout, with dots and without. The screen lock follows the events, with
a command that only sleeps, and with no desktop within its reach.

Usage: python benchmarks/agent_endurance.py [HOURS [MESSAGES]]
"""

import itertools
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager

import msgspec
import numpy as np
import psutil
from _agent import (
    GAZEWARD,
    as_live,
    cpu_s,
    enrolled_home,
    latencies_ms,
    recordings,
    report,
    resident_mb,
    running_agent,
)

from gazeward_agent.logbook.audit import FILE_NAME
from gazeward_bridge.playback import joined
from gazeward_protocol import Publisher, Subscriber
from gazeward_protocol.errors import WireError
from gazeward_protocol.home import Home
from gazeward_protocol.receiver import decode_block
from gazeward_protocol.transport import clock, wire
from gazeward_protocol.transport.outlet import open_outlet

STEPS_AN_HOUR = 7200
TIMED_STEPS = 400
STRANGERS_A_TURN = 30  # so that nothing comes round while the liveness guard remembers it


def endless_gaze():
    """One unbroken stream, half a second at a time: the owner, then strangers, and so on."""
    _, own, others = recordings()
    lap = []
    for turn, path in enumerate(own):
        lap += [path, *others[turn * STRANGERS_A_TURN :][:STRANGERS_A_TURN]]
    whole = joined([recording] for recording in itertools.cycle(map(as_live, lap)))
    return (step for recording in whole for step in recording.split(500))


@contextmanager
def checks_asked():
    answers, done = Counter(), threading.Event()

    def ask(app):
        for draw in itertools.cycle([None, lambda x, y: None]):
            answers[str(app.check("ada", 2, draw).reason)] += 1
            if done.wait(0.2):
                return

    with Subscriber() as app:
        asker = threading.Thread(target=ask, args=[app])
        asker.start()
        try:
            yield
        finally:
            done.set()
            asker.join()
    report("Checks answered meanwhile", f"{answers.total()}: {dict(answers)}")


@contextmanager
def running_lock(folder):
    buses = ("DBUS_SYSTEM_BUS_ADDRESS", "DBUS_SESSION_BUS_ADDRESS")
    environment = os.environ | dict.fromkeys(buses, f"unix:path={folder}/no-bus")
    command = [*GAZEWARD, "watch", "--user=ada", "--", "sleep", "3"]
    with (folder / "lock.log").open("w") as log:
        lock = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=log)
    try:
        yield lock
        locks = (folder / "lock.log").read_text().count("Locking because")
        report("The lock still runs, and has locked", f"{lock.poll() is None}, {locks} times")
    finally:
        lock.terminate()
        lock.wait()


def measure_day(agent, lock, hours):
    steps, figures = endless_gaze(), []
    with Publisher(lossless=True) as publisher:
        publisher.wait_for_subscriber(10)
        for name, span_h in (("1 hour", 1), (f"{hours} hours", hours - 1)):
            before_s = cpu_s(agent)
            for step in itertools.islice(steps, span_h * STEPS_AN_HOUR):
                publisher.send(step)
            speed = span_h * 3600 / (cpu_s(agent) - before_s)
            delays_ms = latencies_ms(publisher, itertools.islice(steps, TIMED_STEPS), 0.02)
            figures.append((resident_mb(agent), np.median(delays_ms)))
            figure = "{:.1f} MB, median latency {:.1f} ms".format(*figures[-1])
            report(f"After {name} ({speed:.0f} x real time in CPU)", figure)
            report("  the lock's memory", f"{resident_mb(lock):.1f} MB")
    memory, latency = np.divide(*reversed(figures)) - 1
    report("Change in memory", f"{memory:+.1%}", "within 5%")
    report("Change in median latency", f"{latency:+.0%}", "flat")


def malformed_payloads(count):
    """Cut, garbled and mistyped copies of a sound block, less any that the decoder accepts."""
    rng, block = random.Random(0), next(endless_gaze())[:20]
    sound = {
        "v": 1,
        "run_id": "flood",
        "seq": 0,
        "clock": clock.local_clock(),
        "sent_s": clock.steady_s(),
        "stream": msgspec.structs.asdict(block.stream),
        "time_ms": block.time_ms.tobytes(),
        "gaze_deg": block.gaze_deg.tobytes(),
        "breaks": block.breaks.tobytes(),
    }
    whole = msgspec.msgpack.encode(sound)
    while count:
        cut, junk = rng.randrange(len(whole)), rng.randbytes(rng.randrange(1, 9))
        wrong = rng.choice([None, -1, float("inf"), "text", [junk], junk, {"a": 1}])
        mistyped = msgspec.msgpack.encode(sound | {rng.choice(list(sound)): wrong})
        garbled = whole[:cut] + junk + whole[cut + len(junk) :]
        payload = rng.choice([whole[:cut], garbled, mistyped, junk])
        try:
            wire.decode_header(payload)
            decode_block(payload)
        except WireError:
            count -= 1
            yield payload


def flood(messages):
    with open_outlet("samples", None, Home.locate()) as outlet:
        outlet.socket.xpub_nodrop = 1  # wait for the agent, so that it gets every one
        while wire.SAMPLES not in outlet.topics:
            outlet.serve(1.0)
        for payload in malformed_payloads(messages):
            outlet.socket.send_multipart([wire.SAMPLES, payload])
        time.sleep(2)


def gets_verified(take):
    with Publisher(lossless=True) as publisher, Subscriber() as app:
        publisher.wait_for_subscriber(10)
        for step in as_live(recordings()[1][take]).split(500):
            publisher.send(step)
            if app.is_verified("ada"):
                return True
    return False


def measure_flood(folder, messages):
    with (folder / "agent.log").open("w") as log, running_agent(log) as (agent, _):
        before = gets_verified(0)
        before_mb = resident_mb(agent)
        with checks_asked():
            flood(messages)
        report("Memory after the flood", f"{resident_mb(agent) / before_mb - 1:+.1%}", "within 5%")
        report("Owner verified before, and after", f"{before}, {gets_verified(1)}", "True, True")
    last = msgspec.json.decode((Home.locate().logs / FILE_NAME).read_text().splitlines()[-1])
    counted = last["faults"]["malformed messages"]
    report("Malformed messages counted", f"{counted:,} of {messages:,}", "all")
    lines = len((folder / "agent.log").read_text().splitlines())
    report("Exit code, and lines logged", f"{agent.returncode}, {lines}", "0, few")


def main(hours=24, messages=1_000_000):
    with (
        enrolled_home() as folder,
        running_agent() as (agent, _),
        running_lock(folder) as lock,
        checks_asked(),
    ):
        measure_day(agent, lock, hours)
    with enrolled_home() as folder:
        measure_flood(folder, messages)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
