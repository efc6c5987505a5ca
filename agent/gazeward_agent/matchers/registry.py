"""Every matcher, by its name. It imports none until asked, so that settings stay light."""

import pkgutil
from typing import TYPE_CHECKING, TypeVar

from gazeward_protocol.errors import GazewardError

if TYPE_CHECKING:
    from gazeward_agent.matchers.base import Matcher

_Matcher = TypeVar("_Matcher", bound="type[Matcher]")

ENTRY_POINTS = "gazeward.matchers"
# The default is the first of these that a model has.
BUILT_IN = {
    "fused": "gazeward_agent.matchers.fused:FusedMatcher",
    "cemb": "gazeward_agent.matchers.cemb:CembMatcher",
    "cemp": "gazeward_agent.matchers.cemp:CempMatcher",
}
registered: dict[str, "type[Matcher]"] = {}


class UnknownMatcherError(GazewardError, ValueError):
    """A ValueError too, so that a configuration's reader can say where the name stands."""


def register(matcher: _Matcher) -> _Matcher:
    """Make a matcher known to this program. It serves as a class's decorator."""
    if matcher.name in BUILT_IN:
        raise GazewardError(f"{matcher.name} is a built-in matcher: give yours another name.")
    registered[matcher.name] = matcher
    return matcher


def names() -> list[str]:
    return list(BUILT_IN | registered | _installed())


def require(name: str) -> None:
    if name not in BUILT_IN and name not in names():
        raise UnknownMatcherError(f"There is no matcher {name!r}: pick among {', '.join(names())}")


def find(name: str) -> "type[Matcher]":
    require(name)
    if name in registered:
        return registered[name]
    matcher: type[Matcher] = pkgutil.resolve_name(BUILT_IN.get(name) or _installed()[name])
    if matcher.name != name:
        raise GazewardError(f"The entry point {name} leads to a matcher named {matcher.name}.")
    return matcher


def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points  # slow to import

    return {each.name: each.value for each in entry_points(group=ENTRY_POINTS)}
