"""The selected node in words and figures."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from engine.data.core.formatting import counted, percent, rounded_number
from engine.model.survival import median_text, survival_name
from engine.trees.analysis.impurities import NodeImpurities
from engine.trees.analysis.observed import Observed
from engine.trees.core.constraints import breaches
from engine.trees.core.criteria import Criterion, impurity
from engine.trees.core.marks import is_hand_made, is_locked
from engine.trees.core.wording import rule_lines
from engine.trees.diagram.contents.classes import Rates
from engine.trees.diagram.contents.survival import Survival
from gui.editing.bars import Bars
from gui.editing.steps import LEVELS_NAMED, Selection
from gui.theme import THEME, class_colour
from gui.widgets.layout import hbox, vbox
from gui.widgets.lines import Lines
from gui.widgets.painting import RIGHT, demibold, fill_rounded, smaller, write_elided
from gui.widgets.text import label, tooltip

_MOST_CLASSES = 4
_RULE_LINES = 4
_MOST_IN_TIP = 40


class Figures(QWidget):
    """A small table. `cells` starts with its header; a row of a class starts with its swatch."""

    def __init__(self) -> None:
        super().__init__()
        self.cells: list[list[str]] = []
        self._classes: list[int] = []

    def show_cells(self, cells: list[list[str]], classes: list[int], tip: str) -> None:
        self.cells, self._classes = cells, classes
        self.setFixedHeight(len(cells) * (self.fontMetrics().height() + 1) + 2)
        self.setToolTip(tooltip(tip))
        self.setAccessibleName("; ".join(", ".join(row) for row in cells))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, colours = QPainter(self), THEME.colours
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        metrics, height = self.fontMetrics(), self.fontMetrics().height() + 1
        columns = list(zip(*self.cells, strict=True))[1:]
        widths = [max(map(metrics.horizontalAdvance, column)) + 9 for column in columns]
        for at, (name, *numbers) in enumerate(self.cells):
            painter.setFont(self.font() if at else smaller(self.font()))
            ink, top, left = colours.text if at else colours.muted, at * height + 2 * bool(at), 0
            if 0 < at <= len(self._classes):
                swatch = QRectF(0, top + height / 2 - 4.5, 9, 9)
                fill_rounded(painter, swatch, class_colour(self._classes[at - 1]), 2)
                left = 14
            right = self.width() - sum(widths)
            write_elided(painter, QRectF(left, top, right - left, height), name, ink)
            for text, width in zip(numbers, widths, strict=True):
                write_elided(painter, QRectF(right, top, width, height), text, ink, RIGHT)
                right += width
        painter.fillRect(QRectF(0, height, self.width(), 1), QColor(colours.border))


class NodeSummary(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title, self.state = Lines("text"), label(tone="muted")
        self.title.setFont(demibold(self.title.font()))
        self.rule, self.note, self.size_line = Lines("text"), Lines("accent"), Lines("muted")
        self.figures, self.rate_line = Figures(), Lines("text")
        self.verdict: QLabel = label(wrap=True)
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.breach: QLabel = label(tone="warning", wrap=True)
        self.breach.setSizePolicy(self.verdict.sizePolicy())
        self.impurity = label(tone="muted")
        self.heading = hbox((self.title, 1), self.state, self.impurity)
        vbox(
            self.heading,
            self.rule,
            self.note,
            self.size_line,
            self.figures,
            self.rate_line,
            self.verdict,
            self.breach,
            on=self,
            margins=0,
            spacing=4,
        )

    def show_node(self, chosen: Selection, held_out: Observed | None) -> None:
        project, tree, node = chosen
        title = f"{'Leaf' if chosen.is_leaf else 'Node'} {chosen.node_id}"
        title += f" · {chosen.name}" if chosen.name else ""
        self.title.show_lines([title])
        states = {"Hand-made": is_hand_made(tree, node), "Locked": is_locked(tree, node)}
        self.state.setText(" ".join(f"{state} ·" for state, holds in states.items() if holds))
        own = NodeImpurities.of(tree)
        self.impurity.setText(f"{own.name.removesuffix(' (weighted)')} {own.text(node)}")
        tip = [f"This node's own impurity. {own.name}: {own.measure.definition.formula}."]
        tip += [f"{own.all_three(node)}."] if tree.schema.has_classes else []
        self.impurity.setToolTip(tooltip("\n".join([*tip, "More under Node, Show the working."])))
        everyone = "The whole sample" if tree.counted_on == "sample" else "All rows"
        rule = rule_lines(tree.structure, node, tree.schema, LEVELS_NAMED) or [everyone]
        if len(rule) > _RULE_LINES:
            rule[: 1 - _RULE_LINES] = [f"{len(rule) - _RULE_LINES + 1} conditions higher up, and"]
        whole = rule_lines(tree.structure, node, tree.schema, _MOST_IN_TIP)
        self.rule.show_lines(rule, "\nand ".join(whole))
        note = tree.annotation_at(node).note
        self.note.show_lines(note.splitlines()[:2], note)
        rows, everything = (int(tree.shown_tally.counts[at].sum()) for at in (node, 0))
        size = f"{counted(rows, f'training {tree.noun}')} ({percent(rows / everything)})"
        if held_out is not None:
            size += f" · {held_out.tally.counts[node].sum():,} held out"
        # Large counts and the word "sample" do not fit on one line.
        self.size_line.show_lines(size.split(" · ") if tree.counted_on else [size])
        if tree.schema.has_classes:
            self._show_classes(chosen, held_out, len(project.partition.test) > 0)
        elif tree.scale:
            self._show_survival(chosen, held_out, len(project.partition.test) > 0)
        else:
            self._show_means(chosen, held_out, len(project.partition.test) > 0)
        rate = _rate_lines(chosen)
        self.rate_line.show_lines(rate)
        self.breach.setText(" ".join(["Breaks a constraint.", *breaches(tree).get(node, [])]))
        self.breach.setVisible(node in breaches(tree))
        self.verdict.setText(_verdict(chosen))

    def _show_classes(self, chosen: Selection, held: Observed | None, tested: bool) -> None:
        project, tree, node = chosen
        classes, counts, scores = (
            tree.schema.classes,
            tree.shown_tally.counts[node],
            tree.node_scores[node],
        )
        ranked = np.argsort(-scores, kind="stable")
        many = len(classes) > _MOST_CLASSES + 1
        shown = np.sort(ranked[:_MOST_CLASSES] if many else ranked).tolist()
        groups = [(classes[at], [at]) for at in shown]
        if many:
            groups.append((f"{len(classes) - len(shown)} others", ranked[len(shown) :].tolist()))
        here = held and Observed(held.tally.take(np.array([node])), held.size[[node]])
        decimals = int(project.shows_rates)
        cells = [["Class", "Training", "Predicted", "Held out"]]
        for name, members in groups:
            rate = percent(here.tally.means[0, members].sum()) if here else "…"
            count = counts[members].sum()
            seen = f"{count:,} ({percent(count / counts.sum(), decimals)})" if count else "0"
            cells.append([name, seen, percent(scores[members].sum()), rate])
        tips = []
        for at in ranked[:_MOST_IN_TIP].tolist():
            tips.append(f"{classes[at]}: {counted(counts[at], tree.noun)}, {percent(scores[at])}")
            if here and here.size[0]:
                low, high = (percent(end[0]) for end in here.bounds(at))
                tips[-1] += f"; held out {percent(here.rate(at)[0])} (95%: {low} to {high})"
        self.figures.show_cells([row[: 3 + tested] for row in cells], shown, "\n".join(tips))

    def _show_survival(self, chosen: Selection, held: Observed | None, tested: bool) -> None:
        _, tree, node = chosen
        time, target = tree.survival_time, tree.schema.specs[tree.schema.target].name
        names = target, "Events", survival_name(time).capitalize(), "Median", "Relative hazard"
        cells = [[name] for name in names]
        sides = [
            ("Training", tree.shown_tally, tree.curves),
            ("Held out", held.tally if held else None, held.curves if held else None),
        ]
        for title, tally, curves in sides[: 1 + tested]:
            texts = ["–" if tally else "…"] * 4
            if tally and curves and tally.rows[node]:
                texts = [
                    f"{tally.counts[node, 1]:,}",
                    percent(float(curves[node].at(time))),
                    median_text(curves[node].median),
                    f"{tally.means[node, 0]:.2f}",
                ]
            for row, cell in zip(cells, (title, *texts), strict=True):
                row.append(cell)
        tip = "Relative hazard: events ÷ those expected at the hazard of all the training rows."
        self.figures.show_cells(cells, [], "\n".join([*Survival(tree).remarks(node), tip]))

    def _show_means(self, chosen: Selection, held: Observed | None, tested: bool) -> None:
        project, tree, node = chosen
        bars = Bars.of(project, tree)
        cells = [[tree.schema.specs[tree.schema.target].name], ["Mean"], ["Standard deviation"]]
        sides = [("Training", tree.shown_tally), ("Held out", held and held.tally)]
        for title, tally in sides[: 1 + tested]:
            texts = ["…", "…"]
            if tally:
                here = tally.take(np.array([node]))
                rows = int(here.rows[0])
                std = np.sqrt(
                    impurity(here.totals, Criterion.VARIANCE)[0] * rows / max(rows - 1, 1)
                )
                texts = [
                    bars.rate_text(here.means[0, 0]),
                    rounded_number(std) if rows > 1 else "–",
                ]
            for row, cell in zip(cells, (title, *texts), strict=True):
                row.append(cell)
        self.figures.show_cells(cells, [], "")


def _rate_lines(chosen: Selection) -> list[str]:
    """In the rate view, how the node's rate compares with that of all rows."""
    project, tree, node = chosen
    if project.rated_class is None or not node:
        return []
    rates = Rates(tree, project.rated_class).rates
    if not rates[0] or np.isnan(rates[node]):
        return []
    name, lift = tree.schema.classes[project.rated_class], rates[node] / rates[0]
    return [f"{name}: {percent(rates[node])}, {lift:.2f} × the overall {percent(rates[0])}"]


