"""Who, of everyone enrolled, a recording belongs to."""

from gazeward_agent.recordings.naming import Ranking

_NEARLY_SURE = 0.9


def table(ranking: Ranking, top: int) -> list[str]:
    """The best of the ranking, and a last line with the answer."""
    candidates = ranking.candidates
    if candidates[0].score is None:
        return ["Nobody matches: the recording holds too little usable gaze of an enrolled eye."]
    width = max(len("user"), *(len(each.user) for each in candidates[:top]))
    rows = [
        f"{each.user:{width}}  {each.score:7.2f}  {each.probability:11.3f}"
        for each in candidates[:top]
        if each.score is not None
    ]
    return [f"{'user':{width}}    score  probability", *rows, answer(ranking)]


def answer(ranking: Ranking) -> str:
    best, *others = ranking.candidates
    second = others[0] if others else None
    if ranking.second_person:
        return (
            f"No single name: it looks as if another person sat {ranking.second_person}. "
            "Split the recording there."
        )
    if best.accepted:
        return f"This is {best.user}."
    if second and best.probability < _NEARLY_SURE <= best.probability + second.probability:
        return (
            f"Nobody matches alone: it resembles both {best.user} and {second.user}. If they are "
            "one person, keep one enrolment."
        )
    return "Nobody matches."
