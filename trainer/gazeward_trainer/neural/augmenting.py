"""Changes to bags of saccades: some make a new person, and some only a new set-up."""

import torch
from torch import Tensor

from gazeward_agent.matchers.learned.twins import COPIES
from gazeward_agent.matchers.learned.waveforms import (
    BEFORE,
    CONTEXT,
    CUTOFF_HZ,
    DRIFT,
    GRID_MS,
    POINTS,
    VELOCITY,
)

_COPIES = torch.tensor(COPIES)

_GAIN_SD, _CROSSTALK_SD = 0.05, 0.03
_WRONG_DISTANCE_SD, _WRONG_DISTANCE_SHARE = 0.25, 0.5  # of the log of a gain on both axes
# What came before a saccade follows the task, so it may not be leant on.
_OTHER_CONTEXT_SHARE, _PURSUIT_SHARE = 0.25, 0.125
_NOISE_DEG, _NOISE_SPREAD = 0.01, 0.8  # log-normal, on the 4 ms grid
_SMOOTHING = (-0.05, 0.1)  # from a lighter filter than the recordings had to a heavier one
_ALTERED_SHARE = 0.6
_TIMES = torch.arange(POINTS) - float(BEFORE)


class Augmenter:
    def __init__(self) -> None:
        # Drawing band-limited noise anew for each batch would take longer than the network does.
        places = torch.arange(POINTS + 1.0)
        band = 2 * CUTOFF_HZ * GRID_MS / 1000
        filtered = torch.randn(20_000, POINTS + 1) @ (
            band * torch.sinc(band * (places[:, None] - places))
        )
        self._noise_deg_s = filtered.diff(dim=1) * (1000 / GRID_MS)

    def __call__(self, bags: Tensor, copy: Tensor) -> Tensor:
        """`bags` is (bags, saccades, columns), and `copy` says which copy each bag becomes."""
        count, size, _ = bags.shape
        tempo = _COPIES[copy, 2] * (1 + 0.01 * torch.randn(count))
        geometry = _geometry(_COPIES[copy, :2])
        velocity = bags[:, :, VELOCITY].reshape(count, 2 * size, POINTS) @ _timing(tempo)
        velocity = geometry[:, None] @ velocity.reshape(count, size, 2, POINTS)
        level = _NOISE_SPREAD * torch.randn(count, 1, 1, 1) + 0.3 * torch.randn(count, 1, 2, 1)
        noise = self._noise_deg_s[torch.randint(len(self._noise_deg_s), (count, size, 2))]
        velocity += noise * (_NOISE_DEG * level.exp() * _sometimes(count)[..., None])

        gain = _WRONG_DISTANCE_SD * torch.randn(count, 1, 1)
        gain = (gain * _sometimes(count, _WRONG_DISTANCE_SHARE)).exp()
        changed = bags.clone()
        changed[:, :, VELOCITY] = velocity.flatten(2) * gain
        for columns, scale in ((CONTEXT, 1 / tempo[:, None, None]), (DRIFT, 1.0)):
            vector = slice(columns.start + 1, columns.stop)
            changed[:, :, vector] = bags[:, :, vector] @ geometry.transpose(1, 2) * scale * gain
        _vary_task(changed)
        return changed


def _vary_task(bags: Tensor) -> None:
    count, size, _ = bags.shape
    contexts = bags[:, :, CONTEXT]
    shuffled = contexts.flatten(0, 1)[torch.randperm(count * size)].reshape(contexts.shape)
    bags[:, :, CONTEXT] = torch.where(_sometimes(count, _OTHER_CONTEXT_SHARE), shuffled, contexts)
    pursuit_deg_s = torch.randn(count, size, 2) * torch.randn(count, 1, 1).exp()
    bags[:, :, DRIFT.start + 1 : DRIFT.stop] += pursuit_deg_s * _sometimes(count, _PURSUIT_SHARE)


def _timing(tempo: Tensor) -> Tensor:
    """For each bag, the matrix that stretches, shifts and filters a waveform."""
    count, stretch = len(tempo), tempo[:, None, None]
    shift = 0.15 * torch.randn(count, 1, 1)
    matrix = torch.sinc(_TIMES / stretch + shift - _TIMES[:, None]) / stretch
    smoothing = torch.empty(count, 1, 1).uniform_(*_SMOOTHING) * _sometimes(count)
    return matrix + smoothing * (matrix.roll(1, 2) + matrix.roll(-1, 2) - 2 * matrix)


def _geometry(mirror: Tensor) -> Tensor:
    """For each bag, the 2 x 2 matrix of an imperfect calibration."""
    count = len(mirror)
    gain = (_GAIN_SD * (torch.randn(count, 1) + 0.6 * torch.randn(count, 2))).exp()
    crosstalk = _CROSSTALK_SD * torch.randn(count, 2, 2) * (1 - torch.eye(2))
    return torch.diag_embed(gain * mirror) + crosstalk


def _sometimes(count: int, share: float = _ALTERED_SHARE) -> Tensor:
    return torch.rand(count, 1, 1) < share
