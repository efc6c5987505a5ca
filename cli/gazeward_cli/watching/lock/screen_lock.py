"""Joins the rule to the desktop, the locker and the audit log."""

import logging
import os
import shlex
from collections.abc import Sequence

from gazeward_agent.lock.policy import LockPolicy
from gazeward_agent.lock.rule import LockRule
from gazeward_agent.logbook import AuditLog
from gazeward_cli.event_text import headline
from gazeward_cli.services.manager import display_of
from gazeward_cli.watching.desktop import NO_LOGIN, Logind
from gazeward_cli.watching.lock.locker import HELD_S, Ending, Locker
from gazeward_cli.watching.lock.proof import SIGN_WITHIN_S, Proof, ProofFiles
from gazeward_cli.watching.lock.snooze import current_snooze
from gazeward_cli.watching.lock.warning import warn
from gazeward_protocol.events import IdentityEvent
from gazeward_protocol.home import Home
from gazeward_protocol.tally import Tally

log = logging.getLogger(__name__)


class ScreenLock:
    def __init__(
        self, policy: LockPolicy, command: Sequence[str], logind: Logind, now_s: float
    ) -> None:
        self._policy, self._logind, self._home = policy, logind, Home.locate()
        self._rule = LockRule(policy, now_s)
        self._locker = Locker(self._home, command)
        self._faults = Tally(log)
        self._audit = AuditLog(self._home.logs, self._faults)
        self._proofs = ProofFiles(self._home)
        self._proving_s: float | None = None  # since when
        self._is_service = "NOTIFY_SOCKET" in os.environ
        self._login = logind.login  # as of the last event
        self._cause = "desktop"  # of the next lock that is seen
        # Where no unlock is seen, repeats make one entry until somebody has been verified.
        self._is_noted = self._is_repeat = False
        log.info("Will run %s %s.", shlex.join(command), policy)

    def __call__(self, event: IdentityEvent, now_s: float) -> None:
        ending = self._locker.poll(now_s)
        self._follow_desktop(ending, now_s)
        self._prove(event, ending, now_s)
        if self._is_service and self._login == NO_LOGIN:  # started by a login over SSH
            self._rule.afresh(now_s, password=False)
            return
        if self._policy.is_satisfied_by(event):
            self._is_repeat = False
        snooze = current_snooze(self._home)
        snoozed = snooze is not None and self._policy.admits(snooze.user)
        due = self._rule.see(event, now_s, snoozed=snoozed)
        if due and due.left_s:
            warn(due, event)
        elif due:
            self._lock(event, due.cause, due.lasted_s, now_s)

    def _follow_desktop(self, ending: Ending | None, now_s: float) -> None:
        before, login = self._login, self._logind.login
        self._login = login
        if (login and login.is_locked) or self._locker.is_holding:
            self._rule.locked()
            self._note_lock()
        elif ending is Ending.FAILED:  # which is no unlock, if it was holding the screen
            self._faults.add("failed locks", self._locker.fault)
            self._rule.locker_ended(now_s, worked=False)
            self._cause = "desktop"
        elif self._rule.is_locked:
            # Not a logout, nor a logind that has fallen silent
            is_told = bool(before and login and before.is_locked and before.id == login.id)
            password = is_told or ending is Ending.UNLOCKED
            self._rule.afresh(now_s, password=password, is_certain=is_told)
            if password:
                self._audit.note("unlock")
                self._is_noted = False
                log.info("The screen was unlocked.")
        elif ending:
            self._rule.locker_ended(now_s, worked=True)
            self._note_lock()
        elif before and login and before.id != login.id:
            self._rule.afresh(now_s, password=False)  # a login need not have asked for one
            self._is_noted = False

    def _lock(self, event: IdentityEvent, cause: str, lasted_s: float, now_s: float) -> None:
        # A service starts before the desktop has a display, and may outlive it.
        display = display_of(self._login) if self._is_service else {}
        self._locker.start(event, lasted_s, display | {"GAZEWARD_CAUSE": str(cause)}, now_s)
        self._is_noted &= self._is_repeat
        self._cause, self._is_repeat = str(cause), True
        log.info(
            "Locking (%s) after %.0f s: %s (%s).", cause, lasted_s, headline(event), event.reason
        )

    def _note_lock(self) -> None:
        if not self._is_noted:
            self._audit.note("lock", cause=self._cause)
        self._cause, self._is_noted = "desktop", True

    def _prove(self, event: IdentityEvent, ending: Ending | None, now_s: float) -> None:
        if self._proving_s is not None:
            if proof := self._proof(ending, now_s - self._proving_s):
                self._proofs.answer(proof)
                self._proving_s = None
        elif self._proofs.take_request():
            if self._rule.is_locked:
                self._proofs.answer(Proof(False, "The lock takes the screen for locked already."))
            else:
                self._lock(event, "doctor", 0.0, now_s)
                self._proving_s = now_s

    def _proof(self, ending: Ending | None, waited_s: float) -> Proof | None:
        ran = f"The lock ran {shlex.join(self._locker.command)}"
        if self._login and self._login.is_locked:
            return Proof(True, f"{ran}, and logind says that the screen locked.")
        if self._locker.is_holding:
            return Proof(True, f"{ran}, which held on for {HELD_S:g} s, as a locker does.")
        if ending is Ending.FAILED:
            return Proof(False, f"The locker failed: {self._locker.fault}.")
        if waited_s >= SIGN_WITHIN_S:
            return Proof(False, f"{ran}, but nothing says that the screen locked.")
        return None
