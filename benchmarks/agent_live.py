"""What the running agent costs: start-up, CPU, memory and latency, beside their floors."""

import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace

import msgspec
import numpy as np
import psutil
import zmq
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

from gazeward_agent.store import Store
from gazeward_bridge.files import read_recording
from gazeward_bridge.playback import SEND_EVERY_S, joined
from gazeward_protocol import Publisher, Subscriber
from gazeward_protocol.home import Home
from gazeward_protocol.transport import control

BLOCK_MS = round(SEND_EVERY_S * 1000)  # as the bridge sends them
IDLE_S = 60  # CPU time comes in hundredths of a second
RELAY = """
import sys, zmq
context = zmq.Context()
inlet, outlet = context.socket(zmq.SUB), context.socket(zmq.PUB)
inlet.subscribe(b""); inlet.connect(sys.argv[1]); outlet.bind(sys.argv[2])
while True:
    outlet.send_multipart(inlet.recv_multipart())
"""
IMPORTS = """
import msgspec, numba, numpy, onnxruntime, psutil, zmq
numba.njit(lambda x: x + 1)(1)
print(psutil.Process().memory_info().rss / 1e6)
"""


def command_s(*command):
    def once():
        started = time.perf_counter()
        subprocess.run(command, capture_output=True)
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(7))


def relay_ms(folder, messages=240):
    """The same two hops through a Python process that does nothing else."""
    there, back = f"ipc://{folder}/there", f"ipc://{folder}/back"
    relay = psutil.Popen([sys.executable, "-c", RELAY, there, back])
    context = zmq.Context()
    try:
        outlet, inlet = context.socket(zmq.PUB), context.socket(zmq.SUB)
        outlet.bind(there)
        inlet.subscribe(b"")
        inlet.connect(back)
        delays_ms = []
        while len(delays_ms) < messages:
            time.sleep(BLOCK_MS / 1000)
            outlet.send_multipart([repr(time.perf_counter()).encode(), bytes(500)])
            if inlet.poll(200):
                sent = float(inlet.recv_multipart()[0])
                delays_ms.append(1000 * (time.perf_counter() - sent))
        return delays_ms
    finally:
        relay.kill()
        relay.wait()
        context.destroy(0)


def measure_commands(when):
    floor_s = command_s(sys.executable, "-c", "import click, msgspec, zmq")
    for arguments in ("status", "--help") if when == "with" else ("status",):
        took_s = command_s(*GAZEWARD, arguments)
        figure = f"{took_s:.2f} s, {took_s / floor_s:.1f} x bare imports"
        report(f"`{arguments}` {when} an agent", figure, "0.3 s")


def measure_idle(agent):
    before_s = cpu_s(agent)
    time.sleep(IDLE_S)
    report("CPU with no samples", f"{(cpu_s(agent) - before_s) / IDLE_S:.2%}", "0.2%")


def played(agent, parts):
    """In real time: the agent's share of a core, and the delay of each event."""
    blocks = [part for block in joined([each] for each in parts) for part in block.split(BLOCK_MS)]
    with Publisher() as publisher:
        publisher.wait_for_subscriber(10)
        before_s, started = cpu_s(agent), time.perf_counter()
        delays_ms = latencies_ms(publisher, blocks, BLOCK_MS / 1000)
        return (cpu_s(agent) - before_s) / (time.perf_counter() - started), delays_ms


def measure_live(agent, folder):
    threads = {each.id: each.user_time + each.system_time for each in agent.threads()}
    share, delays_ms = played(agent, map(as_live, recordings()[1][:2]))
    report(f"CPU at 1000 Hz, in blocks of {BLOCK_MS} ms", f"{share:.2%}", "0.5%")
    working = sum(each.user_time + each.system_time > threads[each.id] for each in agent.threads())
    report("Threads that did any work", f"{working} of {len(threads)}", "1, and ZeroMQ's")
    ours, relay = (np.percentile(each, (50, 99)) for each in (delays_ms, relay_ms(folder)))
    report("Bare relay, p50 and p99", "{:.1f} and {:.1f} ms".format(*relay))
    name = f"Step to event, p50 and p99 of {len(delays_ms)}"
    report(name, "{:.1f} and {:.1f} ms".format(*ours), f"p99 {relay[1] + 5:.1f} ms")
    floor_mb = float(subprocess.check_output([sys.executable, "-c", IMPORTS]))
    used_mb = resident_mb(agent)
    report(
        "Resident memory", f"{used_mb:.0f} MB, {used_mb / floor_mb:.2f} x bare imports", "212 MB"
    )


def measure_bridge():
    """The simulator stands in for a tracker, whose library would add its own."""
    bridge = psutil.Popen([*GAZEWARD, "bridge", "simulate"], stderr=subprocess.DEVNULL)
    time.sleep(10)
    report("A bridge's resident memory", f"{resident_mb(bridge):.0f} MB", "40 MB")
    bridge.terminate()
    bridge.wait()


def with_both_eyes(recording):
    """The right eye is the left one with a little noise, which serves to measure cost."""
    left = recording.gaze_deg
    right = left + np.random.default_rng(0).normal(0, 0.003, left.shape).astype(np.float32)
    stream = msgspec.structs.replace(recording.stream, eyes="LR")
    return replace(recording, stream=stream, gaze_deg=np.concatenate([left, right], axis=1))


def measure_shared_rig():
    store, (_, own, others) = Store(Home.locate()), recordings()
    store.create("ada", [with_both_eyes(read_recording(recordings()[0]))], replace=True)
    for person, path in list({path.name[3:6]: path for path in others}.items())[:19]:
        store.create(person, [with_both_eyes(read_recording(path))])
    with running_agent(whom="--anyone") as (agent, _):
        control.forgive()  # which is answered once everyone has been read
        for apps, part in zip((1, 10), own, strict=False):
            with ExitStack() as stack:
                for _ in range(apps - 1):
                    stack.enter_context(Subscriber()).current()
                share, _ = played(agent, [with_both_eyes(as_live(part))])
            figure = f"{share:.2%}, {resident_mb(agent):.0f} MB"
            report(f"Both eyes, 20 enrolled, {apps} subscribed", figure, "1%")


def measure_largest():
    """An enrolment at the limit, and a calibration on many. Whose gaze it is does not matter."""
    store, others = Store(Home.locate()), recordings()[2]
    store.create("ada", [read_recording(path) for path in others[:58]], replace=True)
    store.calibrate([read_recording(path) for path in others[60:220:4]])
    with running_agent() as (agent, _):
        time.sleep(2)
        report(
            "With 58 enrolled minutes and 40 colleagues", f"{resident_mb(agent):.0f} MB", "250 MB"
        )


def main():
    with enrolled_home() as folder:
        measure_commands("without")
        with running_agent():  # compiles, and caches the profile
            pass
        with running_agent() as (agent, first_event_s):
            report(
                "Start to first event",
                f"{first_event_s:.2f} s ({cpu_s(agent):.2f} s of CPU)",
                "2 s",
            )
            measure_commands("with")
            measure_idle(agent)
            measure_live(agent, folder)
            measure_bridge()
        measure_largest()
    with enrolled_home():
        measure_shared_rig()


if __name__ == "__main__":
    main()
