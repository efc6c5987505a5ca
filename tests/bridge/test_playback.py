"""The simulator, pacing, joining, recording, and the commands that publish."""

import itertools
import math
import runpy
import subprocess
import tracemalloc
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

from bridge.fake_pylink import EyeLinkListener, Host
from bridge.rig import MEASURED, as_asc, assert_same
from gazeward_agent.matchers.cemb import CembExtractor
from gazeward_agent.signal import columns
from gazeward_agent.signal.trace import trace_of
from gazeward_bridge.files import read_recording
from gazeward_bridge.playback import joined, paced, replay
from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate, simulate_blocks
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.home import Home
from gazeward_protocol.receiver import SampleReceiver
from gazeward_protocol.samples import concatenate
from gazeward_protocol.transport import clock, wire
from gazeward_protocol.transport.outlet import open_outlet
from support.peers import PATIENCE_S, block_fields, repeating


def test_a_simulation_repeats_by_person_and_take_only():
    once = simulate(3, 5, take=1)
    assert_same(concatenate(itertools.islice(simulate_blocks(3, take=1), 3))[:5000], once)
    assert (len(once), once.stream.source) == (5000, "simulated")
    others = [simulate(3, 5), simulate(4, 5, take=1), simulate(3, 5, take=1, task="dots")]
    assert all(np.nanmean(abs(other.gaze_deg - once.gaze_deg)) > 0.3 for other in others)


def test_simulated_readers_resemble_real_ones(data):
    def typical(recordings):
        events = np.concatenate([CembExtractor(1000).push(trace_of(one)) for one in recordings])
        fixations, saccades = (events[events[:, columns.KIND] == kind] for kind in (0, 1))
        shape = [columns.DURATION_MS, columns.AMPLITUDE_X, columns.PEAK_SPEED]
        shape += [columns.MEAN_ACCELERATION_X, columns.ACCELERATION_RATIO_X]
        return [
            np.median(fixations[:, columns.DURATION_MS]),
            *np.median(abs(saccades[:, shape]), 0),
        ]

    real = typical(map(read_recording, sorted(data.glob("gazebase/S_2*_S1_*"))[::7]))
    assert typical(simulate(person, 30) for person in range(15)) == pytest.approx(real, rel=0.2)


def timed(blocks, speed, stall_s=0.0):
    now_s, sent = [0.0], []

    def sleep(seconds):
        now_s[0] += seconds

    for block in paced(blocks, speed, clock=lambda: now_s[0], sleep=sleep):
        sent.append((now_s[0], block))
        sleep(stall_s * (len(sent) == 1))
    return sent


@pytest.mark.parametrize("speed", [1, 8])
def test_no_sample_leaves_before_its_time_and_pauses_are_kept(speed):
    first = simulate(1, 1.01)
    whole = concatenate([first, replace(first, time_ms=first.time_ms + 4000)])
    sent = timed(whole.split(700), speed)
    assert_same(concatenate(block for _, block in sent), whole)
    for at_s, block in sent:
        assert at_s == pytest.approx((block.time_ms[-1] + 1) / 1000 / speed)
        assert np.ptp(block.time_ms) < 50 * speed


def test_a_stall_brings_no_burst_and_a_wild_clock_no_endless_wait():
    first = simulate(1, 1)
    assert timed([first], 1, stall_s=5)[-1][0] == pytest.approx(6)
    wild = [first, replace(first, time_ms=first.time_ms + 1e12), first]
    assert timed(wild, 1)[-1][0] == pytest.approx(63)


def test_joined_recordings_continue_the_clock():
    first, second = simulate(1, 1, rate_hz=250), simulate(2, 1, rate_hz=250)
    second.breaks[0] = True
    blocks = list(joined([[replace(first, time_ms=first.time_ms + 700)], second.split(100)]))
    assert {block.stream for block in blocks} == {first.stream}
    assert concatenate(blocks).time_ms.tolist() == list(range(700, 2700, 4))
    assert not concatenate(blocks).breaks.any()


