"""Choosing the learner for a baseline. scikit-learn is imported only by those that need it."""

import numpy as np

from engine.arrays import Ints
from engine.data.core.naming import listed, quoted
from engine.data.core.problem import Problem
from engine.models.baselines.baseline import Baseline
from engine.models.baselines.coding import Coding, Indicators
from engine.models.baselines.forms import Boosted, Network
from engine.models.baselines.settings import BaselineSettings, scale_note
from engine.models.baselines.training_data import TrainingData
from engine.progress import Progress


def fit_baseline(
    settings: BaselineSettings, problem: Problem, rows: Ints, progress: Progress
) -> Baseline:
    progress.check()
    training = TrainingData.of(settings, problem, rows, progress)
    nothing_to_learn = (
        settings.method == "majority" or training.targets.min() == training.targets.max()
    )
    coding = Coding() if nothing_to_learn else Coding.learn(problem, training.rows)
    form = _learn(training, coding) if coding.terms else _constant(training)
    remarks = [scale_note(settings, len(training))]
    if isinstance(form, Network) and (crowded := _with_pooled_levels(training, coding)):
        remarks.append(f"The rarest levels of {listed(crowded)} are treated as one.")
    return Baseline(
        schema=problem.schema,
        recipe=settings,
        form=form,
        present=tuple(training.present.tolist()),
        remarks=tuple(filter(None, remarks)),
    )


def _learn(training: TrainingData, coding: Coding) -> Network | Boosted:
    if training.settings.method == "boosting":
        from engine.models.baselines.boosting import fit_boosting

        return fit_boosting(training)
    from engine.models.baselines.margins import fit_perceptron, fit_svm
    from engine.models.baselines.neural import fit_neural_net

    learners = {"svm": fit_svm, "perceptron": fit_perceptron, "neural-net": fit_neural_net}
    return learners[training.settings.method](training, coding)


def _constant(training: TrainingData) -> Network:
    if not training.classes:
        return Network.constant(np.array([training.centre]))
    return Network.constant(np.log(np.bincount(training.targets, training.weights)))


def _with_pooled_levels(training: TrainingData, coding: Coding) -> list[str]:
    terms = (term for term in coding.terms if isinstance(term, Indicators))
    coded = ((training.problem.table.columns[term.column], len(term.levels)) for term in terms)
    return [
        quoted(column.name)
        for column, kept in coded
        if np.count_nonzero(np.bincount(column.values[training.rows] + 1)) > kept + 1
    ]
