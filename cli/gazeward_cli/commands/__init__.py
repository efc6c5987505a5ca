"""One module for each command. They hold no logic, and import heavy packages only when run."""
