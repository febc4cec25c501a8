"""The third-party notices, each a title and a text."""

from collections.abc import Iterable

from resources import FOLDER

# The build of a bundle writes this, with the licence of every library that it holds.
BUNDLED = FOLDER.parent / "THIRD-PARTY-NOTICES.txt"
_TITLES = {
    "summary": "Summary",
    "LGPL-3.0": "Qt: GNU LGPL 3",
    "GPL-3.0": "Qt: GNU GPL 3, which that extends",
    "LGPL-2.1": "libiconv: GNU LGPL 2.1",
    "Apache-2.0": "Fonts: Apache License 2.0",
    "OFL-1.1": "Fonts: SIL Open Font License 1.1",
    "MIT": "Fonts: MIT License",
    "CC-BY-4.0": "Fonts: CC BY 4.0",
}
_RULE, _PAGE_BREAK = f"\n{'=' * 80}\n\n", "\f"


def standing_notices() -> list[tuple[str, str]]:
    """Those that the libraries' own packages leave out."""
    return [
        (title, (FOLDER / "licences" / f"{name}.txt").read_text("utf-8"))
        for name, title in _TITLES.items()
    ]


def as_text(notices: Iterable[tuple[str, str]]) -> str:
    pages = (
        f"{title}{_RULE}{text.replace(_PAGE_BREAK, '').rstrip()}\n\n" for title, text in notices
    )
    return _PAGE_BREAK.join(pages)


def read_notices() -> dict[str, str]:
    text = BUNDLED.read_text("utf-8") if BUNDLED.exists() else as_text(standing_notices())
    return dict(page.split(_RULE, 1) for page in text.split(_PAGE_BREAK))
