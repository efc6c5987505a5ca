"""Users' text and events as a terminal may show them."""

import logging

from gazeward_protocol.events import IdentityEvent, Source


def printable(text: object) -> str:
    """With line breaks and control characters escaped, so that no name can forge a line."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text))


def printable_lines(text: object) -> str:
    """The same, for a message that has line breaks of its own."""
    return "\n".join(map(printable, str(text).split("\n")))


class PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable_lines(super().format(record))


def headline(event: IdentityEvent) -> str:
    """The state and whom it is about. Gaze that is not live always says so."""
    user = f" {event.user}" if event.user else ""
    source = "" if event.source in (None, Source.LIVE) else f" [{event.source}]"
    return f"{event.state}{user}{source}"
