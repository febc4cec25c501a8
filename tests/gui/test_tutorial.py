import pandas as pd

from resources import FOLDER
from tests.tutorial import follow_tutorial


def test_the_tutorial_can_be_followed(window, settle, choose_path, tmp_path, cli):
    follow_tutorial(window, settle, look=lambda name, widget: None)
    assert window.panel("folds").isVisible()
    assert window.document.tree.recipe.costs == ((0, 4), (1, 0))
    project, rules = tmp_path / "policy.treewright", tmp_path / "policy.txt"
    choose_path(project)
    window.action("save").trigger()
    settle()
    assert cli("export", project, "-o", rules).status == 0
    assert "debt ratio > 0.4\n   AND Owns a home = no" in rules.read_text(encoding="utf-8")
    raw, scored = FOLDER / "samples" / "loans.csv", tmp_path / "scored.csv"
    assert cli("predict", project, raw, "-o", scored).status == 0
    rows = pd.read_csv(scored)
    assert len(rows) == 3000
    assert (rows["in scope"] == "no").equals(rows["product"] == "staff")
    figures = cli("evaluate", project, "--json").json
    assert (figures["on"], figures["rows"]) == ("test", 835)
    assert figures["recall"] > 0.5
    panel = window.show_panel("folds")
    settle()
    offered = [panel.measure.itemText(at) for at in range(panel.measure.count())]
    assert "Cost per row" in offered
    for at, title in enumerate(offered):
        panel.measure.setCurrentIndex(at)
        panel.measure.activated.emit(at)
        settle()
        assert panel.mean.text().startswith(title)
        assert "undefined" not in panel.beside.text()
