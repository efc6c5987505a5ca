"""Training one member of the ensemble to tell people apart by small bags of their saccades."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from gazeward_trainer.neural.augmenting import TEMPI, Augmenter
from gazeward_trainer.neural.bagging import Bagger
from gazeward_trainer.neural.network import (
    EMBEDDING,
    MIRRORS,
    QUARTERS,
    VIEWS,
    Network,
    levelled,
    views,
)

_BAGS, _BAG_SIZE = 128, 6  # about two seconds of reading each
_LEARNING_RATE, _WEIGHT_DECAY = 7e-3, 0.1
_WARM_UP_SHARE = 0.05
_HIDDEN_SHARE = 0.15  # of the views, for a whole bag: there are few people, soon learnt by heart
_MARGIN, _SCALE = 0.2, 20.0  # of the additive-margin softmax


def train_member(
    recordings: Sequence[NDArray[np.float32]],
    people: NDArray[np.intp],
    steps: int,
    checkpoints: Path | None,
    seed: int,
) -> Network:
    """A member that is already in `checkpoints`, from the same data and code, is not redone."""
    torch.set_num_threads(1)  # members train side by side, and so the result is repeatable
    torch.manual_seed(seed)
    network, rows = Network(), np.concatenate(recordings)
    saved = checkpoints and checkpoints / f"{_digest(rows, people, steps, seed)}.npz"
    if saved and saved.exists():
        with np.load(saved) as arrays:
            network.load_state_dict({name: torch.tensor(arrays[name]) for name in arrays})
        return network.eval()
    _fit(network, torch.from_numpy(rows), np.array([len(r) for r in recordings]), people, steps)
    if saved:
        saved.parent.mkdir(parents=True, exist_ok=True)
        state = {name: value.numpy() for name, value in network.state_dict().items()}
        np.savez(unfinished := saved.with_suffix(".part.npz"), allow_pickle=False, **state)
        unfinished.replace(saved)
    return network.eval()


def _fit(
    network: nn.Module,
    rows: Tensor,
    lengths: NDArray[np.intp],
    people: NDArray[np.intp],
    steps: int,
) -> None:
    owners, bagger, tempi = torch.tensor(people), Bagger(rows, lengths), len(TEMPI)
    # Between weighing every recording alike and every person alike
    chances = owners.bincount()[owners] ** -0.5
    centres = nn.Parameter(0.05 * torch.randn((int(owners.max()) + 1) * tempi, EMBEDDING))
    whiten, augment = nn.BatchNorm1d(EMBEDDING, affine=False), Augmenter()
    optimiser = torch.optim.AdamW(
        [*network.parameters(), centres],
        _LEARNING_RATE,
        betas=(0.9, 0.98),
        weight_decay=_WEIGHT_DECAY,
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps)
    )
    for step in range(steps):
        chosen, tempo = chances.multinomial(_BAGS, replacement=True), torch.randint(tempi, (_BAGS,))
        seen = views(augment(bagger(chosen, _BAG_SIZE), tempo).flatten(0, 1))
        weights, each = (own.view(_BAGS, _BAG_SIZE, -1) for own in network(*seen, _mask()))
        # Levelled over the bag, an axis counts by how well the saccades agree on it. None can then
        # carry a person alone, and the network does much better on new people and in other labs.
        embeddings = whiten((weights * levelled(each)).sum(1) / weights.sum(1))
        margin = _MARGIN * min(1.0, 3 * step / steps)
        loss = _margin_loss(embeddings, centres, owners[chosen] * tempi + tempo, margin)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()


def _mask() -> Tensor:
    kept = (torch.rand(_BAGS, VIEWS) > _HIDDEN_SHARE) / (1 - _HIDDEN_SHARE)
    return kept.repeat_interleave(_BAG_SIZE, 0)


def _margin_loss(embeddings: Tensor, centres: Tensor, classes: Tensor, margin: float) -> Tensor:
    """Each centre's three mirror images count as further people."""
    bags, own = (
        functional.normalize(each).view(len(each), QUARTERS, -1).transpose(0, 1)
        for each in (embeddings, centres)
    )
    logits = ((_SCALE * MIRRORS) @ (bags @ own.mT).transpose(0, 1)).flatten(1)
    margins = torch.full((len(classes), 1), -_SCALE * margin)
    return functional.cross_entropy(logits.scatter_add(1, classes[:, None], margins), classes)


def _digest(rows: NDArray[np.float32], people: NDArray[np.intp], steps: int, seed: int) -> str:
    digest = hashlib.sha256(rows.tobytes() + people.tobytes() + repr((steps, seed, TEMPI)).encode())
    for name in ("network.py", "augmenting.py", "bagging.py", "training.py"):
        digest.update(Path(__file__).with_name(name).read_bytes())
    return digest.hexdigest()[:24]
