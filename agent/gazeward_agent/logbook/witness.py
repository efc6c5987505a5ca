"""What the agent logs of its events: each change, and signs of life between them."""

from gazeward_agent.logbook.audit import AuditLog
from gazeward_protocol.events import MAX_LEASE_S, IdentityEvent, State

ALIVE_S = 30.0


class Witness:
    def __init__(self, audit: AuditLog) -> None:
        self._audit = audit
        self._last: IdentityEvent | None = None
        self._sitting: str | None = None  # the latest that was not null
        self._noted_time = 0.0

    def see(self, event: IdentityEvent) -> None:
        last, self._last = self._last, event
        silent_s = event.time - last.time if last and last.state is not State.OFFLINE else 0.0
        # The machine slept, the agent was held up, or the time of day was set.
        if paused := abs(silent_s) > MAX_LEASE_S:
            self._audit.note("pause", seconds=round(silent_s, 3))
        if event.sitting not in (None, self._sitting):
            self._sitting = event.sitting
            self._audit.note("sitting", sitting=event.sitting)
        is_due = paused or event.time - self._noted_time >= ALIVE_S
        if last is None or _standing(last) != _standing(event):
            self._note("state", event)
        elif is_due and event.state is not State.OFFLINE:  # which is as good as no agent
            self._note("alive", event)

    def _note(self, what: str, event: IdentityEvent) -> None:
        self._noted_time = event.time
        self._audit.note(what, **_standing(event))


def _standing(event: IdentityEvent) -> dict[str, object]:
    return {
        "user": event.user,
        "state": event.state,
        "reason": event.reason,
        "source": event.source,
    }
