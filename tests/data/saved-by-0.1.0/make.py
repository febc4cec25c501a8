"""Makes this folder's projects and answers, from simulated loans.

Run it in a checkout of release 0.1.0, and never with later code:

    PYTHONPATH=. python path/to/make.py

Beside each project, NAME.npz has the part of every row and each model's scores and predictions,
and NAME.json has what `predict` wrote for new-loans.csv with each model.
"""

import contextlib
import csv
import json
import shlex
import tempfile
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from engine.evaluation.sealing import revealed, sealed
from engine.models.decision import Decision
from engine.trees.node_tests import Cuts, Levels, Oblique
from engine.trees.settings import TreeSettings

from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.trees import edits, marks
from main import main

HERE = Path(__file__).parent
OUTCOMES = ("paid", "grade", "loss", "claims", "months", "closed", "weight", "years")
SHALLOW = "--prune none --max-depth 3"
FORESTS = {"forest": "--model forest --trees 5", "extra": "--model extra-trees --trees 5"}
# For each project: the flags that its models share, and each model's own.
PROJECTS = {
    "trees": (
        "--target paid",
        {
            "default": "",
            **{name: f"--preset {name}" for name in ("hunt", "id3", "c4.5", "cart")},
            "error": f"--criterion error {SHALLOW}",
            "reduced error": "--prune reduced-error",
            "oblique": f"--oblique {SHALLOW}",
            "lookahead": f"--lookahead {SHALLOW}",
            **{
                name: f"--intervals {name} {SHALLOW}"
                for name in ("equal-width", "equal-frequency", "supervised", "dynamic")
            },
            "balanced": f"--balance weights {SHALLOW}",
            "resampled": f"--balance bootstrap {SHALLOW}",
            "class weights": f"--class-weight no=2.5 {SHALLOW}",
            "costs": f"--cost no yes 4 {SHALLOW}",
        },
    ),
    "classifiers": (
        "--target paid",
        {
            **FORESTS,
            "boosting": "--model boosting --trees 5",
            **{name: f"--model {name}" for name in ("svm", "perceptron", "neural-net", "majority")},
            "logistic": "--model logistic --robust --interaction income share",
            "selected": "--model logistic --screen 0.2 --backward aic --reference region=south",
        },
    ),
    "weighted": (
        "--target paid --weight weight --seed 7 --holdout 0.25",
        {"default": "", "balanced": f"--balance weights {SHALLOW}", **FORESTS},
    ),
    "sealed": ("--target paid", {"default": "", "logistic": "--model logistic"}),
    "revealed": ("--target paid", {"default": ""}),
    "ordered": (
        "--target grade --order grade=low,middle,high",
        {
            "default": "",
            **FORESTS,
            "boosting": "--model boosting --trees 5",
            **{name: f"--model {name}" for name in ("svm", "multinomial", "ordinal")},
        },
    ),
    "numeric": (
        "--target loss",
        {
            "default": "",
            "cart": "--preset cart",
            **FORESTS,
            "boosting": "--model boosting --trees 5",
            **{name: f"--model {name}" for name in ("svm", "neural-net", "majority", "linear")},
            "origin": "--model linear --no-intercept",
        },
    ),
    "counts": ("--target claims", {"poisson": "--model poisson --exposure years"}),
    "survival": ("--target months --event closed", {"cox": "--model cox"}),
}


def write_loans(path, count, seed, regions):
    random = np.random.default_rng(seed)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(("id", "income", "share", "opened", "region", "age", *OUTCOMES))
        for row in range(count):
            income, share, day, age, noise = random.random(5)
            region = random.choice(regions)
            risk = share - income + 0.6 * day + 0.4 * (region == "south") + 0.9 * noise - 0.6
            writer.writerow(
                (
                    f"L{seed}{row:03}",
                    "" if row % 17 == 5 else f"${500 + 9000 * income:,.2f}",
                    f"{100 * share:.1f}%",
                    (date(2021, 1, 1) + timedelta(int(1000 * day))).strftime("%d/%m/%Y"),
                    "" if row % 23 == 7 else region,
                    "?" if row % 29 == 3 else int(20 + 50 * age),
                    "" if row == 11 else "no" if risk > 0.5 else "yes",
                    ("low", "middle", "high")[int(risk > 0) + int(risk > 0.6)],
                    f"{300 + 200 * risk:.2f}",
                    random.poisson(np.exp(risk)),
                    f"{1 + random.exponential(20 * np.exp(-risk)):.1f}",
                    int(random.random() < 0.7),
                    f"{0.5 + 2 * random.random():.2f}",
                    f"{0.5 + 2 * random.random():.1f}",
                )
            )


