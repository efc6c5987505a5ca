"""The [mqtt] section of the configuration."""

import msgspec


class MqttSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    host: str | None = None  # None: no broker
