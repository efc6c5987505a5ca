"""The seat's history, as people ask for it and read it."""
