import os
import re
import shutil
import sqlite3
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import networkx
import numpy as np
import openpyxl
import pytest

from engine.data.core.roles import Roles
from engine.models.forests.settings import ForestSettings
from engine.models.regressions.recipes import plain_recipe
from engine.progress import Progress
from engine.project.file import save_project
from engine.trees.core.marks import annotate, set_class
from tests import ROOT
from tests.exported import fetched
from tests.tables import project_of, real_frame

NAMES = ["<script>x</script>", "R&D &lt;", 'say "hi"', "it's\\", "two\nlines", "=1+1"]
COLUMN = '=<b>"odd" & \\N'


def saved(project, folder):
    save_project(folder / "p.treewright", project, {}, Progress())
    return folder / "p.treewright"


@pytest.fixture
def export(cli, tmp_path, qapp):
    def run(project, name, *flags):
        result = cli("export", saved(project, tmp_path), "-o", tmp_path / name, *flags)
        assert result.status == 0, result.err
        return tmp_path / name

    return run


@pytest.fixture(scope="module")
def ages():
    """Ages 21 to 35 buy, but for one of the four rows aged 30."""
    ages = [10, 20, 20, 21, 30, 30, 30, 30, 35, 36, 50, 60]
    buys = ["no"] * 3 + ["yes"] * 4 + ["no", "yes"] + ["no"] * 3
    return project_of({"age": ages, "buys": buys}, "buys", prune="none", max_leaves=3, min_leaf=1)


@pytest.fixture(scope="module")
def awkward():
    columns = {COLUMN: NAMES * 4, "x": np.arange(24), "<i>y": NAMES * 4}
    project = project_of(columns, "<i>y", prune="none", splits="multiway", min_leaf=1)
    return project.with_model(annotate(project.tree, 1, "<u>name", "=note & <p>"))


@pytest.fixture(scope="module")
def credit():
    frame = real_frame("modeldata", "credit_data").head(900)
    project = replace(project_of(frame, "Status"), source="/home/private/credit.csv")
    leaf = int(project.tree.structure.ids[-1])
    tree = annotate(set_class(project.tree, leaf, 0), leaf, "Settled", "Agreed in March")
    return project.with_model(tree)


def test_rules_merge_conditions_and_give_support_and_confidence(export, ages):
    rules = export(ages, "rules.txt").read_text("utf-8").split("\n\n")[1:]
    assert len(rules) == 3
    assert re.fullmatch(
        r"Rule 2 \(leaf \d\)\n +IF 20 < age ≤ 35\n +THEN buys = yes\n"
        r" +Training: support 6 rows \(50\.0%\), confidence 83\.3%",
        rules[1],
    )


def test_rules_as_a_spreadsheet(export, ages, awkward):
    header, *rows = openpyxl.load_workbook(export(ages, "rules.xlsx")).active.values
    middle = dict(zip(header, rows[1], strict=True))
    assert (middle["rule"], middle["predicted"]) == ("20 < age ≤ 35", "yes")
    assert (middle["rows"], middle["support"], middle["confidence"]) == (6, 0.5, 5 / 6)
    sheet = openpyxl.load_workbook(export(awkward, "rules.xlsx")).active
    assert {cell.value for cell in sheet["C"][1:]} == set(NAMES)
    assert "f" not in {cell.data_type for row in sheet for cell in row}


def test_sql_takes_the_dialect_and_the_table(export, ages):
    database = sqlite3.connect(":memory:")
    database.execute('CREATE TABLE "new rows" AS SELECT 30 AS age')
    text = export(ages, "tree.sql", "--table", "main.new rows").read_text("utf-8")
    assert fetched(database.execute(text))[0]["predicted"] == "yes"
    flags = ("--dialect", "SQL Server")
    assert "source.[age] <=" in export(ages, "tree.sql", *flags).read_text("utf-8")
    assert "TRY_CAST" in export(ages, "tree.sql", *flags, "--stored", "text").read_text("utf-8")


def test_python_runs_without_any_package(export, ages, tmp_path):
    export(ages, "model.py")
    script = "import model; print(model.predict({'age': 30})['predicted'])"
    ran = subprocess.run([sys.executable, "-S", "-c", script], cwd=tmp_path, capture_output=True)
    assert ran.stdout.strip() == b"yes"


def test_graphml_is_the_tree_with_names_intact(export, awkward):
    graph = networkx.read_graphml(export(awkward, "tree.graphml"))
    assert networkx.is_arborescence(graph)
    assert graph.nodes["0"]["label"] == COLUMN
    leaves = {graph.nodes[leaf]["label"]: edge["label"] for _, leaf, edge in graph.edges(data=True)}
    assert leaves == {name: f"{COLUMN} = {name}" for name in NAMES}


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_names_as_written(export, awkward):
    drawn = subprocess.run(["dot", "-Tsvg", export(awkward, "tree.dot")], capture_output=True)
    texts = {each.text for each in ElementTree.fromstring(drawn.stdout).findall(".//{*}text")}
    assert {COLUMN, *"\n".join(NAMES).splitlines()} <= texts


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_diagrams(export, ages, suffix, start):
    assert export(ages, f"tree.{suffix}").read_bytes().startswith(start)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text("utf-8"))
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


SECTIONS = ("Data", "Settings", "Hand edits", "Diagram", "Leaves", "Evaluation", "Frontier")


