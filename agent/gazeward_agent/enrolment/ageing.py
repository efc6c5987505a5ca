"""Whether an enrolment has aged. `status` asks, so this imports nothing that scores."""

from datetime import datetime
from typing import NamedTuple

from gazeward_agent.store.archive import Description

AGED_DAYS = 180  # a year on, the equal error rate is about ten times that of the first day


class Aged(NamedTuple):
    detail: str
    remedy: str


def aged(manifest: Description, now: datetime) -> Aged | None:
    """One that is kept fresh ages too, once its original no longer lets any gaze in."""
    days = (now - manifest.newest).days
    if days < AGED_DAYS:
        return None
    remedy = "Add today's gaze with `gazeward enroll NAME --add`"
    return Aged(
        f"The enrolment of {manifest.name} has aged: its newest gaze is {days} days old, so "
        "verifying may be slow or fail.",
        f"{remedy}." if manifest.consented else f"{remedy}, and consider --keep-fresh.",
    )
