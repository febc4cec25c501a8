"""CHAID, against a published tree, scipy's tests, and a plain implementation of Kass (1980)."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from msgspec import structs
from scipy import special, stats

from engine.progress import Progress
from engine.trees.core.presets import PRESETS
from engine.trees.core.routing import branches_taken
from engine.trees.core.splits import Cuts, Levels
from engine.trees.core.tally import Tally, tally_groups
from engine.trees.core.wording import rule_text
from engine.trees.editing.edits import set_split
from engine.trees.editing.split_session import with_alike_merged
from engine.trees.fitting.fit import regrow_tree
from engine.trees.growing.candidates import candidates
from engine.trees.growing.significance import Significance, significance
from tests.counted_tables import expanded, mixed
from tests.tables import all_rows, problem_of, real_frame


def chaid(problem, **changes):
    recipe = structs.replace(PRESETS["chaid"], **changes).suited_to(problem)
    return recipe.fit(problem, all_rows(problem), Progress())


def leaves(tree):
    at = np.flatnonzero(tree.structure.is_leaf)
    return {rule_text(tree.structure, each, tree.schema): tree.tally.rows[each] for each in at}


@pytest.mark.parametrize("as_counts", [False, True])
@pytest.mark.parametrize("depth", [3, None])
def test_the_titanic_tree_is_that_of_r(as_counts, depth):
    # R's CHAID 0.1-2, with alpha2 = alpha4 = 0.05, minsplit = 20 and minbucket = 7.
    frame = real_frame("datasets", "Titanic").rename(columns={"Freq": "n"})
    problem = problem_of(expanded(frame), "Survived")
    if as_counts:
        problem = problem_of(frame, "Survived", count="n")
    tree = chaid(problem, max_depth=depth)
    assert sorted(leaves(tree).values()) == [16, 48, 129, 145, 168, 175, 196, 462, 862]
    inner = tree.structure.nodes["column"][~tree.structure.is_leaf]
    names = [tree.schema.specs[at].name for at in inner]
    assert names == ["Sex", "Class", "Age", "Class", "Class"]


def p_of(samples, numeric):
    if numeric:
        return stats.f_oneway(*samples).pvalue
    table = np.array([np.bincount(each, minlength=3) for each in samples])
    return stats.chi2_contingency(table[:, table.any(axis=0)], correction=False).pvalue


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        for at in range(len(rest)):
            yield [*rest[:at], [items[0], *rest[at]], *rest[at + 1 :]]


def kass(codes, target, ordered, least, numeric):
    """(groups, adjusted p). The code -1 is missing, and the multiplier is counted one by one."""
    present = sorted(set(codes))

    def allowed(group):
        places = sorted(present.index(each) for each in group if each >= 0)
        return not ordered or not places or places[-1] - places[0] == len(places) - 1

    def sample(group):
        return target[np.isin(codes, group)]

    groups = [[each] for each in present]
    while len(groups) > 1:
        pairs = [pair for pair in itertools.combinations(groups, 2) if allowed(pair[0] + pair[1])]
        pairs.sort(key=lambda pair: -p_of(list(map(sample, pair)), numeric))
        if len(groups) == 2 or p_of(list(map(sample, pairs[0])), numeric) <= 0.05:
            smallest = min(groups, key=lambda group: len(sample(group)))
            if len(sample(smallest)) >= least:
                break
            pairs = [pair for pair in pairs if smallest in pair]
        groups = [each for each in groups if each not in pairs[0]] + [pairs[0][0] + pairs[0][1]]
    if len(groups) < 2:
        return None
    ways = sum(len(x) == len(groups) and all(map(allowed, x)) for x in partitions(present))
    return sorted(map(sorted, groups)), min(ways * p_of(list(map(sample, groups)), numeric), 1)


@pytest.mark.parametrize("seed", range(9))
def test_candidates_match_brute_force(seed):
    random, numeric, least = np.random.default_rng(seed), seed % 3 == 2, (1, 70)[seed % 2]
    names = ("level", "level with blanks", "number", "number with blanks")
    codes = {name: random.integers(-("blanks" in name), 6, 500) for name in names}
    score = sum(random.normal(0, 0.6, 7)[each] for each in codes.values()) + random.normal(size=500)
    target = (
        score if numeric else np.digitize(score, np.quantile(score, [0.6, 0.3][seed % 3 :: -1]))
    )
    frame = pd.DataFrame({name: np.where(x < 0, np.nan, x) for name, x in codes.items()})
    for name in names[:2]:
        frame[name] = frame[name].map(dict(enumerate("abcdef")))
    problem = problem_of(frame.assign(y=target if numeric else target.astype(str)), "y")
    tree = chaid(problem, min_leaf=least, max_depth=1)
    found = candidates(tree, problem, all_rows(problem), 0, Progress())
    expected = {x: kass(codes[x], target, "number" in x, least, numeric) for x in names}
    assert {names[each.column] for each in found} == {x for x in names if expected[x]}
    for each in found:
        split, (groups, p_value) = each.split, expected[names[each.column]]
        if isinstance(split, Cuts):
            taken = np.searchsorted(split.cuts, np.arange(6))
            ours = [np.flatnonzero(taken == at).tolist() for at in range(split.branches)]
        else:
            ours = [list(group) for group in split.groups]
        ours[split.missing] += [-1] * ("blanks" in names[each.column])
        assert sorted(map(sorted, ours)) == groups
        assert math.exp(each.significance.log_p) == pytest.approx(p_value, rel=1e-8)
    logs = [each.significance.log_p for each in found]
    assert logs == sorted(logs) and tree.structure.split(0) == found[0].split


def test_p_values_go_on_where_floats_end():
    counts = np.array([[900_000, 100_000], [800_000, 200_000]])
    test = significance(Tally(counts, counts.astype(float)))
    assert test.log_p == pytest.approx(math.log(2) + special.log_ndtr(-math.sqrt(test.statistic)))
    assert test.p_text == "1e-8518"
    # With 2 and d degrees of freedom, the tail of F is (1 + 2 F / d) to the power -d / 2.
    totals = np.array([[1e5, 1e5 * mean, 1e5 * (mean**2 + 1)] for mean in (-1, 0, 1)])
    test, spare = significance(Tally(np.full((3, 1), 100_000), totals, 0.0)), 300_000 - 3
    assert test.log_p == pytest.approx(-spare / 2 * math.log1p(2 * test.statistic / spare))
    texts = [Significance(0, 1, math.log(p)).p_text for p in (1, 0.0321, 4.14e-7, 9.99e-12)]
    assert texts == ["1.000", "0.032", "4.1e-7", "1.0e-11"]


@pytest.mark.parametrize("target", ["two", "three", "number"])
def test_counts_weights_and_class_weights_change_nothing(target):
    frame = mixed(target).drop(columns="w")
    tree = chaid(problem_of(expanded(frame), "y"))
    assert len(leaves(tree)) > 3
    assert leaves(chaid(problem_of(frame, "y", count="n"))) == leaves(tree)
    assert leaves(chaid(problem_of(expanded(frame).assign(w=64), "y", weight="w"))) == leaves(tree)
    weights = (9.0, 1.0, 3.0)[: len(tree.schema.classes)]
    assert leaves(chaid(problem_of(expanded(frame), "y"), class_weights=weights)) == leaves(tree)


def test_noise_is_seldom_split_even_with_many_levels():
    random, splits = np.random.default_rng(0), 0
    for _ in range(20):
        inputs = {"many": random.integers(0, 200, 2000).astype(str), "x": random.random(2000)}
        problem = problem_of({**inputs, "y": random.choice(["a", "b"], 2000)}, "y")
        splits += len(chaid(problem).structure) > 1
    assert splits <= 4


def test_hand_work_stays_when_chaid_regrows():
    problem = problem_of(expanded(mixed("two").drop(columns="w")), "y")
    rows, split = all_rows(problem), Cuts(1, (0.123,), 0)
    tree = set_split(chaid(problem, max_depth=0), problem, rows, 0, split)
    tree = regrow_tree(tree, PRESETS["chaid"], problem, rows, Progress())
    assert tree.structure.split(0) == split and tree.structure.depth.max() == 3
    assert len(set(tree.structure.ids)) == len(tree.structure)


def test_the_editor_merges_alike_branches():
    counts = np.array([[90, 10], [50, 50], [52, 48], [89, 11], [49, 51]])
    children = Tally(counts, counts.astype(float))
    levels = Levels(0, ((0,), (1,), (2,), (3,), (4,)), 3)
    assert with_alike_merged(levels, children, 0.05) == Levels(0, ((0, 3), (1, 2, 4)), 0)
    cuts = Cuts(0, (1.0, 2.0, 3.0, math.inf), 4)
    assert with_alike_merged(cuts, children, 0.05) == Cuts(0, (1.0, 3.0), 1)


@pytest.mark.parametrize("target", ["sex", "species", "body_mass_g"])
def test_a_candidate_has_the_counts_of_the_rows_that_it_sends_down(target):
    problem = problem_of(real_frame("palmerpenguins", "penguins").dropna(subset=target), target)
    tree, rows = chaid(problem, max_depth=1), all_rows(problem)
    found = candidates(tree, problem, rows, 0, Progress())
    assert found
    for each in found:
        branches = branches_taken(each.split, problem.table, rows)
        routed = tally_groups(branches, each.split.branches, problem.target, rows)
        assert each.children.counts.tolist() == routed.counts.tolist()
        assert each.children.totals == pytest.approx(routed.totals, abs=1e-6)
        assert each.children.centre == routed.centre
