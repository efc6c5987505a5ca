"""The agent's verdicts on files, each read a block at a time."""

import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import click
import msgspec

from gazeward_agent.recogniser import Recogniser
from gazeward_agent.recordings.verifying import RecordingVerifier
from gazeward_agent.store import checked_name
from gazeward_agent.verdict import Narrator
from gazeward_cli.verifying.summary import in_words
from gazeward_protocol.choice import Choice
from gazeward_protocol.events import IdentityEvent
from gazeward_protocol.samples import SampleBlock


def verify_files(
    recogniser: Recogniser, name: str | None, paths: Sequence[Path], *, as_json: bool
) -> bool:
    """Print the verdicts, and return whether every file, as a whole, is this person's.

    With no name, each may be any one enrolled person's.
    """
    name = None if name is None else checked_name(name)
    new_verifier = recogniser.verifiers(name)
    report = _report_json if as_json else _report_text
    passed = True
    for path in paths:
        file, verifier = click.format_filename(path), new_verifier()
        report(file, _events(verifier, name, recogniser.blocks(path)))
        conclusion = verifier.conclude()
        click.echo(in_words(file, name, conclusion), err=as_json or conclusion.too_short)
        passed &= conclusion.verified
    return passed


def _events(
    verifier: RecordingVerifier, name: str | None, blocks: Iterable[SampleBlock]
) -> Iterator[IdentityEvent]:
    """As if the file began now, and were played at its own pace to an agent of its own."""
    narrator, began = Narrator(secrets.token_hex(8)), time.time()
    choice = Choice(name, anyone=name is None)
    for block in blocks:
        for verdict in verifier.push(block):
            # With no lease: a file says nothing of who is there now.
            yield narrator.event(verdict, block.stream, choice, began + verdict.stream_s, 0.0)


def _report_json(file: str, events: Iterable[IdentityEvent]) -> None:
    for event in events:
        click.echo(msgspec.json.encode({**msgspec.structs.asdict(event), "file": file}))


def _report_text(file: str, events: Iterable[IdentityEvent]) -> None:
    """A line for each change of state or of person."""
    for _, run in groupby(events, lambda each: (each.state, each.user)):
        event = next(run)
        who = f"  {event.user}" if event.anyone and event.user else ""
        click.echo(f"{event.stream_s:8.1f} s  {event.state:8}  {event.reason}{who}")
