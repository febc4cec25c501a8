"""The records and packed integers that growing works on."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from engine.trees.kernels.compiler import inline
from engine.trees.kernels.memory import record_at

# An entry stands for a row in one int64: the rank of its value | its row number | its class.
# Equal values have equal ranks, and missing ones have MISSING_RANK.
CLASS_BITS, ROW_BITS = 10, 26
RANK_SHIFT = CLASS_BITS + ROW_BITS
CLASS_MASK, ROW_MASK = (1 << CLASS_BITS) - 1, (1 << ROW_BITS) - 1
MISSING_RANK = (1 << 27) - 1

# A row's stats are what it adds to a node: three floats, (count, weight, amount). A node's totals
# are (count, weight, one amount per output). With three classes or more there is an output per
# class and the amount is the weight. Otherwise there is one output, for the weighted target: 0 or
# 1, or a number. Two-class Gini and variance are then the same calculation. A row's count is 1,
# or in a table of counts its cases. Stats are passed by address. Unweighted classes need none,
# which is the address 0. Unweighted numbers need only their amounts, whose address is negated.
COUNT, WEIGHT, AMOUNT = range(3)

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
# `averaged` says whether its gain counts in C4.5's average gain.
COLUMN = _record("position kind order present codes narrow levels values entries multiway averaged")

# A node being grown: the range start..stop of every list, and the address of its totals.
# If the search chose its split, `column` is the winner's index, and a two-way cut sends the ranks
# up to `last_left` left. Otherwise `column` is -1.
# `scale` turns a gain into steps, and a split that leaves no impurity gains `perfect_steps`.
# A split must gain `needed_gain`, and a useless one gains about `chance_gain`.
# `constant` has a bit for each of the first 64 columns that is known to have one value in the node.
# Depth first, it lies on a stack, and `next` is the slot of the node that follows its subtree.
# In a forest it also has a range of the splitter's `unseen` rows.
OPEN_NODE = _record(
    "start stop totals open first_child branches perfect_steps column last_left constant"
    " parent branch depth next unseen_start unseen_stop",
    "purity sum_of_squares scale needed_gain chance_gain",
)

# A subtree that grows depth first, by at most `deepest` levels. Its `size` nodes and `key_count`
# keys lie in a `thread`'s arrays from `first` and `first_key` on. In the whole tree its root is at
# `place`, and its other nodes have ids from `first_id` on.
SUBTREE = _record("deepest thread first size first_key key_count place first_id")

# Where a thread is in growing depth first: the subtree that is its `task`, the `slot` on its stack
# or -1, and how many nodes and keys it has written. The next node needs `room` for so many keys and
# branches, which is at most one more than the `widest` split has.
OUTPUT = _record("thread task slot count stored room widest rows_done")

# The best split so far. Its `score` is its gain or gain ratio as an integer, or negative if there
# is none. A two-way cut lies between the entries `low` and `high`. `size` is how many keys and
# numbers it takes to store. `gain_sum` and `gain_count` give C4.5's average gain.
# `constant` is what one thread has to add to its node's.
SPLIT = _record(
    "score column low high missing branches size gain_sum gain_count constant", "gain split_info"
)

# What one thread searches with, like scikit-learn's Splitter.
SPLITTER = _record(
    # Settings.
    "criterion by_ratio guards classes n_outputs class_bits bins exact_levels random_cuts seed"
    " max_features"
    # Addresses of arrays that all threads share.
    " columns table_columns rows stats_by_row stats_by_place target xlogx sides branches next_task"
    # In place of rows: the address of each table column's count table, and the floats in a cell.
    " count_tables cell_parts"
    # For a forest: entries for rows that are only routed, and their leaves by the entries' ranks.
    " unseen reached"
    # Addresses of this thread's buffers; see Workspace.
    " table marks cells stats_by_cell arranged buffer runs order bounds left right direction"
    " column_order side_by_code cursors taken level_totals"
    # Further results of `scan_cuts`.
    " cut allowed",
    "min_leaf min_split min_gain square_factor chance_charge",
)

Column: TypeAlias = Annotated[Any, COLUMN]
OpenNode: TypeAlias = Annotated[Any, OPEN_NODE]
SplitRecord: TypeAlias = Annotated[Any, SPLIT]
Splitter: TypeAlias = Annotated[Any, SPLITTER]

open_node_at, _column_at, _COLUMN_BYTES = record_at(OPEN_NODE), record_at(COLUMN), COLUMN.itemsize


@inline
def column_at(splitter: Splitter, index: int) -> Column:
    return _column_at(splitter["columns"] + index * _COLUMN_BYTES)
