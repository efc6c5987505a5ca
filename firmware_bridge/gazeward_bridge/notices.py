"""Progress messages from a loop that polls."""

import logging


class Notices:
    """Logs a message only when it differs from the one before."""

    def __init__(self, log: logging.Logger) -> None:
        self._log, self._last = log, ""

    def say(self, message: str) -> None:
        if message != self._last:
            self._log.info("%s", message)
        self._last = message
