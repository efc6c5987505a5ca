"""Publishes blocks of samples, or saves those that are published, until a signal comes."""

import logging
import math
import signal
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from types import FrameType

from gazeward_bridge.playback import paced
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.publisher import Publisher
from gazeward_protocol.receiver import SampleReceiver
from gazeward_protocol.samples import SampleBlock

log = logging.getLogger(__name__)

_STOP = (signal.SIGINT, signal.SIGTERM)
_SUSPEND = () if sys.platform == "win32" else (signal.SIGTSTP,)


def publish_live(blocks: Generator[SampleBlock, None, None], endpoint: str | None) -> None:
    """Claim the endpoint before the source starts, so that a second bridge leaves it alone."""
    with (
        _until_stopped(),
        # Suspended, a bridge that shares an experiment's connection would stall that too.
        _handling(_SUSPEND, signal.SIG_IGN),
        Publisher(endpoint) as publisher,
        closing(blocks),
    ):
        for block in blocks:
            publisher.send(block)


def publish_played(
    blocks: Iterable[SampleBlock], endpoint: str | None, *, speed: float, patience_s: float
) -> None:
    with _until_stopped(), Publisher(endpoint, lossless=True) as publisher:
        if not publisher.wait_for_subscriber(min(patience_s, 1.0)):
            log.info("Waiting for an agent; start one with: gazeward agent --allow-replay")
            if not publisher.wait_for_subscriber(max(patience_s - 1.0, 0.0)):
                log.warning("No agent is listening yet; playing all the same.")
        for block in paced(blocks, speed):
            publisher.send(block)


def save_published(endpoint: str | None, path: Path, seconds: float | None) -> None:
    from gazeward_bridge.recorder import record  # here, so that a live bridge loads no pyarrow

    signals: list[int] = []  # only noted: an exception inside a write would damage the file

    def received(receiver: SampleReceiver) -> Iterator[SampleBlock]:
        log.info("Waiting for samples from a bridge. Ctrl-C stops.")
        while not signals:
            if block := receiver.receive(0.1):
                yield block

    with (
        _handling(_STOP, lambda number, _: signals.append(number)),
        # A file verifies nobody now, so gaze that waited for a slow disk is as good as any.
        SampleReceiver(endpoint, max_age_s=math.inf) as receiver,
    ):
        record(received(receiver), path, seconds)
    if not path.exists():
        raise GazewardError("No samples came, so nothing was saved. Start a bridge first.")


@contextmanager
def _until_stopped() -> Iterator[None]:
    """Make SIGTERM raise as Ctrl-C does, so that the tracker is handed back."""
    with _handling(_STOP, signal.default_int_handler), suppress(KeyboardInterrupt):
        yield


@contextmanager
def _handling(
    numbers: Iterable[int], handler: Callable[[int, FrameType | None], object] | signal.Handlers
) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
