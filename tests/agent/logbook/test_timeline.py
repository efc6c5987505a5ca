"""From events, through what the agent logs of them, to intervals."""

from types import SimpleNamespace

import pytest

from gazeward_agent.logbook.audit import ALIVE_S, DAMAGE, Note, StateLogger
from gazeward_agent.logbook.intervals import Interval
from gazeward_agent.logbook.timeline import timeline
from gazeward_protocol import Reason, State

USUAL_REASONS = {
    "verified": "match",
    "unsure": "gathering",
    "rejected": "mismatch",
    "absent": "no_eye",
    "offline": "no_samples",
}


class Rig:
    def __init__(self):
        self.time, self.notes = 0.0, []
        self.start()

    def note(self, what, **details):
        self.notes.append(Note(self.time, what, details))

    def start(self):
        self.witness = StateLogger(self)
        self.note("start", alive_s=ALIVE_S)

    def play(self, *script, user="ada", sitting="1", source="live", reason=None):
        for state, seconds in zip(script[::2], script[1::2], strict=True):
            for _ in range(seconds):
                fields = {"user": user, "sitting": sitting, "source": source, "time": self.time}
                why = Reason(reason or USUAL_REASONS[state])
                self.witness.see(SimpleNamespace(state=State(state), reason=why, **fields))
                self.time += 1

    def read(self, since=0.0):
        rows = timeline(self.notes, self.time, since).rows
        self.intervals = [row for row in rows if isinstance(row, Interval)]
        return [(row.start, row.end, row.user or row.seat) for row in self.intervals]


@pytest.fixture
def rig():
    return Rig()


def test_flickers_are_one_interval_and_its_unverified_ends_have_no_name(rig):
    rig.play("unsure", 5, "verified", 60, "unsure", 15, "absent", 5, "verified", 20, "unsure", 40)
    rig.play("absent", 100, "offline", 1000)
    assert rig.read() == [
        (0, 5, "unknown"),
        (5, 105, "ada"),
        (105, 145, "unknown"),
        (145, 245, "empty"),
        (245, 1245, "unwatched"),
    ]
    assert rig.intervals[1].verified_share == 0.8


@pytest.mark.parametrize(
    ("between", "seat"),
    [(("unsure", 61), "unknown"), (("absent", 30), "empty"), (("rejected", 1), "stranger")],
)
def test_no_name_spans_a_long_doubt_a_long_gap_or_a_stranger(rig, between, seat):
    rig.play("verified", 10, *between, "verified", 10, "offline", 1)
    assert [row[2] for row in rig.read()] == ["ada", seat, "ada", "unwatched"]


def test_no_name_spans_another_sitting_person_or_source(rig):
    rig.play("verified", 10)
    rig.play("unsure", 10, sitting="2")
    rig.play("verified", 10, sitting="3")
    rig.play("verified", 10, sitting="3", user="bob")
    rig.play("verified", 10, "offline", 1, sitting="3", user="bob", source="replay")
    assert [row[2] for row in rig.read()] == ["ada", "unknown", "ada", "bob", "bob", "unwatched"]
    assert rig.intervals[4].source == "replay"


def test_unknown_sitters_are_told_apart_and_copies_are_no_strangers(rig):
    rig.play("unsure", 2, sitting=None)
    rig.play("unsure", 20, "offline", 2, "unsure", 20)
    rig.play("unsure", 20, sitting="2")
    rig.play("rejected", 5, sitting="2", reason="looped_gaze")
    rig.play("offline", 1, sitting=None)
    assert rig.read()[:3] == [(0, 44, "unknown"), (44, 64, "unknown"), (64, 69, "fake")]


@pytest.mark.parametrize("restarts", [True, False])
def test_a_killed_agent_vouches_only_up_to_its_last_sign_of_life(rig, restarts):
    rig.play("verified", 100)
    rig.time = 9000
    if restarts:
        rig.start()
    assert rig.read() == [(0, 90, "ada"), (90, 9000, "unwatched")]


@pytest.mark.parametrize("seconds", [5, 9000])
def test_sleep_is_a_gap_to_the_second(rig, seconds):
    rig.play("verified", 100)
    rig.time += seconds
    rig.play("verified", 10, "offline", 1)
    woke = 100 + seconds
    assert rig.read()[:3] == [(0, 99, "ada"), (99, woke, "unwatched"), (woke, woke + 10, "ada")]


def test_a_running_agent_leaves_no_gap_at_the_end(rig):
    rig.play("unsure", 5, "verified", 10)
    assert rig.read() == [(0, 5, "unknown"), (5, 5, "ada")]


def test_a_clock_that_is_set_back_is_marked_and_mixes_no_rows(rig):
    rig.play("verified", 40, "absent", 40)
    rig.time = 20
    rig.play("verified", 10, user="bob")
    rig.note("unlock")
    rig.play("absent", 5, "offline", 1)
    rows = timeline(rig.notes, rig.time).rows
    assert [(row.start, getattr(row, "what", None) or row.user or row.seat) for row in rows] == [
        (0, "start"),
        (0, "ada"),
        (40, "empty"),
        (20, "clock_set_back"),
        (20, "bob"),
        (30, "unlock"),
        (30, "empty"),
        (35, "unwatched"),
    ]
    assert (rows[2].end, rows[3].details) == (79, {"seconds": 59})


@pytest.mark.parametrize("returning", ["rejected", "unsure"])
def test_a_stranger_gets_neither_the_empty_chair_nor_the_next_persons_time(rig, returning):
    rig.play("rejected", 6, "absent", 20, returning, 8, "verified", 10, "offline", 1)
    assert rig.read()[:3] == [(0, 6, "stranger"), (6, 26, "empty"), (26, 34, "unknown")]


def test_a_stranger_who_looks_away_and_stays_is_still_one(rig):
    rig.play("rejected", 6, "absent", 3, "rejected", 100, "unsure", 5, "offline", 1)
    assert rig.read()[:3] == [(0, 6, "stranger"), (6, 9, "empty"), (9, 109, "stranger")]


def test_lost_entries_are_a_gap(rig):
    rig.play("verified", 100, "rejected", 100, "verified", 10, "absent", 1)
    rig.notes = [note for note in rig.notes if note.details.get("state") != "rejected"]
    assert rig.read() == [(0, 90, "ada"), (90, 200, "unwatched"), (200, 210, "ada")]


def test_so_is_a_damaged_line(rig):
    rig.play("verified", 10, "rejected", 5, "verified", 10, "absent", 1)
    rig.notes[3] = Note(0, DAMAGE, {})
    assert rig.read() == [(0, 0, "ada"), (0, 15, "unwatched"), (15, 25, "ada")]


def test_since_cuts_an_interval_and_its_share(rig):
    rig.play("verified", 100, "unsure", 10, "verified", 10, "absent", 1)
    assert rig.read(since=80) == [(80, 120, "ada")]
    assert rig.intervals[0].verified_share == 0.75


@pytest.mark.parametrize(("then", "until"), [("absent", 3600), ("offline", 0)])
def test_an_earlier_release_is_believed_unless_it_may_have_slept(rig, then, until):
    rig.time, rig.notes = (
        3600,
        [
            Note(0, "start", {}),
            Note(0, "state", {"user": "ada", "state": "verified", "reason": "match"}),
            Note(3600, "state", {"user": "ada", "state": then, "reason": USUAL_REASONS[then]}),
        ],
    )
    assert rig.read()[0] == (0, until, "ada")
    assert "no signs of life" in timeline(rig.notes, 3600).warnings[0]
