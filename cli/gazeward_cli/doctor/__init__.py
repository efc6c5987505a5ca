"""Checks a set-up. It listens to the bridge and the agent, and never contacts a tracker."""
