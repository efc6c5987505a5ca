"""How the people known at this site score against each other."""

from collections.abc import Iterator

from gazeward_agent.scoring.site import MIN_PEOPLE, Site
from gazeward_cli.doctor.finding import Finding

_CHECK = "calibration"
_SHOWN = 3


def site_findings(site: Site) -> Iterator[Finding]:
    if not site.is_known:
        detail = f"Fewer than {MIN_PEOPLE} people are known here, so the threshold has a margin."
        remedy = "To verify sooner, enrol more people or run `gazeward calibrate`."
        yield Finding(_CHECK, "skip", detail, remedy)
    if not site.pairs:
        return
    passing = [pair for pair in site.pairs if pair.score >= site.usual]
    detail = (
        f"Among the {site.people} people known here, {len(passing)} of {len(site.pairs)} pairs "
        f"reach the usual threshold of {site.usual:.1f}, and the highest scores "
        f"{site.pairs[0].score:.1f}. The threshold here is {site.threshold:.1f}"
    )
    if raised := sorted(site.raised.items(), key=lambda item: -item[1])[:_SHOWN]:
        detail += ", and " + ", ".join(f"{level:.1f} for {name}" for name, level in raised)
    if not passing:
        yield Finding(_CHECK, "ok", f"{detail}.")
        return
    alike = ", ".join(f"{pair.sitter} as {pair.enrolled}" for pair in passing[:_SHOWN])
    remedy = (
        "If two names are one person, remove one. Otherwise check the distance to the screen and "
        "the tracker's filter, and add gaze with `gazeward enroll NAME --add`."
    )
    yield Finding(_CHECK, "warn", f"{detail}. Closest: {alike}.", remedy)
