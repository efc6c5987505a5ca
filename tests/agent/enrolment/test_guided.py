"""Live enrolment without its sockets, on simulated people."""

from contextlib import nullcontext

import pytest

from gazeward_agent.enrolment.colleagues import SiteDraft
from gazeward_agent.enrolment.drafts import Request
from gazeward_agent.enrolment.guided import GUIDED, PASSIVE, GuidedRecording
from gazeward_agent.recogniser import CoreRecogniser
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Source
from support.gaze import gaze
from support.sitter import TO_DEG, Sitter


@pytest.fixture
def recogniser():
    return CoreRecogniser()


def start(recogniser, steps=GUIDED, check=True):
    return GuidedRecording(recogniser.scorer, steps, check=check, allow_replay=False, to_deg=TO_DEG)


def sit(sitting, sitter, until=lambda view: False, follow_dots=True):
    """Returns the tasks that were set, in order."""
    tasks = []
    while not sitting.recorded and not until(view := sitting.view()):
        assert sitter.time_ms < 600_000
        tasks.append("check" if view.checking else view.task)
        sitting.push(sitter.look(view.dot if follow_dots else None))
    return list(dict.fromkeys(tasks))


def doubts_about(recogniser, sitting, mode="new"):
    request = Request.checked(recogniser.store, "ada", mode)
    return recogniser.draft(request, sitting.recorded.parts, one_sitting=True).doubts


@pytest.mark.parametrize(("person", "doubts"), [(1, 0), (2, 1)])
def test_a_sitting_is_added_unasked_only_if_it_matches(recogniser, ada, person, doubts):
    sitting = start(recogniser, check=False)
    sit(sitting, Sitter(person))
    assert len(doubts_about(recogniser, sitting, "add")) == doubts


def test_a_guided_sitting_reads_follows_dots_and_checks(recogniser):
    sitting = start(recogniser)
    assert sit(sitting, Sitter(1)) == ["reading", "dots", "check"]
    accuracy, check = sitting.recorded.notes
    assert ("from the dots" in accuracy, "was verified" in check) == (True, True)
    assert sitting.recorded.doubts == []
    assert doubts_about(recogniser, sitting) == []


def test_ignored_dots_are_a_doubt(recogniser):
    sitting = start(recogniser, check=False)
    sit(sitting, Sitter(1), follow_dots=False)
    assert "did not follow the dots" in sitting.recorded.doubts[0]


def test_someone_else_fails_the_check(recogniser):
    sitting, sitter = start(recogniser), Sitter(1)
    sit(sitting, sitter, until=lambda view: view.checking)
    sitter.become(2)
    with pytest.raises(GazewardError, match="check on fresh gaze failed"):
        sit(sitting, sitter)


def test_time_without_an_eye_is_no_progress_and_gets_advice(recogniser):
    sitting, sitter = start(recogniser), Sitter(1)
    sit(sitting, sitter, until=lambda view: view.usable_s > 20)
    before = sitting.view().usable_s
    for _ in range(10):
        sitting.push(sitter.away(0.5))
    assert sitting.view().usable_s == before
    assert "no eye" in sitting.view().advice
    sit(sitting, sitter, until=lambda view: not view.advice)
    assert sitting.view().usable_s >= before


@pytest.mark.parametrize("cause", ["away", "restarted"])
def test_it_begins_again_when_people_may_have_changed_seats(recogniser, cause):
    sitting, sitter = start(recogniser), Sitter(1)
    sit(sitting, sitter, until=lambda view: view.usable_s > 20)
    sitter.time_ms += 11_000
    returned = sitter if cause == "away" else Sitter(2)
    for _ in range(8):
        sitting.push(returned.look())
    assert sitting.view().usable_s < 4
    assert cause in sitting.view().advice


def test_replayed_gaze_is_not_enrolled(recogniser):
    with pytest.raises(GazewardError, match="allow-replay"):
        start(recogniser).push(Sitter(1, Source.REPLAY).look())


@pytest.mark.parametrize(("person", "refusal"), [(1, None), (2, "sat already"), (4, None)])
def test_only_a_colleague_who_has_sat_is_refused_early(recogniser, store, ada, person, refusal):
    store.calibrate([gaze(2, 60, take=0)])
    colleagues = SiteDraft(store, recogniser.scorer, recogniser.profiles()).verifier()
    sitting = GuidedRecording(
        recogniser.scorer, GUIDED, check=False, allow_replay=False, colleagues=colleagues
    )
    with pytest.raises(GazewardError, match=refusal) if refusal else nullcontext():
        sit(sitting, Sitter(person), until=lambda view: view.usable_s > 20)


def trials(sitting, sitter, until):
    """Three seconds of samples, and then two without."""
    while not sitting.recorded and not until(sitting.view()):
        ends_ms = sitter.time_ms + 3000
        sit(sitting, sitter, until=lambda view, ends_ms=ends_ms: sitter.time_ms >= ends_ms)
        sitter.time_ms += 2000


@pytest.mark.parametrize(("after_the_break", "doubts"), [(1, 0), (2, 1)])
def test_passive_enrolment_adds_up_trials_and_compares_blocks(recogniser, after_the_break, doubts):
    sitting, sitter = start(recogniser, PASSIVE), Sitter(1)
    trials(sitting, sitter, until=lambda view: view.usable_s > 35)
    sitter.time_ms += 120_000
    sitter.become(after_the_break, take=8)
    trials(sitting, sitter, until=lambda view: False)
    assert list(sitting.recorded.parts) == ["part 1", "part 2"]
    assert len(doubts_about(recogniser, sitting)) == doubts
