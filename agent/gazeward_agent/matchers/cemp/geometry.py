"""How much ground a set of fixations covers. Points are (x, y) rows in degrees."""

import numpy as np

from gazeward_agent.compiled import kernel
from gazeward_agent.signal.tables import Floats

REGION_RADIUS_DEG = 2.0


def hull_area_deg2(points: Floats) -> float:
    """The area of the convex hull: zero for points on a line, where Qhull would fail."""
    ordered = points[np.lexsort((points[:, 1], points[:, 0]))]
    return _area_under_chain(ordered) + _area_under_chain(ordered[::-1].copy())


@kernel
def _area_under_chain(ordered: Floats) -> float:
    """One half of Andrew's monotone chain, and its terms of the shoelace formula."""
    x, y = np.empty(len(ordered)), np.empty(len(ordered))
    n = 0
    for i in range(len(ordered)):
        px, py = ordered[i, 0], ordered[i, 1]
        while n >= 2:
            if (x[n - 1] - x[n - 2]) * (py - y[n - 2]) > (y[n - 1] - y[n - 2]) * (px - x[n - 2]):
                break
            n -= 1
        x[n], y[n] = px, py
        n += 1
    area = 0.0
    for i in range(n - 1):
        area += (x[i] * y[i + 1] - x[i + 1] * y[i]) / 2
    return area


@kernel
def count_regions(points: Floats) -> int:
    """Leader clustering: a fixation far from every region's first fixation founds a new region."""
    leaders = np.empty(len(points), np.int64)
    count = 0
    for i in range(len(points)):
        for j in leaders[:count]:
            dx, dy = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
            if dx**2 + dy**2 <= REGION_RADIUS_DEG**2:
                break
        else:
            leaders[count] = i
            count += 1
    return count
