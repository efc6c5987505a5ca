"""The networks: one saccade in, a weight and an embedding out.

There are two kinds, which make different mistakes. `FineNetwork` is the better one on the training
people's set-up, and `HardyNetwork` on other days and in other labs.
"""

from typing import ClassVar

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
    TREMOR,
    TREMOR_LAGS,
    VELOCITY,
    WIDTH,
)

BLOCKS, QUARTERS = 2, 4
_SEEN = slice(3, POINTS - 5)  # the margins let training stretch a waveform
_SEEN_POINTS = _SEEN.stop - _SEEN.start
_CORE = slice(4, 28)  # of the seen points: the saccade and its wobble
_KNEE_DEG_S = 20.0  # speeds count linearly below it, and by their logarithm above
_LEAST_TREMOR_DEG, _USUAL_TREMOR_DEG = 0.001, 0.03


def quarter_signs(signs: Tensor) -> Tensor:
    """From signs of x and y, those of an embedding's quarters."""
    return torch.cat([signs[:, :1].abs(), signs, signs[:, :1] * signs[:, 1:]], 1)


MIRRORS = quarter_signs(torch.tensor([[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]]))


def views(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Returns what a network sees of each saccade, and the signs that say which way it went.

    The saccade is mirrored so that it goes right and up. Its velocity along and across its own
    direction comes first, and the tremor last.
    """
    velocity = rows[:, VELOCITY].reshape(-1, 2, POINTS)
    at_peak = velocity[:, :, BEFORE - 1 : BEFORE + 2].mean(2)
    signs = 2 * (at_peak >= 0).float() - 1
    hand = signs[:, :1] * signs[:, 1:]
    peak = _length(at_peak).clamp(min=5)
    heading = at_peak / peak
    cos, sin = heading[:, :1], heading[:, 1:]
    x, y = velocity[:, 0, _SEEN], velocity[:, 1, _SEEN]
    along, across = x * cos + y * sin, y * (cos * hand) - x * (sin * hand)
    moved = velocity[:, :, MOVING].sum(2) * (GRID_MS / 1000)
    change = along[:, _CORE.start + 1 : _CORE.stop + 1] - along[:, _CORE]
    # How far the eye still has to go shows overshoot and settling better than velocity does.
    to_go = torch.cat([_to_go(along)[:, 13:37:2], _to_go(across)[:, 3:37:2]], 1)
    speeds = torch.cat([along, across, change, rows[:, CONTEXT][:, 1:] * signs / 2], 1)
    linear = [speeds / _KNEE_DEG_S, to_go / 50, moved * signs, rows[:, DRIFT][:, 1:] * signs]
    seen = [
        _compress(torch.cat(linear, 1)),
        torch.cat([along[:, _CORE], across[:, _CORE]], 1) / peak,
        torch.cat([peak, _length(moved) + 0.1, rows[:, CONTEXT][:, :1]], 1).log(),
        torch.cat([heading * signs, cos * cos, cos * sin * hand, rows[:, DRIFT][:, :1] / 200], 1),
        _tremor(rows[:, TREMOR], hand),
    ]
    return torch.cat(seen, 1), quarter_signs(signs)


def _tremor(products: Tensor, hand: Tensor) -> Tensor:
    """Each axis's power at each lag, its slope over the lags, and how the axes compare."""
    xx, yy, xy = torch.split(products, len(TREMOR_LAGS), 1)
    known = (xx + yy > 0).float()
    xx, yy = xx + _LEAST_TREMOR_DEG**2, yy + _LEAST_TREMOR_DEG**2
    x, y = ((power / _USUAL_TREMOR_DEG**2).log() * known for power in (xx, yy))
    slopes = [(each[:, 1:] - each[:, :-1]) * known[:, 1:] for each in (x, y)]
    return torch.cat([x, y, known[:, 2:], *slopes, x - y, hand * xy / (xx * yy).sqrt()], 1)


def levelled(embeddings: Tensor) -> Tensor:
    """With a root mean square of 1 along the second dimension."""
    return embeddings * ((embeddings * embeddings).mean(1, keepdim=True) + 1e-6).rsqrt()


def _length(vectors: Tensor) -> Tensor:
    return (vectors * vectors).sum(1, keepdim=True).sqrt()


def _to_go(velocity: Tensor) -> Tensor:
    return velocity.sum(1, keepdim=True) - velocity.cumsum(1)


def _compress(values: Tensor) -> Tensor:
    """Much like asinh, which is slow on a CPU."""
    return values.sign() * (2 * values.abs() + 1).log()


VIEWS = views(torch.ones(1, WIDTH))[0].shape[1]
_TREMOR_VIEWS = _tremor(torch.ones(1, WIDTH)[:, TREMOR], torch.ones(1, 1)).shape[1]


class _Block(nn.Module):
    """Gated, because a person's mark on a waveform depends on its size and direction."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, width))
        self.out = nn.Linear(width // 2, width)

    def forward(self, hidden: Tensor) -> Tensor:
        value, gate = self.mix(hidden).split(self.out.in_features, 1)
        result: Tensor = hidden + self.out(value * functional.silu(gate))
        return result


class Network(nn.Module):
    """Turns what `views` returns into a weight between 0 and 1, and an embedding."""

    inputs: ClassVar[int]
    width: ClassVar[int]
    embedding: ClassVar[int]

    def __init__(self) -> None:
        super().__init__()
        # With nothing to learn here, training needs no gradient of the views.
        self.standard = nn.BatchNorm1d(self.inputs).requires_grad_(False)
        self.layers = nn.Sequential(
            nn.Linear(self.inputs, self.width),
            *(_Block(self.width) for _ in range(BLOCKS)),
            nn.BatchNorm1d(self.width),
            nn.SiLU(),
            nn.Linear(self.width, 1 + self.embedding),
        )

    def _outputs(self, standardised: Tensor) -> tuple[Tensor, Tensor]:
        logit, embedding = self.layers(standardised).split([1, self.embedding], 1)
        return logit.sigmoid(), embedding


class FineNetwork(Network):
    """Reads the tremor too, and learns once what holds for all four directions.

    The quarters of its embedding get the saccade's signs back: none, that of x, that of y, and
    both. So a mirrored person's embedding differs from the person's only in those signs.
    """

    inputs, width, embedding = VIEWS, 160, 96

    def forward(
        self, seen: Tensor, signs: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        seen = self.standard(seen)
        weight, embedding = self._outputs(seen if mask is None else seen * mask)
        quarters = embedding.reshape(-1, QUARTERS, self.embedding // QUARTERS) * signs[:, :, None]
        return weight, quarters.flatten(1)


class HardyNetwork(Network):
    """Learns each direction apart, and reads no tremor, since that changes with the set-up."""

    inputs, width, embedding = VIEWS - _TREMOR_VIEWS + 3 + 2 * _SEEN_POINTS, 256, 128

    def forward(self, seen: Tensor, signs: Tensor) -> tuple[Tensor, Tensor]:
        along, across = seen[:, :_SEEN_POINTS], seen[:, _SEEN_POINTS : 2 * _SEEN_POINTS]
        directed = [signs[:, 1:], along * signs[:, 1:2], across * signs[:, 3:]]
        return self._outputs(self.standard(torch.cat([seen[:, :-_TREMOR_VIEWS], *directed], 1)))
