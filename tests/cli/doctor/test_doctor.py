import json
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

import msgspec
import numpy as np
import pytest

from gazeward_agent.daemon.choices import Choices
from gazeward_agent.settings import AgentSettings
from gazeward_agent.store import Store
from gazeward_bridge.settings import ScreenSettings
from gazeward_bridge.simulator import simulate
from gazeward_cli.config import Config
from gazeward_cli.doctor import stream
from gazeward_protocol import Publisher, Source
from gazeward_protocol.events import ANYONE
from gazeward_protocol.home import Home
from support.peers import block, eventually, repeating


def gaze(start_ms=0.0, **description):
    samples = block(1000, start_ms)
    info = msgspec.structs.replace(samples.stream, **{"source": Source.LIVE} | description)
    return replace(samples, stream=info)


@pytest.fixture
def doctor(gazeward):
    """The exit code, and each check's worst finding."""

    def run(*arguments, listen=1):
        result = gazeward("doctor", "--json", "--listen", listen, *arguments)
        findings = [json.loads(line) for line in result.stdout.splitlines()]
        findings.sort(key=lambda each: ["skip", "ok", "warn", "fail"].index(each["result"]))
        told = {each["check"]: "{result} {detail} {remedy}".format(**each) for each in findings}
        return result.exit_code, told

    return run


def test_an_empty_home_gets_a_remedy_for_each_fault_and_no_tracker_is_touched(doctor, monkeypatch):
    for module in ("pylink", "pylsl"):
        monkeypatch.setitem(sys.modules, module, None)  # importing one would raise
    code, told = doctor()
    assert code == 1
    remedies = {
        "agent": "gazeward agent",
        "enrolment": "gazeward enroll",
        "tracker": "gazeward init",
        "geometry": "[bridge.screen]",
    }
    assert {check for check, text in told.items() if text.startswith("fail")} == set(remedies)
    assert all(remedy in told[check] for check, remedy in remedies.items())


@pytest.mark.parametrize("route", ["none", "own"])
def test_the_advice_for_no_samples_follows_the_configured_route(gazeward, doctor, route):
    screen = "--width-mm", 474, "--height-mm", 297, "--distance-mm", 550
    gazeward("init", *screen, "--anyone", "--route", route)
    told = doctor()[1]["tracker"]
    assert ("bridge eyelink" in told, "--own" in told) == (route == "own", False)


def test_an_aged_enrolment_is_a_warning(doctor):
    created = datetime.now(UTC) - timedelta(days=400)
    Store(Home.locate()).create("ada", [gaze()], created=created)
    assert doctor()[1]["enrolment"].startswith("warn The enrolment of ada has aged")


def test_a_sound_set_up_passes(ada, agent, doctor):
    agent.set("verified", source="live")
    starts_ms = count(0, 1000)
    with Publisher() as bridge, repeating(lambda: bridge.send(gaze(next(starts_ms))), 0.05):
        code, told = doctor(listen=30)
    assert code == 0, told
    for check in ("permissions", "model", "agent", "enrolment", "tracker", "geometry", "rate"):
        assert told[check].startswith("ok")


@pytest.mark.parametrize(
    ("task", "said"), [("reading", "ok ada"), ("dots", "warn ada: The enrolment is too thin")]
)
def test_the_present_task_is_compared_with_the_enrolment(store, doctor, monkeypatch, task, said):
    store.create("ada", [simulate(1, 60)])
    monkeypatch.setattr(stream, "listen", lambda *_: simulate(1, 30, take=1, task=task))
    assert doctor("--task")[1]["task"].startswith(said)
    assert "task" not in doctor()[1]


def test_a_short_enrolment_is_a_warning_and_a_task_needs_saccades(store, doctor, monkeypatch):
    store.create("ada", [simulate(1, 25)])
    monkeypatch.setattr(stream, "listen", lambda *_: None)
    told = doctor("--task")[1]
    assert told["saccades"].startswith("warn ada: The enrolment is thin")
    assert "`gazeward enroll ada --add`" in told["saccades"]
    assert told["task"].startswith("skip")


def test_several_faults_are_all_reported(ada, agent, home, doctor, gazeward, monkeypatch):
    gazeward("service", "install", "--bridge", "none", "--lock-after", 30)
    monkeypatch.setenv("FAILING", "is-active")
    agent.set("verified", "bob")
    next((home / "enrolments").glob("*.gaze")).write_bytes(b"damaged")
    (home / "enrolments").chmod(0o755)
    (home / "config.toml").write_text('[core]\nmodel = "gone"\n[mqtt]\nhost = "h"\nca_file = "no"')
    _, told = doctor("--user", "ada")
    said = {
        "permissions": "chmod -R go=",
        "model": "gazeward train",
        "agent": "expects bob",
        "enrolment": "enrol again",
        "mqtt": "ca_file",
        "services": "gazeward-lock.service is installed, but not running",
    }
    for check, words in said.items():
        assert told[check].startswith("fail") and words in told[check]


@pytest.mark.parametrize(("lag_s", "said"), [(0.1, "ok Running"), (9.0, "fail Its gaze arrives 9")])
def test_a_publisher_that_has_fallen_behind_is_a_fault(agent, doctor, lag_s, said):
    agent.set("offline", lag_s=lag_s)
    assert doctor()[1]["agent"].startswith(said)


@pytest.mark.parametrize("state", ["offline", "unsure", "verified"])
def test_an_agent_that_allows_replays_is_noticed_in_any_state(agent, doctor, state):
    agent.set(state, source="live", allow_replay=True)
    assert doctor()[1]["agent"].startswith("warn Replays are allowed")


