"""Whether enrolments hold enough gaze, and of the kind that the present task makes."""

from collections.abc import Iterator, Mapping

from gazeward_agent.enrolment.fitness import Fitness
from gazeward_agent.recordings.tasks import saccade_types
from gazeward_agent.scoring.scorer import Scorer
from gazeward_cli.doctor.finding import Finding
from gazeward_protocol.samples import SampleBlock

TASK_S = 30.0
_LEAST_SACCADES = 15


def thinness_findings(enrolled: Mapping[str, Fitness]) -> Iterator[Finding]:
    for name, fitness in enrolled.items():
        if flaw := fitness.shortage:
            yield Finding("saccades", "warn", f"{name}: {flaw.problem}", flaw.advice)
        elif flaw := fitness.narrowness:
            detail = f"{name}: {flaw.problem} `gazeward doctor --task` compares it with the work."
            yield Finding("saccades", "ok", detail)


def task_findings(
    scorer: Scorer, gaze: SampleBlock | None, enrolled: Mapping[str, Fitness]
) -> Iterator[Finding]:
    task = saccade_types([scorer.extract(gaze)] if gaze else [])
    if sum(task) < _LEAST_SACCADES or not enrolled:
        detail = f"Needs an enrolment and {_LEAST_SACCADES} saccades, and {sum(task)} came."
        yield Finding("task", "skip", detail, "Run it again while somebody does the usual work.")
        return
    for name, fitness in enrolled.items():
        if flaw := fitness.gap_for(task):
            yield Finding("task", "warn", f"{name}: {flaw.problem}", flaw.advice)
        else:
            yield Finding("task", "ok", f"{name}: the enrolment has this task's types of saccade.")
