"""One frame of the canvas: the diagram at the right level of detail, with what is picked out."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from engine.arrays import Ints
from engine.palette import mixed
from gui.canvas.camera import FAR, GLANCE, Camera
from gui.canvas.far import draw_far, ring_far, trace_far
from gui.rendering.diagram import Diagram
from gui.rendering.painter import TreePainter
from gui.rendering.palette import Palette
from gui.rendering.surfaces import QtSurface

_MOST_CARDS = 600
_MOST_PASSING_BRANCHES = 40
_VEIL_OPACITY = 165


@dataclass
class Highlights:
    """The selected, hovered and found nodes, as places in the diagram."""

    selected: int | None = None
    # All that are selected, if there are several.
    among_selected: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    hovered: int | None = None
    # A record's path, as far as it has lit up.
    lit: list[int] = field(default_factory=list)
    found: Ints = field(default_factory=lambda: np.empty(0, np.int64))


def draw_scene(
    painter: QPainter, diagram: Diagram, camera: Camera, palette: Palette, highlights: Highlights
) -> None:
    if camera.zoom >= FAR:
        places = diagram.touching(camera.area)
        beside = diagram.level_with(places, camera.area)
        if np.count_nonzero(beside) <= _MOST_CARDS:
            _draw_near(
                painter, diagram, camera, palette, highlights, places[beside], places[~beside]
            )
            return
    accent = palette.colours.accent
    draw_far(painter, diagram, camera, palette)
    if highlights.lit:
        _veil(painter, QRectF(0, 0, *camera.size), palette)
        trace_far(painter, diagram, camera, highlights.lit, accent)
    ringed = [at for at in (highlights.selected, highlights.hovered) if at is not None]
    ring_far(painter, diagram, camera, highlights.found, palette.colours.warning)
    ring_far(painter, diagram, camera, highlights.among_selected, accent)
    ring_far(painter, diagram, camera, np.array(ringed + highlights.lit[-1:], np.int64), accent)


def _veil(painter: QPainter, area: QRectF, palette: Palette) -> None:
    colour = QColor(palette.colours.surface)
    colour.setAlpha(_VEIL_OPACITY)
    painter.fillRect(area, colour)


def _draw_near(
    painter: QPainter,
    diagram: Diagram,
    camera: Camera,
    palette: Palette,
    highlights: Highlights,
    places: Ints,
    passing: Ints,
) -> None:
    """`passing` are nodes out of sight whose branches cross the view."""
    area, colours = camera.area, palette.colours
    painter.scale(camera.zoom, camera.zoom)
    painter.translate(-area.x, -area.y)
    surface = QtSurface(painter, diagram.drafts.fonts)
    tree = TreePainter(surface, diagram, palette, glance=camera.zoom < GLANCE)
    if len(passing) > _MOST_PASSING_BRANCHES:
        # Hundreds of siblings' branches run on one rail, which the nearest of them cover.
        offset = np.abs(diagram.across[passing] - diagram.point(*camera.centre)[0])
        nearest = np.argsort(offset)[:_MOST_PASSING_BRANCHES]
        passing = passing[np.union1d(nearest, np.argsort(diagram.thickness[passing])[-8:])]
    branches = np.union1d(places, passing).tolist()
    for at in branches:
        tree.branch(at)
    for at in np.intersect1d(highlights.found, places).tolist():
        tree.ring(at, mixed(colours.surface, colours.warning, 0.6), 4)
    selected, hovered = highlights.selected, highlights.hovered
    chosen = set() if selected is None or highlights.lit else set(diagram.lineage(selected))
    for at in places.tolist():
        tree.node(at, colours.accent if at in chosen else "")
    if highlights.lit:
        _veil(painter, QRectF(*area), palette)
        lit = sorted(set(highlights.lit).intersection(branches))
        for at in lit:
            tree.branch(at, colours.accent, least=3)
        for at in lit:
            tree.node(at, colours.accent)
            tree.ring(at, colours.accent, 3 if at == highlights.lit[-1] else 1)
            if diagram.is_folded[at]:
                tree.tag(at)
    for at in np.intersect1d(highlights.among_selected, places).tolist():
        tree.ring(at, colours.accent, 2 / min(camera.zoom, 1))
    for at, colour, width in ((hovered, colours.muted, 1.0), (selected, colours.accent, 2.0)):
        if at is not None:
            tree.ring(at, colour, width / min(camera.zoom, 1))
            if diagram.is_folded[at] or (diagram.is_open[at] and at == hovered):
                tree.tag(at)
