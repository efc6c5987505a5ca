"""The one way in which the pipeline's kernels are compiled.

numba's cache misses an edit to a kernel that another file's kernel calls: after one, delete the
`.nbi` and `.nbc` files in `__pycache__`.
"""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

_P = ParamSpec("_P")
_R = TypeVar("_R")


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except (EOFError, pickle.UnpicklingError):  # cut short, as by a power cut: compile again
            self.flush()
            return None


def kernel(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Compile on first call. numba caches beside the source, or else in the user's cache folder."""
    compiled = numba.njit(error_model="numpy")(function)
    with suppress(RuntimeError):  # neither is writable, which only makes each start slower
        compiled._cache = _Cache(function)  # as `enable_caching` does
    return cast(Callable[_P, _R], compiled)
