"""An evaluation as tables, for the window, the command line and the report."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.data.core.formatting import rounded_number
from engine.evaluation.evaluation import Evaluation
from engine.evaluation.measures import MEASURES
from engine.evaluation.metrics import Confusion, Summary
from engine.evaluation.validation import Validation, mean_and_std


def count_text(count: float) -> str:
    """Rows, or a sum of weights."""
    return f"{count:,.0f}" if float(count).is_integer() else rounded_number(count, 3)


class Figures(NamedTuple):
    """A column of a sheet. None is an empty cell."""

    title: str
    values: Sequence[float | None]
    text: Callable[[float], str] = count_text
    tip: str = ""


class Sheet(NamedTuple):
    title: str
    corner: str
    names: Sequence[str]
    columns: Sequence[Figures]
    # How many of the last rows sum up the others.
    footer: int = 0

    @property
    def header(self) -> list[str]:
        return [self.corner, *(column.title for column in self.columns)]

    @property
    def rows(self) -> list[list[str]]:
        cells = (
            ["" if value is None else column.text(value) for value in column.values]
            for column in self.columns
        )
        return [list(row) for row in zip(self.names, *cells, strict=True)]


class TextSheet(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def shown_keys(summary: Summary) -> list[str]:
    """The figures worth showing, in order. With two classes the macro AUC is the AUC."""
    two_classes = summary.confusion is not None and len(summary.confusion.classes) == 2
    known = summary.figures()
    return [key for key in MEASURES if key in known and not (two_classes and key == "macro_auc")]


def figure_name(summary: Summary, key: str, positive: int) -> str:
    """With the class that it is about, if any."""
    if summary.confusion is not None and key in summary.by_class:
        return f"{MEASURES[key].title} ({summary.confusion.classes[positive]})"
    return MEASURES[key].title


def overall_sheet(title: str, summary: Summary, positive: int) -> TextSheet:
    figures, rows = summary.figures(positive), []
    for key in shown_keys(summary):
        measure, name = MEASURES[key], figure_name(summary, key, positive)
        rows.append(
            [name, measure.text(figures[key]), measure.span(summary.interval(key, positive))]
        )
    return TextSheet(title, ["Figure", "Value", "95% interval"], rows)


def confusion_sheet(confusion: Confusion, shares: str = "") -> Sheet:
    """Counts, or shares of each "row" or "column"."""
    cells = confusion.shares(shares) if shares else confusion.counts
    text = MEASURES["recall"].text if shares else count_text
    columns = [
        Figures(name, cells[:, at].tolist(), text) for at, name in enumerate(confusion.classes)
    ]
    return Sheet("Confusion matrix", "Actual \\ predicted", confusion.classes, columns)


def class_sheet(summary: Summary, confusion: Confusion) -> Sheet:
    macro, weighted = summary.averages(weighted=False), summary.averages(weighted=True)
    columns = [Figures("Rows", [*confusion.support, None, None])]
    for key, values in summary.by_class.items():
        measure = MEASURES[key]
        cells = [*values, macro[key], weighted[key]]
        columns.append(Figures(measure.title, cells, measure.text, measure.tip))
    names = [*confusion.classes, "Macro mean", "Weighted mean"]
    return Sheet("By class", "Class", names, columns, footer=2)


def fold_keys(summary: Summary) -> list[str]:
    """The figures that tell folds apart."""
    if summary.confusion is None:
        return [key for key in ("rmse", "mae", "r2", "concordance") if key in summary.overall]
    area = ["auc"] if len(summary.confusion.classes) == 2 else ["macro_auc", "auc"]
    return [
        "accuracy",
        *(["cost"] if "cost" in summary.overall else []),
        *area,
        "precision",
        "recall",
        "f1",
        "balanced_accuracy",
        "kappa",
        "log_loss",
    ]


def fold_sheet(validation: Validation, positive: int, first: str = "") -> Sheet:
    """The figure `first`, by default the headline, also stands there for the training rows."""
    first, results = first or validation.summary.headline, validation.results
    others = [(key, False) for key in fold_keys(validation.summary) if key != first]
    columns = [Figures("Rows", [*(each.test.rows for each in results), None, None])]
    for key, training in [(first, False), (first, True), *others]:
        measure, values = MEASURES[key], validation.per_fold(key, positive, training=training)
        title = "Training" if training else measure.title
        tip = f"{measure.title} on the fold's own training rows" if training else measure.tip
        columns.append(Figures(title, [*values, *mean_and_std(values)], measure.text, tip))
    if results[0].leaves is not None:
        leaves = np.array([each.leaves for each in results], float)
        columns.append(Figures("Leaves", [*leaves, *mean_and_std(leaves)]))
    names = [*map(validation.folds.name, range(len(results))), "Mean", "SD"]
    return Sheet("Folds", "Fold", names, columns, footer=2)


def sheets(made: Evaluation, positive: int) -> list[Sheet | TextSheet]:
    """Every table of an evaluation. Each has a `title`, a `header` and `rows` of text."""
    found: list[Sheet | TextSheet] = []
    if made.held_out is not None:
        found.append(overall_sheet("Held-out rows (the headline)", made.held_out, positive))
    title = "Figures" if made.validation is None else "Figures, pooled over the folds"
    found.append(overall_sheet(title, made.summary, positive))
    if (confusion := made.summary.confusion) is not None:
        found += [confusion_sheet(confusion), class_sheet(made.summary, confusion)]
    if made.validation is not None:
        found.append(fold_sheet(made.validation, positive))
    return found
