"""What a project remembers of the canvas."""

from typing import Annotated

import msgspec

from engine.project.project import View, saved_in
from gui.rendering.options import Direction

MOST_ZOOM = 4.0
ZOOM_STEP = 1.25
Coordinate = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]


class CanvasSettings(msgspec.Struct, frozen=True, kw_only=True):
    direction: Direction = Direction.DOWN
    depth_limit: Annotated[int, msgspec.Meta(ge=1, le=1_000_000)] | None = None
    full_cards: bool = False
    held_out: bool = False
    impurity: bool = False
    overview: bool = True
    # Node ids. None folds whatever does not fit at a readable size.
    folded: tuple[Annotated[int, msgspec.Meta(ge=0, le=2**31)], ...] | None = None
    # Whether Unfold all was asked for, which holds for the next tree too.
    everything: bool = False
    # None follows the size of the tree and of the canvas.
    zoom: Annotated[float, msgspec.Meta(gt=0, le=MOST_ZOOM)] | None = None
    centre: tuple[Coordinate, Coordinate] = (0, 0)


def read_settings(view: View) -> CanvasSettings:
    return saved_in(view, "canvas", CanvasSettings())


def write_settings(view: View, settings: CanvasSettings) -> None:
    view["canvas"] = msgspec.json.decode(msgspec.json.encode(settings))
