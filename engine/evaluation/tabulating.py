"""An evaluation as tables, for the window, the command line and the report."""

from collections.abc import Callable, Sequence

import numpy as np

from engine.arrays import Floats
from engine.data.core.formatting import rounded_number
from engine.evaluation.evaluation import Evaluation
from engine.evaluation.leading import Lead
from engine.evaluation.measures import MEASURES
from engine.evaluation.metrics import Confusion, Summary
from engine.evaluation.survival_charts import calibration
from engine.evaluation.validation import Validation, mean_and_std
from engine.results import ResultColumn, ResultTable


def count_text(count: float) -> str:
    """Rows, or a sum of weights."""
    return f"{count:,.0f}" if float(count).is_integer() else rounded_number(count, 3)


def row_names(title: str, names: Sequence[str]) -> ResultColumn:
    """A first column, which sorts back into the order given."""
    return ResultColumn(title, names, order=range(len(names)))


def shown_keys(summary: Summary) -> list[str]:
    """The figures worth showing, in order. With two classes the macro AUC is the AUC."""
    two_classes = summary.confusion is not None and len(summary.confusion.classes) == 2
    known = summary.figures()
    return [key for key in MEASURES if key in known and not (two_classes and key == "macro_auc")]


def figure_name(summary: Summary, key: str, positive: int) -> str:
    """With the class that it is about, if any."""
    if summary.confusion is not None and key not in summary.overall:
        return f"{MEASURES[key].title} ({summary.confusion.classes[positive]})"
    return MEASURES[key].title


def overall_table(title: str, summary: Summary, lead: Lead) -> ResultTable:
    """As texts, since each row has a format of its own."""
    positive = lead.positive
    figures, keys = summary.figures(positive), lead.ordered(shown_keys(summary))
    spans = [MEASURES[key].span(summary.interval(key, positive)) for key in keys]
    columns = [
        ResultColumn("Figure", [figure_name(summary, key, positive) for key in keys]),
        ResultColumn("Value", [MEASURES[key].text(figures[key]) for key in keys], ">"),
        ResultColumn("95% interval", spans, ">"),
    ]
    return ResultTable(title, columns)


def matrix_table(
    title: str, classes: Sequence[str], cells: Floats, text: Callable[[float], str]
) -> ResultTable:
    """Actual classes down, and predicted ones across."""
    columns = [ResultColumn(name, cells[:, at], text) for at, name in enumerate(classes)]
    return ResultTable(title, [row_names("Actual \\ predicted", classes), *columns])


def confusion_table(confusion: Confusion, shares: str = "") -> ResultTable:
    """Counts, or shares of each "row" or "column"."""
    cells = confusion.shares(shares) if shares else confusion.counts
    text = MEASURES["recall"].text if shares else count_text
    return matrix_table("Confusion matrix", confusion.classes, cells, text)


def class_table(summary: Summary, confusion: Confusion) -> ResultTable:
    macro, weighted = summary.averages(weighted=False), summary.averages(weighted=True)
    columns = [
        ResultColumn(
            f"{confusion.noun}s".capitalize(), [*confusion.support, None, None], count_text
        )
    ]
    for key, values in summary.by_class.items():
        measure = MEASURES[key]
        cells = [*values, macro[key], weighted[key]]
        columns.append(ResultColumn(measure.title, cells, measure.text, measure.tip))
    names = [*confusion.classes, "Macro mean", "Weighted mean"]
    return ResultTable("By class", [row_names("Class", names), *columns], footer=2)


def fold_keys(summary: Summary) -> list[str]:
    """The figures that tell folds apart."""
    if summary.confusion is None:
        return [key for key in ("rmse", "mae", "r2", "concordance") if key in summary.overall]
    area = ["auc"] if len(summary.confusion.classes) == 2 else ["macro_auc", "auc"]
    return [
        "accuracy",
        *(["cost"] if "cost" in summary.overall else []),
        *area,
        "lift",
        "precision",
        "recall",
        "f1",
        "balanced_accuracy",
        "kappa",
        "log_loss",
    ]


def fold_table(validation: Validation, lead: Lead, first: str = "") -> ResultTable:
    """The figure `first`, by default the headline, also stands there for the training rows."""
    summary, results, positive = validation.summary, validation.results, lead.positive
    first = first or lead.headline(summary).key
    others = [(key, False) for key in lead.ordered(fold_keys(summary)) if key != first]
    columns = [
        ResultColumn(
            f"{validation.outcomes.noun}s".capitalize(),
            [*(each.test.rows for each in results), None, None],
            count_text,
        )
    ]
    for key, training in [(first, False), (first, True), *others]:
        measure, values = MEASURES[key], validation.per_fold(key, positive, training=training)
        title = "Training" if training else measure.title
        tip = f"{measure.title} on the fold's own training rows" if training else measure.tip
        columns.append(ResultColumn(title, [*values, *mean_and_std(values)], measure.text, tip))
    if results[0].leaves is not None:
        leaves = np.array([each.leaves for each in results], float)
        columns.append(ResultColumn("Leaves", [*leaves, *mean_and_std(leaves)], count_text))
    names = [*map(validation.folds.name, range(len(results))), "Mean", "SD"]
    return ResultTable("Folds", [row_names("Fold", names), *columns], footer=2)


def all_tables(made: Evaluation, lead: Lead) -> list[ResultTable]:
    found: list[ResultTable] = []
    if made.held_out is not None:
        found.append(overall_table("Held-out rows (the headline)", made.held_out, lead))
    title = "Figures" if made.validation is None else "Figures, pooled over the folds"
    found.append(overall_table(title, made.summary, lead))
    if (confusion := made.summary.confusion) is not None:
        found += [confusion_table(confusion), class_table(made.summary, confusion)]
    if made.outcomes.survival is not None:
        found.append(calibration(made.outcomes)[1])
    if made.validation is not None:
        found.append(fold_table(made.validation, lead))
    return found
