import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from engine.data.core.partition import PartitionSettings
from engine.data.core.roles import Roles
from engine.errors import UserError
from engine.evaluation.policy import tables
from engine.evaluation.policy.choosing import Band, by_rule, most_profitable, training_gains
from engine.evaluation.policy.gains import HOLDS, TOO_HIGH, TOO_LOW, Gains, gains_of
from engine.evaluation.policy.samples import later_sample
from engine.evaluation.separate_file import SeparateFile
from engine.model.payoffs import Payoff
from engine.progress import Progress
from engine.project.file import save_project
from engine.project.growing import with_tree_settings
from engine.project.project import Project
from engine.trees.core.settings import Prune, TreeSettings
from main import main
from tests.policies import PAYOFFS, banded, book, leaf_actions, policy
from tests.tables import table_of


def measured(project, *later):
    others = [Gains.of(project.tree, each, project.positive, project.payoffs) for each in later]
    return gains_of(project, project.tree) + others


def test_the_worked_book():
    (gains,) = measured(policy())
    bad, good = np.array([40, 30, 24, 6]) / 100, np.array([60, 170, 276, 394]) / 900
    assert gains.events.tolist() == [40, 30, 24, 6]
    assert gains.lift == pytest.approx([4, 1.5, 0.8, 0.15])
    assert gains.cumulative_events == pytest.approx([0.4, 0.7, 0.94, 1])
    assert gains.cumulative_rate == pytest.approx([0.4, 70 / 300, 94 / 600, 0.1])
    assert gains.weight_of_evidence == pytest.approx(np.log(good / bad))
    assert gains.information_value == pytest.approx(((good - bad) * np.log(good / bad)).sum())
    assert gains.ks == pytest.approx(0.7 - 230 / 900)
    # 276 × 300 − 24 × 1,550 and 394 × 400 − 6 × 2,050.
    assert gains.profit == pytest.approx([0, np.nan, 45_600, 145_300], nan_ok=True)
    assert tables.action_summary(gains).shown() == [
        ["Approve", "2", "700", "70.0%", "30", "4.3%", "190,900", "272.71"],
        ["Refer", "1", "200", "20.0%", "30", "15.0%", "–", "–"],
        ["Decline", "1", "100", "10.0%", "40", "40.0%", "0", "0.00"],
        ["All", "4", "1,000", "100.0%", "100", "10.0%", "190,900", "190.90"],
    ]
    assert "Refer" in tables.policy_notes(gains)[0]


@pytest.mark.parametrize("seed", range(4))
def test_ks_and_gini_are_those_of_the_scored_rows(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(900, 3))
    classes = np.digitize(x[:, 0] + random.normal(size=900), [0.8, 1.5][: 1 + seed % 2])
    frame = pd.DataFrame(x, columns=list("abc")).assign(y=classes.astype(str), w=random.random(900))
    roles = Roles("y", weight="w" if seed > 1 else None)
    project = Project.start(table_of(frame), roles, partition=PartitionSettings(0.4))
    project = with_tree_settings(TreeSettings(prune=Prune.NONE, min_leaf=8), project, Progress())
    for gains in measured(project):
        rows = gains.sample.rows
        truth = project.problem.target.values[rows] == project.positive
        scores = project.tree.scores(project.table, rows)[:, project.positive]
        weights = frame.w[rows] if seed > 1 else None
        false, true, _ = roc_curve(truth, scores, sample_weight=weights)
        assert gains.ks == pytest.approx(np.abs(true - false).max())
        assert gains.gini == pytest.approx(
            2 * roc_auc_score(truth, scores, sample_weight=weights) - 1
        )
        assert np.isfinite(gains.information_value)
    assert not measured(project)[0].order.any()


def test_counts_and_weights_give_the_figures_of_the_rows_written_out():
    short = book().value_counts().rename("n").astype(float).reset_index()
    (whole,), (counts,), (weights,) = map(
        measured, (policy(), policy(short, count="n"), policy(short, weight="n"))
    )
    assert tables.gains_table(counts).shown() == tables.gains_table(whole).shown()
    for name in ("rate", "share", "profit", "ks", "gini", "information_value"):
        assert getattr(weights, name) == pytest.approx(getattr(whole, name), nan_ok=True)
    training, held_out = measured(policy(short, 0.3, count="n"))
    assert training.profit + held_out.profit == pytest.approx(whole.profit, nan_ok=True)


