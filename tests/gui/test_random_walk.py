"""No crash, logged error or stale panel, whatever is clicked and whenever.

For a long run: WALK_SEEDS=0:50 WALK_STEPS=1000 pytest tests/gui/test_random_walk.py
Add WALK_RACING=1 to let results arrive at any moment.
"""

import logging
import os
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtGui import QAction, QDesktopServices
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from engine.models.regressions.settings import Method, RegressionSettings
from engine.progress import Progress
from engine.project.file import save_project
from engine.project.models import with_fitted
from engine.streaming.counting import count_on_all_rows
from gui.window.actions import Menu, features
from resources import FOLDER
from tests.gui.walking import Walker
from tests.sampled_tables import sampled_project, write_sales

SEEDS = range(*map(int, os.environ.get("WALK_SEEDS", "0:2").split(":")))
STEPS = int(os.environ.get("WALK_STEPS", "180"))


@pytest.fixture
def files(tmp_path):
    """Tables with the target to ask for: two classes, several, numbers, and awkward columns."""
    random, size = np.random.default_rng(0), 150
    awkward = {
        "when": pd.date_range("2020-01-01", periods=size, freq="3D"),
        "<b>amount": np.where(random.random(size) < 0.2, np.nan, random.normal(size=size).round(2)),
        "constant": 1,
        "empty": np.nan,
        "branch": random.choice([f"branch {at}" for at in range(40)], size),
        "grade": random.choice(["low", "medium", "high", None], size),
        "outcome": ["once", *random.choice(["yes", "no", "no", None], size - 1)],
    }
    pd.DataFrame(awkward).to_csv(tmp_path / "awkward.csv", index=False)
    samples = ["borrowers", "penguins", "titanic", "survival", "falls", "diagonal"]
    tables = [
        *((FOLDER / "samples" / f"{name}.csv", None) for name in samples),
        (FOLDER / "samples" / "penguins.csv", "Species"),
        (FOLDER / "samples" / "penguins.csv", "Body mass (g)"),
        (tmp_path / "awkward.csv", "outcome"),
    ]
    for path, target in tables:
        # The window would only show a message, and the walk would never see this table.
        assert target in (None, *pd.read_csv(path, nrows=0)), f"{path.name} has no {target}"
    return tables


@pytest.fixture
def walker(seed, window, qtbot, files, tmp_path, monkeypatch):
    """Stands in for the system's dialogs, so that nothing is written or printed elsewhere."""
    made = Walker(window, qtbot.wait, files, seed, racing="WALK_RACING" in os.environ)

    def to_open(*_):
        if made.next_file is not None:
            return str(made.next_file), ""
        same = [path for path, _ in files if path.name in window.windowTitle()]
        saved = sorted(tmp_path.glob("*.treewright"))
        return str(made.random.choice([*same * 8, *saved, made.random.choice(files)[0], ""])), ""

    def to_save(_parent, _title, _proposed, filters):
        suffix = made.random.choice(re.findall(r"\*(\.\w+)", filters))
        made.written.append(tmp_path / f"saved {len(made.written) % 5}{suffix}")
        made.written[-1].unlink(missing_ok=True)
        return str(made.written[-1]), ""

    def to_print(dialog):
        dialog.printer().setOutputFormat(QPrinter.OutputFormat.PdfFormat)
        dialog.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        return 1

    monkeypatch.setattr(QFileDialog, "getOpenFileName", to_open)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: to_open()[0])
    monkeypatch.setattr(QFileDialog, "getSaveFileName", to_save)
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    monkeypatch.setattr(QPrintDialog, "exec", to_print)
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: True)
    yield made
    print("The last steps:", *made.trail[-40:], sep="\n")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_walk_breaks_nothing(walker, window, caplog):
    for _ in range(STEPS):
        walker.step()
        assert not [each for each in caplog.records if each.levelno >= logging.ERROR]
    walker.quit_in_haste()
    assert window.jobs.idle


