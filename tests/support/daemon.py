"""The daemon's parts in this process, on a clock that follows the gaze, and with no socket."""

from unittest.mock import Mock

from gazeward_agent.daemon.agent import Agent
from gazeward_agent.daemon.checks import Checks
from gazeward_agent.daemon.history import SavedHistory
from gazeward_agent.daemon.live_verifier import LiveVerifier
from gazeward_agent.daemon.refresher import QUIET_S, Refresher
from gazeward_agent.daemon.tries import SavedTries
from gazeward_agent.settings import CoreSettings
from gazeward_agent.store import Store
from gazeward_protocol.checks import CheckRequest
from gazeward_protocol.events import Choice
from gazeward_protocol.home import Home
from gazeward_protocol.transport import clock
from support.workstation import as_stream


class Daemon:
    """It expects `user`, and allows replays."""

    def __init__(self, monkeypatch, user="ada"):
        self.now_s, self.audit, self.faults = 1000.0, Mock(), Mock()
        monkeypatch.setattr(clock, "steady_s", lambda: self.now_s)
        store = Store(home := Home.locate())
        self.saved_tries = SavedTries(home.tries, store.__contains__, self.faults)
        history = SavedHistory(store.journal(), self.faults)
        live = LiveVerifier(
            store, self.saved_tries, history, CoreSettings(), self.faults, allow_replay=True
        )
        self._announcer, self._outlet = Mock(is_silent=False), Mock(topics=set())
        self._refresher = Refresher(store, self.audit, self.faults)
        self._checks = Checks(self._outlet, live, self.audit, self.faults)
        parts = self._announcer, self.audit, Mock(), self._refresher, self._checks, self.faults
        self.agent = Agent(live, *parts)
        self.agent.expect(Choice(user))

    def play(self, recording):
        """As a new stream, in real time by the clock. Returns the verdicts that were announced."""
        self._announcer.announce.reset_mock()
        for block in as_stream(recording).split(round(recording.stream.rate_hz / 2)):
            self.now_s += len(block) / block.stream.rate_hz
            self.agent.take(block, self.now_s)
            self._checks.serve([])
        self.faults.add.assert_not_called()
        return [call.args[0] for call in self._announcer.announce.call_args_list]

    def leave(self):
        """The seat is empty for long enough to add what has been set aside."""
        self.now_s += QUIET_S
        self._refresher.add_if_quiet(self.now_s)

    def ask_for_check(self, user, timeout_s):
        self._outlet.topics.add(topic := CheckRequest(user, timeout_s, dots=False).new_topic())
        self._checks.serve([topic])

    def noted(self, what):
        return [call.kwargs for call in self.audit.note.call_args_list if call.args == (what,)]
