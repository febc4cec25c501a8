"""The choices behind an exported diagram."""

from enum import StrEnum
from typing import Annotated

import msgspec


class Direction(StrEnum):
    DOWN = "down"
    RIGHT = "right"


class Paper(StrEnum):
    """The values are QPageSize's names."""

    FITTED = "Custom"
    A4 = "A4"
    A3 = "A3"
    A2 = "A2"
    A1 = "A1"
    A0 = "A0"
    LETTER = "Letter"
    LEGAL = "Legal"
    TABLOID = "Tabloid"


class DiagramOptions(msgspec.Struct, frozen=True, kw_only=True):
    # Which nodes: ids, and levels below the top one. `most_leaves` folds the smallest branches.
    root: int | None = None
    folded: tuple[int, ...] = ()
    depth: Annotated[int, msgspec.Meta(ge=0)] | None = None
    most_leaves: int | None = None

    # The class by whose rate cards are headed, if any.
    rated_class: int | None = None
    full_cards: bool = False
    impurity: bool = False
    grey: bool = False
    direction: Direction = Direction.DOWN
    title: str = ""
    legend: bool = True

    paper: Paper = Paper.FITTED
    landscape: bool = True
    # For PDF and print: as many pages as readable text needs, in place of one.
    tiled: bool = False
    dpi: Annotated[int, msgspec.Meta(ge=36, le=1200)] = 200
    transparent: bool = False
