"""Questions at the terminal, before something is lost, a doubt is overruled or gaze is kept."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from gazeward_agent.store import Store
from gazeward_agent.store.archive import MAX_LATER, MAX_LATER_S
from gazeward_cli.console import printable
from gazeward_protocol.errors import GazewardError

if TYPE_CHECKING:  # it would load the whole pipeline
    from gazeward_agent.enrolment.identity import Doubt

# --yes answers only the first, since a script passes it before anyone has seen the doubt.
_QUESTIONS = {
    "yes": "Save it all the same?",
    "one_person": "Is all of it one person's gaze?",
    "allow_duplicate": "Enrol a separate user?",
}


def require(question: str, flag: str = "--yes") -> None:
    """Returns if the command was given `flag`, or on a yes. No answer, as in a script, is a no."""
    try:
        if click.get_current_context().meta.get(flag) or click.confirm(question, err=True):
            return
    except click.Abort:
        click.echo(err=True)
    raise GazewardError(f"Nothing was changed. To go ahead, answer y or pass {flag}.")


def settle(doubts: Sequence["Doubt"]) -> None:
    """Shows the doubts, and requires a yes for each kind of them."""
    for flag, question in _QUESTIONS.items():
        if texts := [each.text for each in doubts if each.flag == flag]:
            click.echo("\n".join(map(printable, texts)), err=True)
            require(question, f"--{flag.replace('_', '-')}")


def require_replacing(name: str) -> None:
    require(f"Replace the enrolment of {name}? The old one cannot be brought back.")


def require_consent(name: str) -> None:
    """Asks for the person's own consent to --keep-fresh, which --yes never gives."""
    click.echo(
        f"To keep the enrolment fresh, the agent will store some of the later gaze of {name}, "
        f"without asking each time: up to {MAX_LATER} recordings of {MAX_LATER_S:.0f} s with their "
        "dates, newer ones replacing older. That is biometric data from everyday work, and can "
        "show what was being done. After the screen is unlocked with the password, a looser match "
        f"is enough to be verified and added as {name}. So somebody with similar gaze who knows "
        "the password could be.",
        err=True,
    )
    require(f"Does {name} agree to that?", "--consent")


def kept_fresh(name: str) -> str:
    return f"The enrolment of {name} is kept fresh. `enroll --no-keep-fresh` undoes that."


def switch_on(store: Store, name: str) -> str:
    """Starts keeping an enrolment fresh, and returns what to tell the user."""
    if not (enrolment := store.load(name)).consented:
        require_consent(name)
        store.keep_fresh(name, onto=enrolment)
    return kept_fresh(name)


def switch_off(store: Store, name: str) -> str:
    """Stops keeping an enrolment fresh, and returns what to tell the user."""
    if not store.describe(name).consented:
        return f"The enrolment of {name} is not kept fresh, and holds no later gaze."
    require(f"Stop keeping {name} fresh, and erase whatever gaze the agent has added?")
    later = store.describe(name).later  # the agent may have added some during the question
    store.stop_keeping_fresh(name)
    if not later:
        return f"The enrolment of {name} is no longer kept fresh. No later gaze had been added."
    return f"Erased the later gaze of {name}, and no more will be added. The original is kept."
