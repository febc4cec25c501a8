"""Each batch command from start to exit, beside a script that does the like with scikit-learn."""

import json
import tempfile
import time
from pathlib import Path

from tests.benchmarks.harness import Figure, best_time, flights, run_python, write_csv
from tests.tables import real_frame

PEER = "pandas and scikit-learn script"
READ = "import sys, pandas as pd; rows = pd.read_csv(sys.argv[1])\n"
CODE = (
    "y = rows['y']; x = rows.drop(columns='y')\n"
    "x = x.apply(lambda c: c if c.dtype.kind in 'if' else pd.Categorical(c).codes)\n"
)
LOAD = "import sys, joblib; tree = joblib.load(sys.argv[2])\n"
PEER_SCRIPTS = {
    "inspect": READ + "print(rows.describe(include='all'))",
    "fit": READ + CODE + "import joblib, sklearn.tree as t\n"
    "joblib.dump(t.DecisionTreeClassifier(max_depth=8).fit(x, y), sys.argv[2])",
    "evaluate": READ + CODE + LOAD + "import sklearn.metrics as m\n"
    "print(m.classification_report(y, tree.predict(x)))",
    "predict": READ + CODE + LOAD + "p = tree.predict_proba(x)\n"
    "rows.assign(predicted=tree.predict(x), a=p[:, 0], b=p[:, 1]).to_csv(sys.argv[2] + '.csv')",
    "export": LOAD + "import sklearn.tree as t; print(t.export_text(tree))",
}


def figures(folder, frame, repeats):
    def seconds_of(*arguments):
        return best_time(lambda: run_python(*arguments), repeats)

    data, project = write_csv(folder, frame), folder / "p.treewright"
    settings = ("--target", "y", "--prune", "none", "--max-depth", 8, "--min-leaf", 1)
    commands = {
        "inspect": ("inspect", data),
        "fit": ("fit", data, *settings, "--holdout", 0, "-o", project),
        "candidates": ("candidates", project),
        "evaluate": ("evaluate", project, "--data", data),
        "predict": ("predict", project, data, "-o", folder / "scored.csv"),
        **{
            f"export {suffix}": ("export", project, "-o", folder / f"tree.{suffix}")
            for suffix in ("txt", "sql", "svg", "html")
        },
    }
    peers = {
        name: seconds_of("-c", script, data, folder / "peer")
        for name, script in PEER_SCRIPTS.items()
    }
    for name, arguments in commands.items():
        seconds = seconds_of("main.py", *arguments)
        theirs = peers.get("export" if name == "export txt" else name)
        beside = (PEER, theirs) if theirs else ("budget", 5)
        yield Figure(f"treewright {name}, {len(frame):,} rows", seconds, *beside)


def fixed_costs(folder):
    """Small tables, on which the time goes into loading libraries."""
    data, project = folder / "rows.parquet", folder / "p.treewright"

    def outside_fitting():
        began = time.perf_counter()
        said = run_python("main.py", "fit", data, "--target", "cut", "-o", project, "--json")
        return time.perf_counter() - began - json.loads(said)["seconds"]["fit"]

    real_frame("ggplot2", "diamonds").to_parquet(data)
    seconds = min(outside_fitting() for _ in range(5))
    yield Figure("treewright fit on diamonds as Parquet, outside fitting", seconds, "budget", 0.5)
    real_frame("ggplot2", "msleep").to_parquet(data)
    run_python("main.py", "fit", data, "--target", "order", "--model", "multinomial", "-o", project)
    seconds = best_time(lambda: run_python("main.py", "evaluate", project), 2)
    yield Figure("treewright evaluate, multinomial on msleep", seconds, "budget", 2)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        # The first of the two runs compiles bytecode and kernels, if need be.
        yield from figures(Path(folder), flights().sample(1_000, random_state=0), repeats=2)
        yield from figures(Path(folder), flights(), repeats=1)
        yield from fixed_costs(Path(folder))
