"""Shared work must give each play the verdicts that it would have alone. People are simulated."""

from dataclasses import replace

from gazeward_agent.decision.judge import Judge
from gazeward_agent.model import load_model
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_protocol.events import State
from gazeward_trainer.evaluation.model.playing import Stream, joined
from gazeward_trainer.evaluation.model.sharing import SharedPlays
from support.gaze import gaze


def rounded(streams):
    """A product of matrices may round its last bit otherwise than that of one row."""
    return [
        replace(
            v,
            score=v.score and round(v.score, 9),
            margin=v.margin and round(v.margin, 9),
            confidence=round(v.confidence, 9),
        )
        for plays in streams
        for verdicts in plays
        for v in verdicts
    ]


def test_sharing_changes_no_verdict_and_judges_a_common_opening_once(monkeypatch):
    scorer = Scorer(load_model(), CoreSettings())
    enrolments = [(str(p), scorer, scorer.profile([gaze(p, 30, take=0)])) for p in (1, 2, 3)]
    turns = [(1, 2), (1, 3), (2, 1), (1, 1)]
    streams = [Stream(scorer, joined([gaze(a, 15), gaze(b, 15, take=2)])) for a, b in turns]
    alone = [[s.verdicts({name: own}) for name, _, own in enrolments] for s in streams]
    assert {State.VERIFIED, State.REJECTED} < {v.state for v in alone[0][0]}

    judged, judge = [], Judge.judge
    monkeypatch.setattr(Judge, "judge", lambda *given: judged.append(1) or judge(*given))
    plays = SharedPlays()
    assert rounded([plays.verdicts(stream, 24, enrolments) for stream in streams]) == rounded(alone)
    assert len(judged) == 3 * (sum(len(stream.steps) for stream in streams) - 2 * 24)
