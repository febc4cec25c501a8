"""The columns of the comparison's table."""

from collections.abc import Callable, Sequence
from functools import partial

from engine.evaluation.comparison_figures import Standings, gap_text
from engine.evaluation.measures import MEASURES
from engine.results import EXCEL_PERCENT, ResultColumn

_INTERVAL_TIP = (
    "The 95% interval of the difference, widened because folds share their training rows"
    " (Nadeau and Bengio). If it spans 0, the difference may be chance."
)


def _std_text(key: str, std: float) -> str:
    return f"± {gap_text(key, std, signed=False)}"


def _gap_column(
    key: str,
    title: str,
    gaps: Sequence[float | None],
    tip: str,
    text: Callable[[str, float], str] = gap_text,
) -> ResultColumn:
    """Differences, which for a percentage are shown in points."""
    excel = EXCEL_PERCENT if "%" in MEASURES[key].form else ""
    return ResultColumn(title, gaps, partial(text, key), tip, blank="", excel=excel)


def table_columns(standings: Standings) -> list[ResultColumn]:
    rows, chosen = standings.rows, standings.measure
    leaves = [row.leaves for row in rows]
    columns = [
        ResultColumn("Model", [row.name for row in rows]),
        ResultColumn("Leaves", [row.own_leaves for row in rows], tip="Of the tree on screen"),
    ]
    if any(row.held_out is not None for row in rows):
        tip = f"The {MEASURES[chosen].title} of each model as it stands, on the held-out rows"
        figures = [row.held_out for row in rows]
        columns.append(ResultColumn("Held out", figures, MEASURES[chosen].text, tip))
    tip = "The mean number of leaves of the trees that were regrown in the folds"
    columns.append(ResultColumn("In folds", leaves, ",.0f", tip))
    for key in rows[0].figures:
        measure = MEASURES[key]
        means, stds = zip(*(row.figures[key] for row in rows), strict=True)
        about = f"The standard deviation of {measure.title} over the folds"
        columns += [
            ResultColumn(measure.title, means, measure.text, f"{measure.tip}. The folds' mean."),
            _gap_column(key, "SD", stds, about, _std_text),
        ]
    gaps = [row.difference for row in rows]
    title, other = MEASURES[chosen].title, standings.reference
    return [
        *columns,
        _gap_column(
            chosen,
            "Difference",
            [gap and gap.mean for gap in gaps],
            f"This model's {title} less that of {other} in the same fold, averaged over the folds",
        ),
        _gap_column(chosen, "95% from", [gap and gap.low for gap in gaps], _INTERVAL_TIP),
        _gap_column(chosen, "95% to", [gap and gap.high for gap in gaps], _INTERVAL_TIP),
        ResultColumn(
            "Folds won",
            [gap and gap.wins for gap in gaps],
            tip=f"The number of folds in which its {title} is better than that of {other}",
        ),
        ResultColumn(
            "Fit (s)", [row.seconds for row in rows], ".2f", "The seconds that a fold took"
        ),
    ]
