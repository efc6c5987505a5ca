"""Decorators that compile loops with numba, for the agent and the bridge. Apps never import this.

The first kernel that is not cached has all of them compiled, so that users wait only once. That
happens in other processes, since the compiler's 200 MB would stay for the life of this one.

Kernels keep to loops and `np.empty`, because each of numpy's conveniences takes a second or so to
compile. numba's cache misses an edit to a subroutine that is in another file than its kernel:
after one, delete the `.nbi` and `.nbc` files in `__pycache__`.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from llvmlite.binding import add_symbol
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import _nrt_python
from numba.extending import register_jitable

from gazeward_protocol.home import require_writable

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}  # a wrapper for C is never needed
_WARMED = "gazeward_agent", "gazeward_bridge"  # whose kernels these programs compile between them
_WARMERS = (
    ("gazeward_agent.warming", "matchers"),
    ("gazeward_agent.warming", "guard"),
    ("gazeward_bridge.files.scanning",),
)
_IS_WARMER = "GAZEWARD_COMPILER"  # in their environment
_NOTICE = "Compiling, which takes up to half a minute, once after an install or an upgrade."

compiling = threading.Event()  # set while this process waits for the compiler
_delegated = threading.Event()  # once it is set, this process compiles what it lacks by itself

for _name, _address in _nrt_python.c_helpers.items():  # all that cached code needs of the compiler
    add_symbol(_name if _name.startswith("_") else f"NRT_{_name}", _address)


def kernel(function: _Function) -> _Function:
    """A compiled function that Python calls. It is cached beside the source, or for the user."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither is writable, which only makes each start slower
        compiled._cache = _Cache(function)  # as `enable_caching` does
    return cast(_Function, compiled)


def subroutine(function: _Function) -> _Function:
    """Part of the kernels that call it, and plain Python elsewhere. It may not make an array.

    numba then counts no references to arrays, which would take longer than most short loops.
    """
    return cast(_Function, register_jitable(_nrt=False, forceinline=True, **_OPTIONS)(function))


def allocating(function: _Function) -> _Function:
    """A subroutine that makes or returns arrays."""
    return cast(_Function, register_jitable(**_OPTIONS)(function))


def summing(function: _Function) -> _Function:
    """A subroutine that may add in any order, so that the processor adds many numbers at once."""
    any_order = register_jitable(_nrt=False, fastmath={"reassoc", "contract"}, **_OPTIONS)
    return cast(_Function, any_order(function))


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
        """Unlike numba's own method, this does not start its compiler, which takes 45 MB."""
        found = self._read(signature, context)
        is_warmed = self._py_func.__module__.startswith(_WARMED) and _IS_WARMER not in os.environ
        if found or _delegated.is_set() or not is_warmed:
            return found
        _delegated.set()
        compiling.set()
        try:
            # The lock keeps each of a command's workers from compiling the same.
            with suppress(OSError), FileLock(Path(self.cache_path, "compiling.lock")):
                if not (found := self._read(signature, context)):
                    _compile_everything()
        finally:
            compiling.clear()
        return found or self._read(signature, context)

    def _read(self, signature: object, context: object) -> object:
        try:
            return self._load_overload(signature, context)
        except (EOFError, pickle.UnpicklingError, OSError):  # as after a power cut: compile again
            with suppress(OSError):
                self.flush()
        return None

    def save_overload(self, signature: object, result: object) -> None:
        with suppress(OSError):  # a full disk only makes the next start slower
            super().save_overload(signature, result)


def _compile_everything() -> None:
    logging.getLogger(__name__).warning(_NOTICE)
    with ExitStack() as stack:
        processes, environment = [], os.environ | {_IS_WARMER: "1"}
        for program in _WARMERS:  # all at once, and out of Ctrl-C's reach
            command = [sys.executable, "-P", "-Wignore", "-m", *program]
            process = subprocess.Popen(command, env=environment, start_new_session=True)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)  # if we are stopped meanwhile
        for process in processes:
            process.wait()