def test_allowing_replays_is_never_the_advice(agent, doctor):
    agent.set("unsure", reason="not_live")
    for told in (doctor()[1]["agent"], str(stream.tracker(block(), Config()))):
        assert ("Stop its bridge" in told, "allow-replay" in told) == (True, False)


def test_a_name_matches_in_either_unicode_spelling(agent, doctor):
    agent.set("verified", "Zo\u00eb", source="live")
    assert doctor("--user", "Zoe\u0308")[1]["agent"].startswith("ok")


def test_one_damaged_enrolment_hides_no_other(home, gazeward):
    Store(Home.locate()).create("bob", [block(2000)])
    (home / "enrolments" / "user-ada.gaze").write_bytes(b"damaged")
    findings = map(json.loads, gazeward("doctor", "--json", "--listen", 1).stdout.splitlines())
    assert [each["result"] for each in findings if each["check"] == "enrolment"] == ["fail", "ok"]


def test_a_broken_configuration_is_a_finding(home, gazeward):
    (home / "config.toml").write_text("[agnet]")
    result = gazeward("doctor")
    assert result.exit_code == 1
    assert result.stdout.startswith("FAIL  configuration") and "agnet" in result.stdout


def lost(samples, share):
    samples.gaze_deg[: round(share * len(samples))] = np.nan
    return samples


@pytest.mark.parametrize(
    ("check", "samples", "result", "said"),
    [
        (stream.rate, gaze(rate_hz=60.0), "fail", "250"),
        (stream.rate, gaze()[::16], "fail", "holds 62 a second"),
        (stream.rate, gaze(rate_hz=500.0), "fail", "holds 1000"),
        (stream.rate, gaze(rate_hz=500.0)[::2], "warn", "enrolment is at 1000"),
        (stream.rate, gaze()[:1], "ok", "1000 Hz"),
        (stream.filter_level, gaze(filter_level=1), "warn", "enrolment's is 2"),
        (stream.filter_level, gaze(filter_level=2), "ok", "Level 2"),
        (stream.filter_level, gaze(), "skip", "does not say"),
        (stream.eye, gaze(eyes="R"), "warn", "not the enrolled one"),
        (stream.eye, lost(gaze(), 1.0), "fail", "no eye"),
        (stream.eye, lost(gaze(), 0.5), "warn", "50%"),
        (lambda samples, _: stream.tracker(samples, Config()), block(), "warn", "simulated"),
    ],
)
def test_the_stream_is_held_to_the_enrolment(check, samples, result, said):
    finding = check(samples, [gaze(filter_level=2).stream])
    assert finding.result == result
    assert said in str(finding)


@pytest.mark.parametrize(
    ("sizes_mm", "offset_deg", "result", "said"),
    [
        ((531, 299, 700), 0, "ok", "42 by 24"),
        ((531, 299, 70), 0, "warn", "unusual"),
        ((531, 2990, 700), 0, "warn", "unusual"),
        ((531, 299, 700), 40, "warn", "off it"),
    ],
)
def test_geometry_in_the_wrong_units_is_noticed(sizes_mm, offset_deg, result, said):
    samples = gaze()
    samples.gaze_deg[:] += offset_deg
    finding = stream.geometry(ScreenSettings(*sizes_mm), samples)
    assert finding.result == result
    assert said in finding.detail


@pytest.mark.parametrize(("reason", "said"), [("many_tries", "--forgive"), ("ambiguous", "alike")])
def test_a_raised_threshold_and_a_tie_are_explained(agent, doctor, gazeward, reason, said):
    agent.set("unsure", reason=reason, anyone=True)
    told = doctor()[1]["agent"]
    assert told.startswith("warn") and said in told
    eventually(lambda: said in gazeward("status").stdout)


def test_under_anyone_every_enrolment_counts_and_no_name_is_the_wrong_one(ada, agent, home, doctor):
    (home / "enrolments" / "user-eve.gaze").write_bytes(b"damaged")
    agent.set("verified", "bob", source="live", anyone=True)
    assert "user-eve.gaze" in doctor()[1]["enrolment"]
    assert doctor("--user", "ada")[1]["agent"].startswith("ok")


def test_a_kept_choice_is_told_and_a_damaged_one_is_a_fault(ada, home, doctor):
    Choices(Home.locate(), AgentSettings(user="ada")).keep(ANYONE)
    assert "before the configuration's ada" in doctor()[1]["choice"]
    (home / "seat" / "choice.json").write_text("{")
    assert doctor()[1]["choice"].startswith("fail")


def test_the_higher_threshold_under_anyone_is_told(ada, doctor):
    assert "threshold" not in doctor()[1]
    Store(Home.locate()).create("bob", [gaze()])
    assert "higher by 0.7" in doctor()[1]["threshold"]


@pytest.mark.parametrize(
    ("counts", "said"),
    [
        ({"*": 490}, "by 1.0"),
        ({"*": 490, "ada": 0}, None),
        ({"*": 100, "bob": 490}, None),
        ({"*": "junk"}, "tries.json"),
    ],
)
def test_tries_that_raise_the_threshold_are_told(ada, doctor, counts, said):
    stored = {name: {"enrolled": "", "tries": {"unverified_s": s}} for name, s in counts.items()}
    (Home.locate().tries / "tries.json").write_text(json.dumps(stored))
    told = doctor()[1].get("tries")
    assert (said in told and "--forgive" in told) if said else told is None
