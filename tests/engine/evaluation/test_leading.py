from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from engine.evaluation.choice import Choice, On
from engine.evaluation.comparison import ComparedModel, Comparison
from engine.evaluation.comparison_figures import Standings, measures_for
from engine.evaluation.evaluation import evaluate
from engine.evaluation.folds import FoldPlan
from engine.evaluation.leading import Lead
from engine.evaluation.size_ranking import ranking_by_size
from engine.evaluation.tabulating import all_tables
from engine.models.baselines.settings import BaselineSettings
from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.trees.core.settings import Prune
from engine.trees.fitting.size_curve import size_curve
from tests.tables import project_of, real_frame

COSTS = ((0.0, 1.0), (20.0, 0.0))


def project_with(events_low, events_high, **settings):
    """800 rows with x = 0 and 200 with x = 1, of which so many have the event."""
    y = np.r_[np.arange(800) < events_low, np.arange(200) < events_high]
    columns = {"x": [0.0] * 800 + [1.0] * 200, "y": np.where(y, "yes", "no")}
    project = project_of(columns, "y", prune=Prune.NONE, holdout=0, **settings)
    assert len(project.partition.training) == 1000
    return project


def headline(project):
    return Lead.of(project).headline(evaluate(project, Choice(On.TRAINING), Progress()).summary)


def test_a_rare_outcome_leads_with_auc_and_lift():
    project = project_with(10, 40)
    assert project.rated_class == 1
    assert headline(project).key == "auc" and headline(project).beats_baseline
    made = evaluate(project, Choice(On.TRAINING), Progress())
    assert made.summary.figures(1)["lift"] == pytest.approx((40 / 200) / (50 / 1000))
    names = all_tables(made, Lead.of(project))[0].columns[0].values
    assert list(names[:3]) == ["AUC (yes)", "Top 10% lift (yes)", "Accuracy"]


def test_the_rate_view_can_be_chosen_and_is_saved(tmp_path):
    common, rare = project_with(200, 150), project_with(10, 40)
    assert (common.rated_class, headline(common).key) == (None, "accuracy")
    assert headline(replace(common, rate_view=True)).key == "auc"
    save_project(tmp_path / "p.treewright", replace(rare, rate_view=False), {}, Progress())
    opened = load_project(tmp_path / "p.treewright", Progress())[0]
    assert (opened.rated_class, headline(opened).key) == (None, "auc")


def test_costs_lead_and_rivals_answer_by_them():
    project = project_with(10, 40, costs=COSTS)
    assert headline(project) == ("cost", pytest.approx(0.36), pytest.approx(0.95))
    comparison = Comparison.deal(project, FoldPlan(folds=5))
    models = (
        ComparedModel("Tree", project.tree.recipe, project.tree),
        ComparedModel("Majority", BaselineSettings(method="majority")),
    )
    results = {each.name: comparison.run(each, Progress()) for each in models}
    assert measures_for(project, results)[:3] == ("cost", "auc", "lift")
    rows = Standings.of(results, project, "cost", "Tree").rows
    assert [row.figures["cost"][0] for row in rows] == pytest.approx([0.36, 0.95])


def test_the_auc_of_each_size_agrees_with_scikit_learn():
    project = project_of(real_frame("ISLR", "Default"), "default", prune=Prune.NONE, max_depth=4)
    tree, problem, rows = project.tree, project.problem, project.partition.training
    curve = size_curve(tree, problem, rows, Progress())
    areas = ranking_by_size(curve, 1, Progress())["auc"]
    expected = [
        roc_auc_score(
            problem.target.values[rows], curve.subtree(at, tree).scores(problem.table, rows)[:, 1]
        )
        for at in range(len(curve.leaves))
    ]
    assert len(expected) > 2 and areas.training == pytest.approx(expected)
    assert areas.validated[0] == 0.5 and 0.85 < areas.validated[-1] < 1