@pytest.mark.parametrize("seed", SEEDS)
def test_a_walk_on_a_tree_counted_on_all_rows_breaks_nothing(
    walker, window, caplog, tmp_path, seed
):
    project = sampled_project(
        write_sales(tmp_path / "many.csv", 1500), ("bought", "spent")[seed % 2]
    )
    walker.files = [(tmp_path / "many.treewright", None)]
    save_project(walker.files[0][0], count_on_all_rows(project, Progress()), {}, Progress())
    for _ in range(STEPS // 2):
        walker.step()
        assert not [each for each in caplog.records if each.levelno >= logging.ERROR]
    walker.quit_in_haste()


# A sample, and the commands after which some others become possible.
SCENES = {
    "credit": (),
    "survival": (),
    "large": (),
    "credit with more": (
        *("duplicate_model", "edit_money", "seal_rows", "edit_split"),
        *("exclude a row", "adopt a cut-off", "fit a regression"),
    ),
}
# These must leave another project behind.
CHANGING = {
    *("add_formula", "set_scope", "refresh_data", "rates_on_cards", "set_action", "edit_money"),
    *("actions_by_rule", "best_actions", "risk_groups", "deal_rows", "survival_time"),
    *("count_all_rows", "grow_all_rows"),
}
COMMANDS = [each for feature in features() for each in feature.commands if each.name != "quit"]


def select_a_row(walker):
    panel = walker.window.show_panel("data")
    walker.settle()
    panel.grid.selectRow(0)


def set_scene(walker, scene, tmp_path):
    window, document, sample = walker.window, walker.window.document, scene.split()[0]
    window.when_safe_to_leave = lambda go: go()
    if sample == "large":
        walker.next_file = write_sales(tmp_path / "sales.csv")
        window.start_project(sampled_project(walker.next_file))
    else:
        walker.next_file = FOLDER / "samples" / f"{sample}.csv"
        window.findChild(QAction, f"sample_{sample}").trigger()
    walker.settle()
    for step in SCENES[scene]:
        if step == "exclude a row":
            select_a_row(walker)
            walker.carry_out("exclude_rows")
        elif step == "adopt a cut-off":
            roc = window.show_panel("roc")
            for button in (roc.balance, roc.adopt):
                walker.settle()
                button.click()
        elif step == "fit a regression":
            document.run("Fit", _with_regression)
        else:
            walker.carry_out(step)
        walker.settle()
    return document.project, walker.next_file


def _with_regression(project, progress):
    settings = RegressionSettings(method=Method.LOGISTIC)
    return replace(with_fitted(project, settings, "Logistic", progress), active=project.active)


def enable(walker, name, scenes, tmp_path):
    """Find a scene and a node in which the command can be run."""
    window, document = walker.window, walker.window.document
    for scene in SCENES:
        if scene not in scenes:
            scenes[scene] = set_scene(walker, scene, tmp_path)
        project, walker.next_file = scenes[scene]
        if document.project is not project:
            document.open(project, "Open")
            walker.settle()
        if name in ("undo", "redo"):
            for step in ("duplicate_model", "undo")[: 1 + (name == "redo")]:
                walker.carry_out(step)
        for node_id in document.tree.structure.ids[[0, -1]].tolist():
            document.select_node(node_id)
            if window.action(name).isEnabled():
                return
    pytest.fail(f"No scene allows {name}. Add one to SCENES.")


@pytest.mark.parametrize("menu", Menu, ids=lambda menu: menu.name)
@pytest.mark.parametrize("seed", SEEDS[:1])
def test_every_declared_command_is_carried_out(walker, window, menu, caplog, tmp_path):
    """The walk may miss a command, or cancel its dialog. This misses none, however new."""
    scenes = {}
    for command in (each for each in COMMANDS if each.menu is menu):
        enable(walker, name := command.name, scenes, tmp_path)
        QApplication.clipboard().setText("x\ty\n1\ta\n2\tb\n3\ta\n")
        if name in ("exclude_rows", "include_rows"):
            select_a_row(walker)
        before, written = window.document.project, len(walker.written)
        window.banner.hide()
        walker.carry_out(name)
        assert not [each for each in caplog.records if each.levelno >= logging.ERROR], name
        refused = window.banner.isVisible() and window.banner.property("problem")
        assert not refused, f"{name}: {window.banner.message.text()}"
        assert name not in CHANGING or window.document.project is not before, name
        if name.startswith(("export_", "save")):
            assert walker.written[written:] and walker.written[-1].stat().st_size, name
