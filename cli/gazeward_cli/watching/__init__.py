"""Following the agent: to a terminal, to a command, and to an MQTT broker."""
