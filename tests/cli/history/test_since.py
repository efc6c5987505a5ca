from datetime import UTC, datetime

import pytest

from gazeward_cli.history.since import moment
from gazeward_protocol.errors import GazewardError

NOW = datetime(2026, 1, 14, 12, 30).timestamp()  # a Wednesday


@pytest.mark.parametrize(
    ("text", "day_hour_minute"),
    [
        ("8h", (14, 4, 30)),
        ("1h30m", (14, 11, 0)),
        ("1.5 hours ago", (14, 11, 0)),
        (" 2 Days ", (12, 12, 30)),
        ("1w", (7, 12, 30)),
        ("today", (14, 0, 0)),
        ("Yesterday 2pm", (13, 14, 0)),
        ("12am", (14, 0, 0)),
        ("9:05", (14, 9, 5)),
        ("23:00", (13, 23, 0)),
        ("mon", (12, 0, 0)),
        ("wednesday 13:00", (7, 13, 0)),
        ("2026-01-03", (3, 0, 0)),
        ("2026/1/3 8:15", (3, 8, 15)),
        ("2026-01-03T08:15:00", (3, 8, 15)),
    ],
)
def test_times_as_people_type_them(text, day_hour_minute):
    assert moment(text, NOW) == datetime(2026, 1, *day_hour_minute).timestamp()


@pytest.mark.parametrize("text", ["2026-01-03T08:15Z", "2026-01-03 10:15:00.000+02:00"])
def test_a_zone_is_followed(text):
    assert moment(text, NOW) == datetime(2026, 1, 3, 8, 15, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "text", ["", "8", "01/02/2026", "2 months", "1,5h", "25:00", "13pm", "2026-02-30", "tomorrow"]
)
def test_nothing_is_guessed(text):
    with pytest.raises(GazewardError, match="year first"):
        moment(text, NOW)


def test_the_future_is_refused():
    with pytest.raises(GazewardError, match="future"):
        moment("2062-01-03", NOW)
