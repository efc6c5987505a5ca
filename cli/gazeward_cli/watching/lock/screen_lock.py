"""Joins the rule to the screen's states, the lock command and the audit log."""

import logging
import math
import os
import shlex
import threading
from collections.abc import Sequence
from contextlib import suppress

from gazeward_agent.lock.policy import GRACE_S, Cause, LockPolicy
from gazeward_agent.lock.rule import WARNING_S, Due, LockRule
from gazeward_agent.logbook.audit import AuditLog
from gazeward_cli.watching.action import environment_for
from gazeward_cli.watching.desktop import NO_LOGIN, BusError, Logind, current_login
from gazeward_cli.watching.lock.files import Heartbeat, ProofFiles, current_snooze, runtime_file
from gazeward_cli.watching.lock.holders import Holders
from gazeward_cli.watching.lock.locker import Locker
from gazeward_cli.watching.lock.observer import CONFIRM_S, TRANSITIONS, Cue, Screen, ScreenObserver
from gazeward_cli.watching.notifications import notify
from gazeward_protocol import GazewardError, IdentityEvent, Reason
from gazeward_protocol.errors import Tally
from gazeward_protocol.home import Home
from gazeward_protocol.reasons import explain
from gazeward_protocol.transport import clock
from gazeward_protocol.transport.control import note_unlock

_DESKTOP, _DOCTOR, _FAILURE = "desktop", "doctor", "failure"  # causes, beside the rule's own
_OUTCOMES = (Cue.HELD, Cue.FAILED, Cue.UNCONFIRMED)
_STAMP = "lock-failed"
_RESTART_S = 15.0  # by when the service runs again

log = logging.getLogger(__name__)


class ScreenLock:
    """Locks the screen when its rule says so. It logs no names, which a journal would keep."""

    def __init__(
        self, policy: LockPolicy, command: Sequence[str], logind: Logind, now_s: float
    ) -> None:
        self._policy, self._logind, self._home = policy, logind, Home.locate()
        self._is_service = "NOTIFY_SOCKET" in os.environ
        self._rule = LockRule(policy, now_s)
        self._screen = Screen.OPEN
        locker = Locker(command, is_service=self._is_service)
        memory = runtime_file(self._home, "relayed")
        self._observer = ScreenObserver(locker, logind.login, memory, policy.every_s)
        self._faults = Tally(log)
        self._audit = AuditLog.of(self._home, self._faults)
        self._proofs, self._heartbeat = ProofFiles(self._home), Heartbeat(self._home)
        self._is_proving = self._is_failing = False
        self._expected: str | None = None  # by the agent, at its last event
        # Why the screen was last asked to lock, and until when a lock is put down to that.
        self._cause = _FAILURE if _since_failure_s(self._home) < _RESTART_S else _DESKTOP
        self._cause_until_s = now_s + CONFIRM_S
        # What has happened since the owner was last there, so that repeats make one entry
        self._noted: set[str] = set()
        self._releases = 0
        times = (f"{after_s:g} s of {cause.in_words}" for cause, after_s in policy.after_s.items())
        trust = " Whoever gives the password is trusted." * policy.trust_unlock
        log.info("Will run %s after %s.%s", shlex.join(command), ", or ".join(times), trust)

    def __call__(self, event: IdentityEvent, now_s: float) -> None:
        self._expected = event.user
        for cue in self._observer.read(self._screen, self._logind.login, now_s):
            self._step(cue, now_s)
        self._heartbeat.beat(now_s, is_failing=self._is_failing)
        if self._proofs.take_request():
            self._prove(event, now_s)
        if self._is_service and self._observer.login == NO_LOGIN:  # started by a login over SSH
            self._rule.afresh(now_s, password=False)
            return
        if self._policy.is_satisfied_by(event):
            self._step(Cue.OWNER, now_s)
            self._noted, self._releases = set(), 0
        snooze = current_snooze(self._home)
        snoozed = snooze is not None and self._policy.admits(snooze.user)
        due = self._rule.see(event, now_s, snoozed=snoozed)
        if due and due.left_s:
            _warn(due, event)
        elif due:
            self._ask(event, due.cause, due.lasted_s, now_s)

    def _ask(self, event: IdentityEvent, cause: str, lasted_s: float, now_s: float) -> None:
        if self._screen is not Screen.REQUESTED:
            environment = environment_for(event, lasted_s) | {"GAZEWARD_CAUSE": str(cause)}
            self._observer.ask(environment, now_s)
            self._step(Cue.ASKED, now_s)
            self._cause, self._cause_until_s = str(cause), now_s + self._policy.every_s
            why = f"{lasted_s:.0f} s of {cause.in_words}" if isinstance(cause, Cause) else "a test"
            log.info("Locking because of %s. %s", why, explain(event.reason).meaning)

    def _step(self, cue: Cue, now_s: float) -> None:
        before, (starts, end) = self._screen, TRANSITIONS[cue]
        if before not in starts:
            return
        self._screen = end
        match cue:
            case Cue.HELD:
                if before is not Screen.REQUESTED and now_s > self._cause_until_s:
                    self._cause = _DESKTOP
                self._rule.locked()
                self._audit.note("lock", cause=self._cause)
                self._noted, self._is_failing, self._cause_until_s = set(), False, now_s
            case Cue.FAILED:
                self._rule.locker_ended(now_s, worked=False)
                self._is_failing = True
                self._faults.add("failed locks", self._observer.detail)
                if self._note_once("lock_failed"):
                    notify("The screen did not lock", "See `gazeward doctor --lock`.", WARNING_S)
            case Cue.UNCONFIRMED:
                self._rule.locker_ended(self._observer.asked_s, worked=True)
                self._is_failing = False
                if self._note_once("lock_unconfirmed"):
                    log.warning("%s", self._observer.detail)
            case Cue.PASSWORD:
                self._unlocked_by_password(now_s)
            case Cue.CRASHED:
                self._rule.locker_ended(now_s, worked=False)
                self._audit.note("locker_crashed")
                self._faults.add("failed locks", self._observer.detail)
            case Cue.RELEASED:
                self._released(now_s)
            case Cue.LOST | Cue.LOGIN:  # a login need not have asked for a password
                self._rule.afresh(now_s, password=False)
                self._noted = set()
        if self._is_proving and cue in _OUTCOMES:
            self._is_proving = False
            self._proofs.answer(cue.name, self._observer.detail)

    def _unlocked_by_password(self, now_s: float) -> None:
        """The one place where the password is known to have been given."""
        self._rule.afresh(now_s, password=True)
        self._releases = 0
        if self._policy.admits(self._expected):  # this desktop's password vouches for nobody else
            threading.Thread(target=self._tell_agent, name="gazeward-unlock", daemon=True).start()
        self._audit.note("unlock")
        log.info("The screen was unlocked.")

    def _tell_agent(self) -> None:
        """Tells the agent of the password, for `--keep-fresh`, if one runs on this computer."""
        with suppress(GazewardError, OSError):
            note_unlock(home=self._home)

    def _released(self, now_s: float) -> None:
        """Handles a lock that ended by the password or by a crash, with no way to tell which.

        A stranger is locked out again at once. From the second time on there is a pause, or an
        owner who matches badly could never get in.
        """
        self._rule.afresh(now_s, password=False)
        self._releases += 1
        if self._releases > 1 and self._cause == Cause.STRANGER:
            self._rule.locker_ended(now_s, worked=True)
        self._audit.note("reopen")
        log.info("The lock has ended, and nothing says that the password ended it.")

    def _note_once(self, what: str) -> bool:
        if is_new := what not in self._noted:
            self._noted.add(what)
            self._audit.note(what, cause=self._cause)
        return is_new

    def _prove(self, event: IdentityEvent, now_s: float) -> None:
        if self._screen is Screen.LOCKED:
            self._proofs.answer(Cue.FAILED.name, "The lock takes the screen for locked already.")
        else:
            self._ask(event, _DOCTOR, 0.0, now_s)
            self._is_proving = True