def _verdict(chosen: Selection) -> str:
    """What the node predicts, and whatever makes that differ from a plain count of its rows."""
    project, tree, node = chosen
    classes, predicted = tree.schema.classes, tree.node_predictions[node]
    text = "Predicts " if chosen.is_leaf else "As a leaf it would predict "
    if tree.scale:
        text += f"{tree.node_hazards[node]:.2f} × the overall hazard"
    else:
        text += classes[predicted] if classes else Bars.of(project, tree).rate_text(predicted)
    if tree.structure.nodes["fixed_class"][node] >= 0:
        text += ", set by hand"
    elif classes and tree.decision.cutoff is not None:
        text += (
            f", by a cut-off of {tree.decision.cutoff:.4g} for {classes[tree.decision.positive]}"
        )
    elif classes and tree.decision.costs:
        text += ", the class of least cost"
        text += " once the classes are weighted" * bool(tree.decision.weights)
    elif classes and tree.decision.weights:
        text += ", the likeliest once the classes are weighted"
    if tree.has_hidden_counts:
        return f"{text}. That draws on all rows; the counts above are the sample's."
    if not tree.shown_tally.weight[node]:
        return f"{text}. No training row comes here, so the estimate is its parent's."
    ways = {
        f"weighted by {project.problem.roles.weight}": project.problem.roles.weight is not None,
        "weighted by class": tree.has_rebalanced_tally,
        "smoothed toward the parent's": bool(tree.shrinkage) and node > 0,
    }
    if said := " and ".join(way for way, holds in ways.items() if holds):
        return f"{text}. {'Probabilities are' if classes else 'The prediction is'} {said}."
    return f"{text}."
