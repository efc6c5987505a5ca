import math
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest

from gazeward_protocol import GazewardError, Publisher, publisher
from gazeward_protocol.home import Home
from gazeward_protocol.receiver import SampleReceiver
from gazeward_protocol.samples import concatenate
from gazeward_protocol.transport import clock, wire
from gazeward_protocol.transport.outlet import open_outlet
from support.peers import PATIENCE_S, block, block_fields, eventually, repeating, serve_until


def patient(endpoint=None):
    """A receiver that keeps blocks however long a busy machine holds them up."""
    return SampleReceiver(endpoint, max_age_s=10 * PATIENCE_S)


def gather(receiver, samples):
    blocks = []
    while sum(map(len, blocks)) < samples:
        blocks.append(receiver.receive(PATIENCE_S))
        assert blocks[-1], receiver.faults.counts
    return concatenate(blocks)


@pytest.fixture
def pair():
    with patient() as receiver, open_outlet("samples", None, Home.locate()) as outlet:
        serve_until(outlet, lambda: wire.SAMPLES in outlet.topics)
        yield outlet, receiver


def test_a_burst_arrives_whole_from_its_first_sample_to_its_last(endpoint):
    sent = block(6000, eyes="LR")
    sent.gaze_deg[5:9, 1] = np.nan
    sent.breaks[777] = True

    def replay():
        with Publisher(endpoint, lossless=True) as out:
            assert out.wait_for_subscriber(PATIENCE_S)
            for part in sent.split(2):  # over twice what ZeroMQ's queues hold
                out.send(part)

    with ThreadPoolExecutor() as pool:
        replaying = pool.submit(replay)
        time.sleep(0.2)  # the receiver joins late
        with patient(endpoint) as receiver:
            received = gather(receiver, len(sent))
        replaying.result()
    assert received.stream == sent.stream
    np.testing.assert_array_equal(received.time_ms, sent.time_ms)
    np.testing.assert_array_equal(received.gaze_deg, sent.gaze_deg)
    np.testing.assert_array_equal(received.breaks, sent.breaks)


def test_nobody_listening_is_reported():
    with Publisher() as out:
        assert not out.wait_for_subscriber(0.05)


def test_a_stuck_receiver_stops_a_lossless_publisher_but_not_a_live_one(monkeypatch):
    monkeypatch.setattr(publisher, "STUCK_AFTER_S", 0.1)
    with SampleReceiver(), Publisher() as live:
        assert live.wait_for_subscriber(PATIENCE_S)
        live.send(block(1_000_000))
    stuck = pytest.raises(GazewardError, match="read nothing")
    with stuck, SampleReceiver(), Publisher(lossless=True) as lossless:
        assert lossless.wait_for_subscriber(PATIENCE_S)
        lossless.send(block(2000))


def test_single_samples_are_sent_without_a_flush():
    with patient() as receiver, Publisher() as out:
        assert out.wait_for_subscriber(PATIENCE_S)
        out.begin(rate_hz=500, eyes="R")
        out.push(10, 1.5, -2)
        out.push(12, None, math.inf)
        received = gather(receiver, 2)
    assert (received.stream.rate_hz, received.stream.eyes) == (500, "R")
    assert received.stream.source == "live"
    assert received.time_ms.tolist() == [10, 12]
    np.testing.assert_array_equal(received.gaze_deg[:, 0], [[1.5, -2], [np.nan, np.nan]])


@pytest.mark.parametrize(
    "misuse",
    [
        lambda out: out.push(0, 1, 1),
        lambda out: out.begin(0),
        lambda out: out.begin(1000, "left"),
        lambda out: (out.begin(1000, "LR"), out.push(0, 1, 1)),
        lambda out: (out.begin(1000), out.push(math.nan, 1, 1)),
        lambda out: out.send(block(start_ms=math.inf)),
    ],
)
def test_a_publisher_refuses_what_the_agent_would_drop(misuse):
    with Publisher() as out, pytest.raises(GazewardError):
        misuse(out)


def test_lost_repeated_and_reordered_blocks(pair):
    outlet, receiver = pair
    for seq in (0, 1, 1, 3, 2, 4):
        outlet.send(wire.SAMPLES, block_fields(block(start_ms=20.0 * seq), seq=seq))
    received = gather(receiver, 80)
    assert received.time_ms[::20].tolist() == [0, 20, 60, 80]
    assert received.time_ms[received.breaks].tolist() == [60]
    assert receiver.faults.counts == {"repeated messages": 2, "missed messages": 1}