def _warn(due: Due, event: IdentityEvent) -> None:
    summary = f"The screen locks in {math.ceil(round(due.left_s, 1))} s"
    # Just after an unlock, the agent's verdict may still be about somebody else.
    is_stale = due.cause is Cause.UNSURE and event.reason in (Reason.MATCH, Reason.MISMATCH)
    body = str(explain(Reason.GATHERING if is_stale else event.reason))
    log.info("%s. %s", summary, body)
    notify(summary, body, due.left_s)


def lock_after_failure(home: Home, command: Sequence[str]) -> None:
    """Locks the screen after the lock's own service has failed.

    It does so at most once in 30 s, which leaves time to mend a service that keeps failing.
    """
    if _since_failure_s(home) < GRACE_S:
        return
    login = None
    with suppress(BusError):
        login = current_login()
    holders = Holders(runtime_file(home, "relayed"))
    if login == NO_LOGIN or holders.look(login, (), 0.0, is_asked=False) or holders.lockers:
        return
    # If this cannot be written, the unit's own fallback locks, and pauses.
    runtime_file(home, _STAMP).write_text(f"{clock.local_clock()} {clock.steady_s()}")
    AuditLog.of(home, Tally(log)).note("lock_service_failed")
    if fault := Locker(command, is_service=True).lock(login, {"GAZEWARD_CAUSE": _FAILURE}):
        raise GazewardError(f"The locker failed: {fault}.")


def _since_failure_s(home: Home) -> float:
    """The seconds since a failure last asked for a lock."""
    with suppress(OSError, ValueError):
        name, at_s = runtime_file(home, _STAMP).read_text().split()
        if name == clock.local_clock():
            return clock.steady_s() - float(at_s)
    return math.inf