def expected_words(project):
    rows = project.partition.test
    right = (
        project.tree.predict(project.table, rows).predicted == project.problem.target.values[rows]
    )
    figures = (f"{right.mean():.1%}", f"{len(rows)} held-out rows")
    return [*SECTIONS, *figures, "credit.csv", "Class set to bad", "Agreed in March"]


def test_the_html_report_is_complete_and_self_contained(export, credit):
    page = Page(export(credit, "report.html"))
    assert [words for words in expected_words(credit) if words not in page.text] == []
    assert "private" not in page.text
    assert "svg" in page.tags and not page.tags & {"script", "link", "img", "iframe"}
    assert all(link.startswith("#") for link in page.links)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_the_pdf_report_says_the_same_in_real_text(export, credit):
    path = export(credit, "report.pdf", "--report")
    text = subprocess.run(["pdftotext", path, "-"], capture_output=True, encoding="utf-8").stdout
    assert [words for words in expected_words(credit) if words not in " ".join(text.split())] == []


def test_names_stay_text_in_the_report(export, awkward):
    page = Page(export(awkward, "report.html", "--title", "<em>Title"))
    assert not page.tags & {"script", "i", "u", "em"}
    for name in (*NAMES, COLUMN, "<u>name", "=note & <p>", "<em>Title"):
        assert " ".join(name.split()) in page.text


def test_the_report_shows_no_value_of_an_identifier(export):
    columns = {"name": [f"Person {at}" for at in range(20)], "x": range(20), "y": ["a", "b"] * 10}
    project = project_of(columns, "y").with_data(
        Progress(), roles=Roles("y", identifiers=frozenset({"name"}))
    )
    assert "Person" not in Page(export(project, "report.html")).text


def test_the_report_judges_a_rare_class_fairly(export):
    # A third of the rows above 200 are events, so no leaf predicts one unless costs say so.
    outcomes = ["yes" if x > 200 and x % 3 == 0 else "no" for x in range(300)]
    columns = {"x": range(300), "y": outcomes}
    plain = Page(export(project_of(columns, "y", max_depth=1, prune="none"), "a.html")).text
    assert "no better" not in plain and "rate of yes" in plain
    assert plain.index("AUC") < plain.index("Top 10% lift") < plain.index("Accuracy")
    priced = project_of(columns, "y", max_depth=1, prune="none", costs=((0, 1), (9, 0)))
    text = Page(export(priced, "b.html")).text
    assert "Cost per row" in text and "no better" not in text


def test_reports_on_other_models(export, credit):
    for recipe, words in (
        (plain_recipe(credit.problem), "Odds ratio"),
        (ForestSettings(trees=5), "Importance"),
    ):
        model = recipe.fit(credit.problem, credit.partition.training, Progress())
        project = credit.with_model(model, "Other")
        assert words in Page(export(project, "report.html")).text
        assert export(project, "report.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("old.doc", (), ".pmml"),
        ("old.sql", ("--dialect", "access"), "access"),
        ("old.sql", ("--table", ""), "table"),
        ("old.sql", ("--report",), ".html or .pdf"),
        ("old.pmml", ("--model", "Linear"), "single tree"),
        ("old.svg", ("--model", "Linear"), "single tree"),
    ],
)
def test_a_refusal_is_one_line_and_harms_nothing(cli, ages, tmp_path, name, flags, cause):
    linear = plain_recipe(ages.problem).fit(ages.problem, ages.partition.training, Progress())
    project = saved(replace(ages.with_model(linear, "Linear"), active="Tree"), tmp_path)
    (tmp_path / name).write_text("old")
    result = cli("export", project, "-o", tmp_path / name, *flags)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err
    assert (tmp_path / name).read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_text_needs_no_qt_and_drawing_no_display(ages, tmp_path):
    script = (
        "import sys, main; export = lambda name: main.main(['export', sys.argv[1], '-o', name]);"
        "export(sys.argv[2] + '.sql'); assert 'PySide6' not in sys.modules;"
        "export(sys.argv[2] + '.html')"
    )
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    subprocess.run(
        [sys.executable, "-c", script, saved(ages, tmp_path), tmp_path / "out"],
        cwd=ROOT,
        env={name: value for name, value in os.environ.items() if name not in hidden},
        check=True,
    )
    assert "Diagram" in Page(tmp_path / "out.html").text


def test_every_export_follows_the_rate_view(export):
    outcomes = ["yes" if x >= 200 and x % 4 == 0 else "no" for x in range(300)]
    columns = {"x": [float(x >= 200) for x in range(300)], "y": outcomes}
    project = project_of(columns, "y", holdout=0, prune="none")
    for name, said in (
        ("a.svg", "25 of 100"),
        ("a.txt", "yes rate 25.0% (lift 3.00)"),
        ("a.dot", "25.0% yes"),
        ("a.graphml", 'attr.name="rate"'),
        ("a.csv", "yes rate"),
    ):
        assert said in export(project, name).read_text()
        assert said not in export(replace(project, rate_view=False), name).read_text()


def test_graphs_tell_a_mean_from_a_smoothed_prediction(export):
    project = project_of({"x": [0.0, 0, 1, 1], "y": [10.0, 20, 70, 100]}, "y", prune="none")
    project = project.with_model(replace(project.tree, shrinkage=4.0))
    assert "15 mean\\n2 rows\\npredicts 32.5" in export(project, "a.dot").read_text()
    leaf = networkx.read_graphml(export(project, "a.graphml")).nodes["1"]
    assert (leaf["mean"], leaf["predicted value"]) == pytest.approx((15, 32.5))
