"""The one way in which the core's kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar, cast

import numba

_P = ParamSpec("_P")
_R = TypeVar("_R")


def kernel(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Compile on first call. numba caches beside the source, or else in the user's cache folder."""
    compiled = numba.njit(error_model="numpy")(function)
    with suppress(RuntimeError):  # neither is writable, which only makes each start slower
        compiled.enable_caching()
    return cast(Callable[_P, _R], compiled)