def test_one_wild_number_does_not_deafen_a_receiver(pair):
    outlet, receiver = pair
    outlet.send(wire.SAMPLES, block_fields(block(), seq=2**60))
    assert receiver.receive(PATIENCE_S)
    with repeating(lambda: outlet.send(wire.SAMPLES, block_fields(block()))):
        assert receiver.receive(PATIENCE_S).breaks[0]


@pytest.mark.parametrize(
    "stamp",
    [
        lambda: {"sent_s": clock.steady_s() - 11 * PATIENCE_S},
        lambda: {"sent_s": clock.steady_s() + 60},
        lambda: {"clock": "another machine's"},
    ],
    ids=["old", "future", "foreign"],
)
def test_a_block_not_provably_recent_is_dropped(pair, stamp, monkeypatch):
    uptime_s = clock.steady_s  # too short for an old block, on a machine that has just started
    monkeypatch.setattr(clock, "steady_s", lambda: uptime_s() + 3600)
    outlet, receiver = pair
    outlet.send(wire.SAMPLES, block_fields(block(), **stamp()))
    outlet.send(wire.SAMPLES, block_fields(block(start_ms=20.0)))
    assert receiver.receive(PATIENCE_S).time_ms[0] == 20
    assert receiver.faults.counts == {"late messages": 1}


def test_by_default_a_block_is_late_after_a_second_and_a_half():
    with SampleReceiver() as receiver, open_outlet("samples", None, Home.locate()) as outlet:
        serve_until(outlet, lambda: wire.SAMPLES in outlet.topics)
        outlet.send(wire.SAMPLES, block_fields(block(), sent_s=clock.steady_s() - 1.6))
        assert eventually(lambda: receiver.receive(0) or receiver.faults.counts) == {
            "late messages": 1
        }


def stream_with(**changes):
    return {"stream": msgspec.to_builtins(block().stream) | changes}


BAD_BLOCKS = [
    {"v": 2},
    {"v": "1"},
    {"seq": -1},
    {"sent_s": math.nan},
    {"time_ms": [1.0] * 20},
    {"time_ms": bytes(159)},
    {"breaks": bytes(9) + b"\2" + bytes(10)},
    {"time_ms": np.full(20, np.nan).tobytes()},
    {"time_ms": np.full(20, 1e300).tobytes()},
    {"gaze_deg": np.full(40, np.inf, "<f4").tobytes()},
    {"time_ms": b"", "gaze_deg": b"", "breaks": b""},
    block_fields(block(wire.MAX_BLOCK_SAMPLES + 1)),
    stream_with(rate_hz=0),
    stream_with(rate_hz=math.nan),
    stream_with(eyes="LR"),
    stream_with(source="trusted"),
    stream_with(stream_id=""),
    stream_with(filter_level=9),
]


def test_bad_messages_are_dropped_counted_and_logged_once(pair, caplog):
    outlet, receiver = pair
    for changes in BAD_BLOCKS:
        outlet.send(wire.SAMPLES, block_fields(block()) | changes)
    bad_frames = [[b"samples"], [b"samples", b"", b""], [b"samples", b"\x81\xa1x" * 20_000]]
    for frames in bad_frames:
        outlet.socket.send_multipart(frames)
    outlet.send(b"samples2", block_fields(block()))
    outlet.send(wire.SAMPLES, block_fields(block(start_ms=99.0), added_later=[1, 2]))
    assert receiver.receive(PATIENCE_S).time_ms[0] == 99
    assert receiver.faults.counts == {"malformed messages": len(BAD_BLOCKS) + len(bad_frames) + 1}
    assert len(caplog.records) == 1


def test_a_receiver_recovers_from_an_oversize_frame(endpoint):
    def hears(start_ms):
        outlet.serve()
        outlet.send(wire.SAMPLES, block_fields(block(start_ms=start_ms)))
        received = receiver.receive(0.02)
        return received and received.time_ms[0] == start_ms

    with (
        open_outlet("samples", endpoint, Home.locate()) as outlet,
        patient(endpoint) as receiver,
    ):
        eventually(lambda: hears(0.0))
        outlet.socket.send_multipart([wire.SAMPLES, bytes(wire.MAX_FRAME_BYTES + 1)])
        eventually(lambda: hears(500.0))
        assert receiver.faults.counts["broken connections"] == 1
