"""An evaluation as text, as a page, and as files for other tools."""
