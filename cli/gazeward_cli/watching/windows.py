"""The two calls of Windows' API that the lock needs."""

import ctypes
import sys

assert sys.platform == "win32"

_THIS_SESSION = -1
_SESSION_INFO_EX = 25
_LOCKED = 0
_WARNING_ICON, _TOPMOST = 0x30, 0x40000


class _SessionInfo(ctypes.Structure):
    """The start of WTSINFOEXW, whose union is aligned to 8 bytes."""

    _fields_ = (
        ("level", ctypes.c_uint32),
        ("padding", ctypes.c_uint32),
        ("id", ctypes.c_uint32),
        ("state", ctypes.c_int32),
        ("flags", ctypes.c_int32),
    )


def session() -> tuple[str, bool]:
    """This session's id, and whether it is locked."""
    library = ctypes.WinDLL("wtsapi32", use_last_error=True)
    answer, size = ctypes.POINTER(_SessionInfo)(), ctypes.c_uint32()
    if not library.WTSQuerySessionInformationW(
        None, _THIS_SESSION, _SESSION_INFO_EX, ctypes.byref(answer), ctypes.byref(size)
    ):
        raise ctypes.WinError(ctypes.get_last_error())
    try:
        if size.value < ctypes.sizeof(_SessionInfo) or answer.contents.level != 1:
            raise OSError("the session is described in an unknown form")
        return str(answer.contents.id), answer.contents.flags == _LOCKED
    finally:
        library.WTSFreeMemory(answer)


def show_on_top(title: str, text: str, shown_s: float) -> None:
    """A box that closes by itself. A notification would be held back during an experiment."""
    library = ctypes.WinDLL("user32", use_last_error=True)
    style, shown_ms = _WARNING_ICON | _TOPMOST, round(1000 * shown_s)
    if not library.MessageBoxTimeoutW(None, text, title, style, 0, shown_ms):
        raise ctypes.WinError(ctypes.get_last_error())
