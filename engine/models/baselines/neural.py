"""A small neural network, trained a batch at a time until held-back rows stop improving."""

import math

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor

from engine.arrays import Floats
from engine.models.baselines.baseline import log_probabilities
from engine.models.baselines.coding import Coding
from engine.models.baselines.forms import Layer, Network, through_layers
from engine.models.baselines.training_data import TrainingData

_FEWEST_ROWS_TO_HOLD_BACK, _MOST_HELD_BACK = 200, 5000
_MOST_PASSES, _FEWEST_PASSES, _MOST_ROWS_SEEN = 300, 3, 2_000_000
# How many batches in a row may bring no improvement.
_PATIENCE = 25


def fit_neural_net(training: TrainingData, coding: Coding) -> Network:
    settings, mixed = training.settings, training.shuffled()
    spare = min(len(training) // 7, _MOST_HELD_BACK) * (len(training) >= _FEWEST_ROWS_TO_HOLD_BACK)
    training = mixed.take(slice(spare, None))
    judged = mixed.take(slice(spare)) if spare else training
    if spare and (dealt := mixed.dealt(len(mixed) // spare)):
        last = dealt.count - 1
        training, judged = mixed.take(dealt.learned_from(last)), mixed.take(dealt.tested(last))
    coded = judged.coded(coding)
    estimator = (MLPClassifier if training.classes else MLPRegressor)(
        hidden_layer_sizes=(settings.units,) * settings.layers,
        alpha=0.02 if spare else 0.1,
        learning_rate_init=0.005 if spare else 0.02,
        random_state=training.seed,
    )
    passes = min(max(_MOST_ROWS_SEEN // len(training), _FEWEST_PASSES), _MOST_PASSES)
    best: tuple[Layer, ...] = ()
    least, waited = math.inf, 0
    for batch in training.batches(coding, passes):
        batch.partial_fit(estimator, batch.coded(coding))
        pairs = zip(estimator.coefs_, estimator.intercepts_, strict=True)
        layers = tuple((weights.copy(), offsets.copy()) for weights, offsets in pairs)
        loss, waited = _loss(through_layers(coded, layers), judged), waited + 1
        if loss < least:
            best, least, waited = layers, loss, 0
        elif waited >= _PATIENCE:
            break
    return Network(coding, (*best[:-1], training.unscaled(best[-1])))


def _loss(outputs: Floats, judged: TrainingData) -> float:
    if judged.classes:
        losses = -log_probabilities(outputs)[np.arange(len(judged)), judged.targets]
    else:
        losses = (outputs[:, 0] - judged.targets) ** 2
    return float(losses @ judged.weights)
