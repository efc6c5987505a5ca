"""The lock's rule alone, a second at a time."""

import msgspec
import pytest

from gazeward_agent.lock.policy import Cause, LockPolicy
from gazeward_agent.lock.rule import LockRule
from gazeward_protocol import IdentityEvent
from support.peers import event_fields

UNLOCK = ("unlock", 0)
CHANGED, OTHER = {"reason": "gaze_changed"}, {"sitting": "b"}
REASONS = {
    "verified": "match",
    "unsure": "gathering",
    "rejected": "mismatch",
    "absent": "no_eye",
    "offline": "no_samples",
}


def play(script, user="ada", trust=False, warnings=False, **after_s):
    """Each lock, which holds until UNLOCK. A row of the script is (state, seconds[, fields])."""
    times = {Cause(name): seconds for name, seconds in after_s.items()}
    rule = LockRule(LockPolicy.of(user, own_s=times, trust_unlock=trust), 0)
    now_s, found = 0, []
    for state, seconds, *more in script:
        if state == "unlock":
            rule.afresh(now_s, password=True)
        elif state == "asleep":
            now_s += seconds
            continue
        for _ in range(seconds):
            now_s += 1
            usual = {
                "state": state,
                "reason": REASONS[state],
                "sitting": "a",
                "run_id": "",
                "seq": 0,
            }
            fields = event_fields(**usual | dict(*more))
            snoozed = fields.pop("snoozed", False)
            due = rule.see(msgspec.convert(fields, IdentityEvent), now_s, snoozed=snoozed)
            if due and not due.left_s:
                rule.locked()
            if due and bool(due.left_s) == warnings:
                found.append((now_s, due.cause))
    return found


@pytest.mark.parametrize(
    ("state", "lock"),
    [
        ("rejected", (11, "stranger")),
        ("absent", (25, "absent")),
        ("unsure", (40, "unsure")),
        ("offline", (310, "offline")),
    ],
)
def test_each_cause_has_its_own_time(state, lock):
    assert play([("verified", 10), (state, 400)], absent=15, offline=300) == [lock]


def test_changing_between_causes_buys_no_time_and_a_long_one_leaves_some():
    assert play([("absent", 9), ("unsure", 9), ("offline", 9)] * 2) == [(30, "absent")]
    assert play([("offline", 150), ("unsure", 30)], offline=300) == [(165, "unsure")]


def test_glances_at_the_keyboard_never_add_up():
    assert play([("verified", 1), ("absent", 20), ("unsure", 8)] * 10) == []


def test_time_asleep_counts():
    assert play([("verified", 5), ("asleep", 600), ("offline", 1)]) == [(606, "offline")]


def test_one_warning_comes_before_each_lock_but_a_strangers():
    script = [("unsure", 25), ("verified", 5), ("unsure", 25), ("verified", 5), ("rejected", 5)]
    assert play(script, warnings=True) == [(20, "unsure"), (50, "unsure")]


def test_nothing_is_due_while_locked_and_the_unlock_starts_the_count():
    assert play([("unsure", 500), UNLOCK, ("unsure", 40)]) == [(30, "unsure"), (530, "unsure")]


@pytest.mark.parametrize("trust", [False, True])
def test_the_word_on_a_stranger_who_has_left_leaves_the_owner_time(trust):
    before = [("rejected", 5), UNLOCK, ("absent", 2), ("rejected", 10)]
    assert play([*before, ("verified", 60)], trust=trust) == [(1, "stranger")]
    assert play([*before, ("rejected", 60)], trust=trust)[1:] == [(35, "unsure")]
    assert play([*before, ("unsure", 1), ("rejected", 1)], trust=trust)[1:] == [(19, "stranger")]


def test_a_stranger_cannot_shake_off_a_delay_by_looking_away():
    assert play([("rejected", 2), ("absent", 2), ("unsure", 9)], stranger=5) == [(5, "stranger")]


