"""What to evaluate. Light, so that the command's help can list the choices."""

from typing import Literal, get_args

import msgspec

from gazeward_agent.settings import CoreSettings, MatcherName

Study = Literal["rigas", "holland", "windows", "streams", "tiers", "liveness"]

STUDIES: tuple[Study, ...] = get_args(Study)
QUICK_STUDIES = STUDIES[:4]


class EvaluationSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    studies: tuple[Study, ...] = QUICK_STUDIES
    days: tuple[str, ...] = ()  # GazeBase's rounds; empty for all
    tasks: tuple[str, ...] = ()  # empty for all
    matchers: tuple[MatcherName, ...] = ()  # empty: the core's, and in the tiers all three
    core: CoreSettings = CoreSettings()  # the model, its fusion and its thresholds
    distance: Literal["ks", "cvm"] = "ks"
    windows_s: tuple[float, ...] = (5.0, 10.0, 20.0, 60.0)
    splits: int = 20
    seed: int = 0
