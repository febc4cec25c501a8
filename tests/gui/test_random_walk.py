"""No crash, logged error or stale panel, whatever is clicked and whenever.

For a long run: WALK_SEEDS=0:50 WALK_STEPS=1000 pytest tests/gui/test_random_walk.py
"""

import logging
import os
import re

import numpy as np
import pandas as pd
import pytest
from PySide6.QtGui import QDesktopServices
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QFileDialog, QMessageBox

from resources import FOLDER
from tests.gui.walking import Walker

SEEDS = range(*map(int, os.environ.get("WALK_SEEDS", "0:2").split(":")))
STEPS = int(os.environ.get("WALK_STEPS", "220"))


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
    made = Walker(window, qtbot.wait, files, seed)

    def to_open(*_):
        same = [path for path, _ in files if path.name in window.windowTitle()]
        saved = sorted(tmp_path.glob("*.treewright"))
        return str(made.random.choice([*same * 8, *saved, made.random.choice(files)[0], ""])), ""

    def to_save(_parent, _title, _proposed, filters):
        suffix = made.random.choice(re.findall(r"\*(\.\w+)", filters))
        return str(tmp_path / f"saved{suffix}"), ""

    monkeypatch.setattr(QFileDialog, "getOpenFileName", to_open)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", to_save)
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    monkeypatch.setattr(QPrintDialog, "exec", lambda _: 0)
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
