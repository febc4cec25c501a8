"""The manual's pages: the Markdown files in docs/."""

import re
from functools import cache
from typing import NamedTuple

from resources import FOLDER

DOCS = FOLDER.parent / "docs"
# fmt: off
_READING_ORDER = (
    "tutorial", "window", "files", "data", "preparing", "growing", "canvas", "editing",
    "policy", "evaluation", "frontier", "models", "forests", "survival", "regression", "exports",
    "code", "project-format", "large-tables", "methods", "commands", "installing", "performance",
    "architecture",
)
# fmt: on


class Page(NamedTuple):
    name: str
    title: str
    markdown: str


@cache
def pages() -> dict[str, Page]:
    """By file name, in reading order. A page that the order does not list comes last."""
    places = {stem: at for at, stem in enumerate(_READING_ORDER)}
    paths = sorted(DOCS.glob("*.md"), key=lambda path: (places.get(path.stem, len(places)), path))
    texts = {path.name: path.read_text(encoding="utf-8") for path in paths}
    return {
        name: Page(name, text.partition("\n")[0].lstrip("# "), text) for name, text in texts.items()
    }


def anchor(heading: str) -> str:
    """What follows # in a link to this heading, by GitHub's rule."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")
