"""A coverage-guided fuzzing target for the ASC reader.

    pip install atheris && python tests/bridge/fuzz_asc.py -max_total_time=300

The kernels run as plain Python here, which shows the fuzzer their branches and makes any index out
of bounds an error. test_asc.py runs the same check, compiled, on seeded inputs.
"""

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

SOUND = (
    b"MSG\t999 GAZE_COORDS 0.00 0.00 1679.00 1049.00\nSTART\t1000 \tLEFT\tRIGHT\tSAMPLES\tEVENTS\n"
    b"PRESCALER\t1\nSAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t2000.00\tTRACKING\tCR\tFILTER\t2\n"
    b"1000\t 512.1\t -3.5\t 900.0\t   .\t   .\t   0.0\t.....\nSBLINK R 1000\n"
    b"1000\t 512.3\t -3.4\t 900.0\t 500.0\t 1.0\t 800.0\t.C...\n"
    b"END\t1001 \tSAMPLES\tEVENTS\tRES\t  30.00\t  40.00\n"
)


def blocks_in(pieces):
    from gazeward_bridge.files import blocks_of
    from gazeward_bridge.files.asc import open_asc
    from gazeward_bridge.files.source import Remarks
    from gazeward_bridge.settings import BridgeSettings, FileSettings, ScreenSettings

    settings = BridgeSettings(ScreenSettings(474, 297, 550, 1680, 1050), FileSettings(units="px"))
    file = SimpleNamespace(lines=pieces.copy, settings=settings, remarks=Remarks())
    return list(blocks_of(open_asc(file), settings, file.remarks))


def check(text):
    """Any bytes are either refused with a GazewardError, or yield blocks fit to publish."""
    import numpy as np

    from gazeward_protocol.errors import GazewardError
    from gazeward_protocol.transport import wire

    with suppress(GazewardError):
        blocks = blocks_in([text.decode(errors="replace").encode()])  # as a file's lines come
        assert 0 < sum(map(len, blocks)) <= text.count(b"\n") + 1
        for block in blocks:
            stream = block.stream
            assert stream.eyes in ("L", "R", "LR")
            assert not wire.stream_fault(stream.stream_id, stream.rate_hz, stream.filter_level)
            assert (np.abs(block.time_ms) <= wire.MAX_TRACKER_MS).all()
            assert not np.isinf(block.gaze_deg).any()


if __name__ == "__main__":
    import logging

    import atheris

    os.environ["NUMBA_DISABLE_JIT"] = "1"
    logging.disable()
    with atheris.instrument_imports(include=["gazeward_bridge"]):
        import gazeward_bridge.files.asc  # noqa: F401
    with tempfile.TemporaryDirectory() as corpus:
        Path(corpus, "whole").write_bytes(SOUND)
        Path(corpus, "rows").write_bytes(b"10\t1.0\t2.0\t3.0\t...\n12\t.\t.\t0.0\t...\n")
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
