"""Remedies as the page gives them: by its own controls, or by a command that runs as typed.

The page shows `backticks` as a command, and [words](#view) as a link to one of its views.
"""

import re
import shlex
from pathlib import Path

from gazeward_cli.services.plan import OR_ANY
from gazeward_protocol import Reason
from gazeward_protocol.reasons import explain

_REMEDIES = {
    Reason.NO_AGENT: "Wait if it is starting, or see [Set up](#setup).",
    Reason.NO_SAMPLES: "Unless this is a pause between trials, see [Set up](#setup).",
    Reason.NO_USER: "Choose the [person to verify](#status).",
    Reason.NOT_ENROLLED: "[Enrol them](#enrol), or choose another person to verify.",
    Reason.BAD_ENROLMENT: "[People](#people) and [Site](#site) say why, and what to do.",
    Reason.NOT_LIVE: "Connect a tracker, as [Set up](#setup) explains.",
    Reason.OTHER_EYE: "Track the enrolled eye, or add a sitting under [People](#people).",
    Reason.UNFAMILIAR_SETUP: "Keep reading or looking around. [People](#people) marks who it is.",
    Reason.MANY_TRIES: "Keep reading. This wears off within hours, or you can forgive the tries.",
    Reason.AMBIGUOUS: "[Site](#site) says who score alike, and what to do if they are one person.",
}
# The agent's messages are written for a terminal.
_PHRASES = {
    OR_ANY: "",
    "run `gazeward enroll` first": "[enrol](#enrol) first",
    " to `gazeward expect`": " as the [person to verify](#status)",
    "start one with `gazeward agent`": "see [Set up](#setup)",
    "use --add or --replace": "add a sitting under [People](#people)",
    "use --replace, or another name": "use another name",
    " to `gazeward calibrate FOLDER`, or record a colleague with `gazeward calibrate --live`": (
        ", or record a colleague, under [Site](#site)"
    ),
    "pass --allow-replay": "start the page with `gazeward ui --allow-replay`",
    "see `gazeward users list`, or run `gazeward enroll`": "see [People](#people)",
    "run `gazeward users remove` and": "remove it under [People](#people) and",
    "with `gazeward users remove`": "under [People](#people)",
    "run `gazeward calibrate --clear`": "erase the colleagues under [Site](#site)",
    "set it aside with `gazeward calibrate --undo`": "erase the colleagues under [Site](#site)",
    ": see `enroll --keep-fresh`": ": see `gazeward enroll --help`",
    ", and `identify` will give neither": "",
}


def explanation(reason: Reason) -> str:
    found = explain(reason)
    return str(found._replace(remedy=_REMEDIES.get(reason, found.remedy)))


def for_page(text: str, config_file: Path | None) -> str:
    text = re.sub(r"with `gazeward enroll [^`]+ --add`", "under [People](#people)", text)
    for phrase, ours in _PHRASES.items():
        text = text.replace(phrase, ours)
    if config_file:
        option = f"--config {shlex.quote(str(config_file.absolute()))}"
        text = text.replace("`gazeward ", f"`gazeward {option} ")
    return text
