import subprocess
import sys

import pytest

from tests.reading_helpers import written


def test_a_reader_that_stops_early_is_no_error(data):
    command = [sys.executable, data.parents[1] / "main.py", "inspect"]
    table = data / "cases" / "single-leaf" / "train.csv"
    with subprocess.Popen([*command, table], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)


def test_json(cli, data):
    result = cli("inspect", data / "examples" / "customers.csv", "--json")
    columns = result.json["columns"]
    assert result.json["rows"] == 20
    assert [column["role"] for column in columns] == ["identifier", "input", "input", "target"]
    assert columns[2]["levels"] == ["Family", "Luxury", "Sports"]
    assert "Customer ID" in result.json["notes"][0] and "Customer ID" in result.err


def test_text(cli, data):
    result = cli("inspect", data / "examples" / "borrowers.csv")
    assert result.out.startswith("10 rows, 4 columns") and "60 to 220, mean 104" in result.out


def test_an_ambiguous_file_names_its_flag(cli, tmp_path):
    path = written(tmp_path, "x;day\n1.234;03/04/2025\n2.000;03/04/2025\n")
    result = cli("inspect", path)
    assert result.status == 2 and result.err.count("\n") == 1 and "--decimal comma" in result.err
    assert "--dates day-first" in cli("inspect", path, "--decimal", "comma").err
    result = cli("inspect", path, "--decimal", "comma", "--dates", "day-first", "--json")
    assert result.json["columns"][0]["mean"] == 1617
    assert result.json["columns"][1]["min"] == "2025-04-03"


def test_kinds_orders_codes_and_target(cli, tmp_path):
    path = written(tmp_path, 'n,size,t,y\n1,"a,b",-200,0\n2,c,4,1\n3,c,6,\n')
    flags = ["--kind", "n=nominal", "--order", 'size=c,"a,b"', "--missing", "t=-200"]
    result = cli("inspect", path, *flags, "--target", "y", "--json")
    n, size, t, y = result.json["columns"]
    assert (n["kind"], size["kind"], size["levels"]) == ("nominal", "ordinal", ["c", "a,b"])
    assert (t["missing"], t["mean"], y["levels"]) == (1, 5, ["0", "1"])
    assert "missing in 1 row" in result.err


@pytest.mark.parametrize("flags", [["--kind", "x"], ["--kind", "x=big"], ["--order", "x"]])
def test_bad_flags(cli, data, flags):
    result = cli("inspect", data / "examples" / "borrowers.csv", *flags)
    assert result.status == 2 and flags[0] in result.err
