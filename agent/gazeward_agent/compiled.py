"""The one way in which the core's kernels are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

_P = ParamSpec("_P")
_R = TypeVar("_R")


def kernel(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Compile on first call. numba caches beside the source, or else in the user's cache folder."""
    return cast(Callable[_P, _R], numba.njit(cache=True, error_model="numpy")(function))
