import threading

import pytest

from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock, control, sockets
from support.peers import eventually


@pytest.mark.parametrize(("late_s", "times"), [(0, 1), (20, 0)])
def test_an_unlock_counts_only_if_the_agent_hears_of_it_at_once(monkeypatch, late_s, times):
    heard, now_s = [], 100.0
    monkeypatch.setattr(clock, "steady_s", lambda: now_s)
    with control.open_requests(Home.locate()) as requests:
        (telling := threading.Thread(target=control.note_unlock)).start()
        eventually(lambda: sockets.has_input(requests.socket))
        now_s += late_s
        requests.serve(pytest.fail, pytest.fail, lambda: heard.append(now_s))
        telling.join()
    assert len(heard) == times
