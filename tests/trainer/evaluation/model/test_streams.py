import numpy as np
import pytest

from gazeward_agent.verdict import Verdict
from gazeward_protocol.events import Quality, Reason, State
from gazeward_trainer.evaluation.model.bootstrap import share_interval
from gazeward_trainer.evaluation.model.playing import Played
from gazeward_trainer.evaluation.model.streams import StreamResult
from gazeward_trainer.report.tables import stream_tables


def test_an_interval_counts_people_and_not_their_streams():
    """10 of 40 people always fail: binomial over people, however many streams each has."""
    pairs = [(str(person), str(person)) for person in range(40) for _ in range(50)]
    values = [int(person) >= 10 for person, _ in pairs]
    assert share_interval(pairs, values) == pytest.approx((0.61, 0.875), abs=0.03)


def test_a_pair_counts_as_often_as_both_of_its_people_are_drawn():
    pairs = [(a, b) for a in "abcdefgh" for b in "abcdefgh" if a != b] * 2
    values = np.random.default_rng(1).random(len(pairs))
    first, second = np.searchsorted(list("abcdefgh"), pairs).T
    draws = np.random.default_rng(0).multinomial(8, [1 / 8] * 8, 1000)
    means = [np.average(values, weights=draw[first] * draw[second]) for draw in draws]
    assert share_interval(pairs, values) == pytest.approx(np.percentile(means, (2.5, 97.5)))


def played(letters, joint_s):
    words = {"v": State.VERIFIED, "u": State.UNSURE, "r": State.REJECTED, "-": State.OFFLINE}
    verdicts = [
        Verdict((i + 1) / 2, 0, words[letter], Reason.MATCH, Quality())
        for i, letter in enumerate(letters)
    ]
    return Played.of("a", "b", verdicts, joint_s)


@pytest.mark.parametrize(
    ("letters", "at_joint", "caught_s"),
    [
        ("uuvv" + "vuuvrr", True, 2.5),  # caught only after the last return
        ("uuvv" + "vuuvvv", True, None),
        ("uuvv" + "----vu", True, 1.0),  # a pause is no gaze
        ("uvvu" + "uuuuuu", False, 0.0),
    ],
)
def test_a_takeover_is_caught_when_it_is_never_verified_again(letters, at_joint, caught_s):
    outcome = played(letters, joint_s=2.0)
    assert (outcome.verified_at_joint, outcome.caught_s) == (at_joint, caught_s)


def test_a_minute_without_verified_is_one_lock():
    outcome = played("u" * 119 + "v" + "u" * 250 + "v", 0.0)
    assert (outcome.locks, outcome.first_verified_s, outcome.verified_s) == (1, 60.0, 1.0)


def test_stream_tables_say_what_they_count():
    scenarios = {"continuous": {"owners": 12}, "swaps": {"controls": 3, "never_caught_share": 0.5}}
    sittings, swaps = stream_tables(StreamResult("lab", "fused", scenarios, "same day"))
    assert sittings.rows == [["Owners, streams", "12"]]
    assert swaps.title == "Streams of lab, same day, fused: takeovers and controls"
    assert swaps.rows == [["Controls", "3"], ["Never caught, %", "50.0"]]
