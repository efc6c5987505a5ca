"""The agent's verdicts on files, each read a block at a time."""

import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import click
import msgspec

from gazeward_agent.recordings.verifying import Conclusion, RecordingVerifier
from gazeward_agent.store import checked_name
from gazeward_bridge.files import read_blocks
from gazeward_bridge.settings import BridgeSettings
from gazeward_cli.rig import Rig
from gazeward_protocol.events import IdentityEvent
from gazeward_protocol.reasons import explain
from gazeward_protocol.samples import SampleBlock


def verify_files(
    rig: Rig, name: str, paths: Sequence[Path], settings: BridgeSettings, *, as_json: bool
) -> bool:
    """Print the verdicts, and return whether every file, as a whole, is this person's."""
    name = checked_name(name)
    enrolment, profile = rig.store.load(name).recordings, rig.store.profile(name, rig.scorer)
    report = _report_json if as_json else _report_text
    passed = True
    for path in paths:
        file = click.format_filename(path)
        verifier = RecordingVerifier(rig.scorer, profile, enrolment)
        report(file, _events(verifier, name, read_blocks(path, settings)))
        if conclusion := verifier.conclude():
            click.echo(_summary(file, name, conclusion), err=as_json)
        else:
            click.echo(f"{file} is too short for a verdict.", err=True)
        passed &= conclusion is not None and conclusion.verified
    return passed


def _summary(file: str, name: str, conclusion: Conclusion) -> str:
    share = f"{name} was verified for {conclusion.verified_share:.0%} of the time"
    if conclusion.verified:
        return f"{file} passes: {share}."
    if rejection := conclusion.rejection:
        why = f"it was rejected at {rejection.stream_s:.1f} s. {explain(rejection.reason).meaning}"
    elif conclusion.intruder:
        why = f"it looks as if another person sat {conclusion.intruder}."
    else:
        usual = explain(conclusion.obstacle).meaning if conclusion.obstacle else ""
        why = f"it takes more than half. {usual}"
    return f"{file} fails: {share}, and {why}".strip()


def _events(
    verifier: RecordingVerifier, user: str, blocks: Iterable[SampleBlock]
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


def _report_json(file: str, events: Iterable[IdentityEvent]) -> None:
    for event in events:
        click.echo(msgspec.json.encode({**msgspec.structs.asdict(event), "file": file}))


def _report_text(file: str, events: Iterable[IdentityEvent]) -> None:
    """A line for each change of state."""
    for _, run in groupby(events, lambda each: each.state):
        event = next(run)
        click.echo(f"{event.stream_s:8.1f} s  {event.state:8}  {event.reason}")
