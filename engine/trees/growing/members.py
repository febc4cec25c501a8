"""Growing a forest's trees one after another, in the same memory."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.progress import Progress
from engine.trees.core.routing import address_of, as_indices, column_address
from engine.trees.core.structure import Structure
from engine.trees.growing.grower import root_level
from engine.trees.growing.subtrees import grow_whole
from engine.trees.growing.workspace import GrowthInputs, Randomness, Workspace
from engine.trees.kernels.members import list_drawn
from engine.trees.kernels.records import CLASS_BITS, RANK_SHIFT


class MemberGrower:
    """For one thread, and samples of `rows`. The columns are all coded, and split two ways."""

    def __init__(
        self, growth: GrowthInputs, rows: Ints, randomness: Randomness, progress: Progress
    ) -> None:
        problem, self._most_unseen = growth.problem, randomness.most_unseen
        self._rows = as_indices(rows, problem.table.row_count)
        self._labels = column_address(problem.target) if problem.has_classes else 0
        self.workspace = Workspace(growth, self._rows, progress, randomness=randomness)
        assert not self.workspace.list_count and not self.workspace.columns["multiway"].any()

    def grow(
        self, seed: int, draws: Ints, depth: int, unseen: Ints
    ) -> tuple[Structure, Floats, Ints]:
        """A tree, its totals by node as a Tally has them, and the leaves that `unseen` rows reach.

        `draws` says how often each table row was drawn.
        """
        space, table_rows = self.workspace, self.workspace.growth.problem.table.row_count
        if len(draws := np.ascontiguousarray(draws, np.int32)) != table_rows:
            raise ValueError("draws must match the table's rows")
        if len(unseen) > self._most_unseen:
            raise ValueError("too many unseen rows")
        space.root_stops[0] = list_drawn(self._rows, draws, self._labels, space.entries)
        entries = as_indices(unseen, table_rows).astype(np.int64) << CLASS_BITS
        entries |= np.arange(len(unseen)) << RANK_SHIFT
        order, reached = np.arange(len(space.columns)), np.empty(len(unseen), np.int32)
        splitter = space.splitters[0][0]
        splitter["seed"], splitter["column_order"] = seed | 1, address_of(order)
        splitter["unseen"], splitter["reached"] = address_of(entries), address_of(reached)
        root = root_level(space)
        root.open_nodes["unseen_stop"] = len(unseen)
        return *grow_whole(space, root.open_nodes, depth), reached
