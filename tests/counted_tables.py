"""Tables of counts, and the same tables with a row for each case."""

import numpy as np
import pandas as pd

from tests.tables import real_frame


def expanded(frame, count="n"):
    return frame.loc[frame.index.repeat(frame[count])].drop(columns=count).reset_index(drop=True)


def with_counts(frame, seed=0, most=9):
    return frame.assign(n=np.random.default_rng(seed).integers(0, most, len(frame)))


def mixed(target, seed=0, rows=150):
    """Numbers, blanks and levels that bear on "y", with counts in "n" and weights in "w"."""
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows))
    group = random.integers(0, 6, rows)
    score = x - z + (group % 3 == 0) + 0.7 * random.normal(size=rows)
    frame = pd.DataFrame(
        {
            "x": x,
            "z": np.where(random.random(rows) < 0.1, np.nan, z),
            "steps": random.integers(0, 4, rows),
            "group": np.array(list("abcdef"))[group],
            # Sums of these are exact, so that rounding decides no tie.
            "w": random.integers(4, 16, rows) / 8,
            "y": {
                "two": np.where(score > 0.6, "yes", "no"),
                "three": np.array(["p", "q", "r"])[np.digitize(score, [-0.5, 1])],
                "number": score,
            }[target],
        }
    )
    return with_counts(frame, seed)


def admissions(times=1):
    frame = real_frame("datasets", "UCBAdmissions").rename(columns={"Freq": "n"})
    return frame.assign(n=frame["n"].astype(np.int64) * times)
