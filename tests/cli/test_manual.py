"""The manual names all that a user can set or see, and its links lead somewhere."""

import re
from pathlib import Path

import msgspec
import pytest

from gazeward_cli.config import Config
from gazeward_protocol import Reason

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def quoted(text):
    return set(re.findall(r"`(\w+)`", text))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def keys(section, path=()):
    for key, value in msgspec.structs.asdict(section).items():
        if isinstance(value, msgspec.Struct):
            yield from keys(value, (*path, key))
        else:
            yield ".".join(path), key


def test_the_reference_has_every_key_under_its_section():
    page = prose(ROOT / "docs/reference.md")
    sections = dict(re.findall(r"^### `\[(.+?)\]`$(.+?)(?=^#)", page, re.MULTILINE | re.DOTALL))
    for section, key in keys(Config()):
        assert key in quoted(sections[section]), section


def test_every_reason_is_explained():
    assert {reason.value for reason in Reason} <= quoted(prose(ROOT / "docs/apps.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_page_that_the_source_names_exists():
    sources = [*ROOT.glob("*/gazeward_*/**/*.py"), *ROOT.glob("configs/*.toml")]
    text = "".join(source.read_text("utf-8") for source in sources)
    named = set(re.findall(r"docs/[\w/-]+\.md", text))
    assert named
    assert {page for page in named if not (ROOT / page).is_file()} == set()
