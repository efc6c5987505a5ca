"""The one way in which the pipeline's kernels are compiled.

numba's cache misses an edit to a kernel that another file's kernel calls: after one, delete the
`.nbi` and `.nbc` files in `__pycache__`.

A first command waits for the compiler, so kernels keep to loops and `np.empty`. Each of numpy's
conveniences, such as a median or an assignment to a slice, costs a second or so.
"""

import logging
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

_P = ParamSpec("_P")
_R = TypeVar("_R")
# A wrapper for C would only take time to compile.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except (EOFError, pickle.UnpicklingError):  # cut short, as by a power cut: compile again
            self.flush()
            return None


class OnCompiling(event.Listener):  # type: ignore[misc]
    """Calls back as the first kernel that is not cached begins to compile."""

    def __init__(self, callback: Callable[[], object]) -> None:
        self._callbacks = [callback]

    def on_start(self, started: object) -> None:
        if self._callbacks:
            self._callbacks.pop()()

    def on_end(self, ended: object) -> None:
        pass


_NOTICE = "Compiling, which takes up to half a minute, once after an install or an upgrade."
event.register("numba:compile", OnCompiling(lambda: logging.getLogger(__name__).warning(_NOTICE)))


def kernel(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Compile on first call. numba caches beside the source, or else in the user's cache folder."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither is writable, which only makes each start slower
        compiled._cache = _Cache(function)  # as `enable_caching` does
    return cast(Callable[_P, _R], compiled)


def subroutine(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Compiled as part of the kernels that call it, which is quicker. Elsewhere it is Python."""
    return cast(Callable[_P, _R], register_jitable(**_OPTIONS)(function))


def summing(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """A subroutine that may add in any order, so that the processor adds many at once."""
    any_order = register_jitable(fastmath={"reassoc", "contract"}, **_OPTIONS)
    return cast(Callable[_P, _R], any_order(function))
