"""Whole recordings are extracted once, in any blocks. The people are simulated."""

from collections import Counter

import numpy as np
import pytest

from gazeward_agent.matchers.learned.matcher import LearnedMatcher
from gazeward_agent.matchers.learned.waveforms import WaveformExtractor
from gazeward_agent.recogniser import CoreRecogniser
from gazeward_agent.recordings.sitters import second_person
from gazeward_agent.recordings.verifying import RecordingVerifier
from gazeward_agent.verifier import Expected, Verifier
from gazeward_trainer.evaluation.model.playing import joined
from support.gaze import OWNER, STRANGER, gaze, paused


@pytest.fixture
def work(monkeypatch):
    """The samples that were extracted, the saccades found in them, and those encoded."""
    counts, push, encode = Counter(), WaveformExtractor.push, LearnedMatcher.encode

    def counted_push(self, trace):
        counts.update(samples=len(trace), saccades=len(rows := push(self, trace)))
        return rows

    def counted_encode(self, rows):
        counts.update(encoded=len(rows))
        return encode(self, rows)

    monkeypatch.setattr(WaveformExtractor, "push", counted_push)
    monkeypatch.setattr(LearnedMatcher, "encode", counted_encode)
    return counts


def test_enrolling_two_files_extracts_each_once_and_makes_one_set_of_twins(work):
    files = [gaze(OWNER, 30, take=take) for take in (0, 1)]
    CoreRecogniser().enrol("ada", *files)
    assert work["samples"] == sum(map(len, files))
    assert work["encoded"] - work["saccades"] == pytest.approx(11 * work["saccades"] / 2, rel=0.1)


@pytest.mark.parametrize("ask", [lambda r, own: r.verify("ada", own), CoreRecogniser.identify])
def test_judging_extracts_once_and_the_known_are_not_profiled_again(store, work, ask):
    store.create("ada", [gaze(OWNER, 30, take=0)])
    store.calibrate([gaze(STRANGER, 30)])
    CoreRecogniser().verifiers("ada")
    work.clear()
    ask(CoreRecogniser(), own := gaze(OWNER, 30))
    assert (work["samples"], work["encoded"]) == (len(own), work["saccades"])


def test_blocks_of_any_size_give_the_same_tables(scorer):
    recording = paused(gaze(OWNER, 10), 5, 3000)
    whole, parts = scorer.encoded(recording), scorer.encoded(recording.split(777))
    assert parts.duration_ms == whole.duration_ms
    for name, rows in whole.eyes["L"].items():
        np.testing.assert_allclose(parts.eyes["L"][name], rows, atol=1e-4)


def test_a_recordings_verdicts_are_the_agents(scorer, profile):
    recording, expected = gaze(OWNER, 15), Expected({"ada": profile})
    live, verifier = Verifier(scorer, expected).push(recording), RecordingVerifier(scorer, expected)
    found = [verdict for block in recording.split(3333) for verdict in verifier.push(block)]
    assert [each.state for each in found] == [each.state for each in live]
    assert [each.score for each in found] == pytest.approx([each.score for each in live], abs=1e-4)


def test_a_visit_is_placed_in_gaze_that_is_longer_than_the_search_looks_around(scorer):
    own, other = gaze(OWNER, 300, rate_hz=250.0), gaze(STRANGER, 20, rate_hz=250.0)
    assert second_person(scorer, {"": scorer.encoded(own)}) is None
    visited = scorer.encoded(joined([own[:50_000], other, own[50_000:]]))
    where = second_person(scorer, {"": visited}).where
    assert (where.start_ms, where.end_ms) == pytest.approx((200_000, 220_000), abs=6000)
