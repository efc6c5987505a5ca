"""What the lock tells whoever is at the screen."""

import logging
import math

from gazeward_agent.lock.policy import Cause
from gazeward_agent.lock.rule import WARNING_S, Due
from gazeward_cli.watching.notifications import notify
from gazeward_protocol.events import IdentityEvent, Reason
from gazeward_protocol.reasons import explain

log = logging.getLogger(__name__)


def warn(due: Due, event: IdentityEvent) -> None:
    summary = f"The screen locks in {math.ceil(round(due.left_s, 1))} s"
    # Just after an unlock, the agent's word may still be on somebody else.
    is_stale = due.cause is Cause.UNSURE and event.reason in (Reason.MATCH, Reason.MISMATCH)
    body = str(explain(Reason.GATHERING if is_stale else event.reason))
    log.info("%s. %s", summary, body)
    notify(summary, body, due.left_s)


def warn_of_failure() -> None:
    notify("The screen did not lock", "Run `gazeward doctor --lock` to see why.", WARNING_S)
