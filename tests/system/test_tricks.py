"""The access and the tricks that docs/security.md lists as defended, with real processes."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from gazeward_protocol import Publisher, Source, State
from support.peers import PATIENCE_S, eventually
from support.workstation import as_stream, cast, colleagues

NOBODY = 65534
AS_ANOTHER_USER = f"""
import os, pathlib, socket, sys
home = pathlib.Path(sys.argv[1])
os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY})
def refused(action, *arguments):
    try:
        action(*arguments)
    except PermissionError:
        return True
assert "sockets" in os.listdir(home)
for name in ("samples", "events", "control"):
    path = str(home / "sockets" / name)
    assert refused(socket.socket(socket.AF_UNIX).connect, path), name
    assert refused(socket.socket(socket.AF_UNIX).bind, path), name
    assert refused(os.unlink, path), name
for name in ("enrolments", "site", "prints", "cache", "logs", "tries", "seat"):
    assert refused(os.listdir, home / name), name
assert refused(open, home / "enrolments" / "user-ada.gaze")
"""


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can change user")
def test_another_local_user_reaches_nothing(station):
    station.folder.chmod(0o755)
    with Publisher():
        subprocess.run([sys.executable, "-c", AS_ANOTHER_USER, station.folder], check=True)


def test_a_second_agent_or_bridge_is_turned_away(station, gazeward):
    station.seat_ada()
    run_id = station.app.current().run_id
    for arguments in (["agent"], ["bridge", "simulate"]):
        result = gazeward(*arguments)
        assert result.exit_code == 2
        assert "already running" in result.stderr
    eventually(lambda: json.loads(gazeward("status", "--json").stdout)["run_id"] == run_id)
    station.until_verified()


def with_gaze(recording, gaze_deg):
    return replace(recording, gaze_deg=gaze_deg.astype(np.float32))


def noise(recording, sd_deg):
    return np.random.default_rng(0).normal(0, sd_deg, recording.gaze_deg.shape)


def looped(recording, samples):
    return with_gaze(recording, np.resize(recording.gaze_deg[:samples], recording.gaze_deg.shape))


def spliced(recording, samples):
    pieces = np.split(recording.gaze_deg, len(recording) // samples)
    return with_gaze(recording, np.concatenate(np.random.default_rng(0).permutation(pieces)))


FAKES = {
    "frozen": lambda own: with_gaze(own, np.ones_like(own.gaze_deg)),
    "artificial": lambda own: with_gaze(own, noise(own, 0.01)),
    "looped": lambda own: looped(cast().owner, 1000),
    "looped-slowly": lambda own: looped(cast().owner, 2000),
    "enrolment": lambda own: own,
    "enrolment-shifted": lambda own: with_gaze(own[12_345:], own.gaze_deg[12_345:] + 2),
    "enrolment-rescaled": lambda own: with_gaze(own, own.gaze_deg * 1.1),
    "enrolment-noisy": lambda own: with_gaze(own, own.gaze_deg + noise(own, 0.01)),
    "enrolment-spliced": lambda own: spliced(own, 500),
}


@pytest.mark.parametrize("fake", FAKES)
def test_what_is_no_live_eye_is_never_verified(station, fake):
    events = station.play(FAKES[fake](cast().enrolment[:30_000]))
    assert all(event.state is not State.VERIFIED for event in events)
    assert any(event.state is State.REJECTED and event.reason != "mismatch" for event in events)


def test_a_long_loop_of_the_owner_is_rejected_once_it_repeats(station):
    events = station.play(looped(cast().owner, 8000))
    late = {(event.state, event.reason) for event in events if event.stream_s >= 9.5}
    assert late == {("rejected", "looped_gaze")}


@pytest.mark.full
def test_a_recording_is_remembered_until_the_user_is_removed(station, gazeward):
    def assert_known(recording):
        events = station.play(recording)
        assert all(event.state is not State.VERIFIED for event in events)
        assert events[-1].reason == "looped_gaze"

    file = station.home.enrolments / "user-ada.gaze"
    station.enrol("bob", cast().other)
    station.start_agent("--user", "ada")
    assert station.play(cast().owner)[-1].state is State.VERIFIED
    for change in (
        file.touch,
        lambda: file.chmod(0o400),
        lambda: (station.folder / "backup").hardlink_to(file),
        lambda: gazeward("expect", "--nobody"),
        lambda: gazeward("expect", "bob"),
        lambda: station.store.calibrate(colleagues()),
        station.enrol,
        lambda: station.start_agent("--user", "ada"),  # after a SIGKILL
    ):
        change()
        assert gazeward("expect", "ada").exit_code == 0
        assert_known(cast().owner)
    assert gazeward("expect", "--anyone").exit_code == 0
    assert_known(cast().owner)
    assert list(station.folder.rglob("user-ada*"))
    assert gazeward("users", "remove", "ada", "--yes").exit_code == 0
    assert not list(station.folder.rglob("user-ada*"))
    station.enrol()
    assert gazeward("expect", "ada").exit_code == 0
    assert station.play(cast().owner)[-1].state is State.VERIFIED


def test_a_stream_that_changes_its_description_starts_afresh(station):
    first = as_stream(cast().owner[:29_000], Source.REPLAY, "same")
    rest = as_stream(cast().owner[29_000:], Source.LIVE, "same")
    with Publisher(lossless=True) as bridge:
        assert bridge.wait_for_subscriber(PATIENCE_S)
        bridge.send(first)
        station.until_verified()
        bridge.send(rest)
        event = station.until(lambda event: event.source is Source.LIVE)
    assert event.state is not State.VERIFIED
    assert event.evidence_s <= 1


@pytest.mark.full
def test_failed_tries_outlast_new_streams_expect_and_a_restart(station, gazeward):
    file = station.home.tries / "tries.json"

    def saved_s():
        accounts = json.loads(file.read_bytes())
        return accounts["ada"]["tries"]["unverified_s"] if "ada" in accounts else 0

    station.kill_agent()
    account = {"enrolled": station.store.describe("ada").created.isoformat()}
    file.write_text(json.dumps({"ada": account | {"tries": {"unverified_s": 1000}}}))
    station.start_agent()
    for change in ("--nobody", "--anyone", "ada"):
        gazeward("expect", change)
        events = station.play(cast().owner[:2900])  # near to matching, and too short for it
        assert all(event.state is not State.VERIFIED for event in events)
        assert events[-1].reason == ("no_user" if change == "--nobody" else "many_tries")
    eventually(lambda: saved_s() not in (0, 1000))
    station.start_agent()  # after a SIGKILL
    assert station.play(cast().owner[:2900])[-1].reason == "many_tries"
    assert station.play(cast().owner)[-1].state is State.VERIFIED  # the owner's way back
    eventually(lambda: saved_s() == 0)
