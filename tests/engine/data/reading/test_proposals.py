"""Proposed roles, and changes of kind."""

import numpy as np
import pytest

from engine.data.core.roles import Roles
from engine.data.core.table import Kind
from engine.data.reading.conversion import with_kind, with_missing_codes
from engine.data.reading.proposals import (
    propose_roles,
    role_notes,
    settle_target,
)
from engine.data.reading.read import read_table
from engine.data.reading.suspects import perfect_predictors
from engine.errors import UserError
from tests.reading_helpers import cells, read

ROWS = 60
SHUFFLED = np.random.default_rng(0).permutation(ROWS)
CLASSES = ["a", "b"] * (ROWS // 2)


def table_with(folder, **columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    return read(folder, "".join(",".join(map(str, line)) + "\n" for line in lines))


@pytest.mark.parametrize(
    ("name", "values", "is_identifier"),
    [
        ("PassengerId", SHUFFLED + 1, True),
        ("customer_id", SHUFFLED * 37 + 5, True),
        ("custid", SHUFFLED * 37 + 50_000, True),
        ("Row No", np.arange(ROWS) + 101, True),
        ("patient", np.arange(ROWS) + 1, True),
        ("name", [f"person {at}" for at in SHUFFLED], True),
        ("income", SHUFFLED * 371 + 20_000, False),
        ("amount paid", SHUFFLED * 371 + 20_000, False),
        ("paid", np.arange(ROWS) * 371 + 20_000, False),
        ("number of visits", SHUFFLED, False),
        ("year", np.arange(ROWS) + 1960, False),
        ("age", np.arange(ROWS), False),
        ("mass", SHUFFLED + 0.5, False),
        ("region_id", SHUFFLED % 4, False),
    ],
)
def test_identifiers(tmp_path, name, values, is_identifier):
    roles = propose_roles(table_with(tmp_path, **{name: values, "kind": CLASSES}))
    assert roles.target == "kind" and (name in roles.identifiers) == is_identifier


def test_the_proposed_target(tmp_path, data):
    assert propose_roles(table_with(tmp_path, Survived=CLASSES, age=SHUFFLED)).target == "Survived"
    table = table_with(tmp_path, x=SHUFFLED, z=CLASSES, same=["k"] * ROWS, id=range(ROWS))
    assert propose_roles(table).target == "z"
    assert propose_roles(table, "id") == Roles("id")
    with pytest.raises(UserError):
        propose_roles(table, "nothing")
    leaky = read_table(data / "cases" / "row-id-leak" / "train.csv")
    assert "“batch_id”" in role_notes(leaky, propose_roles(leaky))[0]


def test_perfect_predictors(tmp_path):
    late = SHUFFLED >= 30
    table = table_with(
        tmp_path,
        minutes=SHUFFLED + 0.5,
        refund=np.where(late, "paid", "none"),
        reason=np.where(late, "rain", ""),
        nearly=np.where(SHUFFLED >= 29, "p", "q"),
        noise=np.arange(ROWS) * 1.5,
        y=np.where(late, "late", "early"),
    )
    assert perfect_predictors(table, Roles("y")) == ["minutes", "refund", "reason", "nearly"]
    assert perfect_predictors(table, Roles("y", ignored=frozenset({"refund", "reason"}))) == [
        "minutes",
        "nearly",
    ]


def test_a_numeric_target_with_few_values_becomes_classes(tmp_path):
    table = table_with(tmp_path, y=SHUFFLED % 2, price=SHUFFLED, dose=SHUFFLED % 4 / 8)
    settled = settle_target(table, "y")
    assert settled["y"].levels == ("0", "1") and "classes" in settled.notes[-1]
    assert settle_target(table, "y", kind_chosen=True) is table
    assert settle_target(table, "price") is settle_target(table, "dose") is table


def test_kinds_change_and_change_back(tmp_path):
    table = read(tmp_path, "x;day\n1.234,5;25/01/2024\n1,234;\n;03/02/2024\n-2;03/02/2024\n")
    for name in ("x", "day"):
        levels = with_kind(table, name, Kind.NOMINAL)
        assert cells(levels[name]) == cells(table[name])
        back = with_kind(levels, name, table[name].kind)
        assert back[name].spec == table[name].spec and cells(back[name]) == cells(table[name])
    ordered = with_kind(table, "x", Kind.ORDINAL, ["1234.5", "-2", "1.234"])["x"]
    assert ordered.values.tolist() == [0, 2, -1, 1]


def test_no_value_is_lost_silently(tmp_path):
    table = read(tmp_path, "doors,word,x\n2,a,0.5\n5more,b,1.5\n4,a,2\n5more,b,3\n")
    changed = with_kind(table, "doors", Kind.CONTINUOUS)
    assert cells(changed["doors"]) == ["2", "", "4", ""]
    assert "“5more” in row 2" in changed.notes[-1]
    for name, kind in (("word", Kind.CONTINUOUS), ("word", Kind.DATE), ("x", Kind.DATE)):
        with pytest.raises(UserError, match="cannot be"):
            with_kind(table, name, kind)


def test_missing_codes(tmp_path):
    table = read(tmp_path, "t,w\n-200,refused\n5,Refused\n-200.0,fine\n6,refused\n")
    changed = with_missing_codes(with_missing_codes(table, "t", ["-200"]), "w", ["Refused"])
    assert cells(changed["t"]) == ["", "5", "", "6"] and cells(table["t"])[0] == "-200"
    assert changed["w"].levels == ("fine",)
    assert set(changed["w"].spec.text.missing) == {"refused", "Refused"}
    assert "2 cells" in changed.notes[-2]
