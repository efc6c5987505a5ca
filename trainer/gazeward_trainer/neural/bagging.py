"""Drawing bags of saccades as tasks would: each bag favours some sizes and directions."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gazeward_agent.matchers.learned.waveforms import GRID_MS, MOVING, POINTS, VELOCITY

_CANDIDATES = 48  # for each bag
_SIZE_TASTE_SD, _DIRECTION_TASTE_SD = 0.42, 0.3


class Bagger:
    """`rows` holds the recordings one after another, and `lengths` how many rows each has."""

    def __init__(self, rows: Tensor, lengths: NDArray[np.intp]) -> None:
        self._rows = rows
        self._counts, self._firsts = torch.tensor(lengths), torch.tensor(lengths.cumsum() - lengths)
        moved_deg = rows[:, VELOCITY].reshape(-1, 2, POINTS)[:, :, MOVING].sum(2) * (GRID_MS / 1000)
        size_deg = moved_deg.norm(dim=1, keepdim=True) + 0.05
        across, up = (moved_deg / size_deg).unbind(1)
        direction = torch.stack([across, up, across**2 - up**2], 1)
        self._traits = torch.cat(
            [_SIZE_TASTE_SD * size_deg.log(), _DIRECTION_TASTE_SD * direction], 1
        )

    def __call__(self, recordings: Tensor, size: int) -> Tensor:
        """A bag from each of these recordings: (bags, size, columns)."""
        count = len(recordings)
        offsets = (torch.rand(count, _CANDIDATES) * self._counts[recordings, None]).long()
        places = self._firsts[recordings, None] + offsets
        appeal = self._traits[places] @ torch.randn(count, self._traits.shape[1], 1)
        chosen = appeal[:, :, 0].softmax(1).multinomial(size)
        return self._rows[places.gather(1, chosen)]
