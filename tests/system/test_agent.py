"""What the agent does when nothing is broken."""

import json
import subprocess
import time
from itertools import pairwise

import pytest

from gazeward_bridge.files import read_recording
from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate
from gazeward_protocol import Publisher, Source, State, Subscriber
from support.peers import PATIENCE_S, eventually
from support.workstation import as_stream, cast, colleagues

VERDICT = (
    "stream_s",
    "tracker_ms",
    "state",
    "reason",
    "score",
    "confidence",
    "evidence_s",
    "quality",
)


def assert_agent_matches_verify(station, gazeward, files):
    offline = [
        json.loads(line) for line in gazeward("verify", "ada", *files, "--json").stdout.splitlines()
    ]
    watch = station.spawn("watch", "--json", stdout=subprocess.PIPE)
    events = map(json.loads, watch.stdout)
    next(event for event in events if event["run_id"])
    station.spawn("bridge", "replay", *files, "--speed", 100, "--patience", PATIENCE_S)
    live = {}
    for event in events:
        if event["stream_s"]:
            live.setdefault((event["stream_id"], event["stream_s"]), event)
        elif len({stream for stream, _ in live}) == len(files):
            break
    assert [[event[key] for key in VERDICT] for event in live.values()] == [
        [line[key] for key in VERDICT] for line in offline
    ]
    return [{line["state"] for line in offline if line["file"] == str(file)} for file in files]


def test_on_real_recordings_the_agent_says_what_verify_says(data, station, gazeward):
    people = sorted((data / "gazebase").glob("S_2*_S2_TEX.csv.xz"))[:2]
    station.store.clear_calibration()
    station.enrol(
        recording=read_recording(people[0].with_name(people[0].name.replace("_S2_", "_S1_")))
    )
    owner, other = assert_agent_matches_verify(station, gazeward, people)
    assert "verified" in owner
    assert "verified" not in other


def test_on_simulated_recordings_too(station, gazeward, tmp_path):
    files = tmp_path / "owner.csv", tmp_path / "other.csv"
    for file, recording in zip(files, (cast().owner, cast().other), strict=True):
        record([recording], file)
    owner, other = assert_agent_matches_verify(station, gazeward, files)
    assert "verified" in owner
    assert "verified" not in other


def test_events_are_numbered_and_keep_coming_without_samples(station):
    from_agent = (event for event in station.app if event.run_id)
    events = [next(from_agent) for _ in range(3)]
    assert all(later.seq == earlier.seq + 1 for earlier, later in pairwise(events))
    assert len({event.state_since for event in events}) == 1
    last = events[-1]
    assert (last.user, last.state, last.score, last.confidence) == ("ada", "offline", None, 0)


def test_status_and_similarities_while_verified(station, gazeward):
    station.seat_ada()
    shown = eventually(lambda: (result := gazeward("status")).exit_code == 0 and result.stdout)
    assert shown.startswith("verified ada [simulated]\n")
    with Subscriber(features=True) as app:
        assert len(eventually(app.similarities)) >= 12


def test_expect_drops_all_evidence_even_for_the_same_user(station, gazeward):
    assert station.play(cast().owner)[-1].state is State.VERIFIED
    assert gazeward("expect", "ada").exit_code == 0
    with Subscriber() as app:
        event = app.current()
    assert event.state is not State.VERIFIED
    assert (event.score, event.evidence_s) == (None, 0)


def test_expect_changes_whom_the_gaze_is_compared_with(station, gazeward):
    entries = len(station.audit)
    station.enrol("bob", simulate(2, 60))
    station.seat_ada()
    gazeward("expect", "bob")
    station.until(lambda event: (event.user, event.state) == ("bob", "rejected"))
    gazeward("expect", "--nobody")
    station.until(lambda event: (event.user, event.reason) == (None, "no_user"))
    gazeward("expect", "ada")
    assert station.until_verified().user == "ada"
    verified = [entry for entry in station.audit[entries:] if entry.get("state") == "verified"]
    assert {entry["user"] for entry in verified} == {"ada"}
    assert set(verified[-1]) == {"time", "what", "user", "state", "reason", "source"}


