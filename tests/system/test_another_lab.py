"""A real bridge, agent and subscriber, on real recordings from another lab."""

import time

import pytest

from gazeward_protocol import State
from gazeward_protocol.transport.control import expect
from support.peers import PATIENCE_S


@pytest.mark.full
def test_the_owner_is_verified_and_a_stranger_is_not(station, gazeward, data):
    lab = data / "labs" / "lookatpoint-dots"
    assert gazeward("enroll", "p01", lab / "p01_1.csv.xz").exit_code == 0
    expect("p01", home=station.home)

    def verified_on(file):
        events = iter(station.app)
        next(events)
        station.spawn("bridge", "replay", lab / file, "--speed", 20, "--patience", PATIENCE_S)
        heard, deadline_s = [], time.monotonic() + 4 * PATIENCE_S
        while not heard or (heard[-1].stream_s or 0) < 39 or len({e.stream_s for e in heard}) < 70:
            heard.append(next(events))
            assert time.monotonic() < deadline_s
        station.until(lambda event: event.state is State.OFFLINE)
        return {event.user for event in heard if event.state is State.VERIFIED}

    assert verified_on("p01_2.csv.xz") == {"p01"}
    assert verified_on("p02_2.csv.xz") == set()
