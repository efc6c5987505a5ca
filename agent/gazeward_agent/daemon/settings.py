"""The operator's choices for the daemon."""

import unicodedata

import msgspec

from gazeward_protocol.choice import Choice


class AgentSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    user: str | None = None  # whom to verify, until `expect` chooses otherwise
    anyone: bool = False  # or whichever enrolled person is there
    allow_replay: bool = False  # whether recorded and simulated gaze can be verified

    def __post_init__(self) -> None:
        if self.anyone and self.user is not None:
            raise ValueError("set either user or anyone")

    @property
    def choice(self) -> Choice:
        return Choice(self.user and unicodedata.normalize("NFC", self.user), self.anyone)
