"""The example experiment, with a real agent and a fake tracker. Its people are simulated."""

import csv
import runpy
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import gazeward_protocol
from bridge.fake_pylink import EyeLinkListener, Host
from gazeward_protocol import Participant, participant
from gazeward_protocol.transport import clock
from support.gaze import OWNER, STRANGER, gaze
from support.peers import PATIENCE_S, eventually

EXAMPLES = Path(__file__).parents[2] / "examples"
TRIAL_SAMPLES = 1200  # 300 frames of 16 ms, at 250 Hz


class EyeLink(EyeLinkListener):
    """An experiment's connection. The people take turns, with a minute between their blocks."""

    def __init__(self, host, people, address):
        super().__init__(host)
        self.open(address)
        self.edf = host.edf = []
        blocks = (gaze(who, 48, take, 250.0) for take, who in enumerate(people))
        self._trials = (
            trial
            for n, block in enumerate(blocks)
            for trial in replace(block, time_ms=block.time_ms + n * 108_000).split(TRIAL_SAMPLES)
        )

    def startRecording(self, *what):
        self.startData(4, 0)
        self._host.script = self._host.trial(next(self._trials))

    def stopRecording(self):
        self.stopData()

    def sendMessage(self, text):
        self.edf.append(text)

    def openDataFile(self, name):
        pass

    def closeDataFile(self):
        self.edf = None


def test_the_example_notices_a_swap_and_leaves_the_agent_as_it_was(
    station, monkeypatch, tmp_path, capsys
):
    host, feeds = Host(owner=None), []
    pylink = host.module()
    pylink.EyeLink = partial(EyeLink, host, [OWNER, STRANGER])
    pylink.msecDelay = lambda ms: [next(host.script, None) for _ in range(ms // 4)]

    def publisher():
        feeds.append(real_publisher(lossless=True))
        assert feeds[0].wait_for_subscriber(PATIENCE_S)
        return feeds[0]

    def trial(self):
        """The fake tracker outruns real time, so the agent gets a moment where it matters."""
        if len(self._trials) in (0, 10, 19):
            now_s = clock.steady_s()
            eventually(lambda: self._latest[1] > now_s)
        return real_trial(self)

    real_publisher, real_trial = gazeward_protocol.Publisher, Participant.trial
    monkeypatch.setattr(gazeward_protocol, "Publisher", publisher, raising=False)
    monkeypatch.setattr(Participant, "trial", trial)
    monkeypatch.setattr(participant, "_TRANSIT_S", -PATIENCE_S)
    monkeypatch.setattr(participant, "_AGENT_WAIT_S", PATIENCE_S)
    monkeypatch.setitem(sys.modules, "pylink", pylink)
    monkeypatch.setattr("builtins.input", lambda prompt: "")
    monkeypatch.syspath_prepend(EXAMPLES)
    enrolled = station.store.stamp(*station.store.names())
    runpy.run_path(str(EXAMPLES / "same_participant.py"))["main"]("fake", tmp_path / "rows.csv")
    del sys.modules["psychopy_feed"]

    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    values = [row["participant"] for row in rows]
    assert (values[:10], values[10], values[-1]) == (["same"] * 10, "undecided", "different")
    assert "Somebody else may have done trials 11-20." in capsys.readouterr().out
    assert host.edf[:3] == ["TRIALID 1", "!V TRIAL_VAR participant same", "TRIAL_RESULT 0"]
    assert host.edf[-1] == "GAZEWARD participant different same=10 different=10 undecided=0"
    assert station.app.current().user == "ada"
    assert station.store.stamp(*station.store.names()) == enrolled
    assert "not followed" not in station.log
