"""Changes to bags of saccades: some make a new person, and some only a new set-up."""

import torch
from torch import Tensor

from gazeward_agent.matchers.learned.waveforms import (
    BEFORE,
    CONTEXT,
    CUTOFF_HZ,
    DRIFT,
    GRID_MS,
    POINTS,
    VELOCITY,
)

# Mirrored, quicker and slower copies of a person count as other people. Mirroring also teaches the
# network right eyes, which the public data lack.
_TEMPI = torch.tensor([-0.12, 0.0, 0.12]).exp()
_MIRRORS = torch.tensor([[1.0, 1.0], [-1.0, 1.0], [1.0, -1.0], [-1.0, -1.0]])
COPIES = len(_MIRRORS) * len(_TEMPI)

_GAIN_SD, _CROSSTALK_SD = 0.05, 0.03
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
        tempo = _TEMPI[copy // len(_MIRRORS)] * (1 + 0.01 * torch.randn(count))
        geometry = _geometry(_MIRRORS[copy % len(_MIRRORS)])
        velocity = bags[:, :, VELOCITY].reshape(count, 2 * size, POINTS) @ _timing(tempo)
        velocity = geometry[:, None] @ velocity.reshape(count, size, 2, POINTS)
        level = _NOISE_SPREAD * torch.randn(count, 1, 1, 1) + 0.3 * torch.randn(count, 1, 2, 1)
        noise = self._noise_deg_s[torch.randint(len(self._noise_deg_s), (count, size, 2))]
        velocity += noise * (_NOISE_DEG * level.exp() * _sometimes(count)[..., None])

        changed = bags.clone()
        changed[:, :, VELOCITY] = velocity.flatten(2)
        for columns, scale in ((CONTEXT, 1 / tempo[:, None, None]), (DRIFT, 1.0)):
            vector = slice(columns.start + 1, columns.stop)
            changed[:, :, vector] = bags[:, :, vector] @ geometry.transpose(1, 2) * scale
        return changed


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


def _sometimes(count: int) -> Tensor:
    return torch.rand(count, 1, 1) < _ALTERED_SHARE
