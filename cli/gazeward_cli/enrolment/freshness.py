"""Giving and withdrawing consent to keeping an enrolment fresh. None of it needs a model."""

from dataclasses import replace
from datetime import UTC, datetime

import click

from gazeward_agent.store import Enrolment, Store
from gazeward_agent.store.archive import MAX_LATER, MAX_LATER_S
from gazeward_cli.enrolment.consent import require

LEFT_OUT = (
    "It was kept fresh on the other rig. Here it is not, and its later gaze was left out: for "
    "both, import it again with --replace --keep-fresh."
)


def require_consent(name: str, *, consent: bool) -> None:
    """Never settled by --yes: it is the person's own answer, and not the operator's."""
    click.echo(
        f"To keep the enrolment fresh, the agent will store some of the later gaze of {name}, "
        f"without asking each time: up to {MAX_LATER} recordings of {MAX_LATER_S:.0f} s with their "
        "dates, newer ones replacing older. That is biometric data from everyday work, and can "
        "show what was being done. After the screen is unlocked with the password, a looser match "
        f"is enough to be verified and added as {name}. So somebody with similar gaze who knows "
        "the password could be.",
        err=True,
    )
    require(f"Does {name} agree to that?", yes=consent, flag="--consent")


def kept_fresh(name: str) -> str:
    return f"The enrolment of {name} is kept fresh. `enroll --no-keep-fresh` undoes that."


def switch_on(store: Store, name: str, *, consent: bool) -> str:
    if not (enrolment := store.load(name)).consented:
        require_consent(name, consent=consent)
        store.keep_fresh(name, onto=enrolment)
    return kept_fresh(name)


def switch_off(store: Store, name: str, *, yes: bool) -> str:
    if not store.describe(name).consented:
        return f"The enrolment of {name} is not kept fresh, and holds no later gaze."
    require(f"Stop keeping {name} fresh, and erase whatever gaze the agent has added?", yes=yes)
    later = store.describe(name).later  # the agent may have added some during the question
    store.stop_keeping_fresh(name)
    if not later:
        return f"The enrolment of {name} is no longer kept fresh. No later gaze had been added."
    return f"Erased the later gaze of {name}, and no more will be added. The original is kept."


def for_this_rig(exported: Enrolment, *, keep_fresh: bool) -> Enrolment:
    """Consent to being recorded at one rig is no consent at another."""
    if keep_fresh:
        return replace(exported, consented=datetime.now(UTC))
    return replace(exported, consented=None, later=())
