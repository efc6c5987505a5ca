"""The operator's choices for the daemon."""

import msgspec


class AgentSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    user: str | None = None  # whom to verify from the start
    allow_replay: bool = False  # whether recorded and simulated gaze can be verified
