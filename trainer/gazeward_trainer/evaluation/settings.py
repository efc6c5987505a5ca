"""What to evaluate. It imports nothing heavy, so that `--help` can list the choices quickly."""

import math
from typing import Literal, get_args

import msgspec

from gazeward_agent import registry
from gazeward_agent.settings import CoreSettings
from gazeward_protocol.errors import GazewardError

Study = Literal["rigas", "holland", "windows", "streams", "labs", "sittings", "tiers", "liveness"]

STUDIES: tuple[Study, ...] = get_args(Study)
MAX_SPLITS = 1000
_PAPERS: dict[Study, str] = {"rigas": "cemb", "holland": "cemp"}


class EvaluationSettings(msgspec.Struct, frozen=True, kw_only=True):
    studies: tuple[Study, ...] = ()  # empty: the papers' protocols, windows and streams
    days: tuple[str, ...] = ()  # GazeBase's rounds; empty for all
    tasks: tuple[str, ...] = ()  # empty for all
    matchers: tuple[str, ...] = ()  # empty: the core's, and in the tiers all three
    core: CoreSettings = CoreSettings()  # the model, the fusion and the thresholds
    site_people: int = 0  # how many people of each data set to calibrate on instead of testing
    distance: Literal["ks", "cvm"] = "ks"
    windows_s: tuple[float, ...] = (5.0, 10.0, 20.0, 60.0)
    splits: int = 20
    seed: int = 0

    def __post_init__(self) -> None:
        for matcher in self.matchers:
            registry.require(matcher)
        rules = {
            f"studies among {', '.join(STUDIES)}": set(self.studies) <= set(STUDIES),
            f"2 to {MAX_SPLITS} splits": 2 <= self.splits <= MAX_SPLITS,
            "a seed from 0 to 4294967295": 0 <= self.seed < 2**32,
            "0 or more people to calibrate on": self.site_people >= 0,
            "windows of 1 s or more": bool(self.windows_s)
            and all(1 <= seconds < math.inf for seconds in self.windows_s),
        }
        for rule, holds in rules.items():
            if not holds:
                raise GazewardError(f"Cannot evaluate with these settings: give {rule}.")

    def runs(self, study: Study) -> bool:
        """Whether to run it. By default, naming one paper's matcher skips the other paper."""
        if self.studies:
            return study in self.studies
        if study in _PAPERS:
            return not self.matchers or bool({_PAPERS[study], "fused"} & set(self.matchers))
        return study in ("windows", "streams")
