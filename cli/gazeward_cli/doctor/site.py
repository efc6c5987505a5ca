"""How the people known at this site score against each other."""

import math
from collections.abc import Iterator

from gazeward_agent.scoring.site import MIN_PEOPLE, Site
from gazeward_cli.doctor.finding import Finding

_CHECK = "calibration"
_SHOWN = 3


def site_state(site: Site) -> str:
    """For `doctor` and the page alike."""
    if site.is_known:
        return f"In effect, on {site.people} people known here."
    return (
        f"{site.people} of {MIN_PEOPLE} people are known here, counting the enrolled and recorded "
        f"colleagues. With fewer than {MIN_PEOPLE}, a safety margin makes verifying slower."
    )


def site_findings(site: Site) -> Iterator[Finding]:
    if not site.is_known:
        remedy = "Enrol more people, or record a colleague with `gazeward calibrate --live`."
        yield Finding(_CHECK, "skip", site_state(site), remedy)
    if not site.pairs:
        return
    passing = [pair for pair in site.pairs if pair.score >= site.usual]
    detail = f"{site_state(site)} " if site.is_known else ""
    detail += (
        f"Among them, {len(passing)} of {len(site.pairs)} pairs "
        f"reach the usual threshold of {site.usual:.1f}, and the highest scores "
        f"{site.pairs[0].score:.1f}. The threshold here is {site.threshold:.1f}"
    )
    if raised := sorted(site.raised.items(), key=lambda item: -item[1])[:_SHOWN]:
        detail += ", and " + ", ".join(f"{level:.1f} for {name}" for name, level in raised)
    if not passing:
        if site.threshold > site.usual:
            detail += ". It follows how high the pairs score as a whole, even if none passes"
        yield Finding(_CHECK, "ok", f"{detail}.")
        return
    alike = ", ".join(f"{pair.sitter} as {pair.enrolled}" for pair in passing[:_SHOWN])
    remedy = (
        "If two names are one person, remove one. Otherwise check the distance to the screen and "
        "the tracker's filter, and add gaze with `gazeward enroll NAME --add`."
    )
    yield Finding(_CHECK, "warn", f"{detail}. Closest: {alike}.", remedy)


def anyone_findings(site: Site, enrolled: int) -> Iterator[Finding]:
    if enrolled > 1:
        rise = math.log(enrolled)
        detail = (
            f"Under --anyone, each of the {enrolled} enrolled is a chance of a false match, so the "
            f"threshold is higher by {rise:.1f}, at {site.threshold + rise:.1f}. Verifying is "
            "slower than with one name."
        )
        yield Finding("threshold", "ok", detail)
