"""How often a data set's people can be told from their gaze, even after the usual remedies."""
