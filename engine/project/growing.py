"""Steps that regrow a project's tree."""

from msgspec import structs

from engine.errors import UserError
from engine.progress import Progress
from engine.project.project import Project
from engine.trees.core.settings import Prune, TreeSettings

_LEAVES_GROWN_ANYWAY = 8


def with_tree_settings(settings: TreeSettings, project: Project, progress: Progress) -> Project:
    """Regrow the active tree around its hand work, or add a tree if none is active."""
    from engine.trees.fitting.fit import regrow_tree

    problem, rows = project.problem, project.partition.training
    problem.check()
    settings = structs.replace(settings, ignores_censoring=False).suited_to(problem)
    if project.tree is None:
        return project.with_model(settings.fit(problem, rows, progress), project.free_name("Tree"))
    return project.with_model(regrow_tree(project.tree, settings, problem, rows, progress))


def with_changed_settings(settings: TreeSettings, project: Project, progress: Progress) -> Project:
    """As `with_tree_settings`, but a tree that the analyst has touched is only recounted."""
    from engine.trees.editing.recounting import recounted

    tree, problem = project.tree, project.problem
    if tree is None or not tree.is_touched:
        return with_tree_settings(settings.without_chosen_size(), project, progress)
    settings = structs.replace(
        settings,
        chosen_leaves=tree.recipe.chosen_leaves,
        ignores_censoring=tree.recipe.ignores_censoring,
    ).suited_to(problem)
    if clash := settings.conflict(problem):
        raise UserError(clash.reason)
    if settings == tree.recipe:
        return project
    return project.with_model(recounted(tree, problem, project.partition.training, settings))


def regrown(project: Project, progress: Progress) -> Project:
    settings = TreeSettings() if project.tree is None else project.tree.recipe
    return with_tree_settings(settings.without_chosen_size(), project, progress)


def grown_anyway(project: Project, progress: Progress) -> Project:
    """A small tree where automatic pruning left one leaf, as if its size had been picked by eye."""
    automatic = TreeSettings() if project.tree is None else project.tree.recipe
    # The pruning sequence can be too coarse to hold a small tree.
    for settings in (
        structs.replace(automatic, chosen_leaves=_LEAVES_GROWN_ANYWAY),
        structs.replace(automatic, prune=Prune.NONE, max_leaves=_LEAVES_GROWN_ANYWAY),
    ):
        grown = with_tree_settings(settings, project, progress)
        if grown.tree is not None and len(grown.tree.structure) > 1:
            return grown
    raise UserError("No input can split these rows under the present settings.")


def with_partition(changes: dict[str, float], project: Project, progress: Progress) -> Project:
    """Change fields of the PartitionSettings, and update every model."""
    settings = structs.replace(project.partition.settings, **changes)
    return project.with_data(progress, partition=settings)
