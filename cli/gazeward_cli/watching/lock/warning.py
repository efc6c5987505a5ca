"""The notification that comes before a lock."""

import logging
import math
import threading

from gazeward_agent.lock.policy import Cause
from gazeward_agent.lock.rule import Due
from gazeward_cli.watching.desktop import BusError, notify
from gazeward_protocol.events import IdentityEvent, Reason
from gazeward_protocol.reasons import explain

log = logging.getLogger(__name__)


def warn(due: Due, event: IdentityEvent) -> None:
    """In the background, since a desktop may take its time."""
    summary = f"The screen locks in {math.ceil(round(due.left_s, 1))} s"
    # Just after an unlock, the agent's word may still be on somebody else.
    is_stale = due.cause is Cause.UNSURE and event.reason in (Reason.MATCH, Reason.MISMATCH)
    body = str(explain(Reason.GATHERING if is_stale else event.reason))
    log.info("%s. %s", summary, body)

    def send() -> None:
        try:
            notify(summary, body, due.left_s)
        except BusError as error:
            log.warning("The desktop did not show that warning (%s).", error)

    threading.Thread(target=send, daemon=True).start()