def test_replay_needs_no_more_memory_for_a_longer_file(tmp_path):
    minute, peaks = as_asc(simulate(1, 60)), []
    for minutes in (2, 2, 8):  # the first run loads the parser
        (tmp_path / "a.asc").write_text(minute * minutes)
        tracemalloc.start()
        assert sum(map(len, replay([tmp_path / "a.asc"], MEASURED, join=False))) == 60_000 * minutes
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".csv.xz"])
def test_a_saved_stream_is_private_and_reads_back_exactly(tmp_path, suffix):
    one, other = simulate(1, 0.3, rate_hz=2000), simulate(2, 1)
    stream = msgspec.structs.replace(one.stream, eyes="LR", filter_level=1)
    both = replace(one, stream=stream, gaze_deg=np.hstack([one.gaze_deg, one.gaze_deg / 3]))
    both.gaze_deg[:9, 0], both.breaks[77] = np.nan, True
    (tmp_path / f"a-2{suffix}").write_text("somebody's")
    record([*both.split(100), other], tmp_path / f"a{suffix}", seconds=0.8)
    back = read_recording(tmp_path / f"a{suffix}")
    assert_same(back, both)
    assert (back.stream.filter_level, np.flatnonzero(back.breaks).tolist()) == (1, [77])
    assert_same(read_recording(tmp_path / f"a-3{suffix}"), other[:500])
    assert (tmp_path / f"a{suffix}").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / f"a-2{suffix}").read_text() == "somebody's"
    with pytest.raises(GazewardError, match="exists"):
        record([other], tmp_path / f"a{suffix}")


def test_bad_arguments_are_refused_before_anything_plays(gazeward, tmp_path):
    slow, fast, bad = tmp_path / "slow.csv", tmp_path / "fast.csv", tmp_path / "bad.csv"
    assert (
        gazeward("bridge", "simulate", "--rate", 250, "--seconds", 1, "--out", slow).exit_code == 0
    )
    record([simulate(1, 1)], fast)
    bad.write_text("nothing")
    for arguments, message in (
        (["replay", slow, fast, "--join"], "cannot continue"),
        (["replay", slow, bad], "bad.csv: found no header"),
        (["replay", slow, "--speed", "nan"], "not a number"),
        (["record", tmp_path / "a.txt"], "end the name in .csv"),
        (["record", tmp_path / "nowhere" / "a.csv"], "not a folder"),
    ):
        result = gazeward("bridge", *arguments)
        assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_replay_reaches_record_whole_as_real_processes(spawn, tmp_path):
    recordings = {"a.csv": simulate(1, 20), "b.csv": simulate(2, 20)}
    for name, recording in recordings.items():
        record([recording], tmp_path / name)
    saver = spawn("bridge", "record", tmp_path / "out.csv.gz", stderr=subprocess.PIPE)
    files = [tmp_path / name for name in recordings]
    assert spawn("bridge", "replay", *files, "--speed", 1e4, "--patience", 60).wait(90) == 0
    saver.terminate()
    assert saver.wait(60) == 0
    assert_same(read_recording(tmp_path / "out.csv.gz"), recordings["a.csv"])
    assert_same(read_recording(tmp_path / "out-2.csv.gz"), recordings["b.csv"])


def test_record_keeps_gaze_that_was_held_up(spawn, tmp_path):
    def send_an_old_block():
        outlet.serve()
        outlet.send(wire.SAMPLES, block_fields(sent, sent_s=clock.steady_s() - 60))

    sent = simulate(1, 0.02)
    with open_outlet("samples", None, Home.locate()) as outlet, repeating(send_an_old_block):
        saver = spawn("bridge", "record", tmp_path / "out.csv", "--seconds", 0.02)
        assert saver.wait(PATIENCE_S) == 0
    assert_same(read_recording(tmp_path / "out.csv"), sent)


def test_the_psychopy_example_feeds_every_sample(plug_in):
    host, sent, got = Host(owner=None), simulate(1, 0.2, rate_hz=2000), []
    sent.gaze_deg[5:9] = np.nan
    plug_in(host)
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "psychopy_feed.py"))
    tracker = EyeLinkListener(host)
    tracker.open("fake")
    tracker.startData(4, 0)
    feed = example["GazeFeed"](tracker, (1680, 1050), (474, 297), 550)
    with SampleReceiver(max_age_s=math.inf) as receiver:
        while not feed._publisher.wait_for_subscriber(0.05):
            receiver.receive(0.05)
        for _ in host.trial(sent):
            feed.pump()
        while sum(map(len, got)) < len(sent):
            got.append(receiver.receive(30))
        feed.close()
    assert_same(concatenate(got), sent, 0.002)
    assert (got[0].stream.source, got[0].stream.filter_level) == ("live", 1)
