"""Who may be enrolled, on what gaze, and under which name."""
