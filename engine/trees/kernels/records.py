"""The records and packed integers that growing works on."""

from typing import Annotated, Any, TypeAlias

import numpy as np

# An entry is one int64: rank | row | class. Equal values have equal ranks.
CLASS_BITS, ROW_BITS = 10, 26
RANK_SHIFT = CLASS_BITS + ROW_BITS
CLASS_MASK, ROW_MASK = (1 << CLASS_BITS) - 1, (1 << ROW_BITS) - 1
MISSING_RANK = (1 << 27) - 1

# A load is what an entry adds to a node: three floats, (count, weight, amount). Totals are
# (count, weight, one amount per output). With three classes or more there is a output per class and
# the amount is the weight. Otherwise there is one output, for the weighted target: 0 or 1, or a
# number. Two-class Gini and variance are then the same calculation.
COUNT, WEIGHT, AMOUNT = range(3)

SQUARES, ENTROPY, ERROR = range(3)

# Gains are rounded to this many steps of the most that a node could gain. Ties are then exact,
# whatever the order of adding or the number of threads.
GAIN_STEPS = 2.0**36 - 1.37

NUMBER, DATE, ORDINAL, NOMINAL, BINNED = range(5)


def _record(integers: str, floats: str = "") -> np.dtype[np.void]:
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in floats.split()]
    return np.dtype(fields, align=True)


# An input column. Either `entries` is its list sorted by value, in which a node is a range, and
# `values` are by row; or `codes` by row run below `levels`, and `values` are by code. A binned
# column's values are the edges between its codes. `narrow` codes are bytes, with `levels` for
# a missing value. A list is filled from the `order` of all rows, `present` of which have a value.
COLUMN = _record("position kind order present codes narrow levels values entries multiway votes")

# A node being grown: the range start..stop of every list, and the address of its totals.
# With `codes`, its test sends the bytes up to `last_left` left, and `absent` is the missing one.
# `perfect` is the gain, in steps, of a split that leaves no impurity.
# A split must gain `bar`, and a useless one gains about `chance`.
# `tries` is how many more columns a forest's node is to draw.
OPEN_NODE = _record(
    "start stop totals open tries first_child branches perfect codes last_left absent",
    "purity scale bar chance",
)

# The best split so far. `merit` is negative if there is none.
# A two-way cut lies between the entries `low` and `high`. `size` is the room for its test.
SPLIT = _record("merit column low high missing branches size gain_sum voters", "gain split_info")

# One thread's rules, shared arrays and scratch arrays, and the further results of a scan.
WORK = _record(
    "criterion by_ratio guards classes n_outputs class_bits bins exact_levels random_cuts seed"
    " tries table_columns rows stats_by_row target xlogx sides branches ticket"
    " table touched cells stats_by_cell arranged spare runs order bounds left right direction"
    " wanted taken cut allowed",
    "min_leaf min_split min_gain square_factor charged",
)

Column: TypeAlias = Annotated[Any, COLUMN]
OpenNode: TypeAlias = Annotated[Any, OPEN_NODE]
SplitRecord: TypeAlias = Annotated[Any, SPLIT]
Work: TypeAlias = Annotated[Any, WORK]
