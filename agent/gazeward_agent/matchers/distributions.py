"""Compares two sorted samples by a statistic, as a similarity from 0 to 1."""

from typing import Literal

import numpy as np

from gazeward_agent.signal.tables import Floats
from gazeward_protocol.compiled import kernel, subroutine

Statistic = Literal["ks", "cvm"]

_STRIDE, _BLOCK = 14, 8  # only speed depends on these


@subroutine
def kolmogorov_smirnov(a: Floats, b: Floats) -> float:
    """D, the widest gap between the two empirical distribution functions."""
    return _widest_lead(b, a, _widest_lead(a, b, _rough_gap(a, b))) / (len(a) * len(b))


@subroutine
def _at(values: Floats, index: int) -> float:
    """`values[index]`. An unsigned index spares numba's test for one from the end."""
    return float(values[np.uint64(index)])


@subroutine
def _rough_gap(a: Floats, b: Floats) -> int:
    """A lower bound on the widest gap, in units of 1/nm, from a merge of every few values."""
    n, m = len(a), len(b)
    i, j, gap = 0, 0, 0
    while i < n and j < m:
        x, y = _at(a, i), _at(b, j)
        gap = max(gap, ((i + 1) * m - j * n) * (x < y), ((j + 1) * n - i * m) * (y < x))
        i += _STRIDE * (x <= y)
        j += _STRIDE * (not x < y)
    return gap


@subroutine
def _widest_lead(a: Floats, b: Floats, best: int) -> int:
    """How far a's distribution function gets above b's, in units of 1/nm; at least `best`.

    A merge would branch unpredictably at every value. This asks only whether `best` can be beaten,
    which takes one look at `b`, and rules out most blocks of `a` at once.
    """
    n, m = len(a), len(b)
    per_n = 1 / n
    for start in range(best // m, n, _BLOCK):
        stop = min(start + _BLOCK, n)
        if _at(b, int((stop * m - best - 0.5) * per_n)) <= _at(a, start):
            continue
        for i in range(stop - 1, start - 1, -1):
            room = (i + 1) * m - best
            if room <= 0:
                break
            below = int((room - 0.5) * per_n)  # the most values up to a[i] that b may have
            if _at(b, below) > _at(a, i):
                while below > 0 and _at(b, below - 1) > _at(a, i):
                    below -= 1
                best = (i + 1) * m - below * n
    return best


@subroutine
def cramer_von_mises(a: Floats, b: Floats) -> float:
    """The mean squared gap between the distribution functions over the pooled values.

    Anderson's T is this times nm/(n+m), a factor that grows with the window and not with likeness.
    """
    n, m = len(a), len(b)
    i, j, total = 0, 0, 0.0
    while i < n or j < m:
        before = i + j
        value = a[i] if j == m or (i < n and a[i] < b[j]) else b[j]
        while i < n and not a[i] > value:
            i += 1
        while j < m and not b[j] > value:
            j += 1
        total += (i + j - before) * float(i * m - j * n) ** 2
    return total / ((n + m) * float(n * m) ** 2)


@kernel
def compare_rows(a: Floats, b: Floats, is_ks: bool, out: Floats) -> None:
    """Write the similarity of each pair of sorted, non-empty rows, by either statistic."""
    for row in range(len(a)):
        if is_ks:
            out[row] = 1 - kolmogorov_smirnov(a[row], b[row])
        else:
            out[row] = 1 - np.sqrt(cramer_von_mises(a[row], b[row]))
