"""What earlier releases stored. None of it is ever regenerated."""

from pathlib import Path

STORED = Path(__file__).parents[1] / "stored"
