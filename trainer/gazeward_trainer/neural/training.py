"""Training one member of the ensemble."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from gazeward_trainer.neural.augmenting import TEMPI
from gazeward_trainer.neural.bagging import Bagger
from gazeward_trainer.neural.lessons import BAGS, Lesson
from gazeward_trainer.neural.network import Network

_WEIGHT_DECAY, _WARM_UP_SHARE = 0.1, 0.05
_MARGIN, _SCALE = 0.2, 20.0  # of the additive-margin softmax


def train_member(
    recordings: Sequence[NDArray[np.float32]],
    people: NDArray[np.intp],
    steps: int,
    checkpoints: Path | None,
    member: tuple[type[Lesson], int],
) -> Network:
    """`member` is a lesson and a seed. One in `checkpoints`, from this data and code, is reused."""
    kind, seed = member
    torch.set_num_threads(1)  # members train side by side, and so the result is repeatable
    torch.manual_seed(seed)
    network, rows = kind.network(), np.concatenate(recordings)
    saved = checkpoints and checkpoints / f"{_digest(rows, people, steps, member)}.npz"
    if saved and saved.exists():
        with np.load(saved) as arrays:
            network.load_state_dict({name: torch.tensor(arrays[name]) for name in arrays})
        return network.eval()
    bagger = Bagger(torch.from_numpy(rows), np.array([len(each) for each in recordings]))
    _fit(network, kind(bagger, int(people.max()) + 1), torch.tensor(people), steps * kind.length)
    if saved:
        saved.parent.mkdir(parents=True, exist_ok=True)
        state = {name: value.numpy() for name, value in network.state_dict().items()}
        np.savez(unfinished := saved.with_suffix(".part.npz"), allow_pickle=False, **state)
        unfinished.replace(saved)
    return network.eval()


def _fit(network: Network, lesson: Lesson, owners: Tensor, steps: int) -> None:
    # Between weighing every recording alike and every person alike
    chances = owners.bincount()[owners] ** -0.5
    optimiser = torch.optim.AdamW(
        [*network.parameters(), *lesson.parameters()],
        lesson.learning_rate,
        betas=(0.9, 0.98),
        weight_decay=_WEIGHT_DECAY,
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps)
    )
    for step in range(steps):
        chosen = chances.multinomial(BAGS, replacement=True)
        cosines, classes = lesson(network, chosen, owners[chosen])
        margins = torch.full((BAGS, 1), -_MARGIN * min(1.0, 3 * step / steps))
        logits = _SCALE * cosines.scatter_add(1, classes[:, None], margins)
        optimiser.zero_grad()
        torch.autograd.backward(functional.cross_entropy(logits, classes))
        optimiser.step()
        schedule.step()


def _digest(rows: NDArray[np.float32], people: NDArray[np.intp], *settings: object) -> str:
    digest = hashlib.sha256(rows.tobytes() + people.tobytes() + repr((settings, TEMPI)).encode())
    for name in ("network", "augmenting", "bagging", "lessons", "training"):
        digest.update(Path(__file__).with_name(f"{name}.py").read_bytes())
    return digest.hexdigest()[:24]
