"""The default survival tree beside rpart: concordance, leaves, and the time to fit."""

import shutil
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import structs

from engine.evaluation.outcomes import outcomes_of
from engine.progress import Progress
from engine.trees.core.settings import TreeSettings
from tests.benchmarks.harness import Figure
from tests.tables import problem_of, real_frame

# Tables of R's survival package: (name, time, event, the columns left out).
THREE_TABLES = (
    ("gbsg", "rfstime", "status", "pid"),
    ("veteran", "time", "status", ""),
    ("rotterdam", "dtime", "death", "pid rtime recur"),
)
OTHER_TABLES = (
    ("cancer", "time", "status", "inst"),
    ("flchain", "futime", "death", "chapter"),
    ("mgus2", "futime", "death", "id ptime pstat"),
    ("nwtco", "edrel", "rel", "seqno"),
    ("myeloid", "futime", "death", "id txtime crtime rltime"),
    ("retinopathy", "futime", "status", "id"),
)
_RPART = """
library(rpart); library(survival); set.seed(1)
d <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
d$y <- pmax(d$y, 1e-3)
fit <- function(rows) {
  tree <- rpart(Surv(y, event) ~ ., d[rows, ])
  prune(tree, tree$cptable[which.min(tree$cptable[, "xerror"]), "CP"])
}
"""
_RPART_FOLDS = """
folds <- seq_len(nrow(d)) %% 5
cat(rowMeans(sapply(0:4, function(fold) {
  tree <- fit(folds != fold); test <- d[folds == fold, ]; risk <- predict(tree, test)
  c(concordance(Surv(y, event) ~ risk, test, reverse = TRUE)$concordance,
    sum(tree$frame$var == "<leaf>"))
})))
"""
_RPART_TIME = "cat(min(replicate(3, system.time(fit(seq_len(nrow(d))))[['user.self']])))"


def frame_of(name, time, event, left_out):
    frame = real_frame("survival", name).drop(columns=left_out.split())
    frame = frame.rename(columns={time: "y", event: "event"})
    return frame.assign(
        y=frame["y"].astype(float), event=(frame["event"] == frame["event"].max()) * 1
    )


def survival_problem(frame):
    problem = problem_of(frame, "y")
    return replace(problem, roles=structs.replace(problem.roles, event="event"))


def validated(frame):
    """(concordance, leaves), as means over five folds by row number."""
    problem, rows = survival_problem(frame), np.arange(len(frame), dtype=np.int32)
    results = []
    for fold in range(5):
        tested = (rows + 1) % 5 == fold
        tree = TreeSettings().fit(problem, rows[~tested], Progress())
        found = outcomes_of(tree, problem, rows[tested]).concordance
        results.append((found.value, tree.structure.leaf_count))
    return np.mean(results, axis=0)


def in_r(frame, code):
    if shutil.which("Rscript") is None:
        return [np.nan, np.nan]
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "fit.R"), Path(folder, "data.csv")
        script.write_text(_RPART + code)
        frame.to_csv(data, index=False)
        printed = subprocess.check_output(["Rscript", script, data], text=True)
    return [float(each) for each in printed.split()]


def processor_time(frame):
    """Of all threads, with the sorting of the columns and the ten folds."""
    problem, rows = survival_problem(frame), np.arange(len(frame), dtype=np.int32)
    started = time.process_time()
    TreeSettings().fit(problem, rows, Progress())
    return time.process_time() - started


def simulated(rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 10)), columns=list("abcdefghij"))
    times = random.exponential(np.exp(frame["a"] / 2 - (frame["b"] > 0) * frame["c"]))
    ends = random.exponential(2, rows)
    return frame.assign(y=np.ceil(365 * np.minimum(times, ends)), event=(times <= ends) * 1)


def measure():
    for title, tables in (("three tables", THREE_TABLES), ("other tables", OTHER_TABLES)):
        frames = [frame_of(*each) for each in tables]
        ours = np.mean([validated(frame) for frame in frames], axis=0)
        theirs = np.mean([in_r(frame, _RPART_FOLDS) for frame in frames], axis=0)
        for at, name in enumerate(("concordance", "leaves")):
            yield Figure(f"survival tree, {title}: {name}", ours[at], "rpart", theirs[at], "")
    timed = {each[0]: frame_of(*each) for each in THREE_TABLES} | {"20,000 rows": simulated(20_000)}
    for name, frame in timed.items():
        ours = min(processor_time(frame) for _ in range(3))
        yield Figure(f"survival tree, fit {name}", ours, "rpart", in_r(frame, _RPART_TIME)[0])
