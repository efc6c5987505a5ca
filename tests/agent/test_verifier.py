"""The whole core, on simulated people."""

import tracemalloc
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeward_agent.decision.tries import Tries
from gazeward_agent.liveness.guard import History
from gazeward_agent.scoring.scorer import Scorer
from gazeward_agent.settings import CoreSettings
from gazeward_agent.verifier import Expected, Verifier
from gazeward_bridge.simulator import simulate_blocks
from gazeward_protocol.events import Reason, State
from gazeward_trainer.datasets.alterations import in_trials, noisier, padded
from gazeward_trainer.evaluation.model.playing import Stream, joined
from support.gaze import (
    OWNER,
    STRANGER,
    binocular,
    described,
    first_verified_s,
    gaze,
    lost,
    paused,
    states,
)

VERIFIED = {State.VERIFIED}


def test_the_owner_is_verified_at_fixed_steps(verifier):
    recording = gaze(OWNER, 20)
    verdicts = verifier().push(replace(recording, time_ms=recording.time_ms + 7000))
    assert [each.stream_s for each in verdicts] == [step / 2 for step in range(1, 41)]
    assert [each.tracker_ms for each in verdicts] == [7000 + 500 * step for step in range(1, 41)]
    assert (verdicts[0].state, verdicts[0].reason) == (State.UNSURE, Reason.GATHERING)
    assert 3 <= first_verified_s(verdicts) <= 10
    last = verdicts[-1]
    assert (last.state, last.reason, len(last.similarities)) == (State.VERIFIED, Reason.MATCH, 16)
    assert last.confidence == pytest.approx(1 / (1 + np.exp(-last.score)))
    assert 17 < last.evidence_s <= 20


def test_a_stranger_is_rejected(verifier):
    verdicts = verifier().push(gaze(STRANGER, 20))
    assert State.VERIFIED not in states(verdicts)
    assert (verdicts[-1].state, verdicts[-1].reason) == (State.REJECTED, Reason.MISMATCH)


@settings(max_examples=12)
@given(st.lists(st.integers(0, 12_000), max_size=40), st.sampled_from([250.0, 1000.0, 2000.0]))
def test_block_sizes_never_change_a_verdict(verifier, cuts, rate_hz):
    recording = paused(lost(gaze(OWNER, 12, rate_hz=rate_hz), 5.2, 5.9), 8.1, 2.3)
    edges = [0, *sorted(round(cut * rate_hz / 1000) for cut in cuts), len(recording)]
    pieces, streamed = map(slice, edges, edges[1:]), verifier()
    verdicts = [verdict for piece in pieces for verdict in streamed.push(recording[piece])]
    assert verdicts == verifier().push(recording)


@pytest.mark.parametrize("jump_ms", [0, -130, -5000, 3000])
def test_each_verdict_comes_with_the_block_that_ends_its_step(verifier, jump_ms):
    recording = gaze(OWNER, 8)
    recording = replace(recording, time_ms=recording.time_ms + jump_ms * (recording.time_ms > 3210))
    held, said, reused = verifier(), [], recording[:20].gaze_deg.copy()
    for start in range(0, len(recording), 20):
        block = recording[start : start + 20]
        reused[:] = block.gaze_deg
        said += held.push(replace(block, gaze_deg=reused))
        if start % 100 in (0, 80) or 3180 <= start <= 3240:
            assert said == verifier().push(recording[: start + 20])
    assert said[-1].stream_s >= 7.5


def test_evaluation_reaches_the_same_verdicts_as_the_daemons_route(scorer, profile, verifier):
    recording = paused(lost(joined([gaze(OWNER, 20), gaze(STRANGER, 20)]), 9, 12), 30, 3)
    live = verifier().push(recording)
    cached = Stream(scorer, recording).verdicts({"ada": profile})
    assert states(live) == set(State)
    assert [(v.state, v.reason, v.quality) for v in cached] == [
        (v.state, v.reason, v.quality) for v in live
    ]
    assert [v.score for v in cached] == pytest.approx([v.score for v in live], abs=1e-3)


def test_a_takeover_is_caught_and_the_owner_can_come_back(verifier):
    sitters = [gaze(OWNER, 20), gaze(STRANGER, 30), gaze(OWNER, 20, take=2)]
    verdicts = verifier().push(joined(sitters))
    assert states(verdicts, 19, 20) == VERIFIED
    assert State.VERIFIED not in states(verdicts, 28, 50)
    assert states(verdicts, 49, 50) == {State.REJECTED}
    assert states(verdicts, 65) == VERIFIED


@pytest.mark.parametrize("keep_every", [None, 300], ids=["no samples", "stray samples"])
@pytest.mark.parametrize("from_s", [12.0, 12.01, 12.49])
def test_verified_is_over_two_seconds_after_the_eye_is_lost(verifier, from_s, keep_every):
    verdicts = verifier().push(lost(gaze(OWNER, 30), from_s, 20, keep_every))
    assert states(verdicts, 11, 12) == VERIFIED
    assert states(verdicts, np.floor((from_s + 2) * 2) / 2, 20) == {State.ABSENT}
    assert {each.confidence for each in verdicts if each.state is State.ABSENT} == {0.0}
    assert 20 < first_verified_s(verdicts, 14) <= 25


