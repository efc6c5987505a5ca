"""Users' text as a terminal may show it."""


def printable(text: str) -> str:
    """With line breaks and control characters escaped, so that no name can forge a line."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
