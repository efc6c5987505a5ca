"""Judging recordings on disk: verify, identify and score."""