@pytest.mark.parametrize(("user", "locks"), [("ada", [(1, "stranger")]), ("bob", []), (None, [])])
def test_only_the_user_asked_for_holds_it_off(user, locks):
    assert play([("verified", 40, {"user": "bob"})], user) == locks


@pytest.mark.parametrize(
    ("after", "lock"),
    [
        ([("unsure", 4, CHANGED), ("unsure", 40, CHANGED | OTHER)], (15, "stranger")),
        ([("unsure", 4, CHANGED), ("unsure", 40)], (21, "stranger")),
        ([("unsure", 40, OTHER | {"stream_id": "new"})], (40, "unsure")),
        ([("unsure", 40, OTHER | CHANGED | {"anyone": True})], (40, "unsure")),
        ([("absent", 40), ("unsure", 60, OTHER)], (65, "unsure")),
    ],
    ids=["new sitting", "lasting change", "new stream", "shared rig", "back from a break"],
)
def test_a_change_of_person_is_a_stranger_and_other_new_sittings_are_not(after, lock):
    assert play([("verified", 10), *after], user=None, absent=80) == [lock]


def test_an_owner_whose_gaze_changes_for_a_moment_is_left_alone():
    assert play([("verified", 10), ("unsure", 8, CHANGED), ("verified", 1, OTHER)] * 5) == []


@pytest.mark.parametrize("reason", ["gathering", "many_tries", "after_gap", "gaze_changed"])
def test_trust_lasts_through_pauses_and_glances(reason):
    day = [("unsure", 100, {"reason": reason}), ("absent", 20), ("unsure", 1)]
    day += [("offline", 5, {"sitting": None})]
    script = [("unsure", 40), UNLOCK, ("unsure", 4, {"sitting": None}), *day * 5]
    assert play(script, trust=True) == [(30, "unsure")]
    assert len(play(script)) == 2


@pytest.mark.parametrize(
    ("after", "lock"),
    [
        ([("unsure", 60, OTHER)], (101, "stranger")),
        ([("rejected", 60)], (101, "stranger")),
        ([("absent", 60)], (130, "absent")),
        ([("offline", 60)], (130, "offline")),
        ([("unsure", 60, {"sitting": None})], (130, "unsure")),
        ([("unsure", 60, OTHER | {"stream_id": "new"})], (130, "unsure")),
        ([("verified", 1), ("unsure", 60, CHANGED)], (112, "stranger")),
        *(
            ([("unsure", 60, {"reason": reason})], (130, "unsure"))
            for reason in ("not_live", "no_movement", "poor_signal", "unsupported_rate")
        ),
    ],
)
def test_what_locks_in_spite_of_trust(after, lock):
    assert play([UNLOCK, ("unsure", 100), *after], trust=True) == [lock]


@pytest.mark.parametrize(("noticed_s", "lock"), [(1, (31, "unsure")), (12, (13, "stranger"))])
def test_a_swap_behind_the_locked_screen_does_not_lock_just_after_the_password(noticed_s, lock):
    script = [UNLOCK, ("unsure", noticed_s, CHANGED), ("unsure", 60, CHANGED | OTHER)]
    assert play(script, trust=True) == [lock]


def test_a_sitting_that_begins_long_after_the_unlock_is_not_trusted():
    script = [UNLOCK, ("absent", 11, {"sitting": None}), ("unsure", 60)]
    assert play(script, trust=True) == [(30, "unsure")]


def test_a_snooze_pauses_every_cause_and_passes_no_trust_on():
    snoozed = {"snoozed": True}
    script = [UNLOCK, ("verified", 5), ("absent", 45, snoozed), ("rejected", 50, snoozed)]
    assert play([*script, ("unsure", 60)], trust=True) == [(130, "unsure")]
    assert play([*script, ("rejected", 10), ("verified", 60)]) == []
    script = [UNLOCK, ("verified", 5), ("unsure", 50, snoozed | CHANGED), ("unsure", 60, CHANGED)]
    assert play(script, trust=True) == [(85, "unsure")]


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
