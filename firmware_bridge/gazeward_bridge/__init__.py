"""Everything that yields gaze samples: trackers, files and the simulator."""
