"""Who made which recording, whichever way a data set is laid out."""

from gazeward_trainer.datasets.discovery import discover
from gazeward_trainer.datasets.entry import Entry, same_recording

__all__ = ["Entry", "discover", "same_recording"]
