"""The screen as the lock knows it, in one table. A lock is only requested until it is confirmed."""

from enum import Enum, auto


class Screen(Enum):
    OPEN = auto()
    REQUESTED = auto()
    LOCKED = auto()
    UNKNOWN = auto()  # it may be either, so the lock goes on as if it were open


class Sign(Enum):
    ASKED = auto()  # the lock command was run
    HELD = auto()  # something confirms that the screen is locked
    FAILED = auto()  # the command failed or hangs, or a desktop that confirms its locks did not
    UNCONFIRMED = auto()  # the command ended well, and nothing more is known
    PASSWORD = auto()  # the lock ended in a way that takes the password
    CRASHED = auto()  # the locker that we started has died
    RELEASED = auto()  # the lock ended, by the password or by a crash
    LOST = auto()  # what confirmed the lock has fallen silent
    OWNER = auto()  # the owner is verified
    LOGIN = auto()  # a new login, or a change from a locked one to another


# A sign that has no row in a state changes nothing.
TRANSITIONS = {
    (Screen.OPEN, Sign.ASKED): Screen.REQUESTED,
    (Screen.OPEN, Sign.HELD): Screen.LOCKED,
    (Screen.OPEN, Sign.LOGIN): Screen.OPEN,
    (Screen.REQUESTED, Sign.HELD): Screen.LOCKED,
    (Screen.REQUESTED, Sign.FAILED): Screen.OPEN,
    (Screen.REQUESTED, Sign.UNCONFIRMED): Screen.UNKNOWN,
    (Screen.REQUESTED, Sign.LOGIN): Screen.OPEN,
    (Screen.LOCKED, Sign.PASSWORD): Screen.OPEN,
    (Screen.LOCKED, Sign.CRASHED): Screen.OPEN,
    (Screen.LOCKED, Sign.RELEASED): Screen.OPEN,
    (Screen.LOCKED, Sign.LOST): Screen.UNKNOWN,
    (Screen.LOCKED, Sign.LOGIN): Screen.OPEN,
    (Screen.UNKNOWN, Sign.ASKED): Screen.REQUESTED,
    (Screen.UNKNOWN, Sign.HELD): Screen.LOCKED,
    (Screen.UNKNOWN, Sign.OWNER): Screen.OPEN,
    (Screen.UNKNOWN, Sign.LOGIN): Screen.OPEN,
}
