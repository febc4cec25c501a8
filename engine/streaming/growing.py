"""Growing and pruning a tree on all the training rows of a sampled project's source."""

from __future__ import annotations

from dataclasses import replace

from engine.data.core.formatting import counted
from engine.data.core.memory import working_memory
from engine.data.core.naming import listed
from engine.data.core.problem import Problem, TargetKind
from engine.errors import UserError
from engine.model.protocol import Recipe
from engine.progress import Progress
from engine.project.project import Project
from engine.streaming.counting import with_counts
from engine.streaming.grow_coding import MOST_VALUES, Codebook, Coder, DistinctValues
from engine.streaming.grow_folds import FoldRule
from engine.streaming.grow_jobs import FoldRows
from engine.streaming.grow_levels import CodedRows, LevelGrower, summarised
from engine.streaming.grow_storing import Threads, Workers
from engine.streaming.levels import with_all_levels
from engine.streaming.passes import Pass
from engine.trees.core.settings import Balance, Prune, TreeSettings
from engine.trees.core.tree import Tree
from engine.trees.fitting.fit import by_reduced_error, inheriting, numbered_after
from engine.trees.fitting.sizing import FOLDS, Fold, Validation, enough_folds, group_effect, path_of
from engine.trees.growing.builder import FixedSubtree, growth_inputs, settled
from engine.trees.growing.fixed_subtree import fixed_subtree_of
from engine.trees.kernels.precompile import FIRST_PARTS, LATER_PARTS, load_kernels
from engine.trees.kernels.records import BINNED

_FOLD_COUNTS = {Prune.AUTO: FOLDS, Prune.COST_COMPLEXITY: FOLDS, Prune.REDUCED_ERROR: 3}
# The share of the working memory for one pass's count tables, or its gathered rows.
_PASS_SHARE = 1 / 3
# Less would multiply the passes, to save a fraction of what the program itself takes.
_LEAST_PASS_BYTES = 1 << 25


def why_only_sample(recipe: Recipe, problem: Problem) -> str:
    """Why such a model cannot be grown on all rows, as a sentence; empty if it can."""
    if not isinstance(recipe, TreeSettings):
        return "Only a single tree is grown on all rows; other models use the sample."
    needs_rows = {
        "A survival tree": problem.target_kind is TargetKind.SURVIVAL,
        "CHAID": recipe.is_chaid,
        "A tree with monotone columns": recipe.monotone,
        "A tree with oblique tests": recipe.oblique,
        "A tree with look-ahead": recipe.lookahead,
        "Pessimistic pruning": recipe.prune is Prune.PESSIMISTIC,
        "Balancing by bootstrap": recipe.balance is Balance.BOOTSTRAP,
    }
    name = next((name for name, applies in needs_rows.items() if applies), "")
    return name and f"{name} needs its rows in memory, so it uses only the sample."


def grow_on_all_rows(
    project: Project,
    progress: Progress,
    settings: TreeSettings | None = None,
    workers: Workers | None = None,
) -> Project:
    """Regrow the active tree around its hand work, or add a tree if none is active.

    The settings are by default the tree's own. It comes with its counts of all rows.
    """
    project = with_all_levels(project, project.problem.inputs, progress)
    earlier, problem, rows = project.tree, project.problem, project.partition.training
    settings = settings or (earlier.recipe if earlier else TreeSettings())
    settings, workers = settings.without_chosen_size().suited_to(problem), workers or Threads()
    if reason := why_only_sample(settings, problem):
        raise UserError(reason)
    if clash := settings.conflict(problem):
        raise UserError(clash.reason)
    load_kernels(progress, (*FIRST_PARTS, *LATER_PARTS))
    fixed = fixed_subtree_of(earlier, problem, False) if earlier else FixedSubtree.bare()
    source = Pass.of(project, (*settings.inputs(problem), *fixed.structure.used_columns()))
    progress.report(0, "Reading all rows")
    growth = growth_inputs(settings, problem, rows, progress)
    count = _FOLD_COUNTS.get(settings.prune, 0)
    folds = FoldRule.of(problem, rows, count, settings.seed, source.rule)
    coder = Coder.of(growth, rows, fixed.structure, folds)
    memory = min(max(int(working_memory() * _PASS_SHARE), _LEAST_PASS_BYTES), workers.most_bytes)
    centre = None if problem.has_classes else float(problem.target.values[rows].mean())
    with workers.coded(source, coder, progress) as run:
        codebook = Codebook.of(
            coder, run(DistinctValues(len(coder.inputs)), progress), growth, rows
        )
        del growth
        coded = CodedRows(problem, codebook, run, centre, memory)
        tree = _grown_and_pruned(project, coded, folds, fixed, settings, progress)
    tree = replace(numbered_after(fixed, tree), grown_on_all=_note(project, tree, codebook))
    tree = inheriting(tree, earlier) if earlier else tree
    project = project.with_model(tree, None if earlier else project.free_name("Tree"))
    return with_counts(project, progress, workers.run_pass)


