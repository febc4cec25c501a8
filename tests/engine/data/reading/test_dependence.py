"""How rows are dealt by default, and the columns that are pointed out."""

import numpy as np
import pandas as pd
import pytest

from engine.data.core.options import ReadOptions
from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.reading.dependence import propose_dealing
from engine.data.reading.proposals import prepared, role_notes
from engine.data.reading.suspects import far_off_codes, perfect_predictors
from tests.dependent_tables import visits, walk
from tests.tables import real_frame, table_of


def proposed(frame, target):
    table, roles = prepared(table_of(frame), ReadOptions(), target)
    return propose_dealing(Problem(table, roles)), roles


@pytest.mark.parametrize("name", ["patient_id", "Subject", "custNo", "ID", "studyid", "chick"])
@pytest.mark.parametrize("each", [2, 5, 30])
def test_a_repeating_id_is_no_input_and_groups_the_rows(name, each):
    dealing, roles = proposed(visits(60, each, name=name), "outcome")
    assert (dealing.group, roles.identifiers) == (name, {name})


@pytest.mark.parametrize("name", ["ref", "patient", "tag"])
@pytest.mark.parametrize("form", ["{}", "K-{}"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_an_id_is_found_without_a_telling_name_or_order(name, form, shuffled):
    frame = visits(120, 10, name=name).sample(frac=0.7, random_state=0)
    frame[name] = frame[name].map(form.format) if form != "{}" else frame[name]
    assert proposed(frame if shuffled else frame.sort_index(), "outcome")[0].group == name


@pytest.mark.parametrize(
    ("package", "name", "target", "group"),
    [
        ("datasets", "ChickWeight", "weight", "Chick"),
        ("datasets", "ChickWeight", "Diet", "Chick"),
        ("MASS", "Sitka", "size", "tree"),
        ("plm", "Males", "wage", "nr"),
        ("ISLR", "Wage", "wage", None),
        ("wooldridge", "beauty", "wage", None),
        ("robustbase", "radarImage", "Band.3", None),
    ],
)
def test_panels_are_told_from_amounts_and_grids(package, name, target, group):
    assert proposed(real_frame(package, name), target)[0].group == group


@pytest.mark.parametrize("form", ["{}", "M{}"])
def test_many_codes_that_only_affect_the_target_stay_an_input(form):
    random = np.random.default_rng(0)
    codes = random.integers(40, size=600)
    frame = {
        "machine": list(map(form.format, codes)),
        "age": random.integers(20, 60, 600),
        "wear": random.normal(size=40)[codes] + random.normal(size=600) / 2,
    }
    assert not proposed(frame, "wear")[1].identifiers


@pytest.mark.parametrize("name", ["state", "product_id", "store", "year"])
def test_a_category_stays_an_input(name):
    dealing, roles = proposed(visits(50, 30, name=name), "outcome")
    assert dealing.group is None
    assert not roles.identifiers


def test_an_amount_that_the_table_is_sorted_by_stays_an_input():
    frame = visits(60, 5, name="size")
    frame["outcome"] = frame["size"] + frame.pulse / 10
    assert not proposed(frame, "outcome")[1].identifiers


@pytest.mark.parametrize(
    ("package", "name", "target"),
    [
        ("carData", "TitanicSurvival", "survived"),
        ("AER", "Fatalities", "fatal"),
        ("AER", "Affairs", "rating"),
        ("carData", "Arrests", "released"),
        ("robustbase", "foodstamp", "income"),
        ("datasets", "warpbreaks", "breaks"),
        ("MASS", "Boston", "medv"),
        ("ISLR", "Auto", "mpg"),
    ],
)
def test_rows_that_are_equal_by_chance_are_dealt_singly(package, name, target):
    assert proposed(real_frame(package, name), target)[0].is_random


@pytest.mark.parametrize("how", ["stacked", "oversampled", "some"])
def test_copies_are_found(how):
    frame = real_frame("modeldata", "credit_data")
    bad = frame[frame.Status == "bad"]
    extra = {
        "stacked": frame,
        "oversampled": bad.sample(2000, replace=True, random_state=0),
        "some": frame.sample(400, random_state=0),
    }
    assert proposed(pd.concat([frame, extra[how]]), "Status")[0].copies


def test_a_stacked_table_of_few_columns_has_copies():
    frame = real_frame("carData", "TitanicSurvival")
    assert proposed(pd.concat([frame, frame]), "survived")[0].copies


def test_a_target_that_follows_time_is_dealt_in_order():
    frame = walk().sample(frac=1, random_state=0)
    assert proposed(frame, "price")[0].by == "day"
    assert proposed(frame, "noise")[0].is_random
    assert proposed(frame.rename(columns={"day": "birth_date"}), "price")[0].is_random


@pytest.mark.parametrize("name", ["year", "day"])
def test_a_plain_number_may_be_the_time_of_a_series(name):
    frame = walk(200).drop(columns="day").assign(**{name: np.arange(1820, 2020)})
    assert proposed(frame, "price")[0].by == name
    assert proposed(frame, "noise")[0].is_random


def test_rows_of_one_person_are_found_without_any_id():
    frame = visits(200, 5).drop(columns="patient_id").sample(frac=1, random_state=0)
    dealing, roles = proposed(frame, "outcome")
    assert set(dealing.copies) < {"a", "b", "c"} and len(dealing.copies) == 2
    assert not roles.identifiers
    assert proposed(frame, "pulse")[0].is_random


def test_each_series_may_follow_time_by_itself():
    shops = [walk(100, seed).assign(shop=f"shop {'abcdefghijkl'[seed]}") for seed in range(12)]
    assert proposed(pd.concat(shops), "price")[0].by == "day"


def test_an_almost_perfect_column_is_pointed_out_despite_blanks():
    random = np.random.default_rng(0)
    left = random.random(3000) < 0.2
    refund = np.where(left, 50.0, 0.0) + random.random(3000)
    refund[:150], refund[150:155] = np.nan, 25
    frame = {
        "refund": refund,
        "closed": np.where(left, random.random(3000), np.nan),
        "strong": left * 2.5 + random.normal(size=3000),
        "left": np.where(left, "yes", "no"),
    }
    assert perfect_predictors(table_of(frame), Roles("left")) == ["refund", "closed"]


@pytest.mark.parametrize(
    ("extra", "codes"),
    [
        ([-999] * 5, ["-999"]),
        ([998] * 3 + [999] * 9, ["998", "999"]),
        ([-9] * 4 + [9999] * 4, ["-9", "9999"]),
        ([-200] * 9, ["-200"]),
        ([99] * 9, []),
        ([0] * 50, []),
        ([-999], []),
    ],
)
def test_far_off_codes(extra, codes):
    assert far_off_codes(table_of({"age": [*range(18, 90), *extra]})["age"]) == codes


def test_the_note_on_a_code_names_the_flag():
    table = table_of({"air temp": [*range(40), *[-999] * 3], "y": [*"ab" * 21, "a"]})
    (note,) = role_notes(table, Roles("y"), name_flags=True)
    assert "(3 rows)" in note
    assert "--missing 'air temp=-999'" in note


@pytest.mark.parametrize(("name", "classes"), [("Class", 20), ("soil_type", 20), ("class_size", 0)])
def test_a_target_named_like_a_class_is_classes(name, classes):
    table = table_of({"x": np.arange(200) / 7, name: np.arange(200) % 20 + 1})
    assert len(prepared(table, ReadOptions(), name)[0][name].levels) == classes
