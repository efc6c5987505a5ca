"""Files as streams to publish."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from gazeward_bridge.files import read_blocks
from gazeward_bridge.playback import joined
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock, StreamInfo

log = logging.getLogger(__name__)


def replay(paths: Sequence[Path], settings: BridgeSettings, *, join: bool) -> Iterator[SampleBlock]:
    """Each file as a stream, or all as one. A file that cannot play is refused before any does."""
    streams = [next(read_blocks(path, settings)).stream for path in paths]
    if join:
        for path, stream in zip(paths, streams, strict=True):
            if (stream.rate_hz, stream.eyes) != (streams[0].rate_hz, streams[0].eyes):
                raise GazewardError(
                    f"{path} ({_describe(stream)}) cannot continue {paths[0]} "
                    f"({_describe(streams[0])}); replay them without --join"
                )

    def announced(path: Path) -> Iterator[SampleBlock]:
        log.info("Replaying %s", path)
        yield from read_blocks(path, settings)

    if join:
        return joined(map(announced, paths))
    return (block for path in paths for block in announced(path))


def _describe(stream: StreamInfo) -> str:
    return f"{stream.rate_hz:g} Hz, eyes {stream.eyes}"
