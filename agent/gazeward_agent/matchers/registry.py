"""Every matcher, by its name. It imports none until asked, so that settings stay light."""

import pkgutil
from typing import TYPE_CHECKING, TypeVar

from gazeward_protocol.errors import GazewardError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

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
    return list(dict.fromkeys([*BUILT_IN, *registered, *_installed()]))


def require(name: str) -> None:
    if name not in BUILT_IN and name not in names():
        raise UnknownMatcherError(f"There is no matcher {name!r}: pick among {', '.join(names())}")


def find(name: str) -> "type[Matcher]":
    """A plug-in is imported only here, so a broken one troubles nobody who does not ask for it."""
    require(name)
    if name in BUILT_IN:
        built_in: type[Matcher] = pkgutil.resolve_name(BUILT_IN[name])
        return built_in
    from gazeward_agent.matchers.plugins import guarded

    return guarded(name, registered.get(name) or _load(_installed()[name]))


def _load(entry: "EntryPoint") -> object:
    try:
        return entry.load()
    except (Exception, SystemExit) as error:
        raise PluginError(
            f"The matcher {entry.name} cannot be imported from {entry.value}: {error!r}"
        ) from error


def _installed() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points  # slow to import

    return {each.name: each for each in entry_points(group=ENTRY_POINTS)}
