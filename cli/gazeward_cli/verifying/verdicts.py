"""The agent's verdicts on files, each read a block at a time."""

import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import click
import msgspec

from gazeward_agent.core.verifier import Verifier
from gazeward_agent.store import checked_name
from gazeward_bridge.files import read_blocks
from gazeward_bridge.settings import BridgeSettings
from gazeward_cli.rig import Rig
from gazeward_protocol.events import IdentityEvent, State
from gazeward_protocol.reasons import explain
from gazeward_protocol.samples import SampleBlock


def verify_files(
    rig: Rig, name: str, paths: Sequence[Path], settings: BridgeSettings, *, as_json: bool
) -> bool:
    """Print the verdicts, and return whether every file's last one is `verified`."""
    name = checked_name(name)
    enrolment, profile = rig.store.load(name).recordings, rig.store.profile(name, rig.scorer)
    report = _report_json if as_json else _report_text
    endings = []
    for path in paths:
        verifier = Verifier(rig.scorer, profile, enrolment)
        last = report(
            click.format_filename(path), _events(verifier, name, read_blocks(path, settings))
        )
        if last is None:
            click.echo(f"{click.format_filename(path)} is too short for a verdict.", err=True)
        endings.append(last is not None and last.state is State.VERIFIED)
    return all(endings)


def _events(
    verifier: Verifier, user: str, blocks: Iterable[SampleBlock]
) -> Iterator[IdentityEvent]:
    """As if the file began now, and were played at its own pace to an agent of its own."""
    run_id, began = secrets.token_hex(8), time.time()
    found = ((block.stream, verdict) for block in blocks for verdict in verifier.push(block))
    state, since = None, began
    for seq, (stream, verdict) in enumerate(found):
        if verdict.state is not state:
            state, since = verdict.state, began + verdict.stream_s
        yield IdentityEvent(
            run_id=run_id,
            seq=seq,
            time=began + verdict.stream_s,
            stream_id=stream.stream_id,
            stream_s=verdict.stream_s,
            tracker_ms=verdict.tracker_ms,
            user=user,
            state=verdict.state,
            state_since=since,
            reason=verdict.reason,
            score=verdict.score,
            confidence=verdict.confidence,
            evidence_s=verdict.evidence_s,
            quality=verdict.quality,
            source=stream.source,
            valid_for_s=0.0,  # a file says nothing of who is there now
        )


def _report_json(file: str, events: Iterable[IdentityEvent]) -> IdentityEvent | None:
    event = None
    for event in events:
        click.echo(msgspec.json.encode({**msgspec.structs.asdict(event), "file": file}))
    return event


def _report_text(file: str, events: Iterable[IdentityEvent]) -> IdentityEvent | None:
    """A line for each change of state, and one for the end."""
    event = None
    for _, run in groupby(events, lambda each: each.state):
        for index, event in enumerate(run):
            if index == 0:
                click.echo(f"{event.stream_s:8.1f} s  {event.state:8}  {event.reason}")
    if event is not None:
        click.echo(
            f"{file} ends {event.state} at {event.stream_s:.1f} s, with confidence "
            f"{event.confidence:.3f}. {explain(event.reason).meaning}"
        )
    return event
