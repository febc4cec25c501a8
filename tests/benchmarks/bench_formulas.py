"""Parsing a formula and computing its column on a million rows."""

from functools import partial

import numpy as np
import pandas as pd

from engine.data.formulas.parsing import parse
from engine.project.preparation import formula_spec, with_computed
from tests.benchmarks.harness import Figure, best_time
from tests.tables import table_of

ROWS, BUDGET = 1_000_000, 0.1
FORMULAS = (
    "debt / income",
    "IF(late > 90, 'yes', 'no')",
    "IF(late < 30, 'a', late < 60, 'b', late < 90, 'c', late < 120, 'd', late < 150, 'e', 'f')",
    "IF(region IN ('r1', 'r2'), 'near', region IN ('r3', 'r4'), 'far', region)",
    "ROUND(LOG(MAX(debt, 1)) / ABS(income), 2)",
    "MONTH(opened) + DAYS(opened, '2020-01-01')",
    "late > 5 AND (region <> 'r1' OR ISMISSING(debt))",
)


def add_column(table, text):
    return with_computed(table, formula_spec("made", parse(text, table.specs).formula, table))


def measure():
    random = np.random.default_rng(1)
    regions = [f"r{at}" for at in range(50)]
    table = table_of(
        {
            "debt": np.where(random.random(ROWS) < 0.1, np.nan, random.random(ROWS) * 1e4),
            "income": random.integers(0, 100, ROWS),
            "late": random.integers(0, 180, ROWS),
            "region": pd.Categorical.from_codes(random.integers(0, 50, ROWS), regions),
            "opened": pd.to_datetime(random.integers(1e9, 1.7e9, ROWS), unit="s"),
        }
    )
    for text in FORMULAS:
        yield Figure(text[:44], best_time(partial(add_column, table, text)), "budget", BUDGET)