@pytest.mark.parametrize("name", ["stranger", "../enrolments/user-ada.gaze", "/etc/passwd"])
def test_expecting_an_unknown_name_is_an_error_and_changes_nothing(station, gazeward, name):
    result = gazeward("expect", name)
    assert result.exit_code == 2
    assert name in result.stderr
    assert json.loads(gazeward("status", "--json").stdout)["user"] == "ada"


def test_changes_to_the_enrolment_take_effect_at_once(station, gazeward):
    station.seat_ada()
    station.store.remove("ada")
    with Subscriber() as app:  # whose first event is one made for it, after the removal
        assert not app.is_verified("ada")
    station.until(lambda event: event.reason == "not_enrolled")
    station.enrol(recording=simulate(2, 60))
    station.until(lambda event: event.state is State.REJECTED)
    station.enrol()
    station.until_verified()


def test_a_damaged_enrolment_verifies_nobody_until_it_is_restored(station):
    assert station.play(cast().owner)[-1].state is State.VERIFIED
    file = station.home.enrolments / "user-ada.gaze"
    content = file.read_bytes()
    try:
        file.write_bytes(content[:1000])
        events = station.play(simulate(1, 30, take=2))
        assert State.VERIFIED not in {event.state for event in events}
        assert (events[-1].reason, events[-1].stream_s > 29) == ("bad_enrolment", True)
    finally:
        file.write_bytes(content)
    assert station.play(simulate(1, 30, take=3))[-1].state is State.VERIFIED


def test_an_agent_starts_beside_a_damaged_calibration_and_takes_up_the_undo(station, gazeward):
    station.store.calibrate(colleagues())
    (station.home.site / "calibration.gaze").write_bytes(b"junk")
    try:
        station.start_agent()
        assert station.play(cast().owner)[-1].reason == "bad_enrolment"
        assert gazeward("calibrate", "--undo").exit_code == 0
        assert station.play(cast().owner)[-1].state is State.VERIFIED
    finally:
        station.store.clear_calibration()


def test_doctor_notices_an_idle_agent_that_allows_replays(station, gazeward):
    eventually(lambda: "Replays are allowed" in gazeward("doctor", "--listen", 1).stdout)


def test_by_default_only_live_gaze_is_verified(station):
    station.start_agent("--user", "ada")
    for source in (Source.REPLAY, Source.SIMULATED):
        events = station.play(cast().owner, source)
        assert {(event.state, event.reason) for event in events[2:]} == {("unsure", "not_live")}
        assert events[-1].sitting
        assert not any(event.allow_replay for event in events)
    assert station.play(cast().owner, Source.LIVE)[-1].state is State.VERIFIED


def test_an_agent_for_somebody_not_enrolled_does_not_start(gazeward):
    result = gazeward("agent", "--user", "stranger")
    assert result.exit_code == 2
    assert "gazeward enroll" in result.stderr


def test_the_agent_does_not_nap_on_a_publisher_that_waits_for_it(station):
    """A nap is a wait for apps in which no socket listens for samples."""
    report = "print('nap', file=sys.stderr, flush=True)"
    station.start_agent(
        "--allow-replay",
        prelude="import sys, zmq; poll = zmq.Poller.poll\n"
        "kinds = lambda poller: {getattr(each, 'type', None) for each, _ in poller.sockets}\n"
        "is_nap = lambda p: zmq.XPUB in kinds(p) and not kinds(p) & {zmq.SUB, zmq.XSUB}\n"
        f"zmq.Poller.poll = lambda p, *a: (is_nap(p) and {report}) or poll(p, *a)",
    )
    station.play(simulate(1, 20, take=2))
    assert station.log.count("nap") <= 1  # before it has been waited for
    with Publisher() as tracker:
        assert tracker.wait_for_subscriber(PATIENCE_S)
        for block in as_stream(simulate(1, 30, take=3)).split(50):
            tracker.send(block)
            time.sleep(0.05)
            if station.log.count("nap") > 1:
                break
    assert station.log.count("nap") > 1
