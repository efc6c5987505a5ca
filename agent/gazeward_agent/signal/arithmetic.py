"""A median and a dot product for kernels. numba's own compile slowly, or need scipy."""

import numpy as np

from gazeward_agent.signal.tables import Floats
from gazeward_protocol.compiled import subroutine, summing


@subroutine
def median(values: Floats) -> float:
    """The median of a few values, none of them NaN. Ranking them all is quicker than sorting."""
    count, lower, upper = len(values), -np.inf, -np.inf
    for i in range(count):
        value, rank = values[i], 0
        for j in range(count):
            rank += values[j] < value
        lower = max(lower, value if rank <= (count - 1) // 2 else -np.inf)
        upper = max(upper, value if rank <= count // 2 else -np.inf)
    return (lower + upper) / 2


@summing
def dot(a: Floats, b: Floats) -> float:
    """The dot product of `a` with the start of `b`."""
    result = 0.0
    for i in range(len(a)):
        result += a[i] * b[i]
    return result


@subroutine
def copy_into(target: Floats, values: Floats) -> None:
    """`target[: len(values)] = values`, several times as quick as numba does that."""
    for i in range(len(values)):
        target[i] = values[i]
