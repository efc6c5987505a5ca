"""The bridge, the agent, the lock and the forwarder as systemd user services."""

NAMES = ("bridge", "agent", "mqtt", "lock")