def test_a_blink_changes_nothing(verifier):
    assert states(verifier().push(lost(gaze(OWNER, 20), 12, 12.6)), 11) == VERIFIED


def test_nobody_inherits_verified_across_a_gap(verifier):
    verdicts = verifier().push(paused(joined([gaze(OWNER, 20), gaze(STRANGER, 20)]), 20, 5))
    assert states(verdicts, 19, 20) == VERIFIED
    assert states(verdicts, 20.5, 25) == {State.OFFLINE}
    assert State.VERIFIED not in states(verdicts, 20.5)


def test_a_step_cut_short_by_a_pause_is_not_reported_late_as_verified(verifier):
    recording, streamed = paused(gaze(OWNER, 20), 12.2, 5), verifier()
    assert streamed.push(recording[:12_200])[-1].state is State.VERIFIED
    assert states(streamed.push(recording[12_200:12_210])) == {State.OFFLINE}


def test_evidence_adds_up_across_one_second_trials(verifier):
    verdicts = verifier().push(in_trials(gaze(OWNER, 20), trial_s=1.0))
    assert State.VERIFIED in states(verdicts)
    assert max(each.evidence_s for each in verdicts) > 15


@pytest.mark.parametrize("pause_s", [31, 1e9, -15], ids=["long", "years", "clock restart"])
def test_a_long_gap_drops_all_evidence(verifier, pause_s):
    verdicts = verifier().push(paused(gaze(OWNER, 20), 15, pause_s))
    resumed = [each for each in verdicts[30:] if each.state is not State.OFFLINE]
    assert len(verdicts) < 120
    assert State.VERIFIED not in states(resumed[:3])
    assert resumed[-1].evidence_s <= 5


@pytest.mark.parametrize(("seconds", "kept"), [(3, True), (3600, False)])
def test_a_gap_that_the_trackers_clock_hides_counts(verifier, seconds, kept):
    recording, streamed = gaze(OWNER, 20), verifier()
    assert streamed.push(recording[:15_200])[-1].state is State.VERIFIED
    streamed.interrupt(seconds)
    verdicts = streamed.push(recording[15_200:])
    assert verdicts[0].state is State.UNSURE
    assert (verdicts[-1].evidence_s > 15) == kept


def test_a_new_stream_drops_all_evidence(verifier):
    recording, streamed = gaze(OWNER, 20), verifier()
    assert streamed.push(recording[:15_000])[-1].state is State.VERIFIED
    first = streamed.push(described(recording[15_000:], stream_id="another"))[0]
    assert (first.state, first.stream_s) == (State.UNSURE, 0.5)


def test_verified_lapses_when_the_eye_makes_no_saccades(verifier):
    recording = gaze(OWNER, 30)
    drift_deg = np.random.default_rng(0).normal(0, 0.004, (15_000, 1, 2)).cumsum(axis=0)
    gaze_deg = np.concatenate([recording.gaze_deg[:15_000], drift_deg], dtype=np.float32)
    verdicts = verifier().push(replace(recording, gaze_deg=gaze_deg))
    assert State.VERIFIED in states(verdicts, 0, 15)
    assert State.VERIFIED not in states(verdicts, 20)


@pytest.mark.parametrize(
    ("recording", "reason"),
    [
        (lambda: gaze(OWNER, 20, rate_hz=120.0), Reason.UNSUPPORTED_RATE),
        (lambda: padded(gaze(OWNER, 20), 120, "held"), Reason.UNSUPPORTED_RATE),
        (lambda: padded(gaze(OWNER, 20), 60, "linear"), Reason.UNSUPPORTED_RATE),
        (lambda: padded(gaze(OWNER, 20), 60, "cubic"), Reason.UNSUPPORTED_RATE),
        (lambda: noisier(gaze(OWNER, 20), 0.4), Reason.POOR_SIGNAL),
    ],
)
def test_a_stream_that_cannot_be_judged_is_unsure_and_says_why(verifier, recording, reason):
    verdicts = verifier().push(recording())
    assert State.VERIFIED not in states(verdicts)
    assert (verdicts[-1].state, verdicts[-1].reason) == (State.UNSURE, reason)


def right_eye(recording):
    """As if the person's two eyes were mirror images."""
    mirrored = replace(recording, gaze_deg=recording.gaze_deg * np.float32([-1, 1]))
    return described(mirrored, eyes="R")


def test_the_other_eye_verifies_the_owner_and_no_stranger(verifier):
    own, other = (verifier().push(right_eye(gaze(each, 20))) for each in (OWNER, STRANGER))
    assert (own[5].reason, own[-1].state) == (Reason.OTHER_EYE, State.VERIFIED)
    assert (State.VERIFIED in states(other), other[-1].state) == (False, State.REJECTED)


