"""Trees of any shape for tests of the diagram, and a record of what gets drawn."""

import itertools
import json

import numpy as np

from engine.data.core.partition import PartitionSettings
from engine.data.core.roles import Roles
from engine.data.reading.read import read_table
from engine.project.project import Project
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.core.structure import Structure, new_leaves
from engine.trees.core.tree import Tree
from engine.trees.kernels.nodes import CUTS
from tests.tables import grown, project_of, table_of


def shaped_project(leaves, seed=0, most_branches=2, chain=False, holdout=0.0):
    """A tree that cuts x = 0, 1, 2, … at random places until each value has its own leaf."""
    random = np.random.default_rng(seed)
    ranges, parents, branches, counts, starts, cuts = [(0, leaves)], [-1], [0], [], [], []
    for node, (low, high) in enumerate(ranges):
        ways = min(int(random.integers(2, most_branches + 1)), high - low)
        edges = low + 1 + np.sort(random.choice(high - low - 1, ways - 1, replace=False))
        edges = [low + 1] if chain and ways > 1 else edges.tolist()
        starts.append(len(cuts))
        counts.append(ways if edges else 0)
        cuts += [edge - 0.5 for edge in edges]
        for branch, part in enumerate(itertools.pairwise([low, *edges, high]) if edges else ()):
            ranges.append(part)
            parents.append(node)
            branches.append(branch)
    nodes = new_leaves(len(ranges))
    nodes["parent"], nodes["branch"], nodes["branches"] = parents, branches, counts
    nodes["start"], nodes["stop"] = starts, [*starts[1:], len(cuts)]
    nodes["kind"][nodes["branches"] > 0], nodes["column"][nodes["branches"] > 0] = CUTS, 0
    structure = Structure.assemble(nodes, np.zeros(len(cuts), np.int32), np.array(cuts, float))[0]
    x = np.repeat(np.arange(leaves, dtype=float), 6)
    y = np.where(random.random(len(x)) < 0.15 + 0.7 * (x // 3 % 2), "yes", "no")
    table = table_of({"x": x, "y": y})
    project = Project.start(table, Roles("y"), "table.csv", partition=PartitionSettings(holdout))
    rows = project.partition.training
    return project.with_model(Tree.counted(structure, TreeSettings(), project.problem, rows))


class Recorder:
    """A surface that keeps each line of text with the box that its ink covers."""

    def __init__(self, fonts):
        self.fonts, self.lines, self.blocks = fonts, [], []

    def box(self, *_):
        pass

    path = box

    def text(self, x, top, block, colour, anchor=0):
        self.blocks.append("".join(block.lines))
        for at, line in enumerate(block.lines):
            width = self.fonts.width(line.rstrip(), block.style)
            left, upper = x - anchor * width, top + at * block.style.height
            self.lines.append((line, left, upper + 1, left + width, upper + block.style.height - 1))

    def overlaps(self):
        left, top, right, bottom = np.array([line[1:] for line in self.lines]).T
        meets = (left[:, None] < right) & (left < right[:, None])
        meets &= (top[:, None] < bottom) & (top < bottom[:, None])
        return [(self.lines[a][0], self.lines[b][0]) for a, b in np.argwhere(np.triu(meets, 1))]

    def outside(self, box):
        return [
            text
            for text, left, top, right, bottom in self.lines
            if min(left - box.x, top - box.y, box.x + box.width - right) < 0
            or bottom > box.y + box.height
        ]


def case_project(data, name):
    """A hard case with its fully grown tree."""
    target = json.loads((data / "cases" / name / "case.json").read_text("utf-8"))["target"]
    table = read_table(data / "cases" / name / "train.csv")
    project = Project.start(table, Roles(target), "train.csv", partition=PartitionSettings(0.0))
    return project.with_model(grown(project.problem, prune=Prune.NONE, min_leaf=1))


def scripts_project():
    """Names in Chinese, Arabic, Hebrew, Hindi, Thai, Greek and beyond the basic plane."""
    towns = [
        "北京市朝阳区建国门外大街",
        "القاهرة الجديدة",
        "תל אביב",
        "नई दिल्ली",
        "กรุงเทพมหานคร",
        "𠮷田",
    ]
    classes = ["非常に満足している長期のお客様", "غير راضٍ", "Ικανοποιημένος"]
    columns = {
        "居住している都市の名前": towns * 6,
        "العمر": [20.0 + 10 * (at // 18) for at in range(36)],
        "満足度": [classes[(at + at // 18) % 3] for at in range(36)],
    }
    return project_of(columns, "満足度", prune=Prune.NONE, min_leaf=1)
