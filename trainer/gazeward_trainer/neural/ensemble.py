"""The networks and their projection as one graph, which is what a model holds."""

import torch
from torch import Tensor, nn

from gazeward_agent.matchers.learned.waveforms import GRID_MS, MOVING, POINTS, VELOCITY
from gazeward_trainer.neural.network import Network, levelled, views

_SMALLEST_DEG, _SIZES = 0.5, 4  # each size is e times the one before
TYPES = 4 * _SIZES


class Ensemble(nn.Module):
    """From extracted rows to the members' mean weight, and a projection.

    What is projected is each member's embedding, and then the saccade's share in each type.
    """

    def __init__(self, members: list[Network]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.projection: nn.Module = nn.Identity()

    def forward(self, rows: Tensor) -> Tensor:
        seen = views(rows)
        weights, embeddings = zip(*(each(*seen) for each in self.members), strict=True)
        weight = torch.cat(weights, 1).mean(1, keepdim=True)
        # All get one length, so that no freak saccade can outweigh a minute of others.
        joined = torch.cat([*map(levelled, embeddings), _types(rows)], 1)
        return torch.cat([weight, self.projection(joined)], 1)


def _types(rows: Tensor) -> Tensor:
    """Shares that add up to 1, over four sizes by four directions."""
    moved_deg = rows[:, VELOCITY].reshape(-1, 2, POINTS)[:, :, MOVING].sum(2) * (GRID_MS / 1000)
    square = (moved_deg * moved_deg).sum(1, keepdim=True) + 1e-6
    size = ((square / _SMALLEST_DEG**2).log() / 2).clamp(0, _SIZES - 1)
    sizes = (1 - (size - torch.arange(float(_SIZES))).abs()).relu()
    directions = torch.cat([moved_deg, -moved_deg], 1).relu() ** 2 / square
    return (sizes[:, :, None] * directions[:, None]).flatten(1)