def test_the_enrolment_is_a_playback_as_the_other_eye_too(verifier, enrolled):
    verdicts = verifier().push(right_eye(enrolled[20_000:40_000]))
    assert State.VERIFIED not in states(verdicts)
    assert verdicts[-1].reason is Reason.ENROLMENT_REPLAYED


def test_noise_that_could_hide_a_swap_ends_verified(verifier):
    stranger = gaze(STRANGER, 12)
    is_clean = (stranger.time_ms % 3000 >= 2500)[:, None, None]
    gaze_deg = np.where(is_clean, stranger.gaze_deg, noisier(stranger, 0.4).gaze_deg)
    verdicts = verifier().push(joined([gaze(OWNER, 20), replace(stranger, gaze_deg=gaze_deg)]))
    assert states(verdicts, 19, 20) == VERIFIED
    assert State.VERIFIED not in states(verdicts, 21.5)


def test_a_binocular_stream_is_judged_by_the_enrolled_eye(verifier):
    assert (
        verifier().push(binocular(gaze(OWNER, 20), gaze(STRANGER, 20)))[-1].state is State.VERIFIED
    )
    assert (
        verifier().push(binocular(gaze(STRANGER, 20), gaze(OWNER, 20)))[-1].state is State.REJECTED
    )


def test_the_enrolment_played_back_is_never_verified(verifier, enrolled):
    verdicts = verifier().push(enrolled[20_000:40_000])
    assert State.VERIFIED not in states(verdicts)
    assert verdicts[-1].reason is Reason.ENROLMENT_REPLAYED


def test_the_owner_is_not_called_someone_else_after_an_alarm(verifier):
    recording = gaze(OWNER, 30)
    gaze_deg = recording.gaze_deg.copy()
    gaze_deg[10_000:13_000] = gaze_deg[10_000]
    verdicts = verifier().push(replace(recording, gaze_deg=gaze_deg))
    assert {each.reason for each in verdicts if each.state is State.REJECTED} == {Reason.STILL_EYE}
    assert verdicts[-1].state is State.VERIFIED


def test_the_enrolments_other_eye_is_a_playback_too(scorer, enrolled):
    right = gaze(OWNER, len(enrolled) / 1000, take=7)
    gaze_deg = np.concatenate([enrolled.gaze_deg, right.gaze_deg], axis=1)
    stream = msgspec.structs.replace(enrolled.stream, eyes="LR")
    both = replace(enrolled, stream=stream, gaze_deg=gaze_deg)
    verdicts = Verifier(scorer, Expected.of({"ada": scorer.profile([both])}, [both])).push(
        right[:10_000]
    )
    assert State.VERIFIED not in states(verdicts)
    assert verdicts[-1].reason is Reason.ENROLMENT_REPLAYED


@pytest.mark.parametrize("remembers", [True, False])
def test_a_history_carries_a_loop_into_a_new_stream(scorer, profile, enrolled, remembers):
    streamed = Verifier(
        scorer, Expected.of({"ada": profile}, [enrolled], history=History() if remembers else None)
    )
    first, second = (streamed.push(described(gaze(OWNER, 15), stream_id=name)) for name in "ab")
    assert first[-1].state is State.VERIFIED
    assert (State.VERIFIED in states(second)) != remembers


def test_tries_outlive_streams_and_are_forgiven_once_the_owner_is_back(verifier):
    tries = Tries()
    for take in range(1, 7):
        verifier(tries).push(gaze(OWNER, 2.5, take=take))  # each too short to be verified
    assert 10 < tries.unverified_s < 6 * 2.5 * 3
    assert verifier(tries).push(gaze(OWNER, 30))[-1].state is State.VERIFIED
    assert tries == Tries()


@pytest.mark.parametrize("fusion", ["sm", "wm", "rf", "lr"])
def test_the_papers_matcher_runs_alone(model, enrolled, fusion):
    scorer = Scorer(model, CoreSettings(matcher="cemb", fusion=fusion))
    profile = scorer.profile([enrolled])
    own, other = (
        Verifier(scorer, Expected.of({"ada": profile}, [enrolled])).push(gaze(person, 30))[-1]
        for person in (OWNER, STRANGER)
    )
    assert own.score > other.score
    assert other.state is not State.VERIFIED


def test_memory_stays_bounded_even_when_the_clock_sticks(verifier):
    streamed, blocks = verifier(), list(simulate_blocks(OWNER, 200, take=5))
    for block in blocks[:40]:
        streamed.push(block)
    tracemalloc.start()
    for block in blocks[40:]:
        streamed.push(block)
    for block in blocks:
        assert len(streamed.push(replace(block, time_ms=np.full(len(block), 200_000.0)))) <= 1
    held_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held_bytes < 2_000_000  # the samples alone would take 8 MB
