"""The names of all matchers. `matchers.plugins.find` imports one, so settings can stay light."""

from typing import Any, TypeVar

from gazeward_protocol.errors import GazewardError

_Matcher = TypeVar("_Matcher", bound=type[Any])

ENTRY_POINTS = "gazeward.matchers"
# The default is the first of these that a model has.
BUILT_IN = {
    "fused": "gazeward_agent.matchers.fused:FusedMatcher",
    "cemb": "gazeward_agent.matchers.cemb:CembMatcher",
    "cemp": "gazeward_agent.matchers.cemp:CempMatcher",
}
registered: dict[str, Any] = {}


class UnknownMatcherError(GazewardError, ValueError):
    """A ValueError too, so that a configuration's reader can say where the name stands."""


class PluginError(GazewardError):
    """A fault of somebody else's matcher, and of no recording."""


def register(matcher: _Matcher) -> _Matcher:
    """Make a matcher known to this program. It serves as a class's decorator."""
    if not hasattr(matcher, "name"):
        raise PluginError(f"The matcher {matcher.__name__} needs a `name`.")
    if matcher.name in BUILT_IN:
        raise PluginError(f"{matcher.name} is a built-in matcher: give yours another name.")
    registered[matcher.name] = matcher
    return matcher


def names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *registered, *installed()]))


def require(name: str) -> None:
    if name not in BUILT_IN and name not in names():
        raise UnknownMatcherError(f"There is no matcher {name!r}: pick among {', '.join(names())}")


def installed() -> dict[str, Any]:
    """The entry points of the matchers in other packages."""
    from importlib.metadata import entry_points  # slow to import

    return {each.name: each for each in entry_points(group=ENTRY_POINTS)}
