"""A name, and what is to become of any enrolment under it."""

from dataclasses import dataclass
from typing import Literal, get_args

from gazeward_agent.enrolment.doubts import Doubt, Kind
from gazeward_agent.store import Enrolment, Store, checked_name
from gazeward_agent.store.names import folded
from gazeward_protocol.errors import GazewardError

Mode = Literal["new", "add", "replace"]


@dataclass(frozen=True)
class Request:
    name: str
    replace: bool
    onto: Enrolment | None  # what is being added to
    doubts: list[Doubt]  # about the name alone
    keep_fresh: bool = False  # the person has consented to it

    @classmethod
    def checked(cls, store: Store, name: str, mode: Mode) -> "Request":
        """Refuse now whatever would be refused after the person has sat through it all."""
        if mode not in get_args(Mode):
            raise GazewardError(f"The mode is one of {', '.join(get_args(Mode))}, not {mode!r}.")
        name = checked_name(name)
        existing = store.load(name) if mode == "add" or name in store else None
        if existing and mode == "new":
            raise GazewardError(f"{name} is already enrolled: use --add or --replace.")
        replace = mode == "replace" and existing is not None
        doubts = [] if existing else namesakes(store, name)
        return cls(name, replace, existing if mode == "add" else None, doubts)


def namesakes(store: Store, name: str) -> list[Doubt]:
    """The enrolled whose names a person would take for this one."""
    return [
        Doubt(
            Kind.DUPLICATE,
            f"{other} is enrolled already, and {name} would be a second user. If they are one "
            f"person, use the name {other}.",
        )
        for other in store.names()
        if other != name and folded(other) == folded(name)
    ]