def later(project, frame, tmp_path):
    frame.to_csv(tmp_path / "later.csv", index=False)
    sample = later_sample(project, project.tree, SeparateFile(tmp_path / "later.csv"), Progress())
    return measured(project, sample)[-1]


def test_leaves_whose_order_does_not_hold_are_marked(tmp_path):
    project, frame = policy(), book()
    for bads, verdicts in ((25, (HOLDS, HOLDS)), (120, (TOO_LOW, TOO_HIGH))):
        frame.loc[frame.score == 4, "status"] = np.where(np.arange(400) < bads + 10, "bad", "good")
        gains = later(project, frame, tmp_path)
        assert (gains.order[0], *gains.order[2:]) == (HOLDS, *verdicts)


def test_a_later_file_with_blanks_and_a_new_class_loses_no_row_silently(tmp_path):
    frame = book()
    frame.loc[999, "balance"], frame.loc[998, "status"], frame.loc[997, "status"] = (
        np.nan,
        None,
        "?!",
    )
    gains = later(policy(), frame, tmp_path)
    assert gains.rows.sum() == 999 and gains.profit[-1] == pytest.approx(145_300 - 3 * 400)
    for words in ("1 row of a class unseen", "1 row left out", "blank in 1 later row"):
        assert words in " ".join(gains.notes)
    lacking = later(policy(), book().drop(columns="balance"), tmp_path)
    assert np.isnan(lacking.profit[-1]) and "balance" in lacking.notes[-1]


def test_a_rule_follows_the_training_rates():
    training = training_gains(project := banded(), project.tree)
    tree = by_rule(training, [Band(0.08, "Refer"), Band(0.2, "Decline")], "Approve")
    assert leaf_actions(tree) == {3: "Decline", 4: "Refer", 5: "Approve", 6: "Approve"}
    assert leaf_actions(by_rule(training, [Band(0.1, "Stop")], None))[5] == ""


def test_the_most_profitable_action_does_not_look_at_held_out_rows():
    project = replace(banded(holdout=0.3), payoffs=PAYOFFS)
    best = leaf_actions(most_profitable(training_gains(project, project.tree)))
    assert (best[3], best[5], best[6]) == ("Decline", "Approve", "Approve")
    project.table["balance"].values[project.partition.test] *= -1000
    assert leaf_actions(most_profitable(training_gains(project, project.tree))) == best
    with pytest.raises(UserError, match="two actions"):
        most_profitable(training_gains(banded(), project.tree))


def test_a_numeric_target_has_means_and_money_from_the_target():
    project = banded(book().drop(columns="status"), target="balance")
    project = replace(project, payoffs=(Payoff("Mail", "", -250, "balance", 0.1), Payoff("Skip")))
    tree = most_profitable(training_gains(project, project.tree))
    assert leaf_actions(tree) == {3: "Skip", 4: "Skip", 5: "Mail", 6: "Mail"}
    (gains,) = measured(project.with_model(tree))
    assert gains.profit == pytest.approx([60_000, 15_000, 0, 0]) and np.isnan(gains.ks)


def leaves_json(project, tmp_path, capfd, *flags):
    save_project(tmp_path / "p.treewright", project, {}, Progress())
    assert main(["leaves", str(tmp_path / "p.treewright"), "--json", *flags]) == 0
    return json.loads(capfd.readouterr().out)


def test_the_command(tmp_path, capfd):
    project = policy(holdout=0.3)
    found = leaves_json(project, tmp_path, capfd)
    assert (found["on"], found["rows"], found["positive"]) == ("test", 300, "bad")
    assert found["gini"] == pytest.approx(measured(project)[1].gini)
    first = found["leaves"][0]
    assert (first["leaf"], first["rule"], first["action"]) == (3, "score ≤ 1.5", "Decline")
    other = leaves_json(project, tmp_path, capfd, "--training", "--positive", "good")
    assert (other["on"], other["leaves"][0]["leaf"]) == ("training", 6)
    book().to_csv(tmp_path / "later.csv", index=False)
    found = leaves_json(project, tmp_path, capfd, "--data", str(tmp_path / "later.csv"))
    assert (found["on"], found["leaves"][0]["rate"]) == ("file", 0.4)
    numeric = leaves_json(banded(book().drop(columns="status"), target="balance"), tmp_path, capfd)
    assert (numeric["ks"], numeric["leaves"][0]["mean"], numeric["leaves"][0]["action"]) == (
        None,
        4000,
        None,
    )
