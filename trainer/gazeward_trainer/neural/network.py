"""The network: one saccade in, a weight and an embedding out."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gazeward_agent.matchers.learned.waveforms import (
    BEFORE,
    CONTEXT,
    DRIFT,
    GRID_MS,
    MOVING,
    POINTS,
    VELOCITY,
    WIDTH,
)

HIDDEN, BLOCKS, EMBEDDING = 256, 2, 128
_SEEN = slice(3, POINTS - 5)  # the margins let training stretch a waveform
_CORE = slice(4, 28)  # of the seen points: the saccade and its wobble
_KNEE_DEG_S = 20.0  # speeds count linearly below it, and by their logarithm above


def views(rows: Tensor) -> Tensor:
    """Each saccade seen along and across its own direction, at several compressions."""
    velocity = rows[:, VELOCITY].reshape(-1, 2, POINTS)
    at_peak = velocity[:, :, BEFORE - 1 : BEFORE + 2].mean(2)
    peak = (at_peak * at_peak).sum(1, keepdim=True).sqrt().clamp(min=5)
    heading = at_peak / peak
    cos, sin = heading[:, :1], heading[:, 1:]
    x, y = velocity[:, 0, _SEEN], velocity[:, 1, _SEEN]
    along, across = x * cos + y * sin, y * cos - x * sin
    moved = velocity[:, :, MOVING].sum(2) * (GRID_MS / 1000)
    amplitude = (moved * moved).sum(1, keepdim=True).sqrt()
    change = along[:, _CORE.start + 1 : _CORE.stop + 1] - along[:, _CORE]
    # How far the eye still has to go shows overshoot and settling better than velocity does.
    to_go = torch.cat([_to_go(along)[:, 13:37:2], _to_go(across)[:, 3:37:2]], 1)
    speeds = torch.cat([along, across, x, y, change, rows[:, CONTEXT][:, 1:] / 2], 1)
    linear = [speeds / _KNEE_DEG_S, to_go / 50, moved, rows[:, DRIFT][:, 1:]]
    return torch.cat(
        [
            _compress(torch.cat(linear, 1)),
            torch.cat([along[:, _CORE], across[:, _CORE]], 1) / peak,
            torch.cat([peak, amplitude + 0.1, rows[:, CONTEXT][:, :1]], 1).log(),
            torch.cat([heading, cos * cos, cos * sin, rows[:, DRIFT][:, :1] / 200], 1),
        ],
        1,
    )


def _to_go(velocity: Tensor) -> Tensor:
    return velocity.sum(1, keepdim=True) - velocity.cumsum(1)


def _compress(values: Tensor) -> Tensor:
    """Much like asinh, which is slow on a CPU."""
    return values.sign() * (2 * values.abs() + 1).log()


VIEWS = views(torch.ones(1, WIDTH)).shape[1]


class _Block(nn.Module):
    """Gated, because a person's mark on a waveform depends on its size and direction."""

    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Sequential(nn.BatchNorm1d(HIDDEN), nn.Linear(HIDDEN, HIDDEN))
        self.out = nn.Linear(HIDDEN // 2, HIDDEN)

    def forward(self, hidden: Tensor) -> Tensor:
        value, gate = self.mix(hidden).split(HIDDEN // 2, 1)
        result: Tensor = hidden + self.out(value * functional.silu(gate))
        return result


def member() -> nn.Sequential:
    """From views to the logit of a weight, followed by an embedding."""
    return nn.Sequential(
        nn.BatchNorm1d(VIEWS),
        nn.Linear(VIEWS, HIDDEN),
        *(_Block() for _ in range(BLOCKS)),
        nn.BatchNorm1d(HIDDEN),
        nn.SiLU(),
        nn.Linear(HIDDEN, 1 + EMBEDDING),
    )


class Ensemble(nn.Module):
    """From extracted rows to the members' mean weight and their projected embeddings."""

    def __init__(self, members: list[nn.Sequential]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.projection: nn.Module = nn.Identity()

    def forward(self, rows: Tensor) -> Tensor:
        seen = views(rows)
        outputs = [each(seen) for each in self.members]
        weight = torch.cat([each[:, :1] for each in outputs], 1).sigmoid().mean(1, keepdim=True)
        embedding = self.projection(torch.cat([each[:, 1:] for each in outputs], 1))
        return torch.cat([weight, embedding], 1)
