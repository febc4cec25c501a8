"""Tables of survival times, with the target "y" and the event column "event"."""

import numpy as np
import pandas as pd

from tests.tables import real_frame


def followed(rows, seed=0):
    """Stage and marker raise the hazard. A late entry only shortens the follow-up."""
    random = np.random.default_rng(seed)
    stage, marker = random.integers(1, 4, rows), random.random(rows).round(3)
    entry, site = random.random(rows).round(3), random.choice(["north", "south", "west"], rows)
    times = 60 * random.weibull(1.3, rows) * np.exp(-(0.7 * (stage - 1) + (marker > 0.6)) / 1.3)
    ends = 4 + 70 * (1 - entry)
    inputs = pd.DataFrame({"stage": stage, "marker": marker, "entry": entry, "site": site})
    return inputs.assign(y=np.minimum(times, ends).round(1), event=(times <= ends) * 1)


def veteran():
    return real_frame("survival", "veteran").rename(columns={"time": "y", "status": "event"})
