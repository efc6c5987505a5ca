"""Prints what `verify` finds in each file: the verdicts on the way, or the locks, and an answer."""

import secrets
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import click
import msgspec

from gazeward_agent.lock.policy import LockPolicy
from gazeward_agent.recogniser import CoreRecogniser
from gazeward_agent.recordings.verifying import Conclusion, RecordingVerifier
from gazeward_agent.store import checked_name
from gazeward_agent.verdict import EventMaker
from gazeward_cli.console import printable
from gazeward_protocol.errors import GazewardError
from gazeward_protocol.events import Answer, Choice, Reason
from gazeward_protocol.reasons import explain
from gazeward_protocol.samples import SampleBlock

_LOCKS_SHOWN = 8
# With these, the signal is sound and the gaze is merely not telling enough.
_UNTELLING = (None, Reason.GATHERING, Reason.AFTER_GAP, Reason.GAZE_CHANGED, Reason.NO_MOVEMENT)


def verify_files(
    recogniser: CoreRecogniser, name: str | None, paths: Sequence[Path], *, as_json: bool
) -> bool:
    """Print the verdicts, and return whether each file is this person's, or any enrolled one's."""
    name = None if name is None else checked_name(name)
    new_verifier, passed = recogniser.verifiers(name), True
    for path in paths:
        file, verifier = click.format_filename(path), new_verifier()
        if as_json:
            _print_events(verifier, name, recogniser.blocks(path), file)
        else:
            _print_changes(verifier, name, recogniser.blocks(path))
        found = verifier.conclude()
        click.echo(in_words(file, name, found), err=as_json or found.too_short)
        passed &= found.verified
    return passed


def _print_events(
    verifier: RecordingVerifier, name: str | None, blocks: Iterable[SampleBlock], file: str
) -> None:
    """As if the file began now, and were played at its own pace to an agent of its own."""
    maker, began, choice = EventMaker(secrets.token_hex(8)), time.time(), Choice(name, not name)
    for block in blocks:
        for verdict in verifier.push(block):
            # With no lease: a file says nothing of who is there now.
            event = maker.event(verdict, block.stream, choice, began + verdict.stream_s, 0.0)
            click.echo(msgspec.json.encode({**msgspec.structs.asdict(event), "file": file}))


def _print_changes(
    verifier: RecordingVerifier, name: str | None, blocks: Iterable[SampleBlock]
) -> None:
    shown = None
    for verdict in (each for block in blocks for each in verifier.push(block)):
        if (verdict.state, verdict.user) != shown:
            shown, at_s = (verdict.state, verdict.user), verifier.clock.in_file_s(verdict.stream_s)
            who = f"  {verdict.user}" if verdict.user and not name else ""
            click.echo(f"{at_s:8.1f} s  {verdict.state:8}  {verdict.reason}{who}")


def summarise_files(
    recogniser: CoreRecogniser,
    name: str | None,
    paths: Sequence[Path],
    *,
    trust_unlock: bool,
    as_json: bool,
) -> bool:
    """Print one result a file, and return whether all of them are this person's."""
    name = None if name is None else checked_name(name)
    new_verifier = recogniser.verifiers(name, LockPolicy.of(name, trust_unlock=trust_unlock))
    same, unread = True, 0
    for path in paths:
        file, verifier = click.format_filename(path), new_verifier()
        try:
            for block in recogniser.blocks(path):
                verifier.push(block)
        except (GazewardError, OSError) as error:
            click.echo(f"Skipped {printable(str(error))}", err=True)
            unread += 1
            continue
        found = verifier.conclude()
        click.echo(_as_json(file, found) if as_json else _as_text(file, name, found, trust_unlock))
        same &= found.verified
    if unread:
        raise GazewardError(f"{unread} of {len(paths)} files could not be read.")
    return same


def in_words(file: str, name: str | None, found: Conclusion) -> str:
    file = printable(file)
    if found.too_short:
        return f"{file} is undecided: it is too short for a verdict."
    whose = name or next(iter(found.users), None)
    share = f"{whose} was verified for {found.verified_share:.0%} of the time"
    share = share if whose else "nobody was verified"
    if found.answer is Answer.SAME:
        return f"{file} passes: it is the same person, and {share}."
    if found.answer is Answer.DIFFERENT:
        return f"{file} fails: {_difference(whose, found)}, and {share}."
    return f"{file} is undecided: {share}. {_hindrance(found)}"


def _difference(whose: str | None, found: Conclusion) -> str:
    if others := found.users[1:]:
        return f"a different person sat too ({', '.join(others)})"
    if found.odd_part and found.users:
        return f"it looks as if a different person sat {found.odd_part}"
    return f"it is of a different person from {whose or 'any of the enrolled'}"


def _hindrance(found: Conclusion) -> str:
    if rejection := found.rejection:
        when = f"It was rejected at {rejection.stream_s:.1f} s"
        if rejection.reason is Reason.MISMATCH:
            return f"{when}, but as a whole it is not clearly somebody else's."
        return f"{when}. {explain(rejection.reason).meaning}"
    if found.odd_part:
        return f"The gaze {found.odd_part} is unlike the rest: another task, or another person."
    if found.obstacle is Reason.UNFAMILIAR_SETUP:
        return (
            f"{explain(found.obstacle).meaning} If a colleague's gaze is really theirs, run "
            "`gazeward calibrate --same NAME`."
        )
    if found.obstacle in _UNTELLING:
        return (
            f"Its {found.gaze_s:.0f} s of gaze say too little either way. Give a longer file, or "
            "add this kind of task to the enrolment."
        )
    return explain(found.obstacle or Reason.GATHERING).meaning


def _as_text(file: str, name: str | None, found: Conclusion, trust_unlock: bool) -> str:
    locks = [f"{each.at_s:.0f} s ({each.cause})" for each in found.locks]
    more = f" and {len(locks) - _LOCKS_SHOWN} more times" * (len(locks) > _LOCKS_SHOWN)
    locked = f"lock at {', '.join(locks[:_LOCKS_SHOWN])}{more}" if locks else "not lock"
    seen = f"In {found.gaze_s:.0f} s of gaze, the screen would {locked}."
    seen += " That is with --trust-unlock." if trust_unlock else ""
    return f"{in_words(file, name, found)}\n  {seen}"


def _as_json(file: str, found: Conclusion) -> bytes:
    result = {
        "file": file,
        "answer": found.answer,
        "gaze_s": round(found.gaze_s, 1),
        "verified_share": round(found.verified_share, 4),
        "locks": [each._asdict() for each in found.locks],
    }
    return msgspec.json.encode(result)
