"""A coverage-guided fuzzing target for every decoder of the wire.

    pip install atheris && python tests/protocol/fuzz_wire.py -max_total_time=300

test_fuzz.py runs the same check on seeded inputs.
"""

import math
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from gazeward_protocol.errors import WireError
from gazeward_protocol.receiver import decode_block
from gazeward_protocol.transport import wire

sys.path.append(str(Path(__file__).parents[1]))
from support.peers import block, block_fields, event_fields

HEADER = {"v": 1, "run_id": "r", "seq": 1, "clock": "c", "sent_s": 1.0}
SOUND = [HEADER | block_fields(block(3)), HEADER | event_fields(time=1.0, state_since=1.0)]


def check(payload):
    """Any bytes are either refused with a WireError, or yield something safe to act on."""
    with suppress(WireError):
        assert math.isfinite(wire.decode_header(payload).sent_s)
    with suppress(WireError):
        wire.decode(payload, wire.Features)
    with suppress(WireError):
        event = wire.decode_event(payload)
        assert 0 <= event.valid_for_s <= 2
        assert event.user or event.state != "verified"
    with suppress(WireError):
        samples = decode_block(payload)
        assert 0 < len(samples) <= wire.MAX_BLOCK_SAMPLES
        assert 0 < samples.stream.rate_hz < math.inf
        assert np.isfinite(samples.time_ms).all()
        assert not np.isinf(samples.gaze_deg).any()


if __name__ == "__main__":
    import atheris

    for function in (check, decode_block, wire.decode_event, wire.decode_header, wire.stream_fault):
        atheris.instrument_func(function)
    with tempfile.TemporaryDirectory() as corpus:
        for number, message in enumerate(SOUND):
            Path(corpus, str(number)).write_bytes(msgspec.msgpack.encode(message))
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
