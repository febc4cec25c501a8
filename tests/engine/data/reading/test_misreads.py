"""Small files that were once read or scored wrongly, from the command line to the scored file."""

import csv
import json
import re
from pathlib import Path

import pytest

from tests.tables import CASES, FULL_FLAGS

MISREADS = sorted(Path(CASES.parent, "misreads").iterdir())


@pytest.mark.parametrize("case", MISREADS, ids=lambda case: case.name)
def test_a_misread_file(cli, case, tmp_path):
    stated = json.loads((case / "case.json").read_bytes())
    train, target = next(case.glob("train.*")), stated["target"]
    seen = cli("inspect", train, "--json")
    assert seen.status == 0, seen.err
    columns = {column["name"]: column for column in seen.json["columns"]}
    assert seen.json["rows"] == stated["expect_rows"]
    assert list(columns) == stated.get("expect_columns", list(columns))
    for key, field in (("kinds", "kind"), ("missing", "missing"), ("levels", "levels")):
        expected = stated.get(f"expect_{key}", {})
        assert {name: columns[name][field] for name in expected} == expected
    for name, role in stated.get("expect_roles", {}).items():
        assert columns[name]["role"] == role
    for name, total in stated.get("expect_sums", {}).items():
        count = stated["expect_rows"] - columns[name]["missing"]
        assert columns[name]["mean"] * count == pytest.approx(total)
    if "expect_classes" in stated:
        assert sorted(columns[target]["levels"]) == stated["expect_classes"]
    project, out = tmp_path / "p.treewright", tmp_path / "out.csv"
    if "test_file" not in stated:
        assert re.search(stated.get("expect_note", ""), " ".join(seen.json["notes"]))
    for model in ("tree", "forest") if "expect_auc_below" in stated else ():
        assert cli("fit", train, "--target", target, "-o", project, "--model", model).status == 0
        assert cli("evaluate", project, "--json").json["auc"] < stated["expect_auc_below"]
    if not stated.keys() & {"expect_predictions", "expect_leaves", "test_file"}:
        return
    fitted = cli("fit", train, "--target", target, "-o", project, "--json", *FULL_FLAGS)
    assert fitted.json["leaves"] == stated.get("expect_leaves", fitted.json["leaves"])
    if "test_file" in stated:
        judged = cli("evaluate", project, "--data", case / stated["test_file"], "--json")
        assert judged.json["accuracy"] == stated.get("expect_accuracy", judged.json["accuracy"])
        assert re.search(stated.get("expect_note", ""), " ".join(judged.json["notes"]))
    if "expect_predictions" in stated:
        assert cli("predict", project, next(case.glob("score.*"), train), "-o", out).status == 0
        with out.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        expected = {"predicted": stated["expect_predictions"], **stated.get("expect_scored", {})}
        assert {name: [row[name] for row in rows] for name in expected} == expected
