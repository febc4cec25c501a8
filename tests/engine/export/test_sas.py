"""SAS's own traps. The step is also among the ENGINES that the other export tests run."""

from datetime import date, datetime

import pandas as pd
import pytest

from engine.errors import UserError
from engine.export.sas import tree_sas
from engine.progress import Progress
from engine.trees.core.splits import Cuts, Levels
from engine.trees.editing.assigning import set_action
from tests.exported import by_hand
from tests.sas import DataStep
from tests.tables import problem_of


def split_on(cells, split):
    return by_hand(problem_of(pd.DataFrame(cells | {"y": ["a", "b"]}), "y"), split)


def scored(tree, cells, name="leaf"):
    return [row[name] for row in DataStep(tree_sas(tree, Progress())).run(cells)]


def test_the_interpreter_keeps_the_traps():
    step = DataStep(
        "data &tw_out; set &tw_in; length low 8 cut $2 same 8 negated 8; low = x < -5;"
        " cut = 'abc'; same = 'a ' = 'a'; negated = not 2 = 3; run;"
    )
    assert list(step.run({"x": [None]})) == [{"low": 1, "cut": "ab", "same": 1, "negated": 0}]
    with pytest.raises(AssertionError):
        DataStep('data &tw_out; set &tw_in; x = "R&D"; run;')


@pytest.mark.parametrize("missing", [0, 1])
def test_a_missing_number_is_not_a_small_one(missing):
    tree = split_on({"x": [1.5, 9.5]}, Cuts(0, (5.0,), missing))
    assert scored(tree, {"x": [1, None, 9]}) == [1, 1 + missing, 2]
    assert scored(tree, {"x": ["1", "", "9"]}) == [1, 1 + missing, 2]


def test_dates_and_datetimes_count_from_1960():
    days = pd.to_datetime(["1959-06-01", "1980-01-01"])
    tree = split_on({"x": days}, Cuts(0, (pd.Timestamp("1960-01-05").timestamp(),), 0))
    assert scored(tree, {"x": [date(1960, 1, 5), date(1960, 1, 6)]}) == [1, 2]
    assert scored(tree, {"x": [datetime(1960, 1, 5), datetime(1960, 1, 5, 0, 0, 1)]}) == [1, 2]
    assert scored(tree, {"x": ["1960-01-05T05:30+05:30", "1960-01-04T23:31-00:30"]}) == [1, 2]


@pytest.mark.parametrize("text", ["R&D %put it's; */", "長" * 400, "x" * 700 + "'", "a\tbc"])
def test_text_stays_whole_on_short_lines(text):
    tree = split_on({"x": [text, text[:-1]]}, Levels(0, ((0,), (1,), ()), 2))
    assert scored(tree, {"x": [*tree.schema.specs[0].levels, text + "z" * 3000]}) == [1, 2, 3]


def test_an_output_is_as_long_as_its_longest_value():
    tree = split_on({"x": [1.5, 9.5]}, Cuts(0, (3.0, 5.0), 0))
    tree = set_action(set_action(tree, [1], "No"), [3], "Prüfen & %rufen")
    assert scored(tree, {"x": [1, 4, 9]}, "action") == ["No", None, "Prüfen & %rufen"]


@pytest.mark.parametrize("name", ["it's &x", "not", "ü" * 20, "a" * 40, "LEAF", "_tw_x", "*/"])
def test_any_name_is_read_and_an_absent_one_stops_the_step(name):
    tree = split_on({name: [1.5, 9.5]}, Cuts(0, (5.0,), 0))
    assert scored(tree, {name: [1, 9]}, "leaf_2" if name == "LEAF" else "leaf") == [1, 2]
    with pytest.raises(KeyError):
        scored(tree, {"other": [1]})


@pytest.mark.parametrize("names", [("a" * 32 + "1", "a" * 32 + "2"), ("Age", "age"), ("_N_", "b")])
def test_names_that_sas_cannot_tell_apart_are_refused(names):
    tree = split_on({name: [1.5, 9.5] for name in names}, Cuts(0, (5.0,), 0))
    with pytest.raises(UserError, match=names[0]):
        tree_sas(tree, Progress())
