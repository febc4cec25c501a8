"""Small pictures of what a set of rows is made of."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from engine.arrays import Floats
from engine.data.core.formatting import CALENDAR, DAY, counted, percent, rounded_number, value_text
from engine.data.core.table import ColumnSpec
from engine.palette import RAMP_STEPS
from engine.project.project import Project
from engine.trees.core.criteria import Criterion, impurity
from engine.trees.core.tally import Tally
from engine.trees.core.tree import Tree
from engine.trees.core.weighting import is_rebalanced
from gui.rendering.palette import Palette
from gui.theme import THEME, class_colour

_GAP = 3
_THINNEST = 3


def figure(number: float) -> str:
    """An impurity or a gain, in at most about seven characters."""
    if abs(number) < 1e-300 or 0.001 <= abs(number) < 10:
        return f"{number:.3f}"
    if 0.0001 <= abs(number) < 0.001:
        return f"{number:.4f}"
    for unit, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"), (1, "")):
        if max(unit * 0.9995, 10) <= abs(number) < unit * 999.5:
            return f"{number / unit:#.3g}".rstrip(".") + suffix
    mantissa, exponent = f"{number:.1e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def mean_date(spec: ColumnSpec, seconds: float) -> str:
    step = 1 if spec.has_time else DAY
    return value_text(spec, np.clip(np.round(seconds / step) * step, CALENDAR[0], CALENDAR[1] - 1))


@dataclass(frozen=True)
class Bars:
    """Paints the class mix of some rows as a bar, or their mean as a shade."""

    classes: tuple[str, ...]
    positive: int
    weighted: bool
    # For a mean: enough digits to tell nodes apart.
    digits: int = 4
    noun: str = "row"
    # What `rates` gives.
    word: str = "rate"

    @staticmethod
    def of(project: Project, tree: Tree) -> Bars:
        problem, root = project.problem, tree.tally.take(np.array([0]))
        # Totals that also hold class weights or costs would not be the rows' own mix.
        weighted = problem.roles.weight is not None and not (
            is_rebalanced(tree.recipe) or tree.recipe.costs
        )
        if problem.has_classes:
            return Bars(problem.classes, project.positive, weighted, noun=problem.noun)
        if tree.scale:
            return Bars((), 0, weighted, 3, problem.noun, "hazard")
        std = float(np.sqrt(impurity(root.totals, Criterion.VARIANCE)[0]))
        size = np.log10(max(abs(root.means[0, 0]) / (std or np.inf), 1))
        return Bars((), 0, weighted, int(np.clip(3 + size, 4, 12)), problem.noun, "mean")

    def amounts(self, tally: Tally) -> Floats:
        """Per class, or in one column for a numeric target."""
        if not self.weighted:
            return (tally.counts if self.classes else tally.rows[:, None]).astype(np.float64)
        return tally.totals if self.classes else tally.totals[:, :1]

    def rates(self, tally: Tally) -> Floats:
        """The positive class's shares, or the means."""
        if not self.classes:
            return tally.means[:, 0]
        amounts = self.amounts(tally)
        whole = amounts.sum(axis=1)
        rates: Floats = amounts[:, self.positive] / np.where(whole > 0, whole, np.nan)
        return rates

    def rate_text(self, rate: float) -> str:
        if self.classes or rate != rate:
            return percent(rate)
        return f"{rate:.2f}" if self.word == "hazard" else rounded_number(rate, self.digits)

    def mix_text(self, tally: Tally, at: int) -> str:
        """Such as "No 7, Yes 3", largest classes only; or "mean 4.2"."""
        if tally.is_survival:
            events = counted(int(tally.counts[at, 1]), "event")
            return f"{events}, relative hazard {self.rate_text(tally.means[at, 0])}"
        if not self.classes:
            return f"mean {self.rate_text(tally.means[at, 0])}"
        counts = tally.counts[at]
        shown = np.sort(np.argsort(-counts, kind="stable")[:5])
        text = ", ".join(f"{self.classes[each]} {counts[each]:,}" for each in shown)
        return text + (", …" if len(counts) > len(shown) else "")

    def paint(self, painter: QPainter, box: QRectF, tally: Tally, at: int, shade: float) -> None:
        """One row of the tally across the box. `shade`, from 0 to 1, stands for a mean."""
        amounts = self.amounts(tally.take(np.array([at])))[0]
        if not amounts.sum():
            painter.fillRect(box, QColor(THEME.colours.border))
        elif not self.classes:
            painter.fillRect(
                box, QColor(Palette(THEME.colours, 0).strong(round(shade * RAMP_STEPS)))
            )
        else:
            edges = box.left() + box.width() * np.r_[0, amounts.cumsum()] / amounts.sum()
            for position in np.flatnonzero(amounts).tolist():
                left, right = edges[position : position + 2]
                part = QRectF(left, box.top(), right - left, box.height())
                painter.fillRect(part, class_colour(position))

    def shades(self, tally: Tally) -> Floats:
        """Each mean's place from a standard deviation below that of all to one above."""
        if self.classes:
            return np.zeros(len(tally.counts))
        if tally.is_survival:
            # From a third of the hazard of them all to three times it.
            _, events, expected, _ = tally.totals.sum(axis=0) + 1e-300
            ratios = np.nan_to_num(tally.means[:, 0] * expected / events, nan=1)
            return np.asarray(0.5 + np.log(ratios.clip(1 / 3, 3)) / np.log(9))
        weight, total, squares = tally.totals.sum(axis=0) + np.array([1e-300, 0, 0])
        std = np.sqrt(max(squares / weight - (total / weight) ** 2, 1e-300))
        offsets = np.nan_to_num(tally.means[:, 0] - (tally.centre or 0) - total / weight)
        shades: Floats = np.clip(0.5 + offsets / std / 2, 0, 1)
        return shades

    def paint_children(self, painter: QPainter, box: QRectF, children: Tally) -> None:
        """Side by side, each as wide as its share of the rows."""
        sizes, shades = self.amounts(children).sum(axis=1), self.shades(children)
        roomy = len(sizes) * (_GAP + _THINNEST) * 2 < box.width()
        gap, least = (_GAP, _THINNEST) if roomy else (0, 0)
        spare = box.width() - gap * (len(sizes) - 1) - least * len(sizes)
        left = box.left()
        for at, width in enumerate((least + spare * sizes / (sizes.sum() or 1)).tolist()):
            if width >= 0.25:
                part = QRectF(left, box.top(), width, box.height())
                self.paint(painter, part, children, at, shades[at])
            left += width + gap
