"""How each kind of network is taught to tell people apart by small bags of their saccades."""

from abc import ABC, abstractmethod
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from gazeward_trainer.neural.augmenting import TEMPI, Augmenter
from gazeward_trainer.neural.bagging import Bagger
from gazeward_trainer.neural.network import (
    MIRRORS,
    QUARTERS,
    VIEWS,
    FineNetwork,
    HardyNetwork,
    Network,
    levelled,
    views,
)

BAGS = 128  # in a batch
_HIDDEN_SHARE = 0.15  # of the views, for a whole bag: there are few people, soon learnt by heart


class Lesson(nn.Module, ABC):
    """Holds a centre for each class. A class is a person at one tempo, in one mirror."""

    network: ClassVar[type[Network]]
    learning_rate: ClassVar[float]
    length: ClassVar[int]  # its steps, as a multiple of those asked for
    copies: ClassVar[int]  # the centres for each person
    wrong_scales: ClassVar[bool]  # see Augmenter

    def __init__(self, bagger: Bagger, people: int) -> None:
        super().__init__()
        centres = people * self.copies
        self._centres = nn.Parameter(0.05 * torch.randn(centres, self.network.embedding))
        self._whiten = nn.BatchNorm1d(self.network.embedding, affine=False)
        self._bagger, self._augment = bagger, Augmenter(wrong_scales=self.wrong_scales)

    @abstractmethod
    def forward(self, network: Network, chosen: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the cosines of a bag from each chosen recording with all classes, and its own."""

    def _pooled(self, weights: Tensor, embeddings: Tensor) -> Tensor:
        return functional.normalize(self._whiten((weights * embeddings).sum(1) / weights.sum(1)))


class FineLesson(Lesson):
    network, learning_rate, length = FineNetwork, 7e-3, 1
    copies, wrong_scales = len(TEMPI), False
    _BAG_SIZE = 6  # about two seconds of reading

    def forward(self, network: Network, chosen: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        tempo, size = torch.randint(len(TEMPI), (BAGS,)), self._BAG_SIZE
        seen = views(self._augment(self._bagger(chosen, size), tempo).flatten(0, 1))
        kept = (torch.rand(BAGS, VIEWS) > _HIDDEN_SHARE) / (1 - _HIDDEN_SHARE)
        outputs = network(*seen, kept.repeat_interleave(size, 0))
        weights, each = (own.view(BAGS, size, -1) for own in outputs)
        # Levelled over the bag, an axis counts by how well the saccades agree on it. None can then
        # carry a person alone, and the network does much better on new people.
        bags, centres = (
            own.view(len(own), QUARTERS, -1).transpose(0, 1)
            for own in (self._pooled(weights, levelled(each)), functional.normalize(self._centres))
        )
        # A mirror changes only the signs of the quarters, so one centre serves for all four.
        cosines = MIRRORS @ (bags @ centres.mT).transpose(0, 1)
        return cosines.flatten(1), owners * self.copies + tempo


class HardyLesson(Lesson):
    _TEMPI = torch.tensor([place for place, (_, skew) in enumerate(TEMPI) if not skew])
    network, learning_rate, length = HardyNetwork, 4e-3, 2
    copies, wrong_scales = len(_TEMPI) * len(MIRRORS), True
    _BAG_SIZE = 8

    def forward(self, network: Network, chosen: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        copy, size = torch.randint(self.copies, (BAGS,)), self._BAG_SIZE
        tempo, mirror = self._TEMPI[copy // len(MIRRORS)], MIRRORS[copy % len(MIRRORS)]
        seen, signs = views(self._augment(self._bagger(chosen, size), tempo).flatten(0, 1))
        outputs = network(seen, signs * mirror.repeat_interleave(size, 0))
        bags = self._pooled(*(own.view(BAGS, size, -1) for own in outputs))
        return bags @ functional.normalize(self._centres).T, owners * self.copies + copy
