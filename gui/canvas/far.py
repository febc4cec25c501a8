"""A diagram from afar: blocks and lines, at a cost set by the pixels rather than the nodes."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from engine.arrays import Floats, Ints
from gui.canvas.camera import Camera
from gui.rendering.diagram import Diagram
from gui.rendering.palette import Palette

# Of the nodes within a square of this many pixels, only the fullest is drawn.
_CELL = 3
_LEAST_SIDE = 2
_WIDEST_BRANCH = 4


def _blocks(diagram: Diagram, camera: Camera, places: Ints) -> Floats:
    """On screen: across from, along from, breadth and length."""
    across_scale, along_scale = diagram.point(*camera.scales)
    origin = diagram.box(*camera.area)
    breadth = diagram.sizes[places, 0 if diagram.downward else 1] * across_scale
    breadth = np.maximum(breadth, _LEAST_SIDE)
    return np.array(
        [
            (diagram.across[places] - origin.x) * across_scale - breadth / 2,
            (diagram.along[places] - origin.y) * along_scale,
            breadth,
            np.maximum(diagram.card_length[places] * along_scale, _LEAST_SIDE),
        ]
    )


def _thinned(diagram: Diagram, camera: Camera, places: Ints) -> Ints:
    scales, origin = diagram.point(*camera.scales), diagram.box(*camera.area)
    counts = [int(side) // _CELL + 3 for side in diagram.point(*camera.size)]
    across = (diagram.across[places] - origin.x) * (scales[0] / _CELL) + 1
    along = (diagram.along[places] - origin.y) * (scales[1] / _CELL) + 1
    cells = np.clip(across, 0, counts[0] - 1).astype(np.int64) * counts[1]
    cells += np.clip(along, 0, counts[1] - 1).astype(np.int64)
    rank, by_rank = diagram.ranking
    fullest = np.full(counts[0] * counts[1], -1)
    np.maximum.at(fullest, cells, rank[places])
    kept: Ints = by_rank[fullest[fullest >= 0]]
    return kept


def _rectangles(diagram: Diagram, blocks: Floats) -> list[QRectF]:
    return list(map(QRectF, *(blocks if diagram.downward else blocks[[1, 0, 3, 2]]).tolist()))


def _lines(diagram: Diagram, camera: Camera, places: Ints) -> list[QLineF]:
    child, parent = (
        _blocks(diagram, camera, places),
        _blocks(diagram, camera, diagram.parent[places]),
    )
    ends = np.array(
        [parent[0] + parent[2] / 2, parent[1] + parent[3], child[0] + child[2] / 2, child[1]]
    )
    return list(map(QLineF, *(ends if diagram.downward else ends[[1, 0, 3, 2]]).tolist()))


def draw_far(painter: QPainter, diagram: Diagram, camera: Camera, palette: Palette) -> None:
    places = _thinned(diagram, camera, diagram.touching(camera.area))
    branches = places[places > 0]
    widths = np.clip(diagram.thickness[branches] * 0.4, 1, _WIDEST_BRANCH).round()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for width in np.unique(widths).tolist():
        # A pen of width 0 takes Qt's quick way of drawing lines.
        painter.setPen(QPen(QColor(palette.colours.faint), width if width > 1 else 0))
        painter.drawLines(_lines(diagram, camera, branches[widths == width]))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(Qt.PenStyle.NoPen)
    looks = 2 * diagram.drafts.shades[diagram.nodes[places]] + diagram.is_open[places]
    order = np.argsort(looks, kind="stable")
    kinds, starts = np.unique(looks[order], return_index=True)
    rectangles = _rectangles(diagram, _blocks(diagram, camera, places[order]))
    stops = [*starts[1:].tolist(), len(order)]
    for look, start, stop in zip(kinds.tolist(), starts.tolist(), stops, strict=False):
        painter.setBrush(QColor(palette.tint(look // 2, 0.5 if look % 2 else 1)))
        painter.drawRects(rectangles[start:stop])


def trace_far(
    painter: QPainter, diagram: Diagram, camera: Camera, places: list[int], colour: str
) -> None:
    """Pick out the branches into these nodes."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(colour), 2))
    painter.drawLines(_lines(diagram, camera, np.array([at for at in places if at], np.int64)))


def ring_far(
    painter: QPainter, diagram: Diagram, camera: Camera, places: Ints, colour: str
) -> None:
    blocks = _blocks(diagram, camera, _thinned(diagram, camera, places))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(QPen(QColor(colour), 2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRects(_rectangles(diagram, blocks + np.array([[-2], [-2], [4], [4]])))
