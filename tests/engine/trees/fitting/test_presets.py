"""The CART and C4.5 presets against the programs that define them."""

import numpy as np
import pytest

from engine.progress import Progress
from engine.trees.core.losses import Loss, node_losses
from engine.trees.core.presets import PRESETS
from engine.trees.fitting.sizing import path_of
from engine.trees.growing.builder import FixedSubtree, grow_on
from tests.tables import all_rows, problem_of, real_frame


def real_problem(package, name, target):
    return problem_of(real_frame(package, name), target)


# R 4.2.2: t <- rpart(target ~ ., table, xval = 0); t$cptable; t$frame[c("var", "n")]
@pytest.mark.parametrize(
    ("table", "ccp_alphas", "splits", "errors", "tests"),
    [
        (
            ("datasets", "iris", "Species"),
            [0.5, 0.44, 0.01],
            [0, 1, 2],
            [1, 0.5, 0.06],
            "Petal.Length:150 Petal.Width:100",
        ),
        (
            ("MASS", "Pima.tr", "type"),
            [0.2205882, 0.1617647, 0.07352941, 0.05882353, 0.01470588, 0.01],
            [0, 1, 2, 3, 4, 7],
            [1, 0.7794118, 0.6176471, 0.5441176, 0.4852941, 0.4411765],
            "glu:200 age:109 glu:35 bp:26 ped:91 glu:35 bmi:56",
        ),
        (
            ("MASS", "fgl", "type"),
            [0.2065217, 0.07246377, 0.05797101, 0.03623188, 0.0326087, 0.01086957, 0.01],
            [0, 2, 3, 4, 5, 7, 9],
            [1, 0.5869565, 0.5144928, 0.4565217, 0.4202899, 0.3550725, 0.3333333],
            "Ba:214 Al:185 Mg:72 Na:20 Ca:113 RI:101 Mg:85 Fe:77 Mg:20",
        ),
        (
            ("ISLR", "Carseats", "ShelveLoc"),
            [
                0.160221,
                0.06077348,
                0.04972376,
                0.03314917,
                0.02762431,
                0.01657459,
                0.01104972,
                0.01,
            ],
            [0, 1, 2, 3, 4, 5, 11, 13],
            [1, 0.839779, 0.7790055, 0.7292818, 0.6961326, 0.6685083, 0.5690608, 0.5469613],
            "Sales:400 Price:62 Income:39 Sales:28 Sales:338 Income:91 Age:54 Price:37 Price:247"
            " Sales:92 CompPrice:49 Age:31 Price:155",
        ),
        (
            ("MASS", "Boston", "medv"),
            [0.4527442, 0.1711724, 0.07165784, 0.03616428, 0.03336923, 0.026613, 0.01585116, 0.01],
            [0, 1, 2, 3, 4, 5, 6, 7],
            [1, 0.5472558, 0.3760834, 0.3044255, 0.2682612, 0.234892, 0.208279, 0.1924279],
            "rm:506 lstat:430 crim:175 dis:255 rm:248 rm:76 lstat:46",
        ),
    ],
)
def test_cart_gives_the_splits_and_complexity_table_of_rpart(
    table, ccp_alphas, splits, errors, tests
):
    problem = real_problem(*table)
    settings = PRESETS["cart"].suited_to(problem)
    full = grow_on(FixedSubtree.bare(), settings, problem, all_rows(problem), Progress())
    path = path_of(full, FixedSubtree.bare())
    found = path.ccp_alphas(settings.complexity)
    losses = node_losses(full.node_scores, full.tally, Loss.ERROR)
    assert found == pytest.approx(ccp_alphas, rel=1e-6)
    assert (path.leaf_counts(found) - 1).tolist() == splits
    assert path.leaf_sums(losses, found) / losses[0] == pytest.approx(errors, rel=1e-6)
    tree = path.at(settings.complexity)
    names = [problem.table.specs[at].name for at in tree.structure.nodes["column"]]
    inner = np.flatnonzero(~tree.structure.is_leaf)
    assert sorted(f"{names[at]}:{tree.tally.rows[at]}" for at in inner) == sorted(tests.split())


# Weka 3.6.14: java weka.classifiers.trees.J48 -t table.arff -no-cv; each leaf's rows/errors.
@pytest.mark.parametrize(
    ("table", "leaves"),
    [
        (
            ("datasets", "iris", "Species"),
            "3/0 3/1 46/1 48/1 50/0 ",
        ),
        (
            ("MASS", "Pima.tr", "type"),
            "2/0 3/0 5/0 11/0 29/12 41/5 109/15 ",
        ),
        (
            ("ISLR", "OJ", "Purchase"),
            "2/0 3/0 3/0 3/0 3/1 4/0 5/0 5/0 5/1 6/0 7/1 7/1 7/2 8/1 9/0 14/5 15/5 22/5 23/3 "
            "28/0 42/13 50/7 92/25 101/22 223/27 383/16 ",
        ),
        (
            ("MASS", "fgl", "type"),
            "2/0 2/0 2/0 2/0 2/0 2/1 2/1 3/0 3/0 3/0 3/0 3/0 3/0 5/0 5/0 5/1 6/0 6/1 7/1 9/0 "
            "10/0 13/1 14/0 27/1 36/0 39/6 ",
        ),
        (
            ("AER", "SwissLabor", "participation"),
            "2/0 2/0 2/0 2/0 4/0 4/0 4/0 5/0 5/1 5/2 6/0 6/1 6/1 7/2 10/2 11/2 17/1 17/3 "
            "38/14 64/15 94/32 98/12 99/38 143/29 221/62 ",
        ),
        (
            ("carData", "Arrests", "released"),
            "2/0 2/0 3/0 5/0 8/0 9/3 13/1 14/5 17/5 22/6 25/9 34/14 36/12 38/14 81/24 141/58 "
            "147/39 1135/285 3494/376 ",
        ),
    ],
)
def test_c45_gives_the_tree_of_j48(table, leaves):
    problem = real_problem(*table)
    tree = PRESETS["c4.5"].fit(problem, all_rows(problem), Progress())
    counts = tree.tally.counts[tree.structure.is_leaf]
    found = [f"{each.sum()}/{each.sum() - each.max()}" for each in counts]
    assert sorted(found) == sorted(leaves.split())
