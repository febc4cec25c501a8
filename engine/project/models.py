"""Changes to a project's list of named models."""

from dataclasses import replace

from msgspec import structs

from engine.data.core.naming import quoted
from engine.errors import UserError
from engine.model.protocol import Model, Recipe
from engine.models.families import model_kinds
from engine.progress import Progress
from engine.project.project import Project

LONGEST_NAME = 100


def method_of(model: Model) -> str:
    """Its value of `fit --model`."""
    return str(model.recipe.method or model.family)


def title_of(method: str) -> str:
    return model_kinds()[method].title


def _named(project: Project, name: str) -> Model:
    if name not in project.models:
        raise UserError(f"The project has no model named {quoted(name)}.")
    return project.models[name]


def _tidy_name(text: str) -> str:
    name = " ".join(text.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise UserError(f"A model needs a name, of at most {LONGEST_NAME} characters.")
    return name


def activated(project: Project, name: str) -> Project:
    _named(project, name)
    return project if name == project.active else replace(project, active=name)


def renamed(project: Project, old: str, text: str) -> Project:
    _named(project, old)
    new = _tidy_name(text)
    if new == old:
        return project
    if new in project.models:
        raise UserError(f"The project has a model named {quoted(new)} already.")
    models = {new if name == old else name: model for name, model in project.models.items()}
    return replace(project, models=models, active=new if project.active == old else project.active)


def duplicated(project: Project, name: str) -> Project:
    """The copy becomes active. It is an object of its own, so hand work is counted for each."""
    return project.with_model(replace(_named(project, name)), project.free_name(f"{name} copy"))


def without(project: Project, name: str) -> Project:
    _named(project, name)
    models = {other: model for other, model in project.models.items() if other != name}
    if not models:
        raise UserError("A project keeps at least one model. Add another before deleting this one.")
    neighbour = list(models)[max(list(project.models).index(name) - 1, 0)]
    return replace(
        project, models=models, active=project.active if project.active in models else neighbour
    )


def with_fitted(project: Project, recipe: Recipe, name: str, progress: Progress) -> Project:
    """Add a model, fitted on the training rows. A name that is taken gets a number."""
    name = project.free_name(_tidy_name(name))
    project.problem.check()
    recipe.check_censoring(project.problem)
    return project.with_model(
        recipe.fit(project.problem, project.partition.training, progress), name
    )


def with_recipe(project: Project, name: str, recipe: Recipe, progress: Progress) -> Project:
    """Fit a model again with other settings. It keeps its cut-off."""
    old = _named(project, name)
    if recipe == old.recipe:
        return project
    fitted = recipe.fit(project.problem, project.partition.training, progress)
    return project.with_model(fitted.deciding(old.decision), name)


def with_survival_time(project: Project, time: float) -> Project:
    """Every survival model then gives survival at this time. None is fitted again."""
    if not time > 0:
        raise UserError("The time must be above 0.")
    models = {
        name: model.deciding(structs.replace(model.decision, time=time)) if model.event else model
        for name, model in project.models.items()
    }
    return replace(project, models=models)
