"""Identity events as text for a terminal."""

from gazeward_protocol.events import IdentityEvent, Source
from gazeward_protocol.reasons import explain


def headline(event: IdentityEvent) -> str:
    """The state and whom it is about. Gaze that is not live always says so."""
    user = f" {event.user}" if event.user else ""
    source = "" if event.source in (None, Source.LIVE) else f" [{event.source}]"
    return f"{event.state}{user}{source}"


def in_full(event: IdentityEvent) -> str:
    meaning, remedy = explain(event.reason)
    quality = event.quality
    rows = [("Reason", f"{meaning} ({event.reason})")]
    if remedy:
        rows.append(("Remedy", remedy))
    if event.anyone:
        rows.append(("Expects", "anyone enrolled"))
    if event.run_id:
        rows.append(("For", f"{max(event.time - event.state_since, 0):.0f} s"))
    if event.sitting:
        rows.append(("Sitting", repr(event.sitting)[1:-1]))  # a publisher chose part of it
    if event.score is not None:
        evidence = f"score {event.score:.1f} from {event.evidence_s:.1f} s of gaze"
        rows.append(("Confidence", f"{event.confidence:.3f} ({evidence})"))
    if quality.noise_deg is not None:
        signal = f"{quality.valid_share:.0%} valid, noise {quality.noise_deg:.3f} deg"
        rows.append(("Signal", f"{signal}, {quality.saccades_per_s:.1f} saccades a second"))
    return "\n".join([headline(event), *(f"  {name:<11}{text}" for name, text in rows)])
