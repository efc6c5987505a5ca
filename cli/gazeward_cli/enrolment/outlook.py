"""What stands between a person who has just enrolled and being verified."""

from gazeward_agent.enrolment.fitness import fitness_in
from gazeward_agent.recogniser import Recogniser
from gazeward_cli.doctor.site import Survey
from gazeward_protocol.errors import GazewardError


def outlook(recogniser: Recogniser, name: str) -> list[str]:
    """A thin enrolment, or a cohort that holds them back, as when they are a colleague too."""
    try:
        fitness = fitness_in(recogniser.store, recogniser.scorer, name)
        troubles = Survey.of(recogniser, [name]).troubles()
    except (GazewardError, OSError) as error:  # the enrolment is saved all the same
        return [f"It could not be compared with the others who are known here. {error}"]
    thin = fitness.shortage or fitness.narrowness
    return [*([str(thin)] if thin else []), *(each.text for each in troubles)]
