"""The lock's rule and its trust in the password, a second at a time."""

import msgspec
import pytest

from gazeward_agent.lock.policy import Cause, LockPolicy
from gazeward_agent.lock.rule import LockRule
from gazeward_protocol import GazewardError, IdentityEvent
from support.peers import event_fields

UNLOCK = ("unlock", 0)
NEXT, NO_GAZE = {"stretch": "b"}, {"stretch": None}
SNOOZED = {"snoozed": True}
REASONS = {
    "verified": "match",
    "unsure": "gathering",
    "rejected": "mismatch",
    "absent": "no_eye",
    "offline": "no_samples",
}


def play(script, user="ada", trust=False, warnings=False, after=None, **own_s):
    """Each lock, which holds until UNLOCK. A row of the script is (state, seconds[, fields])."""
    times = {Cause(name): seconds for name, seconds in own_s.items()}
    rule = LockRule(LockPolicy.of(user, after, times, trust_unlock=trust), 0)
    now_s, found = 0, []
    for state, seconds, *more in script:
        if state == "unlock":
            rule.afresh(now_s, password=True)
        elif state == "asleep":
            now_s += seconds
            continue
        for _ in range(seconds):
            now_s += 1
            usual = {"state": state, "reason": REASONS[state], "stretch": "a", "run_id": "first"}
            fields = event_fields(seq=0, **usual | dict(*more))
            snoozed = fields.pop("snoozed", False)
            due = rule.see(msgspec.convert(fields, IdentityEvent), now_s, snoozed=snoozed)
            if due and not due.left_s:
                rule.locked()
            if due and bool(due.left_s) == warnings:
                found.append((now_s, due.cause))
    return found


@pytest.mark.parametrize(
    ("options", "stranger_s", "absent_s", "unsure_s", "offline_s"),
    [
        ({}, 1, 30, 60, 30),
        ({"after": 20}, 1, 20, 20, 20),
        ({"absent": 15, "offline": 300}, 1, 15, 60, 300),
        ({"after": 20, "unsure": 90, "stranger": 4}, 4, 20, 90, 20),
    ],
)
def test_each_cause_has_its_own_time(options, stranger_s, absent_s, unsure_s, offline_s):
    locks = [
        play([("verified", 10), (state, 400)], **options)
        for state in ("rejected", "absent", "unsure", "offline")
    ]
    assert locks == [
        [(10 + stranger_s, "stranger")],
        [(10 + absent_s, "absent")],
        [(10 + unsure_s, "unsure")],
        [(10 + offline_s, "offline")],
    ]


@pytest.mark.parametrize("seconds", [-1, 1e6, float("nan")])
def test_a_time_that_cannot_be_meant_is_refused(seconds):
    with pytest.raises(GazewardError, match="--absent-after"):
        LockPolicy.of(own_s={Cause.ABSENT: seconds})


def test_changing_between_causes_buys_no_more_than_the_longest_of_their_times():
    assert play([("absent", 9), ("offline", 9)] * 4) == [(30, "offline")]
    assert play([("absent", 9), ("unsure", 9), ("offline", 9)] * 3) == [(60, "absent")]


def test_a_cause_with_a_long_time_lends_none_to_the_next():
    assert play([("offline", 150), ("unsure", 200)], offline=300) == [(210, "unsure")]


def test_pauses_between_trials_never_add_up_to_an_empty_chair():
    assert play([("verified", 1), *[("absent", 25), ("unsure", 4)] * 2] * 5) == []


def test_time_asleep_counts():
    assert play([("verified", 5), ("asleep", 600), ("offline", 1)]) == [(606, "offline")]


def test_one_warning_comes_before_each_lock_but_a_strangers():
    script = [("unsure", 55), ("verified", 5), ("absent", 25), ("verified", 5), ("rejected", 5)]
    assert play(script, warnings=True) == [(50, "unsure"), (80, "absent")]


def test_a_lock_that_was_put_off_is_warned_of_again():
    script = [("absent", 25), ("unsure", 60)]
    assert play(script, warnings=True) == [(20, "absent"), (50, "unsure")]
    assert play(script) == [(60, "unsure")]


def test_nothing_is_due_while_locked_and_the_unlock_starts_the_count():
    assert play([("unsure", 500), UNLOCK, ("unsure", 70)]) == [(60, "unsure"), (560, "unsure")]


@pytest.mark.parametrize("trust", [False, True])
def test_a_rejection_from_before_the_password_leaves_the_owner_time(trust):
    before = [("rejected", 5), UNLOCK, ("absent", 2), ("rejected", 10)]
    assert play([*before, ("verified", 90)], trust=trust) == [(1, "stranger")]
    assert play([*before, ("rejected", 90)], trust=trust)[1:] == [(65, "stranger")]
    assert play([*before, ("unsure", 1), ("rejected", 1)], trust=trust)[1:] == [(19, "stranger")]


def test_a_stranger_cannot_shake_off_a_delay_by_looking_away():
    assert play([("rejected", 2), ("absent", 2), ("unsure", 1)] * 3, stranger=5) == [
        (11, "stranger")
    ]


@pytest.mark.parametrize(("user", "locks"), [("ada", [(1, "stranger")]), ("bob", []), (None, [])])
def test_only_the_user_asked_for_holds_it_off(user, locks):
    assert play([("verified", 90, {"user": "bob"})], user) == locks


