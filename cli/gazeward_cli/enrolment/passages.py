"""What people read while they enrol."""

import textwrap
from pathlib import Path

from gazeward_protocol.errors import GazewardError

MAX_TEXT_CHARACTERS = 100_000
_PAGE_CHARACTERS = 560
_MIN_WORDS = 50

PASSAGES = (
    "The ferry leaves when the tide allows, so its timetable slips by most of an hour each day. "
    "Visitors find this maddening for about a week. After that they stop looking at their watches "
    "and start looking at the sandbank, which shows as a pale stripe when the water is too low to "
    "cross. The baker plans her ovens by it, the school begins late twice a month, and the doctor "
    "keeps a spare bed on either shore. A bridge has been promised three times. Each time the "
    "islanders have listened politely and asked who would then bring the news.",
    "A good loaf takes very little work and a great deal of waiting. Flour, water and salt are "
    "stirred together in the evening with a spoonful of yesterday's dough. By morning the mixture "
    "has doubled and smells faintly of apples. It is folded a few times, gently, as one might fold "
    "a towel, and left alone again. The oven must be hotter than seems wise. When the bread comes "
    "out, the crust goes on crackling for several minutes as it cools, and the hardest part of the "
    "whole recipe is to leave it uncut until it has fallen silent.",
    "Old maps are most interesting where they are wrong. One shows a lake in the middle of a "
    "desert, copied faithfully for two hundred years by people who had never been there. Another "
    "gives a river two sources, because its maker had heard two stories and liked them both. "
    "Travellers who came home and reported dry ground were told that they must have lost their "
    "way. It was easier to add a place than to remove one, since a single sighting would do for "
    "the first, while the second needed somebody to go and see nothing, very carefully.",
    "The night train stops for twenty minutes at a junction where nobody lives. There is a lamp, a "
    "bench and a tap, and beyond them a great deal of darkness that smells of pine. Passengers who "
    "cannot sleep climb down in their coats and stand about without speaking. A man walks the "
    "length of the train, striking each wheel with a long hammer and listening to the note. Then "
    "a second train slides in from the north, two carriages change partners with a bump, and "
    "everyone climbs back up, feeling that they have been let in on a secret.",
    "In the first year the garden grew nothing but stones. They were carried to the edge in "
    "buckets, and by autumn there were enough for a low wall. The wall kept off the wind, so in "
    "the second year there were beans. The beans brought bees, and the bees did so much for a "
    "forgotten pear tree that its branches had to be propped with poles. Neighbours who came for "
    "pears left seedlings in return. Asked how she had planned it all, the gardener said that she "
    "had only ever been looking for somewhere to put the stones.",
    "The clock in the market square runs four minutes fast, and has done so for as long as anyone "
    "can remember. A new keeper once put it right. That morning half the town missed the bus, the "
    "shops opened to empty streets, and a wedding began without the organist. Everybody had been "
    "allowing for the error without noticing that they did. By noon a small crowd had gathered at "
    "the foot of the tower. The keeper climbed the ninety steps again, moved the long hand "
    "forward, and was given a free lunch on coming down.",
    "Snow changes the sound of a town before it changes the look. People who wake early often know "
    "that it has fallen without opening the curtains, because the usual hum is missing and the "
    "ceiling is oddly bright. Outside, every creature has had to sign its name. Here a cat has "
    "crossed the yard, thought better of it, and gone back in its own footprints. There a bird has "
    "landed, leaving the marks of its wings like two open fans. By nine o'clock the record has "
    "been trampled, and the animals have their privacy again.",
    "The repair shop keeps its spare parts in an order that only the owner understands. Springs "
    "live in a biscuit tin, tiny screws in a row of jam jars, and anything made of brass in the "
    "drawer that sticks. Customers bring in radios, lamps and toy engines, usually with an apology "
    "and a story about an aunt. He listens to the story first, because it tends to contain the "
    "fault. Most things, he says, are not really broken. They are dirty, or loose, or somebody has "
    "already tried to mend them with the wrong kind of glue.",
)


def pages_from(path: Path | None) -> list[str]:
    """Our own passages, or a text file cut into pages."""
    if path is None:
        return list(PASSAGES)
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TEXT_CHARACTERS)
    except UnicodeError as error:
        raise GazewardError(f"{path} is not UTF-8 text: save it as plain text.") from error
    # Control characters would be commands to a terminal.
    words = ["".join(filter(str.isprintable, word)) for word in text.split()]
    if len(words) < _MIN_WORDS:
        raise GazewardError(f"{path} has under {_MIN_WORDS} words: give a longer text to read.")
    return textwrap.wrap(" ".join(words), _PAGE_CHARACTERS)
