"""The working behind a split, as tables: each column's best test, and every cut of a number."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.core.formatting import value_text
from engine.data.core.problem import Schema
from engine.data.core.table import Kind
from engine.results import ResultColumn, ResultTable
from engine.trees.analysis.impurities import impurity_text
from engine.trees.core.conditions import Condition
from engine.trees.core.criteria import Criterion, impurity, split_figures
from engine.trees.core.splits import Cuts
from engine.trees.core.tally import Tally
from engine.trees.core.wording import describe_split
from engine.trees.editing.profiles import CutProfile, NodeRows, profile_of
from engine.trees.growing.best_splits import Candidate

MOST_CUTS = 2000
_MOST_CLASSES = 6
_LEVELS_NAMED = 4


def split_information(children: Tally) -> float:
    """The entropy of the branches' sizes, in bits."""
    return float(impurity(children.weight, Criterion.ENTROPY))


def _figures(title: str, values: Sequence[float] | Floats, tip: str = "") -> ResultColumn:
    return ResultColumn(title, values, impurity_text, tip)


def candidate_table(
    found: Sequence[Candidate], schema: Schema, measure: Criterion, above: Sequence[Condition] = ()
) -> ResultTable:
    sizes = [split_information(each.children) for each in found]
    columns = [
        ResultColumn(
            "Test", [describe_split(each.split, schema, _LEVELS_NAMED, above) for each in found]
        ),
        ResultColumn("Branches", [each.split.branches for each in found]),
        _figures("Impurity", [each.impurity for each in found], "The branches' weighted mean"),
        _figures("Gain", [each.gain for each in found], "The node's impurity less that"),
    ]
    if schema.has_classes and measure is not Criterion.ENTROPY:
        gains = [each.gain_ratio * size for each, size in zip(found, sizes, strict=True)]
        columns.append(_figures("Information gain", gains, "The fall in entropy, in bits"))
    columns += [
        _figures("Split information", sizes, "The entropy of the branches' sizes, in bits"),
        _figures(
            "Gain ratio",
            [each.gain_ratio for each in found],
            f"The {'information ' * schema.has_classes}gain over the split information",
        ),
    ]
    return ResultTable("Each column's best test", columns)


class CutScan(NamedTuple):
    table: ResultTable
    # The rows with the least impurity.
    best: list[int]
    note: str


def cut_scan(node: NodeRows, column: int) -> CutScan:
    """A row for each gap between the values of a number, a date or an ordinal column."""
    probe = Cuts(column, (0.0,), 0)
    profile = profile_of(node, probe)
    assert isinstance(profile, CutProfile)
    distinct, spec = np.unique(profile.values), profile.spec
    gaps = np.arange(max(len(distinct) - 1, 0))
    notes = [] if len(gaps) else [f"{spec.name} has no two values here, and so no cut."]
    if len(gaps) > MOST_CUTS:
        notes.append(
            f"{MOST_CUTS:,} of the {len(gaps):,} cuts, evenly spread. The search tries all."
        )
        gaps = np.linspace(0, len(gaps) - 1, MOST_CUTS).round().astype(int)
    below, known = profile.up_to(distinct[gaps]), profile.up_to(np.array([np.inf]))
    everything = node.tally(np.zeros(len(node.rows), np.int32), 1, node.rows)
    counts = np.stack([below.counts, known.counts - below.counts], axis=1)
    totals = np.stack([below.totals, known.totals - below.totals], axis=1)
    sides = np.zeros(len(gaps), int)
    if profile.missing_rows:
        # Missing values go to whichever side leaves less impurity.
        placed = np.eye(2, dtype=int)[:, None, :, None]
        tried = totals + placed * (everything.totals - known.totals)
        sides = split_figures(tried, node.criterion)[0].argmin(axis=0)
        totals = tried[sides, np.arange(len(gaps))]
        counts[np.arange(len(gaps)), sides] += (everything.counts - known.counts)[0]
    after, gain, _ = split_figures(totals, node.criterion)
    cuts = [profile.tidy_cut(value, 0) for value in distinct[gaps].tolist()]
    named = distinct[gaps] if spec.kind is Kind.ORDINAL else cuts
    columns = [ResultColumn("Cut", [value_text(spec, at) for at in named], ">", order=cuts)]
    for side, sign in enumerate("≤>"):
        tally = replace(below, counts=counts[:, side], totals=totals[:, side])
        columns += _side_columns(node, sign, tally)
    if profile.missing_rows:
        tip = "The side whose counts include the missing values"
        columns.append(ResultColumn("Missing", ["≤>"[side] for side in sides], tip=tip))
    columns += [_figures("Impurity", after, "The two sides' weighted mean"), _figures("Gain", gain)]
    if node.weights is not None and not np.array_equal(everything.totals, everything.counts):
        notes.append("Impurities allow for weights and costs; counts are plain.")
    best = np.flatnonzero(after <= after.min(initial=np.inf) * (1 + 1e-9)).tolist()
    return CutScan(ResultTable(f"Cuts of {spec.name}", columns), best, " ".join(notes))


def _side_columns(node: NodeRows, sign: str, side: Tally) -> list[ResultColumn]:
    names = ("censored", "events") if side.is_survival else node.problem.classes
    if 0 < len(names) <= _MOST_CLASSES:
        columns = [
            ResultColumn(f"{sign} {name}", side.counts[:, at]) for at, name in enumerate(names)
        ]
    else:
        columns = [ResultColumn(f"{sign} {node.problem.noun}s", side.rows)]
        columns += [] if names else [ResultColumn(f"{sign} mean", side.means[:, 0])]
    return [*columns, _figures(f"{sign} impurity", impurity(side.totals, node.criterion))]
