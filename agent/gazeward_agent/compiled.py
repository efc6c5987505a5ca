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
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.extending import register_jitable

from gazeward_protocol.home import require_writable

_P = ParamSpec("_P")
_R = TypeVar("_R")
# A wrapper for C would only take time to compile.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _ProbingOnce:
    """numba's own probe uses tempfile, which on Windows never gives up on a read-only folder."""

    get_cache_path: Callable[[], str]

    def ensure_cache_path(self) -> None:
        folder = Path(self.get_cache_path())
        folder.mkdir(parents=True, exist_ok=True)
        require_writable(folder)


class _Storage(CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = tuple(
        type(each.__name__, (_ProbingOnce, each), {})
        for each in CompileResultCacheImpl._locator_classes
    )


class _Cache(FunctionCache):  # type: ignore[misc]
    _impl_class = _Storage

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
