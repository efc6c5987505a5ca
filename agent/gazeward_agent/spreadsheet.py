"""Text that stays text when a CSV file is opened in a spreadsheet."""

_FORMULA_STARTS = ("=", "+", "-", "@")


def inert(text: str, prefix: str = "'") -> str:
    """For a path, give the prefix "./", with which it still leads to its file."""
    return prefix + text if text.lstrip().startswith(_FORMULA_STARTS) else text
