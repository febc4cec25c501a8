"""Every figure that K-fold offers exists for each fold, on its test and its training rows."""

import pytest

from engine.evaluation.folds import FoldPlan, deal_folds
from engine.evaluation.metrics import summarise
from engine.evaluation.outcomes import outcomes_of
from engine.evaluation.validation import cross_validate
from engine.progress import Progress
from engine.project.file import load_project

MODELS = {
    "trees": ("default", "costs", "cut-off", "balanced", "resampled", "class weights", "by hand"),
    "weighted": ("default",),
    "classifiers": ("forest", "logistic"),
    "ordered": ("default",),
    "numeric": ("default",),
    "survival": ("cox",),
}


@pytest.mark.parametrize(
    ("file", "name"), [(file, name) for file, names in MODELS.items() for name in names]
)
def test_training_figures_are_those_of_scoring_the_training_rows(data, file, name):
    project = load_project(data / "saved-by-0.1.0" / f"{file}.treewright", Progress())[0]
    model, problem = project.models[name], project.problem
    folds = deal_folds(problem, project.partition, FoldPlan(folds=2))
    validation = cross_validate(model, problem, folds, Progress())
    for fold, result in enumerate(validation.results):
        rows = folds.subsets(fold)[0].rows
        direct = summarise(outcomes_of(model.refit(problem, rows, Progress()), problem, rows))
        assert result.training.figures() == pytest.approx(direct.figures(), nan_ok=True)
        assert direct.figures().keys() == result.test.figures().keys()
        assert direct.figures().keys() == validation.summary.figures().keys()
    assert ("cost" in validation.summary.overall) == (name == "costs")
