"""Drawing a frontier: its regions, its rows and the edges of its strips of missing values."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QImage

from engine.arrays import Array
from engine.frontier.frontier import FrontierView
from engine.frontier.plane import Plane
from engine.palette import colour_text, mixed
from gui.rendering.chart_figure import ChartFigure, ChartLayout, Frame
from gui.rendering.surfaces import Box, Surface
from gui.theme import Colours

# Dots are drawn colour by colour, in this many rounds, so that no colour buries the others.
_ROUNDS = 6


@dataclass(frozen=True, eq=False)
class FrontierFigure(ChartFigure):
    view: FrontierView

    def draw_body(self, surface: Surface, area: Box, colours: Colours) -> None:
        layout = ChartLayout(self.chart, self.view.backdrop.box, surface.fonts, area)
        layout.draw(surface, colours)
        draw_regions(surface, layout.frame, self.view, colours)
        draw_rows(surface, layout.frame, self.view, colours)
        draw_strip_edges(surface, layout.frame, self.view.frontier.plane, colours)


def _draw_cells(surface: Surface, frame: Frame, cells: Array) -> None:
    pixels = np.ascontiguousarray(cells[::-1])
    height, width, depth = pixels.shape
    form = QImage.Format.Format_RGBA8888 if depth == 4 else QImage.Format.Format_RGB888
    surface.image(frame.area, QImage(pixels.data, width, height, width * depth, form))


def draw_regions(surface: Surface, frame: Frame, view: FrontierView, colours: Colours) -> None:
    backdrop = view.backdrop
    washes = view.frontier.colouring.washes(backdrop.predicted, backdrop.certainty, colours.surface)
    if backdrop.tiling is None:
        _draw_cells(surface, frame, washes)
        return
    for region, wash in zip(backdrop.tiling.regions, washes, strict=True):
        surface.polygon(frame.pixels(region.corners), colour_text(wash), crisp=True)
    borders = [frame.pixels(border.ends) for border in backdrop.tiling.borders]
    surface.lines(borders, colours.muted, 1, 0.8 if len(borders) < 150 else 0.3)


def draw_rows(surface: Surface, frame: Frame, view: FrontierView, colours: Colours) -> None:
    marks, dots, colouring = view.marks, view.marks.dots, view.frontier.colouring
    if marks.density is not None:
        _draw_cells(surface, frame, marks.density)
    room = (
        frame.area.width
        * frame.area.height
        / max(marks.rows if marks.dots.counts is None else len(marks.dots.rows), 1)
    )
    size = float(np.clip(0.3 * room**0.5, 3.0, 7.0))
    centres = np.c_[frame.across(dots.xs), frame.down(dots.ys)]
    inks = colouring.inks(dots.targets).astype(np.int64)
    codes = (inks if colouring.classes else inks & 0xF8) @ (1 << 16, 1 << 8, 1)
    for part in np.array_split(np.flatnonzero(~dots.wrong), _ROUNDS):
        for code in np.unique(codes[part]):
            ink = mixed(f"#{code:06x}", "#ffffff", 0.12 * colours.dark)
            surface.dots(centres[part[codes[part] == code]].tolist(), size, ink, 0.82)
    arm = size / 2 + 0.6
    for code in np.unique(codes[dots.wrong]):
        crosses = [
            ((x - arm, y - slope), (x + arm, y + slope))
            for x, y in centres[dots.wrong & (codes == code)].tolist()
            for slope in (arm, -arm)
        ]
        ink = mixed(f"#{code:06x}", "#ffffff" if colours.dark else "#000000", 0.26)
        surface.lines(crosses, ink, 0.5 + size / 5)


def draw_strip_edges(surface: Surface, frame: Frame, plane: Plane, colours: Colours) -> None:
    (left, right), (bottom, top) = frame.x, frame.y
    if plane.x.strip and left < (x := plane.x.present.low) < right:
        surface.lines([frame.pixels([(x, bottom), (x, top)])], colours.surface, 3)
    if plane.y.strip and bottom < (y := plane.y.present.low) < top:
        surface.lines([frame.pixels([(left, y), (right, y)])], colours.surface, 3)
