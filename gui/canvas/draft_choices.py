"""Choosing how densely a top-down tree is drawn, so that all of it can be read."""

from functools import cached_property, partial

import numpy as np

from gui.rendering.diagram import COMFORTABLE, READABLE, Diagram
from gui.rendering.drafting import Density, Drafts
from gui.rendering.surfaces import Box, Point

# A tree of up to so many nodes is drawn tight if it would otherwise be smaller than this zoom.
_MOST_TIGHT_NODES, _ROOMY = 120, 0.85
# Wider labels save height and narrower ones width.
_LABEL_WIDTHS = (108, 190, 70)
# Symmetry, and figures, are given up only for so many times the zoom.
_GAIN_FOR_SYMMETRY, _GAIN_FOR_FIGURES = 1.06, 1.12


class DraftChoices:
    """Other drafts of the same cards, made when they are needed."""

    def __init__(self, usual: Drafts, most_levels: int) -> None:
        self.usual, self._most_levels = usual, most_levels
        self._denser: dict[Density, list[Drafts]] = {}
        self._bounds: dict[Drafts, Box] = {}

    def suited_to(self, room: Point) -> Drafts:
        """The drafts that say the most while the whole tree is comfortable to read, or nearly."""
        usual, cards = self.usual, self.usual.cards
        if cards.full or cards.compared or cards.shows_impurity:
            return usual
        if len(cards.rows) > min(_MOST_TIGHT_NODES, usual.most_measured):
            return usual
        if _zoom_for(self._least_bounds, room) < READABLE:
            return self._drafts(Density.ROWS)[0]
        if self._zoom(usual, room) >= _ROOMY:
            return usual
        zoom, brief = self._largest(Density.ROWS, room)
        if zoom < READABLE:
            zoom, bare = self._largest(Density.LEAF_ROWS, room)
            # Otherwise it will be folded.
            return bare if zoom >= READABLE else self._drafts(Density.ROWS)[0]
        enough = min(max(zoom / _GAIN_FOR_FIGURES, READABLE), _ROOMY)
        fuller = (self._largest(density, room) for density in (Density.TIGHT, Density.INNER_ROWS))
        return next((drafts for zoom, drafts in fuller if zoom >= enough), brief)

    def _largest(self, density: Density, room: Point) -> tuple[float, Drafts]:
        tidy = max(self._drafts(density), key=partial(self._zoom, room=room))
        zoom = self._zoom(tidy, room)
        if zoom >= COMFORTABLE:
            return zoom, tidy
        # Squeezing saves only width.
        short = min(self._drafts(density), key=lambda each: self._bounds[each].height)
        squeezed = [each.within(room[0] / COMFORTABLE) for each in dict.fromkeys((tidy, short))]
        zooms = [_zoom_for(_bounds_of(each), room) for each in squeezed]
        needed = READABLE if zoom < READABLE else _GAIN_FOR_SYMMETRY * zoom
        return (max(zooms), squeezed[np.argmax(zooms)]) if max(zooms) >= needed else (zoom, tidy)

    @cached_property
    def _least_bounds(self) -> Box:
        """No drafts take less than the barest of the fullest level, and of the longest path.

        That spares measuring and laying out a whole tree many times, only to fold it.
        """
        structure, barest = self.usual.tree.structure, self._drafts(Density.LEAF_ROWS)
        fullest = np.flatnonzero(structure.depth == np.bincount(structure.depth).argmax())
        path = np.array(structure.path(int(structure.depth.argmax())))
        across = np.min([each.measured(fullest)[:, ::2].max(axis=1) for each in barest], axis=0)
        along = np.min([each.measured(path)[:, 1::2].sum(axis=1) for each in barest], axis=0)
        return Box(0, 0, across.sum(), along.sum())

    @cached_property
    def _tight(self) -> list[Drafts]:
        tight = Drafts(self.usual.cards, self.usual.fonts, self._most_levels, Density.TIGHT)
        return [tight.relabelled(width) for width in _LABEL_WIDTHS]

    def _drafts(self, density: Density) -> list[Drafts]:
        if density not in self._denser:
            self._denser[density] = [each.denser(density) for each in self._tight]
        return self._denser[density]

    def _zoom(self, drafts: Drafts, room: Point) -> float:
        if drafts not in self._bounds:
            self._bounds[drafts] = _bounds_of(drafts)
        return _zoom_for(self._bounds[drafts], room)


def _bounds_of(drafts: Drafts) -> Box:
    nodes = np.arange(len(drafts.tree.structure))
    return Diagram(drafts, nodes, drafts.measured(nodes), downward=True).bounds


def _zoom_for(bounds: Box, room: Point) -> float:
    return min(room[0] / bounds.width, room[1] / bounds.height)
