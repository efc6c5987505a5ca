"""Changes to bags of saccades: a new tempo makes a new person, and the rest only a new set-up."""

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
    TREMOR,
    TREMOR_LAGS,
    VELOCITY,
)

# Each person counts as nine: as quick or slow as a twin, and with the time before a saccade's peak
# longer or shorter against the time after it.
TEMPI = [
    (stretch, skew)
    for stretch in sorted({copy.stretch for copy in COPIES})
    for skew in (-0.1, 0.0, 0.1)
]

_GAIN_SD, _CROSSTALK_SD = 0.05, 0.03
_WRONG_SCALE_SD, _WRONG_SCALE_SHARE = 0.25, 0.5  # of the log of a gain on both axes
# What came before a saccade follows the task, so it may not be leant on.
_OTHER_CONTEXT_SHARE, _PURSUIT_SHARE = 0.25, 0.125
_NOISE_DEG, _NOISE_SPREAD = 0.01, 0.8  # log-normal, on the 4 ms grid
_SMOOTHING = (-0.05, 0.1)  # from a lighter filter than the recordings had to a heavier one
_ALTERED_SHARE = 0.6
_TIMES = torch.arange(POINTS) - float(BEFORE)
_NOISES, _TIMINGS = 20_000, 256


class Augmenter:
    """With `wrong_scales`, some bags look as if the distance to the screen had been misjudged."""

    def __init__(self, *, wrong_scales: bool) -> None:
        self._wrong_scales = wrong_scales
        # Drawing noise and timings anew for each batch would take longer than the network does.
        places = torch.arange(POINTS + 1.0)
        band = 2 * CUTOFF_HZ * GRID_MS / 1000
        noise_deg = torch.randn(_NOISES, POINTS + 1) @ (
            band * torch.sinc(band * (places[:, None] - places))
        )
        self._noise_deg_s = noise_deg.diff(dim=1) * (1000 / GRID_MS)
        self._noise_tremor = torch.stack(
            [noise_deg[:, ::lag].diff(n=2).square().mean() for lag in TREMOR_LAGS]
        )
        stretches, skews = torch.tensor(TEMPI).repeat_interleave(_TIMINGS, 0).T[:, :, None, None]
        self._stretches = stretches * (1 + 0.01 * torch.randn_like(stretches))
        self._timings = _timings(self._stretches, skews)

    def __call__(self, bags: Tensor, tempo: Tensor) -> Tensor:
        """`bags` is (bags, saccades, columns), and `tempo` each one's place in TEMPI."""
        count, size, _ = bags.shape
        timing, geometry = tempo * _TIMINGS + torch.randint(_TIMINGS, (count,)), _geometry(count)
        if self._wrong_scales:
            is_wrong = _sometimes(count, _WRONG_SCALE_SHARE)
            geometry *= (_WRONG_SCALE_SD * torch.randn(count, 1, 1) * is_wrong).exp()
        velocity = bags[:, :, VELOCITY].reshape(count, 2 * size, POINTS) @ self._timings[timing]
        x, y = velocity.reshape(count, size, 2, POINTS).chunk(2, 2)
        velocity = torch.addcmul(geometry[:, None, :, :1] * x, geometry[:, None, :, 1:], y)
        level = _NOISE_SPREAD * torch.randn(count, 1, 1, 1) + 0.3 * torch.randn(count, 1, 2, 1)
        level_deg = _NOISE_DEG * level.exp() * _sometimes(count)[..., None]
        noise = self._noise_deg_s.index_select(0, torch.randint(_NOISES, (count * size * 2,)))

        changed = bags.clone()
        changed[:, :, VELOCITY] = velocity.addcmul_(noise.view_as(velocity), level_deg).flatten(2)
        for columns, stretch in ((CONTEXT, self._stretches[timing]), (DRIFT, 1.0)):
            vector = slice(columns.start + 1, columns.stop)
            changed[:, :, vector] = bags[:, :, vector] @ geometry.mT / stretch
        changed[:, :, TREMOR] = self._tremor(bags[:, :, TREMOR], geometry, level_deg)
        _vary_task(changed)
        return changed

    def _tremor(self, tremor: Tensor, geometry: Tensor, level_deg: Tensor) -> Tensor:
        """As it would be measured under that calibration, and with that noise."""
        a, b, c, d = geometry.flatten(1).unbind(1)
        mixes = [a * a, b * b, 2 * a * b, c * c, d * d, 2 * c * d, a * c, b * d, a * d + b * c]
        products = torch.stack(mixes, 1).view(-1, 1, 3, 3) @ tremor.view(*tremor.shape[:2], 3, -1)
        chance = (0.25 * torch.randn(*tremor.shape[:2], 2, 1)).exp()
        is_known = products[:, :, :1] > 0
        products[:, :, :2] += level_deg**2 * self._noise_tremor * chance * is_known
        return products.flatten(2)


def _vary_task(bags: Tensor) -> None:
    count, size, _ = bags.shape
    contexts = bags[:, :, CONTEXT]
    shuffled = contexts.flatten(0, 1)[torch.randperm(count * size)].reshape(contexts.shape)
    bags[:, :, CONTEXT] = torch.where(_sometimes(count, _OTHER_CONTEXT_SHARE), shuffled, contexts)
    pursuit_deg_s = torch.randn(count, size, 2) * torch.randn(count, 1, 1).exp()
    bags[:, :, DRIFT.start + 1 : DRIFT.stop] += pursuit_deg_s * _sometimes(count, _PURSUIT_SHARE)


def _timings(stretch: Tensor, skew: Tensor) -> Tensor:
    """For each tempo, a matrix that warps, shifts and filters a waveform."""
    count = len(stretch)
    shift = 0.15 * torch.randn(count, 1, 1)
    away = (_TIMES**2 + 4).sqrt()  # from the peak, with the corner rounded
    times, pace = (_TIMES + skew * (away - 2)) / stretch, (1 + skew * _TIMES / away) / stretch
    matrix = torch.sinc(times + shift - _TIMES[:, None]) * pace
    smoothing = torch.empty(count, 1, 1).uniform_(*_SMOOTHING) * _sometimes(count)
    return matrix + smoothing * (matrix.roll(1, 2) + matrix.roll(-1, 2) - 2 * matrix)


def _geometry(count: int) -> Tensor:
    """For each bag, the 2 x 2 matrix of an imperfect calibration."""
    gain = (_GAIN_SD * (torch.randn(count, 1) + 0.6 * torch.randn(count, 2))).exp()
    return torch.diag_embed(gain) + _CROSSTALK_SD * torch.randn(count, 2, 2) * (1 - torch.eye(2))


def _sometimes(count: int, share: float = _ALTERED_SHARE) -> Tensor:
    return torch.rand(count, 1, 1) < share
