"""Classes that the way of dealing leaves a model little or nothing to learn from."""

import numpy as np

from engine.data.core.formatting import value_text
from engine.data.core.naming import listed, quoted
from engine.data.core.partition import Partition
from engine.data.core.problem import Problem

# A class that begins after this share of the training rows is learned by hardly any fold.
_LATE = 0.85


def late_class_note(problem: Problem, partition: Partition) -> str:
    """Empty unless a held-out class has no training rows or, in order of time, only the last."""
    if not problem.has_classes or problem.dealing.is_random:
        return ""
    classes, labels, training = problem.classes, problem.target.values, partition.training
    trained, held = (
        np.bincount(labels[rows], minlength=len(classes)) > 0 for rows in (training, partition.test)
    )
    if names := [quoted(classes[at]) for at in np.flatnonzero(held & ~trained)]:
        return f"Only held-out rows have {listed(names, 4)}, which the model thus cannot learn."
    if problem.times is None or problem.dealing.by is None:
        return ""
    times, first = problem.times[training], np.full(len(classes), np.inf)
    np.minimum.at(first, labels[training], times)
    last = int(np.where(held, first, -np.inf).argmax())
    if not held[last] or (times < first[last]).mean() < _LATE:
        return ""
    begins = value_text(problem.table[problem.dealing.by].spec, first[last])
    return f"{quoted(classes[last])} first occurs at {begins}, too late to be learned well."
