"""What `status` says of aged enrolments."""

from contextlib import suppress
from datetime import UTC, datetime

from gazeward_protocol import GazewardError, IdentityEvent
from gazeward_protocol.home import Home


def notices(event: IdentityEvent) -> list[str]:
    """For the event's user, or for everyone at a shared seat that names nobody."""
    if not (event.user or event.anyone):
        return []

    from gazeward_agent.enrolment.ageing import aged
    from gazeward_agent.store import Store

    found = []
    # The exit code must stay the state's. A store that cannot be read is for `doctor` to report.
    with suppress(GazewardError, OSError):
        store = Store(Home.locate())
        for name in [event.user] if event.user else store.names():
            with suppress(GazewardError, OSError):
                found.append(aged(store.describe(name), datetime.now(UTC)))
    return [" ".join(each) for each in found if each]
