"""Small files opened on a sample, beside the same table held whole."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from engine.data.core.dealing import Dealing
from engine.data.core.memory import memory_budget
from engine.data.core.partition import Partition
from engine.data.core.pieces import in_pieces
from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.reading.read import read_table
from engine.data.reading.sampling import open_table
from engine.progress import Progress
from engine.project.preparation import replayed
from engine.project.project import Project
from engine.streaming.passes import Pass

TINY_BUDGET = "200KB"
_NO_INPUTS = frozenset({"weight", "cases", "shop", "day", "batch", "bought", "spent"})


def write_sales(path, rows=6000):
    """A CSV or Parquet file with targets `bought` and `spent`, and blanks in most columns."""
    random = np.random.default_rng(5)
    age, income = random.integers(18, 80, rows), random.normal(50, 15, rows).round(1)
    region = random.choice(["north", "south", "east", "west"], rows)
    lean = (age - 50) / 15 + (income - 50) / 12 + (region == "north")
    frame = pd.DataFrame(
        {
            "age": age,
            "income": income,
            "region": region,
            "weight": random.uniform(0.2, 3, rows).round(2),
            "cases": random.choice([0, 1, 2, 7, 400], rows),
            "shop": [f"shop {at}" for at in random.integers(0, 900, rows)],
            "day": random.integers(0, 300, rows),
            "batch": random.choice(["old", "older", "new"], rows),
            "bought": np.where(lean + random.logistic(size=rows) > 0.5, "yes", "no"),
            "spent": (1000 + 30 * lean + random.normal(0, 20, rows)).round(2),
        }
    )
    for name in ("income", "region", "weight", "shop", "day", "bought", "spent"):
        frame[name] = frame[name].mask(random.random(rows) < 0.03)
    if path.suffix == ".csv":
        frame.to_csv(path, index=False)
    else:
        frame.to_parquet(path, row_group_size=700)
    return path


def sampled_project(path, target="bought", dealing=None, partition=None, **roles):
    with memory_budget(TINY_BUDGET):
        table, sampled = open_table(path)
    assert sampled is not None
    ignored = _NO_INPUTS - {target, *roles.values()}
    roles = Roles(target, ignored=ignored, **roles)
    start = Project.start(table, roles, str(path), None, partition, dealing or Dealing(), sampled)
    return start.with_default_tree(Progress())


def source_partition(project, budget=TINY_BUDGET):
    """The part that a pass gives to each row of the source."""
    with memory_budget(budget):
        source = Pass.of(project, ())
        dealt = [x.partition.own for each in source.fragments for x in source.batches(each)]
    cases = None if dealt[0].dealt is None else np.hstack([each.dealt for each in dealt])
    return Partition(project.partition.settings, np.hstack([x.parts for x in dealt]), dealt=cases)


def held_whole(project):
    """The project on every row of its source, dealt as in a pass, with its tree counted there."""
    table = replayed(project.table, read_table(Path(project.sampled.path)))
    problem = Problem(table, project.problem.roles, project.problem.dealing)
    problem, partition = in_pieces(problem, source_partition(project))
    tree = replace(project.tree, all_rows=None, schema=problem.schema)
    tree = tree.recounted(tree.structure, problem, partition.training)
    return replace(project, problem=problem, partition=partition, sampled=None).with_model(tree)
