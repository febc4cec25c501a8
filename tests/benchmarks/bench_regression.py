"""Each regression on 100,000 rows by 20 terms, with standard errors, against R."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from engine import BLAS_THREADS
from engine.progress import Progress
from engine.regression_analysis.analysis import analyse
from tests.benchmarks.harness import Figure, best_time, write_csv
from tests.regression_cases import fitted

ROWS = 100_000
PEERS = {
    "linear": "summary(lm(y ~ ., d))",
    "logistic": "summary(glm(y ~ ., binomial, d))",
    "multinomial": "nnet::multinom(y ~ ., d, Hess = TRUE, trace = FALSE)",
    "ordinal": "MASS::polr(y ~ ., d, Hess = TRUE)",
    "poisson": "summary(glm(y ~ ., poisson, d))",
    "cox": "survival::coxph(survival::Surv(y, event) ~ ., d)",
}
SCRIPT = """
path <- commandArgs(TRUE)[1]
kinds <- sapply(read.csv(path, nrows = 100, stringsAsFactors = TRUE), class)
d <- read.csv(path, colClasses = kinds)
for (name in c("nnet", "MASS", "survival")) loadNamespace(name)
cat(min(replicate({repeats}, system.time({call})[["elapsed"]])))
"""


def table_for(method):
    """Sixteen numbers and a nominal column of five levels."""
    random = np.random.default_rng(0)
    numbers, group = random.normal(size=(ROWS, 16)), random.integers(0, 5, ROWS)
    frame = pd.DataFrame(numbers).add_prefix("x").assign(group=np.array(list("abcde"))[group])
    linear = numbers @ random.normal(0, 0.15, 16) + 0.1 * (group - 2)
    grade = np.digitize(linear + random.logistic(size=ROWS), [-1, 0, 1])
    if method == "cox":
        frame["event"] = (random.random(ROWS) < 0.7).astype(int)
    frame["y"] = {
        "linear": linear + random.normal(size=ROWS),
        "logistic": np.where(grade > 1, "yes", "no"),
        "multinomial": pd.Categorical.from_codes(grade, list("ABCD")),
        "ordinal": pd.Categorical.from_codes(grade, list("ABCD"), ordered=True),
        "poisson": random.poisson(np.exp(linear)),
        "cox": np.ceil(365 * random.exponential(np.exp(-linear))),
    }[method]
    return frame


def time_in_r(frame, method):
    repeats = 1 if method in ("multinomial", "ordinal") else 2
    with tempfile.TemporaryDirectory() as scratch:
        data, script = write_csv(Path(scratch), frame), Path(scratch) / "fit.R"
        script.write_text(SCRIPT.format(repeats=repeats, call=PEERS[method]))
        unlimited = {name: text for name, text in os.environ.items() if name not in BLAS_THREADS}
        return float(subprocess.check_output(["Rscript", script, data], text=True, env=unlimited))


def measure():
    if shutil.which("Rscript") is None:
        print("Regressions skipped: R is not installed.", file=sys.stderr)
        return
    for method, call in PEERS.items():
        frame = table_for(method)
        project = fitted(frame, "y", method, event="event" if method == "cox" else None)
        model, rows = project.model, project.partition.training
        peer = f"R {call.removeprefix('summary(').partition('(')[0]}"
        theirs = time_in_r(frame, method)
        ours = best_time(partial(model.recipe.fit, project.problem, rows, Progress()))
        yield Figure(f"{method} regression, 100,000 × 20", ours, peer, theirs)
        whole = best_time(partial(analyse, project, model, Progress()), 1)
        name = f"{method} regression with crude effects, joint tests and checks"
        yield Figure(name, whole, f"{peer}, the fit alone", theirs)
