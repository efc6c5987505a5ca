"""A real outlet, the real command and a receiver. Needs a network namespace: LSL multicasts."""

import fcntl
import socket
import struct
import subprocess
import sys

import numpy as np
import pylsl

from bridge.rig import assert_same, pixels
from gazeward_bridge.simulator import simulate
from gazeward_protocol.receiver import SampleReceiver
from gazeward_protocol.samples import SampleBlock, concatenate

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


def outlet():
    info = pylsl.StreamInfo("Made up", "Gaze", 3, 500, "float32", "made-up")
    channels = info.desc().append_child("channels")
    for kind in ("Confidence", "ScreenX", "ScreenY"):
        channel = channels.append_child("channel")
        for name, value in {"eye": "right", "type": kind, "unit": "pixels"}.items():
            channel.append_child_value(name, value)
    return pylsl.StreamOutlet(info)


def sitting(receiver, sent):
    """Offer a stream, send these samples, and take the stream away."""
    offered, got = outlet(), []
    assert offered.wait_for_consumers(60)
    rows = np.column_stack([np.ones(len(sent)), pixels(sent.gaze_deg[:, 0])])
    while receiver.receive(0.2) is None:  # until the bridge has a subscriber
        offered.push_sample([0, 0, 0], 1.0)
    for row, time_ms in zip(rows, sent.time_ms, strict=True):
        offered.push_sample(row.tolist(), 100 + time_ms / 1000)
        if block := receiver.receive(0.002):
            got.append(block)
    while sum(np.sum(block.time_ms > 50_000) for block in got) < len(sent):
        got.append(receiver.receive(30))
    whole = concatenate(got)[-len(sent) :]
    assert (whole.stream.eyes, whole.stream.source) == ("R", "live")
    from_zero = SampleBlock(
        sent.stream, whole.time_ms - whole.time_ms[0], whole.gaze_deg, whole.breaks
    )
    assert_same(from_zero, sent, 0.002)
    assert whole.stream.rate_hz == 500
    assert not whole.breaks[1:].any()
    return whole.stream.stream_id


def main():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    sent = simulate(1, 1.0, rate_hz=500)
    sent.gaze_deg[100:120] = np.nan
    bridge = subprocess.Popen([sys.executable, "-m", "gazeward_cli", "bridge", "lsl"])
    try:
        with SampleReceiver(max_age_s=600) as receiver:
            streams = {sitting(receiver, sent), sitting(receiver, sent)}
        bridge.terminate()
        print(f"{len(streams)} streams, exit {bridge.wait(30)}")
    finally:
        bridge.kill()


if __name__ == "__main__":
    main()
