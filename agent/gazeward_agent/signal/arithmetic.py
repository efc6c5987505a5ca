"""What kernels need of numpy, whose versions in numba take seconds to compile, or need scipy."""

from gazeward_agent.compiled import subroutine, summing
from gazeward_agent.signal.tables import Floats


@subroutine
def median(values: Floats, count: int) -> float:
    """Of the first `count`, which it sorts. There must be one, and no NaN."""
    for i in range(1, count):
        value, at = values[i], i
        while at and values[at - 1] > value:
            values[at] = values[at - 1]
            at -= 1
        values[at] = value
    middle: float = (values[(count - 1) // 2] + values[count // 2]) / 2
    return middle


@summing
def dot(a: Floats, b: Floats) -> float:
    """`b` may be the longer."""
    result = 0.0
    for i in range(len(a)):
        result += a[i] * b[i]
    return result
