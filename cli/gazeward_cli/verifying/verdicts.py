"""The agent's verdicts on files, each read a block at a time."""

import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import click
import msgspec

from gazeward_agent.enrolment import roster
from gazeward_agent.recordings.verifying import Conclusion, RecordingVerifier
from gazeward_agent.store import checked_name
from gazeward_agent.verifier import Expected
from gazeward_bridge.files import read_blocks
from gazeward_bridge.settings import BridgeSettings
from gazeward_cli.rig import Rig
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import IdentityEvent
from gazeward_protocol.reasons import explain
from gazeward_protocol.samples import SampleBlock


def verify_files(
    rig: Rig, name: str | None, paths: Sequence[Path], settings: BridgeSettings, *, as_json: bool
) -> bool:
    """Print the verdicts, and return whether every file, as a whole, is this person's.

    With no name, each may be any one enrolled person's.
    """
    name = None if name is None else checked_name(name)
    people = _everyone(rig) if name is None else roster.one_user(rig.store, rig.scorer, name)
    report = _report_json if as_json else _report_text
    passed = True
    for path in paths:
        file = click.format_filename(path)
        verifier = RecordingVerifier(rig.scorer, Expected(people.profiles, people.enrolled))
        report(file, _events(verifier, name, read_blocks(path, settings)))
        if conclusion := verifier.conclude():
            click.echo(_summary(file, name, conclusion), err=as_json)
        else:
            click.echo(f"{file} is too short for a verdict.", err=True)
        passed &= conclusion is not None and conclusion.verified
    return passed


def _everyone(rig: Rig) -> roster.Roster:
    people = roster.everyone(rig.store, rig.scorer)
    for error in people.left_out:
        if str(error) not in rig.told:
            click.echo(f"Not among those who can be verified: {error}", err=True)
    if not people.profiles:
        raise GazewardError("Nobody has a usable enrolment: run `gazeward enroll NAME`.")
    return people


def _summary(file: str, name: str | None, conclusion: Conclusion) -> str:
    name = name or next(iter(conclusion.users), None)
    share = f"{name} was verified for {conclusion.verified_share:.0%} of the time"
    if name is None:
        share = "nobody was verified"
    if conclusion.verified:
        return f"{file} passes: {share}."
    if others := conclusion.users[1:]:
        why = f"{' and '.join(others)} sat too."
    elif rejection := conclusion.rejection:
        why = f"it was rejected at {rejection.stream_s:.1f} s. {explain(rejection.reason).meaning}"
    elif conclusion.intruder:
        why = f"it looks as if another person sat {conclusion.intruder}."
    else:
        usual = explain(conclusion.obstacle).meaning if conclusion.obstacle else ""
        if name is None:
            return f"{file} fails: {share}. {usual}".strip()
        why = f"it takes more than half. {usual}"
    return f"{file} fails: {share}, and {why}".strip()


def _events(
    verifier: RecordingVerifier, name: str | None, blocks: Iterable[SampleBlock]
) -> Iterator[IdentityEvent]:
    """As if the file began now, and were played at its own pace to an agent of its own."""
    run_id, began = secrets.token_hex(8), time.time()
    found = ((block.stream, verdict) for block in blocks for verdict in verifier.push(block))
    standing, since = None, began
    for seq, (stream, verdict) in enumerate(found):
        user = name or verdict.user
        if (user, verdict.state) != standing:
            standing, since = (user, verdict.state), began + verdict.stream_s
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
            anyone=name is None,
            sitting=verdict.sitting,
        )


def _report_json(file: str, events: Iterable[IdentityEvent]) -> None:
    for event in events:
        click.echo(msgspec.json.encode({**msgspec.structs.asdict(event), "file": file}))


def _report_text(file: str, events: Iterable[IdentityEvent]) -> None:
    """A line for each change of state or of person."""
    for _, run in groupby(events, lambda each: (each.state, each.user)):
        event = next(run)
        who = f"  {event.user}" if event.anyone and event.user else ""
        click.echo(f"{event.stream_s:8.1f} s  {event.state:8}  {event.reason}{who}")
