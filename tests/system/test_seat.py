"""A seat that several people share, with a real agent."""

import json
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from gazeward_agent.enrolment.people import MAX_ANYONE
from gazeward_bridge.recorder import record
from gazeward_bridge.simulator import simulate
from gazeward_protocol import Publisher, State, Subscriber
from gazeward_protocol.samples import concatenate
from gazeward_protocol.transport.control import expect
from support.peers import PATIENCE_S, eventually
from support.workstation import as_stream, cast

ADA, BOB, STRANGER = 1, 2, 4


def gaze(person, seconds=20):
    return simulate(person, seconds, take=1)


def named(events):
    assert all((event.user is not None) == (event.state is State.VERIFIED) for event in events)
    return {event.user for event in events} - {None}


@pytest.fixture
def seat(station, gazeward):
    station.enrol("bob", simulate(BOB, 60))
    assert gazeward("expect", "--anyone").stdout == "The agent now expects anyone enrolled.\n"
    return station


@contextmanager
def one_stream(station, recording):
    """Yields a function that plays so many more seconds of it, and returns their events."""
    pieces = iter(as_stream(recording).split(round(recording.stream.rate_hz)))
    played_s = 0

    def play(seconds):
        nonlocal played_s
        played_s += seconds
        heard, events = iter(station.app), []
        next(heard)
        bridge.send(concatenate([next(pieces) for _ in range(seconds)]))
        eventually(lambda: events.append(next(heard)) or (events[-1].stream_s or 0) >= played_s - 1)
        return events

    with Publisher(lossless=True) as bridge:
        assert bridge.wait_for_subscriber(PATIENCE_S)
        yield play


def test_anyone_enrolled_is_named_while_verified_and_nobody_else(seat):
    entries = len(seat.audit)
    heard = [seat.play(gaze(person)) for person in (ADA, BOB, STRANGER)]
    assert list(map(named, heard)) == [{"ada"}, {"bob"}, set()]
    assert all(event.anyone for events in heard for event in events)
    assert len({events[-1].sitting for events in heard} - {None}) == 3
    audit = seat.audit[entries:]
    assert {(each["user"], each["state"]) for each in audit if each.get("user")} == {
        ("ada", "verified"),
        ("bob", "verified"),
    }
    assert heard[0][-1].sitting in [each.get("sitting") for each in audit]


def test_apps_and_scripts_learn_which_of_them_it_is(seat, gazeward):
    seat.seat_ada()
    with Subscriber(features=True) as app:
        eventually(lambda: app.is_verified("ada") and app.similarities())
        assert not app.is_verified("bob")
    eventually(lambda: gazeward("status", "--user", "ada").exit_code == 0)
    assert gazeward("status", "--user", "bob").exit_code == 1
    eventually(lambda: "ada who is verified" in gazeward("status", "--user", "bob").stderr)


def test_anyone_follows_enrolments_as_they_come_and_go(seat):
    file = seat.home.enrolments / "user-bob.gaze"
    content = file.read_bytes()
    file.write_bytes(content[:1000])
    eventually(lambda: file.name in seat.log)
    assert [named(seat.play(gaze(person))) for person in (ADA, BOB)] == [{"ada"}, set()]
    file.write_bytes(content)
    seat.store.remove("ada")
    expect(anyone=True)  # which returns once the agent has read them
    assert [named(seat.play(gaze(person))) for person in (ADA, BOB)] == [set(), {"bob"}]
    seat.store.remove("bob")
    seat.spawn("bridge", "simulate", "--take", 2, "--speed", 20)
    seat.until(lambda event: event.reason == "not_enrolled")
    seat.enrol()
    assert seat.until_verified().user == "ada"


def test_everyones_enrolment_is_refused_as_a_playback(seat):
    for enrolment in (cast().enrolment, simulate(BOB, 60)):
        events = seat.play(enrolment[20_000:30_000])
        assert (named(events), events[-1].reason) == (set(), "enrolment_replayed")


def test_the_page_can_choose_anyone(station):
    pytest.importorskip("aiohttp")
    url = urlsplit(station.spawn("ui", stdout=subprocess.PIPE).stdout.readline().strip())
    with closing(HTTPConnection(url.netloc, timeout=PATIENCE_S)) as page:
        origin = {"Origin": f"http://{url.netloc}"}
        page.request("POST", f"{url.path}expect", '{"user": null, "anyone": true}', origin)
        assert page.getresponse().status == 200
    station.until(lambda event: event.anyone)


