"""Tables whose rows depend on each other, and whose inputs say nothing about new rows."""

import numpy as np
import pandas as pd


def visits(patients=300, each=4, seed=0, name="patient_id"):
    random = np.random.default_rng(seed)
    people = pd.DataFrame(random.normal(size=(patients, 3)).round(3), columns=["a", "b", "c"])
    people.insert(0, name, np.arange(patients) + 100)
    people["outcome"] = random.choice(["better", "worse"], patients)
    frame = people.loc[people.index.repeat(each)].reset_index(drop=True)
    frame.insert(1, "pulse", random.integers(50, 100, len(frame)))
    return frame


def walk(days=900, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "day": pd.date_range("2021-01-01", periods=days),
            "noise": random.normal(size=days).round(3),
            "price": random.normal(size=days).cumsum().round(3),
        }
    )
