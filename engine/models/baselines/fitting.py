"""Choosing the learner for a baseline. scikit-learn is imported only by those that need it."""

import numpy as np

from engine.arrays import Ints
from engine.data.naming import listed, quoted
from engine.data.problem import Problem
from engine.models.baselines.baseline import Baseline
from engine.models.baselines.coding import Coding, Indicators
from engine.models.baselines.forms import Boosted, Network
from engine.models.baselines.lesson import Lesson
from engine.models.baselines.recipes import BaselineSettings, scale_note
from engine.progress import Progress


def fit_baseline(
    settings: BaselineSettings, problem: Problem, rows: Ints, progress: Progress
) -> Baseline:
    progress.check()
    lesson = Lesson.of(settings, problem, rows, progress)
    nothing_to_learn = settings.method == "majority" or lesson.targets.min() == lesson.targets.max()
    coding = Coding() if nothing_to_learn else Coding.learn(problem, rows)
    form = _learn(lesson, coding) if coding.terms else _constant(lesson)
    remarks = [scale_note(settings, len(rows))]
    if isinstance(form, Network) and (crowded := _with_pooled_levels(lesson, coding)):
        remarks.append(f"The rarest levels of {listed(crowded)} are treated as one.")
    return Baseline(
        schema=problem.schema,
        recipe=settings,
        form=form,
        present=tuple(lesson.present.tolist()),
        remarks=tuple(filter(None, remarks)),
    )


def _learn(lesson: Lesson, coding: Coding) -> Network | Boosted:
    if lesson.settings.method == "boosting":
        from engine.models.baselines.boosting import fit_boosting

        return fit_boosting(lesson)
    from engine.models.baselines.margins import fit_perceptron, fit_svm
    from engine.models.baselines.neural import fit_neural_net

    learners = {"svm": fit_svm, "perceptron": fit_perceptron, "neural-net": fit_neural_net}
    return learners[lesson.settings.method](lesson, coding)


def _constant(lesson: Lesson) -> Network:
    if not lesson.classes:
        return Network.constant(np.array([lesson.centre]))
    return Network.constant(np.log(np.bincount(lesson.targets, lesson.weights)))


def _with_pooled_levels(lesson: Lesson, coding: Coding) -> list[str]:
    terms = (term for term in coding.terms if isinstance(term, Indicators))
    coded = ((lesson.problem.table.columns[term.column], len(term.levels)) for term in terms)
    return [
        quoted(column.name)
        for column, kept in coded
        if np.count_nonzero(np.bincount(column.values[lesson.rows] + 1)) > kept + 1
    ]
