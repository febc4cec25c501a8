"""A test is worded with the levels that can reach its node, wherever it is shown."""

import pandas as pd

from engine.trees.core.settings import Prune


def test_candidates_the_editor_and_history_leave_out_levels_sent_elsewhere(analyst):
    means = {"ash": 0, "birch": 1, "cedar": 100, "damson": 101}
    kinds = ["ash", "ash", "birch", "cedar", "cedar", "damson"] * 20
    frame = pd.DataFrame({"kind": kinds, "y": [means[kind] + 0.5 for kind in kinds]})
    analyst.open(frame, max_depth=1, prune=Prune.NONE)
    analyst.click_card(int(analyst.tree.structure.ids[1]))
    listed = analyst.panel.candidates.model().index(0).data()
    assert listed == "kind = ash"
    editor = analyst.editor()
    assert [editor.branches.cells(at)[0] for at in (0, 1)] == ["kind = ash", "kind = birch"]
    analyst.click(editor.apply)
    assert analyst.window.action("undo").text().endswith("kind = ash")
