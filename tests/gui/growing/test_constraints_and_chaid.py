import numpy as np
import pandas as pd
from PySide6.QtCore import QPoint

from engine.trees.core.splits import Cuts
from engine.trees.diagram.cards import Cards, Icon
from tests.gui.driving import LEFT, Key
from tests.preparing import pick


def loans(rows=1500):
    """Risk falls with income, but for the very top. East and north are alike, as are the others."""
    random = np.random.default_rng(0)
    income = random.uniform(10_000, 90_000, rows)
    region = random.choice(["east", "north", "south", "west"], rows)
    risk = 0.45 - income / 200_000 + 0.5 * (income > 82_000) + 0.25 * (region > "p")
    outcome = np.where(random.random(rows) < risk * 0.8, "bad", "good")
    return pd.DataFrame({"income": income, "region": region, "y": outcome})


def test_chaid_shows_p_values_and_the_editor_merges_like_branches(analyst):
    analyst.open(loans())
    analyst.choose(analyst.window.show_panel("grow").controls["preset"], "CHAID")
    analyst.click_card(0)
    listed = analyst.panel.candidates
    assert listed._header.titles == ("χ²", "df", "Adj. p")
    by_region = next(each for each in listed.found if each.column == 1)
    assert by_region.split.groups == ((0, 1), (2, 3)) and by_region.significance.log_p < -10
    editor = analyst.editor("region")
    assert not editor.merge.isEnabled()
    analyst.drag_level(editor, "north", editor.groups.spare)
    analyst.drag_level(editor, "west", editor.groups.spare)
    assert editor.verdict.numbers[1].text() == "3"
    analyst.click(editor.merge)
    assert editor.split.groups == by_region.split.groups
    analyst.choose(editor.column, "income")
    analyst.click(editor.merge)
    assert editor.problem.text() == "All of these branches differ at 0.05."
    assert editor.apply.isEnabled()


def test_constraints_are_set_obeyed_snapped_to_and_marked(analyst):
    analyst.open(loans())
    grow, bot = analyst.window.show_panel("grow"), analyst.bot
    form = grow.constraints
    assert not form.isVisible()
    analyst.click(grow.sections["Constraints"])
    for button in (form.add_monotone, form.add_round_cuts):
        analyst.click(button)
        pick("income")
        analyst.settle()
    assert (form.rated.currentText(), form.monotone.controls["income"].currentText()) == (
        "bad",
        "Falls",
    )
    step = form.round_cuts.controls["income"]
    assert step.chosen == 1000
    analyst.type(step, "5000")
    bot.keyClick(step, Key.Key_Return)
    analyst.choose(grow.controls["preset"], "CART")
    analyst.choose(grow.controls["prune"], "None")
    tree = analyst.tree
    assert tree.recipe.monotone == (("income", "down"),)
    cuts = [
        x.cuts[0]
        for x in map(tree.structure.split, range(len(tree.structure)))
        if isinstance(x, Cuts)
    ]
    assert cuts and not np.mod(cuts, 5000).any()

    analyst.window.action("lone_root").trigger()
    analyst.settle()
    analyst.click_card(0)
    editor = analyst.editor("income")
    chart = editor.cuts.chart
    start, end = (QPoint(round(chart.frame.x(x)), 50) for x in (editor.split.cuts[0], 68_800))
    bot.mousePress(chart, LEFT, pos=start)
    bot.mouseMove(chart, end)
    bot.mouseRelease(chart, LEFT, pos=end)
    assert editor.split.cuts == (70_000,)
    bot.keyClick(chart, Key.Key_Right)
    assert editor.split.cuts == (75_000,)
    analyst.type(editor.cuts.field, "82000")
    analyst.click(editor.apply)
    assert all(Icon.BREACH in Cards(analyst.tree).icons(node) for node in range(3))
    assert "82000 is no multiple of 5000" in analyst.panel.summary.breach.text().replace(",", "")
    analyst.click_card(int(analyst.tree.structure.ids[2]))
    assert "bad must not rise as income rises" in analyst.panel.summary.breach.text()

    analyst.window.show_panel("grow")
    analyst.click(form.monotone.removers["income"])
    assert analyst.tree.recipe.monotone == () and analyst.panel.summary.breach.isHidden()


def test_the_editor_warns_of_a_broken_constraint_before_it_is_applied(analyst):
    analyst.open(loans(), monotone=(("income", "down"),), monotone_class="bad")
    analyst.window.action("lone_root").trigger()
    analyst.settle()
    editor = analyst.editor("income")
    for cut, warned in ((82_000, True), (40_000, False)):
        editor.cuts.edited.emit(Cuts(0, (float(cut),), 0))
        analyst.bot.waitUntil(lambda w=warned: editor.breach.isVisible() == w, timeout=30_000)
        assert ("must not rise as income rises" in editor.breach.text()) == warned
        assert editor.apply.isEnabled()
    assert len(analyst.tree.structure) == 1