def _note(project: Project, tree: Tree, codebook: Codebook) -> str:
    assert project.sampled is not None
    specs, kinds = codebook.specs, dict(zip(codebook.inputs, codebook.kinds, strict=True))
    partial = project.sampled.partial_levels
    exceptions = {
        f"cut at quantiles, for having over {MOST_VALUES:,} values": codebook.by_quantiles,
        "cut at intervals or round cuts found in the sample": [
            x for x in kinds if kinds[x] == BINNED
        ],
        "with levels beyond the sample's taken as missing": [
            at for at in kinds if specs[at].as_read.name in partial
        ],
    }
    size = counted(int(tree.tally.rows[0]), f"training {tree.schema.noun}")
    sentences = (
        f" {words.capitalize()}: {listed([specs[at].name for at in columns])}."
        for words, columns in exceptions.items()
        if columns
    )
    return f"The tree was grown on all {size}.{''.join(sentences)}"


def _grown_and_pruned(
    project: Project,
    rows: CodedRows,
    dealt: FoldRule,
    fixed: FixedSubtree,
    settings: TreeSettings,
    progress: Progress,
) -> Tree:
    """As in fitting/fit.py, but with no more folds than it takes to validate enough rows."""
    start = rows.tally(fixed.structure, None, progress)[0]
    cases, forward = int(start.rows[0]), dealt.forward

    def grown(settings: TreeSettings, number: int | None = None) -> Tree:
        fold = None if number is None else FoldRows(number, forward)
        own = start if fold is None else rows.tally(fixed.structure, fold, progress)[0]
        return LevelGrower(rows, fixed, settings, own, fold, progress).grown()

    def tested(tree: Tree, number: int) -> Fold:
        progress.report(0, "Validating on rows that were set aside")
        tally, powers, squares = rows.tally(
            tree.structure, FoldRows(number, forward, True), progress
        )
        return Fold(path_of(tree, fixed), tally, None if rows.centre is None else powers, squares)

    if settings.prune is Prune.REDUCED_ERROR:
        tree = grown(settings, dealt.count - 1)
        return by_reduced_error(tree, fixed, tested(tree, dealt.count - 1).held_out)
    if not (settings.is_smoothed(cases) or settings.prune is Prune.COST_COMPLEXITY):
        return grown(settings)
    path = path_of(grown(settings), fixed)
    fold_settings = settled(settings, *summarised(rows.sample, start))
    numbers = enough_folds(dealt.count, forward, cases)
    folds = [tested(grown(fold_settings, number), number) for number in numbers]
    # A group has more rows in the source than in the sample, by the same factor as the table.
    training = project.partition.training
    effect = 1 + (group_effect(rows.sample, training) - 1) * cases / rows.sample.cases(training)
    validation = Validation.of(path, folds, effect)
    return (
        validation.default_tree()
        if settings.is_smoothed(cases)
        else validation.by_cost_complexity()
    )
