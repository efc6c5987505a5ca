"""Users' text as a terminal may show it."""

import logging


def printable(text: object) -> str:
    """With line breaks and control characters escaped, so that no name can forge a line."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(text))


def printable_lines(text: object) -> str:
    """The same, for a message that has line breaks of its own."""
    return "\n".join(map(printable, str(text).split("\n")))


class PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable_lines(super().format(record))
