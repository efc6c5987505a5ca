"""The network: one saccade in, a weight and an embedding out.

It sees every saccade mirrored so that it goes right and up, and so learns once what holds for four
directions. The quarters of its embedding then get the signs back: none, that of x, that of y, and
both. So a mirrored person's embedding differs from the person's only in those signs.
"""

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

HIDDEN, BLOCKS, EMBEDDING = 160, 2, 96
QUARTERS = 4
_SEEN = slice(3, POINTS - 5)  # the margins let training stretch a waveform
_CORE = slice(4, 28)  # of the seen points: the saccade and its wobble
_KNEE_DEG_S = 20.0  # speeds count linearly below it, and by their logarithm above
_LEAST_TREMOR_DEG, _USUAL_TREMOR_DEG = 0.001, 0.03


def quarter_signs(signs: Tensor) -> Tensor:
    """From signs of x and y, those of an embedding's quarters."""
    return torch.cat([signs[:, :1].abs(), signs, signs[:, :1] * signs[:, 1:]], 1)


MIRRORS = quarter_signs(torch.tensor([[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]]))


def views(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each saccade along and across its direction, at several compressions; its quarters' signs."""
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


class Network(nn.Module):
    """From what `views` returns to a weight between 0 and 1, and an embedding."""

    def __init__(self) -> None:
        super().__init__()
        self.standard = nn.BatchNorm1d(VIEWS).requires_grad_(False)  # spares the views' gradient
        self.layers = nn.Sequential(
            nn.Linear(VIEWS, HIDDEN),
            *(_Block() for _ in range(BLOCKS)),
            nn.BatchNorm1d(HIDDEN),
            nn.SiLU(),
            nn.Linear(HIDDEN, 1 + EMBEDDING),
        )

    def forward(
        self, seen: Tensor, signs: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        seen = self.standard(seen)
        logit, embedding = self.layers(seen if mask is None else seen * mask).split(
            [1, EMBEDDING], 1
        )
        quarters = embedding.reshape(-1, QUARTERS, EMBEDDING // QUARTERS) * signs[:, :, None]
        return logit.sigmoid(), quarters.flatten(1)
