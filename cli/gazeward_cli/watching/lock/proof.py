"""`doctor --lock` has the running lock do its work, in its own environment and sandbox."""

import time
from contextlib import suppress

import msgspec

from gazeward_cli.watching.lock.runtime import runtime_file
from gazeward_cli.watching.lock.signs import SIGN_WITHIN_S
from gazeward_protocol.home import Home, write_private
from gazeward_protocol.transport import clock

_PATIENCE_S = SIGN_WITHIN_S + 7.0


class Proof(msgspec.Struct, frozen=True):
    has_locked: bool
    detail: str
    is_certain: bool = True  # False: the command ended well, and nothing says what it did


class ProofFiles:
    def __init__(self, home: Home) -> None:
        self._request = runtime_file(home, "proof-request")
        self._answer = runtime_file(home, "proof.json")

    def ask(self) -> Proof | None:
        """None if no lock answers."""
        self._answer.unlink(missing_ok=True)
        self._request.touch(0o600)
        deadline_s = clock.steady_s() + _PATIENCE_S
        try:
            while clock.steady_s() < deadline_s:
                with suppress(FileNotFoundError):
                    return msgspec.json.decode(self._answer.read_bytes(), type=Proof)
                time.sleep(0.1)
        finally:
            self._request.unlink(missing_ok=True)
        return None

    def take_request(self) -> bool:
        with suppress(OSError):
            self._request.unlink()
            return True
        return False

    def answer(self, proof: Proof) -> None:
        with suppress(OSError):  # doctor then reports that no answer came
            write_private(self._answer, msgspec.json.encode(proof))
