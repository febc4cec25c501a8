"""The SVM and the perceptron: models that give margins, which are then made probabilities."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.svm import SVC, SVR

from engine.arrays import Floats, Ints
from engine.data.core.folding import NEVER_TESTED, Deal
from engine.models.baselines.baseline import log_probabilities
from engine.models.baselines.coding import Coding
from engine.models.baselines.forms import Layer, Network, radial_kernel
from engine.models.baselines.settings import LANDMARKS, MOST_ROWS_FOR_EXACT_SVM
from engine.models.baselines.training_data import TrainingData

_CALIBRATION_ROWS, _CALIBRATION_FOLDS, _FEWEST_ROWS_FOR_FOLDS = 5000, 3, 30
# How many rows the scalable SVM sees, counting each pass, unless one pass is more.
_SVM_STEPS = 200_000
_FEWEST_NUMERIC_STEPS = 20_000


def fit_perceptron(training: TrainingData, coding: Coding) -> Network:
    """The averaged perceptron; for a numeric target, a linear unit trained by the delta rule."""
    shared = {"penalty": None, "learning_rate": "constant", "random_state": training.seed}
    sample, passes = training.shuffled().take(slice(_CALIBRATION_ROWS)), training.settings.passes
    coded = sample.coded(coding)
    if training.classes:
        estimator = SGDClassifier(loss="perceptron", eta0=1.0, average=True, **shared)
    else:
        # No step may overshoot, even on the longest and heaviest row.
        longest = ((coded**2).sum(axis=1).max() + 1) * training.weights.max()
        passes = min(max(passes, _FEWEST_NUMERIC_STEPS // len(training)), 1000)
        estimator = SGDRegressor(
            eta0=0.5 / longest, average=passes * len(training) // 4 + 1, **shared
        )
    layer = _descend(estimator, training, coding, passes, lambda values: values)
    return Network(coding, (_finished(layer, coded @ layer[0] + layer[1], sample),))


def fit_svm(training: TrainingData, coding: Coding) -> Network:
    sample = training.shuffled().take(slice(_CALIBRATION_ROWS))
    coded = sample.coded(coding)
    gamma = training.settings.sharpness / (float(coded.var(axis=0).sum()) or 1.0)
    # The least sharpness would round to 0, which a saved model may not hold.
    gamma = max(gamma, float(np.finfo(float).tiny))
    if len(training) <= MOST_ROWS_FOR_EXACT_SVM:
        kernel = radial_kernel(coded, coded, gamma)
        layer = _exact_svm(sample, kernel, np.arange(len(sample)))
        weights, offsets = _finished(layer, *_unseen_margins(sample, kernel, layer))
        support = np.flatnonzero(weights.any(axis=1))
        return Network(coding, ((weights[support], offsets),), coded[support], gamma)
    mapping = Nystroem(gamma=gamma, n_components=LANDMARKS, random_state=training.seed).fit(coded)
    centres, whitening = mapping.components_, mapping.normalization_.T
    passes = math.ceil(_SVM_STEPS / len(training))
    shared = {
        "alpha": 1 / (training.settings.cost * len(training)),
        "learning_rate": "constant",
        "average": passes * len(training) // 4,
        "random_state": training.seed,
    }
    estimator = (
        SGDClassifier(loss="hinge", eta0=0.3, **shared)
        if training.classes
        else SGDRegressor(loss="epsilon_insensitive", eta0=0.1, **shared)
    )
    weights, offsets = _descend(
        estimator,
        training,
        coding,
        passes,
        lambda each: radial_kernel(each, centres, gamma) @ whitening,
    )
    weights = whitening @ weights
    margins = radial_kernel(coded, centres, gamma) @ weights + offsets
    return Network(coding, (_finished((weights, offsets), margins, sample),), centres, gamma)


def _descend(
    estimator: Any,
    training: TrainingData,
    coding: Coding,
    passes: int,
    mapped: Callable[[Floats], Floats],
) -> Layer:
    for batch in training.batches(coding, passes):
        batch.partial_fit(estimator, mapped(batch.coded(coding)))
    return np.atleast_2d(estimator.coef_).T.copy(), estimator.intercept_.copy()


def _exact_svm(training: TrainingData, kernel: Floats, chosen: Ints) -> Layer:
    """One-vs-rest SVMs fitted on the chosen rows, as a dual coefficient for every row."""
    labels = range(training.classes) if training.classes > 2 else [1]
    weights, offsets = np.zeros((len(training), len(labels))), np.zeros(len(labels))
    part = training.take(chosen)
    among = kernel if len(chosen) == len(kernel) else kernel[np.ix_(chosen, chosen)]
    for at, label in enumerate(labels):
        training.progress.check()
        wanted = part.targets == label if training.classes else part.targets
        if wanted.min() == wanted.max():
            offsets[at] = 2.0 * wanted[0] - 1 if training.classes else wanted[0]
            continue
        machine = (SVC if training.classes else SVR)(kernel="precomputed", C=training.settings.cost)
        machine.fit(among, wanted, sample_weight=part.weights)
        weights[chosen[machine.support_], at] = machine.dual_coef_[0]
        offsets[at] = machine.intercept_[0]
    return weights, offsets


def _unseen_margins(
    training: TrainingData, kernel: Floats, whole: Layer
) -> tuple[Floats, TrainingData]:
    """Cross-validated margins for calibration; those on its own rows are overconfident."""
    margins: Floats = kernel @ whole[0] + whole[1]
    if not training.classes or len(training) < _FEWEST_ROWS_FOR_FOLDS:
        return margins, training
    places = np.argsort(np.argsort(training.targets, kind="stable"))
    by_class = Deal(places % _CALIBRATION_FOLDS, _CALIBRATION_FOLDS)
    dealt = training.dealt(_CALIBRATION_FOLDS) or by_class
    for fold in range(dealt.count):
        training.progress.report((fold + 1) / (dealt.count + 1))
        held = dealt.tested(fold)
        weights, offsets = _exact_svm(training, kernel, np.flatnonzero(dealt.learned_from(fold)))
        margins[held] = kernel[held] @ weights + offsets
    tested = dealt.numbers != NEVER_TESTED
    return margins[tested], training.take(tested)


def _finished(layer: Layer, margins: Floats, sample: TrainingData) -> Layer:
    """A layer that gives the target's values or, by Platt scaling, the classes' log odds.

    The margins get one slope, which cannot be negative, and an offset for each class.
    """
    if not sample.classes:
        return sample.unscaled(layer)
    size = float(margins.std()) or 1.0
    # Platt's soft targets keep the slope finite where the classes are separable.
    doubt = 1 / (np.bincount(sample.targets)[sample.targets] + 2)
    wanted = np.repeat(doubt[:, None] / (sample.classes - 1), sample.classes, axis=1)
    wanted[np.arange(len(sample)), sample.targets] = 1 - doubt
    shares = sample.weights[:, None] / sample.weights.sum()

    def loss(parameters: Floats) -> tuple[float, Floats]:
        sample.progress.check()
        logs = log_probabilities(parameters[0] * margins / size + parameters[1:])
        errors = ((np.exp(logs) - wanted) * shares)[:, -margins.shape[1] :]
        gradient = np.r_[(errors * margins).sum() / size, errors.sum(axis=0)]
        return float(-(wanted * logs * shares).sum()), gradient

    start = np.r_[1.0, np.zeros(margins.shape[1])]
    bounds = [(1e-3, None), *[(None, None)] * margins.shape[1]]
    slope, *shifts = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return layer[0] * slope / size, layer[1] * slope / size + shifts