def test_it_only_keeps_time_and_takes_nobody_for_a_stranger_by_itself():
    changed = NEXT | {"reason": "gaze_changed", "sitting": "another"}
    assert play([("verified", 10), ("unsure", 90, changed)]) == [(70, "unsure")]


@pytest.mark.parametrize("reason", ["gathering", "many_tries", "after_gap", "other_eye"])
def test_the_stretch_that_began_with_the_password_is_trusted_through_short_gaps(reason):
    day = [("unsure", 100, {"reason": reason}), ("absent", 2), ("unsure", 1), ("offline", 1)]
    script = [UNLOCK, ("absent", 4, NO_GAZE), *day * 5]
    assert play(script, trust=True) == []
    assert play(script) == [(60, "unsure")]


def test_nobody_is_trusted_without_the_password():
    assert play([("unsure", 90)], trust=True) == [(60, "unsure")]


@pytest.mark.parametrize(("away_s", "locks"), [(9, []), (10, [(60, "unsure")])])
def test_a_stretch_that_begins_long_after_the_password_is_not_trusted(away_s, locks):
    assert play([UNLOCK, ("absent", away_s, NO_GAZE), ("unsure", 90)], trust=True) == locks


def test_only_one_stretch_begins_with_the_password():
    assert play([UNLOCK, ("unsure", 2), ("unsure", 90, NEXT)], trust=True) == [(62, "unsure")]


def test_the_stretch_of_whoever_left_before_the_password_is_not_the_one():
    assert play([UNLOCK, ("absent", 2), ("unsure", 90, NEXT)], trust=True) == []


def test_trust_passes_along_stretches_that_follow_one_another():
    script = [UNLOCK, ("unsure", 100)]
    for earlier, stretch in ("ab", "bc", "cd"):
        script += [("absent", 20, NO_GAZE), ("unsure", 15, {"stretch": stretch})]
        script += [("unsure", 100, {"stretch": stretch, "follows": earlier})]
    assert play(script, trust=True) == []


@pytest.mark.parametrize(
    ("after", "lock"),
    [
        ([("unsure", 90, NEXT)], (160, "unsure")),
        ([("unsure", 20, NEXT), ("unsure", 90, {"stretch": "c", "follows": "b"})], (160, "unsure")),
        ([("unsure", 90, NO_GAZE)], (160, "unsure")),
        ([("rejected", 90)], (101, "stranger")),
        ([("verified", 90, {"user": "bob"})], (101, "stranger")),
        ([("absent", 90)], (130, "absent")),
        ([("offline", 90)], (130, "offline")),
        *(
            ([("unsure", 90, {"reason": reason})], (160, "unsure"))
            for reason in ("not_live", "no_movement", "poor_signal", "unsupported_rate", "unknown")
        ),
    ],
)
def test_what_locks_in_spite_of_trust(after, lock):
    assert play([UNLOCK, ("unsure", 100), *after], trust=True) == [lock]


@pytest.mark.parametrize("reason", ["no_user", "not_enrolled", "bad_enrolment"])
def test_nobody_is_trusted_without_a_usable_enrolment(reason):
    assert play([UNLOCK, ("unsure", 90, {"reason": reason})], trust=True) == [(60, "unsure")]


@pytest.mark.parametrize(("down_s", "locks"), [(5, []), (15, [(160, "unsure")])])
def test_restarting_the_agent_is_no_change_of_person_unless_it_takes_long(down_s, locks):
    restart = [("offline", down_s, NO_GAZE), ("unsure", 200, NEXT | {"run_id": "second"})]
    assert play([UNLOCK, ("unsure", 100), *restart], trust=True) == locks


def test_a_restart_gives_no_trust_to_a_stretch_that_had_none():
    script = [UNLOCK, ("unsure", 100), ("unsure", 20, NEXT)]
    script += [("unsure", 90, {"stretch": "c", "run_id": "second"})]
    assert play(script, trust=True) == [(160, "unsure")]


@pytest.mark.parametrize("fields", [{}, NO_GAZE])
def test_a_rejection_ends_the_trust_for_good(fields):
    script = [UNLOCK, ("unsure", 1, fields), ("rejected", 1, fields), ("unsure", 90)]
    assert play(script, trust=True, stranger=5) == [(61 - bool(fields), "unsure")]


def test_a_snooze_pauses_every_cause_and_passes_no_trust_on():
    script = [UNLOCK, ("verified", 5), ("absent", 45, SNOOZED), ("rejected", 50, SNOOZED)]
    assert play([*script, ("unsure", 90)], trust=True) == [(160, "unsure")]
    assert play([*script, ("rejected", 10), ("verified", 90)]) == []


@pytest.mark.parametrize(
    ("results", "runs"),
    [
        ([True, False, False, False], [30, 60, 90, 120]),
        ([False] * 7, [30, 32, 36, 44, 60, 90, 120]),
    ],
    ids=["already locked", "broken"],
)
def test_repeats_where_nothing_says_whether_it_is_locked(results, runs):
    rule, found = LockRule(LockPolicy.of(), 0), []
    absent = msgspec.convert(event_fields(state="absent", run_id="", seq=0), IdentityEvent)
    for now_s in range(130):
        if (due := rule.see(absent, now_s)) and not due.left_s:
            rule.locker_ended(now_s, worked=results[len(found)])
            found.append(now_s)
    assert found == runs
