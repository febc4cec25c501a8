import pytest


@pytest.fixture
def fitted(cli, data, tmp_path):
    def fit(example, target, *flags):
        path = tmp_path / "tree.treewright"
        flags = ("--prune", "none", "--min-leaf", 1, *flags)
        made = cli("fit", data / "examples" / example, "--target", target, "-o", path, *flags)
        assert made.status == 0
        return path

    return fit


def test_the_borrowers_worked_figures(cli, fitted):
    path = fitted("borrowers.csv", "Defaulted")
    found = cli("candidates", path, "--json").json["candidates"]
    assert [each["impurity"] for each in found] == pytest.approx([0.3, 0.3, 0.343], abs=5e-4)
    assert found[2]["column"] == "Home Owner" and found[2]["test"].startswith("Home Owner = ")
    assert found[0]["gain"] == pytest.approx(0.12)
    assert "10 training rows" in cli("candidates", path).out


def test_the_customers_worked_figures(cli, fitted):
    flags = ("--criterion", "entropy", "--splits", "multiway", "--use", "Customer ID")
    path = fitted("customers.csv", "Class", *flags, "--kind", "Customer ID=nominal")
    listed = cli("candidates", path, "--json").json["candidates"]
    found = {each["column"]: (each["gain"], each["gain_ratio"]) for each in listed}
    assert listed[0]["column"] == "Customer ID"
    assert found["Customer ID"] == pytest.approx((1, 0.231), abs=5e-4)
    assert found["Car Type"] == pytest.approx((0.620, 0.408), abs=5e-4)
    assert found["Gender"] == pytest.approx((0.029, 0.029), abs=5e-4)


def test_another_node_has_its_own_rows(cli, fitted):
    path = fitted("borrowers.csv", "Defaulted")
    assert cli("candidates", path, "--node", 1, "--json").json["rows"] in (4, 6)
    refused = cli("candidates", path, "--node", 99)
    assert (refused.status, refused.out) == (2, "")
    assert refused.err == "treewright candidates: The tree has no node 99.\n"


def test_a_project_without_a_tree_is_refused(cli, data, tmp_path):
    path, table = tmp_path / "logistic.treewright", data / "examples/borrowers.csv"
    assert cli("fit", table, "--target", "Defaulted", "--model", "logistic", "-o", path).status == 0
    refused = cli("candidates", path)
    assert refused.status == 2 and "single tree" in refused.err
