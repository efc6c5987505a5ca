"""Imports a matcher by its name. Somebody else's is wrapped, so that its faults name it."""

import inspect
import pkgutil
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from gazeward_agent import registry
from gazeward_agent.matchers.base import Matcher
from gazeward_agent.model import Fitted
from gazeward_agent.registry import PluginError
from gazeward_agent.signal.tables import EVENTS, STEPS

# Is given a method's result and its arguments, and returns the result as the pipeline takes it.
_Check = Callable[..., Any]


def find(name: str) -> type[Matcher]:
    """A plug-in is imported only here, so a broken one troubles nobody who does not ask for it."""
    registry.require(name)
    if name in registry.BUILT_IN:
        built_in: type[Matcher] = pkgutil.resolve_name(registry.BUILT_IN[name])
        return built_in
    if name in registry.registered:
        return _guarded(name, registry.registered[name])
    entry = registry.installed()[name]
    try:
        kind = entry.load()
    except (Exception, SystemExit) as error:
        raise PluginError(
            f"The matcher {name} cannot be imported from {entry.value}: {error!r}"
        ) from error
    return _guarded(name, kind)


def _guarded(name: str, kind: object) -> type[Matcher]:
    """A subclass that checks each method's result, and raises only PluginError."""
    if name in ("learned", EVENTS, STEPS):
        raise PluginError(f"gazeward uses the name {name} itself: give your matcher another.")
    if not (isinstance(kind, type) and issubclass(kind, Matcher)):
        raise PluginError(f"The matcher {name} is not a subclass of Matcher.")
    if getattr(kind, "name", None) != name:
        raise PluginError(f"The matcher {name} must say `name = {name!r}`, like its entry point.")
    if inspect.isabstract(kind):
        raise PluginError(
            f"The matcher {name} lacks {', '.join(sorted(kind.__abstractmethods__))}."
        )
    own = _methods(name, kind, _CHECKS)
    own["fit"] = staticmethod(_guard(name, "fit", kind.fit, _fitted))
    if kind.extractor:
        checks = {"__init__": _anything, "push": _rows}
        own["extractor"] = type(
            "Guarded", (kind.extractor,), _methods(name, kind.extractor, checks)
        )
    return type(kind.__name__, (kind,), own)


def _methods(name: str, kind: type, checks: dict[str, _Check]) -> dict[str, Any]:
    def inherited(method: str) -> Callable[..., Any]:  # whether or not it is a static one
        return lambda self, *given: inspect.getattr_static(kind, method).__get__(self, kind)(*given)

    return {
        method: _guard(name, method, inherited(method), each) for method, each in checks.items()
    }


def _guard(name: str, method: str, call: Callable[..., Any], check: _Check) -> Callable[..., Any]:
    def checked(*arguments: Any) -> Any:
        try:
            result = call(*arguments)
        except PluginError:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            theirs = next((each for each in frames if each.filename != __file__), None)
            where = f" ({theirs.filename}, line {theirs.lineno})" if theirs else ""
            raise PluginError(
                f"The matcher {name} failed in `{method}`{where}: {error!r}"
            ) from error
        try:
            return check(result, *arguments)
        except (TypeError, ValueError) as error:
            raise PluginError(
                f"The matcher {name} gave a wrong result in `{method}`: {error}"
            ) from None

    return checked


def _anything(result: object, *_: object) -> object:
    return result


def _fitted(result: object, *_: object) -> Fitted:
    if not isinstance(result, Fitted):
        raise TypeError(f"return a Fitted, not {type(result).__name__}.")
    return result


def _rows(result: Any, *_: object) -> object:
    rows = np.asarray(result, np.float64)
    if rows.ndim != 2 or not rows.shape[1]:
        raise ValueError(f"return a table with the time in column 0, not the shape {rows.shape}.")
    return rows


def _template(result: object, *_: object) -> object:
    if not isinstance(result, dict):
        raise TypeError(f"return a dict of arrays, not {type(result).__name__}.")
    if "amount" in result:
        raise ValueError("gazeward uses the key 'amount', so give yours another.")
    return {key: np.asarray(values, np.float64) for key, values in result.items()}


def _scores(result: Any, _self: object, _probe: object, templates: list[object]) -> object:
    scores = np.asarray(result, np.float64)
    if scores.shape != (len(templates),):
        raise ValueError(
            f"return a score for each template: the shape ({len(templates)},), not {scores.shape}."
        )
    if np.isinf(scores).any():
        raise ValueError("return finite scores, or NaN for no opinion.")
    return scores


_CHECKS: dict[str, _Check] = {
    "__init__": _anything,
    "encode": _rows,
    "template": _template,
    "compare": _scores,
    "measures": _anything,
    "continuity": _anything,
}