def test_too_many_people_are_an_error_and_change_nothing(station, gazeward):
    for number in range(MAX_ANYONE):
        (station.home.enrolments / f"user-{number}.gaze").touch()
    result = gazeward("expect", "--anyone")
    assert (result.exit_code, f"{MAX_ANYONE} apart at most" in result.stderr) == (2, True)
    assert not json.loads(gazeward("status", "--json").stdout)["anyone"]


def test_two_who_match_alike_get_no_name(station):
    station.enrol("twin")
    expect(anyone=True)
    events = station.play(cast().owner)
    assert (named(events), events[-1].reason) == (set(), "ambiguous")


def test_a_sitting_outlasts_every_change_but_of_the_stream(station):
    with one_stream(station, gaze(ADA, 40)) as play:
        sitting = play(10)[-1].sitting
        events = []
        for change in (
            lambda: expect(None),
            lambda: expect(anyone=True),
            lambda: (station.store.remove("ada"), expect(anyone=True)),
            lambda: (station.enrol(), expect("ada")),
        ):
            change()
            events += play(4)
    assert sitting
    assert {event.sitting for event in events if event.stream_id} == {sitting}
    assert {"no_user", "not_enrolled"} <= {event.reason for event in events}
    expect(None)
    assert station.play(gaze(ADA, 10))[-1].sitting not in (None, sitting)


def test_verify_anyone_passes_files_that_are_one_enrolled_persons(seat, gazeward, tmp_path, caplog):
    files = {name: tmp_path / f"{name}.csv" for name in ("ada", "bob", "stranger", "both")}
    for name, person in ("ada", ADA), ("bob", BOB), ("stranger", STRANGER):
        record([gaze(person)], files[name])
    both = gaze(ADA, 60)
    both.gaze_deg[35_000:] = gaze(BOB, 25).gaze_deg
    record([both], files["both"])
    (seat.home.enrolments / "user-eve.gaze").write_bytes(b"junk")

    result = gazeward("verify", "--anyone", files["ada"], files["bob"], "--json")
    lines = list(map(json.loads, result.stdout.splitlines()))
    assert (result.exit_code, "user-eve.gaze" in caplog.text) == (0, True)
    assert {(each["file"], each["user"], each["state"]) for each in lines if each["user"]} == {
        (str(files[name]), name, "verified") for name in ("ada", "bob")
    }
    assert len({each["sitting"] for each in lines} - {None}) == 2
    for name, said in ("stranger", "nobody was verified"), ("both", "different person sat too"):
        result = gazeward("verify", "--anyone", files[name])
        assert (result.exit_code, said in result.stdout) == (1, True)


def test_a_restart_keeps_the_choice_and_takes_a_lost_count_for_the_worst(seat, gazeward):
    seat.kill_agent()
    tries = seat.home.tries / "tries.json"
    tries.write_bytes(b"\0\0\0")
    seat.start_agent()  # with --user ada
    assert "has since chosen anyone enrolled" in seat.log
    assert seat.play(gaze(BOB, 2))[-1].reason == "many_tries"
    expect("bob")
    assert seat.play(gaze(BOB, 2))[-1].reason == "many_tries"
    assert gazeward("expect", "--forgive").exit_code == 0
    assert [each["user"] for each in seat.audit if each["what"] == "forgive"][-1] == "bob"
    events = seat.play(gaze(BOB))
    assert events[3].reason == "gathering"
    assert {event.user for event in events} == {"bob"}
    assert gazeward("expect", "--anyone", "--forgive").exit_code == 0
    assert tries.read_text() == "{}"


@pytest.mark.full
def test_the_earlier_person_comes_back_only_when_the_operator_says_so(station, gazeward):
    def restarted(*options, **environment):
        station.start_agent(*options, **environment)
        event = json.loads(gazeward("status", "--json").stdout)
        return "anyone" if event["anyone"] else event["user"]

    station.enrol("bob", simulate(BOB, 60))
    expect("bob")
    station.kill_agent()
    assert station.spawn("agent", "--user", "typo", stderr=subprocess.DEVNULL).wait() == 2
    assert restarted() == "bob"
    (station.home.seat / "choice.json").write_text("{")
    assert restarted() is None
    assert "gazeward expect" in station.log
    expect("bob")
    config = station.folder / "shared.toml"
    config.write_text("[agent]\nanyone = true")
    assert restarted("--allow-replay", GAZEWARD_CONFIG=str(config)) == "anyone"
    assert restarted(GAZEWARD_CONFIG=str(config)) == "ada"
    assert restarted("--anyone") == "anyone"
