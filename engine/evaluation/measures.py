"""The names, formats and meanings of the figures."""

from typing import NamedTuple

from engine.data.core.formatting import percent, rounded_number
from engine.intervals import Interval


class Measure(NamedTuple):
    title: str
    # A format for `format`, or nothing for a figure in the target's units.
    form: str
    tip: str
    higher_is_better: bool = True

    def text(self, value: float) -> str:
        if value != value:
            return "undefined"
        if not self.form:
            return rounded_number(value)
        return percent(value) if "%" in self.form else format(value, f"z{self.form}")

    def span(self, interval: Interval | None) -> str:
        return (
            "" if interval is None else f"{self.text(interval.low)} to {self.text(interval.high)}"
        )


MEASURES = {
    "accuracy": Measure("Accuracy", ".1%", "Rows classified correctly ÷ all rows"),
    "baseline": Measure(
        "Majority baseline", ".1%", "The accuracy of always answering the commonest class"
    ),
    "cost": Measure("Cost per row", "", "The mean cost of the answers, by your costs", False),
    "baseline_cost": Measure(
        "Baseline cost", "", "The cost per row of always giving the cheapest answer", False
    ),
    "error_rate": Measure("Error rate", ".1%", "Rows classified wrongly ÷ all rows", False),
    "balanced_accuracy": Measure(
        "Balanced accuracy", ".1%", "The mean recall of the classes that have rows"
    ),
    "kappa": Measure(
        "Kappa", ".3f", "(accuracy − chance) ÷ (1 − chance): 0 is guessing and 1 is perfect"
    ),
    "log_loss": Measure(
        "Log loss", ".3f", "The mean of −ln(the probability given to the actual class)", False
    ),
    "precision": Measure(
        "Precision", ".1%", "Of the rows predicted as the class, the share that belong to it"
    ),
    "recall": Measure("Recall", ".1%", "Of the class's rows, the share found (sensitivity)"),
    "specificity": Measure(
        "Specificity", ".1%", "Of the other classes' rows, the share not mistaken for this class"
    ),
    "f1": Measure("F1", ".3f", "2 × hits ÷ (2 × hits + false alarms + misses)"),
    "auc": Measure(
        "AUC",
        ".3f",
        "The chance that a row of the class scores above a row of another, ties counting half",
    ),
    "lift": Measure(
        "Top 10% lift",
        ".2f",
        "The class's rate in the tenth of the rows that score highest ÷ its rate in all rows",
    ),
    "macro_f1": Measure("Macro F1", ".3f", "The mean of the classes' F1"),
    "macro_auc": Measure("Macro AUC", ".3f", "The mean of each class's AUC against the rest"),
    "rmse": Measure("RMSE", "", "The root of the mean squared error", False),
    "baseline_rmse": Measure("Baseline RMSE", "", "The RMSE of always answering the mean", False),
    "mae": Measure("MAE", "", "The mean size of an error", False),
    "r2": Measure("R²", ".3f", "1 − (RMSE ÷ baseline RMSE)²"),
    "mean_residual": Measure("Mean residual", "", "The mean of actual − predicted", False),
    "concordance": Measure(
        "Concordance",
        ".3f",
        "Of the pairs of rows whose order is known, the share in which the higher risk had its"
        " event first: 0.5 is guessing",
    ),
}