def fitted(shared, models, scratch):
    project = None
    for name, own in models.items():
        flags = shlex.split(f"{shared} {own}")
        flags += [word for each in OUTCOMES if each not in flags for word in ("--ignore", each)]
        assert main(["fit", "loans.csv", "-o", str(scratch), *flags]) == 0
        one = load_project(scratch, Progress())[0]
        project = project or replace(one, source="loans.csv", models={})
        assert np.array_equal(one.partition.parts, project.partition.parts)
        assert one.table.specs == project.table.specs
        project = project.with_model(one.model, name)
    return project


def with_hand_work(project):
    problem, rows = project.problem, project.partition.training
    at = problem.table.position
    tree = edits.lone_root(TreeSettings(), problem, rows)
    for node, test in (
        (0, Cuts(at("share"), (35.0, 70.0), 1)),
        (1, Levels(at("region"), ((0,), (1, 2)), 1)),
        (2, Oblique((at("income"), at("age")), (0.01, -1.0), 5.0, 0)),
        (3, Cuts(at("opened"), (1_655_000_000.0,), 0)),
    ):
        tree = edits.set_test(tree, problem, rows, node, test)
    tree = marks.annotate(tree, 3, "Stretched", "Checked with <finance>")
    tree = marks.set_locked(tree, 1, True)
    if problem.classes:
        tree = marks.set_class(tree, 6, 0)
        cut = Decision(positive=0, cutoff=0.2, picked_on=("test",))
        project = project.with_model(project.models["default"].deciding(cut), "cut-off")
        project = replace(project, positive_class=problem.classes[0])
    pruned = project.models["default"]
    inner = pruned.structure.ids[~pruned.structure.is_leaf]
    project = project.with_model(edits.prune_below(pruned, int(inner[-1])), "pruned by hand")
    project = project.with_model(replace(tree, shrinkage=12.0), "smoothed")
    return project.with_model(tree, "by hand")


def save_with_answers(name, project, scratch):
    path = Path(f"{name}.treewright")
    save_project(path, project, {}, Progress())
    project = load_project(path, Progress())[0]
    arrays, written = {"parts": project.partition.parts}, {}
    for title, model in project.models.items():
        prediction = model.predict(project.table)
        arrays |= {f"{title} scores": prediction.scores, f"{title} predicted": prediction.predicted}
        flags = ["-o", str(scratch), "--model", title]
        assert main(["predict", str(path), "new-loans.csv", *flags]) == 0
        with scratch.open(newline="", encoding="utf-8") as file:
            columns = list(zip(*csv.reader(file), strict=True))[6 + len(OUTCOMES) :]
        written[title] = {column[0]: column[1:] for column in columns}
    np.savez_compressed(f"{name}.npz", **arrays)
    Path(f"{name}.json").write_text(json.dumps(written) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with contextlib.chdir(HERE), tempfile.TemporaryDirectory() as folder:
        write_loans(Path("loans.csv"), 240, 1, ["north", "south", "São Paulo"])
        write_loans(Path("new-loans.csv"), 24, 2, ["north", "south", "São Paulo", "west"])
        for name, (shared, models) in PROJECTS.items():
            project = fitted(shared, models, Path(folder, "one.treewright"))
            if name in ("sealed", "revealed"):
                project = sealed(project, 0.15, Progress())
            if "default" in models:
                project = with_hand_work(project)
            if name == "revealed":
                project = revealed(project)
            save_with_answers(name, project, Path(folder, "scored.csv"))
