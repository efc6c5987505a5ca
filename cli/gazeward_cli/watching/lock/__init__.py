"""The screen lock at the desktop. `gazeward_agent.lock` says when it is due."""
