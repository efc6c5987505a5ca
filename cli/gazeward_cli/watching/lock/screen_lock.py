"""Joins the rule to the screen's states, the lock command and the audit log."""

import logging
import os
import shlex
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gazeward_agent.lock.policy import Cause, LockPolicy
from gazeward_agent.lock.rule import LockRule
from gazeward_agent.logbook import AuditLog
from gazeward_cli.watching.action import environment_for
from gazeward_cli.watching.desktop import NO_LOGIN, Logind
from gazeward_cli.watching.lock.failure import FAILURE, has_just_failed
from gazeward_cli.watching.lock.locker import Locker
from gazeward_cli.watching.lock.proof import Proof, ProofFiles
from gazeward_cli.watching.lock.pulse import Pulse
from gazeward_cli.watching.lock.runtime import runtime_file
from gazeward_cli.watching.lock.signs import SIGN_WITHIN_S, Signs
from gazeward_cli.watching.lock.snooze import current_snooze
from gazeward_cli.watching.lock.states import TRANSITIONS, Screen, Sign
from gazeward_cli.watching.lock.warning import warn, warn_of_failure
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import IdentityEvent
from gazeward_protocol.home import Home
from gazeward_protocol.tally import Tally
from gazeward_protocol.transport.control import note_unlock

_DESKTOP, _DOCTOR = "desktop", "doctor"  # causes, beside the rule's own
_OUTCOMES = (Sign.HELD, Sign.FAILED, Sign.UNCONFIRMED)

log = logging.getLogger(__name__)


class ScreenLock:
    """Its messages name nobody, since a service's go to the system's journal."""

    def __init__(
        self, policy: LockPolicy, command: Sequence[str], logind: Logind, now_s: float
    ) -> None:
        self._policy, self._logind, self._home = policy, logind, Home.locate()
        self._is_service = "NOTIFY_SOCKET" in os.environ
        self._rule = LockRule(policy, now_s)
        self._screen = Screen.OPEN
        locker = Locker(command, is_service=self._is_service)
        memory = runtime_file(self._home, "relayed")
        self._signs = Signs(locker, logind.login, memory, policy.every_s)
        self._faults = Tally(log)
        self._audit = AuditLog.of(self._home, self._faults)
        self._proofs, self._pulse = ProofFiles(self._home), Pulse(self._home)
        self._is_proving = self._is_failing = False
        self._expected: str | None = None  # by the agent, at its last event
        # Why the screen was last asked to lock, and until when a lock is put down to that.
        self._cause = FAILURE if has_just_failed(self._home) else _DESKTOP
        self._cause_until_s = now_s + SIGN_WITHIN_S
        # Since the owner was last there, so that repeats make one entry:
        self._noted: set[str] = set()
        self._releases = 0
        unnamed = replace(policy, user=policy.user and "its user")
        log.info("Will run %s %s.", shlex.join(command), unnamed)

    def __call__(self, event: IdentityEvent, now_s: float) -> None:
        self._expected = event.user
        for sign in self._signs.read(self._screen, self._logind.login, now_s):
            self._step(sign, now_s)
        self._pulse.beat(now_s, is_failing=self._is_failing)
        if self._proofs.take_request():
            self._prove(event, now_s)
        if self._is_service and self._signs.login == NO_LOGIN:  # started by a login over SSH
            self._rule.afresh(now_s, password=False)
            return
        if self._policy.is_satisfied_by(event):
            self._step(Sign.OWNER, now_s)
            self._noted, self._releases = set(), 0
        snooze = current_snooze(self._home)
        snoozed = snooze is not None and self._policy.admits(snooze.user)
        due = self._rule.see(event, now_s, snoozed=snoozed)
        if due and due.left_s:
            warn(due, event)
        elif due:
            self._ask(event, due.cause, due.lasted_s, now_s)

    def _ask(self, event: IdentityEvent, cause: str, lasted_s: float, now_s: float) -> None:
        if self._screen is not Screen.REQUESTED:
            environment = environment_for(event, lasted_s) | {"GAZEWARD_CAUSE": str(cause)}
            self._step(self._signs.ask(environment, now_s), now_s)
            self._cause, self._cause_until_s = str(cause), now_s + self._policy.every_s
            log.info("Locking (%s) after %.0f s: %s.", cause, lasted_s, event.reason)

    def _step(self, sign: Sign, now_s: float) -> None:
        before = self._screen
        if (before, sign) not in TRANSITIONS:
            return
        self._screen = TRANSITIONS[before, sign]
        match sign:
            case Sign.HELD:
                if before is not Screen.REQUESTED and now_s > self._cause_until_s:
                    self._cause = _DESKTOP
                self._rule.locked()
                self._audit.note("lock", cause=self._cause)
                self._noted, self._is_failing, self._cause_until_s = set(), False, now_s
            case Sign.FAILED:
                self._rule.locker_ended(now_s, worked=False)
                self._fail()
            case Sign.UNCONFIRMED:
                self._rule.locker_ended(self._signs.asked_s, worked=True)
                self._is_failing = False
                if self._note_once("lock_unconfirmed"):
                    log.warning("%s", self._signs.detail)
            case Sign.PASSWORD:
                self._unlocked_by_password(now_s)
            case Sign.CRASHED:
                self._rule.locker_ended(now_s, worked=False)
                self._audit.note("locker_crashed")
                self._faults.add("failed locks", self._signs.detail)
            case Sign.RELEASED:
                self._released(now_s)
            case Sign.LOST | Sign.LOGIN:  # a login need not have asked for a password
                self._rule.afresh(now_s, password=False)
                self._noted = set()
        if self._is_proving and sign in _OUTCOMES:
            self._is_proving = False
            is_certain = sign is not Sign.UNCONFIRMED
            self._proofs.answer(Proof(sign is Sign.HELD, self._signs.detail, is_certain))

    def _unlocked_by_password(self, now_s: float) -> None:
        """The one place where the password is known to have been given."""
        self._rule.afresh(now_s, password=True)
        self._releases = 0
        if self._policy.admits(self._expected):  # this desktop's password vouches for nobody else
            threading.Thread(target=self._tell_agent, name="gazeward-unlock", daemon=True).start()
        self._audit.note("unlock")
        log.info("The screen was unlocked.")

    def _tell_agent(self) -> None:
        """For `--keep-fresh`. The agent may be off, or on another computer."""
        with suppress(GazewardError, OSError):
            note_unlock(home=self._home)

    def _released(self, now_s: float) -> None:
        """A stranger is locked out again at once, in case the locker crashed.

        From the second time on there is a pause, or an owner who matches badly could never get in.
        """
        self._rule.afresh(now_s, password=False)
        self._releases += 1
        if self._releases > 1 and self._cause == Cause.STRANGER:
            self._rule.locker_ended(now_s, worked=True)
        self._audit.note("reopen")
        log.info("The lock has ended, and nothing says that the password ended it.")

    def _fail(self) -> None:
        self._is_failing = True
        self._faults.add("failed locks", self._signs.detail)
        if self._note_once("lock_failed"):
            warn_of_failure()

    def _note_once(self, what: str) -> bool:
        if is_new := what not in self._noted:
            self._noted.add(what)
            self._audit.note(what, cause=self._cause)
        return is_new

    def _prove(self, event: IdentityEvent, now_s: float) -> None:
        if self._screen is Screen.LOCKED:
            self._proofs.answer(Proof(False, "The lock takes the screen for locked already."))
        else:
            self._ask(event, _DOCTOR, 0.0, now_s)
            self._is_proving = True
