"""Reading files for an enrolment or a calibration, which keep only the start of a long one."""

import logging
from collections.abc import Sequence
from pathlib import Path

from gazeward_agent.store.archive import MAX_RECORDINGS
from gazeward_bridge.files import read_blocks
from gazeward_bridge.settings import BridgeSettings
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.samples import SampleBlock, concatenate

log = logging.getLogger(__name__)

# More adds little to a template, and all of it would be kept as biometric data.
MAX_FILE_S = 600.0


def read_openings(
    paths: Sequence[Path], settings: BridgeSettings, limit_s: float = MAX_FILE_S
) -> dict[str, SampleBlock]:
    """The first `limit_s` of each file's samples, under the file's name."""
    if len(paths) > MAX_RECORDINGS:
        raise GazewardError(f"That is {len(paths)} recordings: give at most {MAX_RECORDINGS}.")
    return {str(path): _opening(path, settings, limit_s) for path in paths}


def _opening(path: Path, settings: BridgeSettings, limit_s: float) -> SampleBlock:
    blocks, samples = [], 0
    for block in read_blocks(path, settings):
        blocks.append(block)
        samples += len(block)
        if samples > (limit := round(limit_s * block.stream.rate_hz)):
            log.info("Using the first %.0f minutes of %s.", limit_s / 60, path)
            return concatenate(blocks)[:limit]
    return concatenate(blocks)
