"""A real agent in a temporary home, for the benchmarks that measure it from outside."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import msgspec
import numpy as np
import psutil
from _data import DATA

from gazeward_agent.store import Store
from gazeward_bridge.files import read_recording
from gazeward_protocol import Source, Subscriber
from gazeward_protocol.home import Home

GAZEWARD = [sys.executable, "-m", "gazeward_cli"]


def recordings():
    """(the enrolment, the owner's other recordings, other people's), from GazeBase."""
    files = sorted((DATA / "gazebase").glob("S_[23]*"))
    enrolment, *own = [file for file in files if file.name[3:6] == files[0].name[3:6]]
    return enrolment, own, [file for file in files if file not in (enrolment, *own)]


def as_live(path):
    recording = read_recording(path)
    stream = msgspec.structs.replace(recording.stream, source=Source.LIVE, stream_id=uuid4().hex)
    return replace(recording, stream=stream)


@contextmanager
def enrolled_home():
    with tempfile.TemporaryDirectory(prefix="gw") as folder:
        os.environ["GAZEWARD_HOME"] = folder
        os.environ.pop("GAZEWARD_CONFIG", None)
        Store(Home.locate()).create("ada", [read_recording(recordings()[0])])
        yield Path(folder)


@contextmanager
def running_agent(log=subprocess.DEVNULL, whom="--user=ada"):
    """Yields the process, and the seconds from its start to its first event at a subscriber."""
    with Subscriber() as app:
        started = time.perf_counter()
        agent = psutil.Popen([*GAZEWARD, "agent", whom], stderr=log)
        try:
            for event in app:
                if event.run_id:
                    break
                if agent.poll() is not None:
                    sys.exit("The agent did not start: run `gazeward agent` to see why.")
            first_event_s = time.perf_counter() - started
            app.close()
            yield agent, first_event_s
        finally:
            agent.terminate()
            agent.wait()


def cpu_s(process):
    return sum(process.cpu_times()[:2])


def resident_mb(process):
    return process.memory_info().rss / 1e6


def latencies_ms(publisher, blocks, every_s, home=None):
    """Publish in real time. From sending the block that ends each step, to its event."""
    arrived, sent = {}, []
    with Subscriber(every_event=True, home=home) as app:

        def listen():
            for event in app:
                arrived.setdefault((event.stream_id, event.tracker_ms), time.perf_counter())

        app.current()
        listener = threading.Thread(target=listen)
        listener.start()
        start = time.perf_counter()
        for number, block in enumerate(blocks):
            time.sleep(max(0.0, start + number * every_s - time.perf_counter()))
            sent.append((block.time_ms[-1], time.perf_counter()))
            publisher.send(block)
        time.sleep(0.3)
    listener.join()
    ends_ms, sent_at = np.transpose(sent)
    period_ms = 1000 / block.stream.rate_hz  # a step ends this long after its last sample
    return [
        1000 * (at - sent_at[np.searchsorted(ends_ms, tracker_ms - period_ms)])
        for (stream_id, tracker_ms), at in arrived.items()
        if stream_id == block.stream.stream_id and ends_ms[0] < tracker_ms <= ends_ms[-1]
    ]


def report(name, figure, target=""):
    print(f"{name:<44}{figure:<34}{target and f'target {target}'}", flush=True)
