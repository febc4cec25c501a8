"""The commands of this folder, and its strip."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.progress import Progress
from engine.project.project import Project
from gui.document import Document
from gui.sampling.strip import SampleStrip
from gui.window.actions import Command, Feature, Menu

if TYPE_CHECKING:
    from gui.window.main_window import Window


def _has_sampled_tree(document: Document) -> bool:
    project = document.project
    return bool(project and project.sampled and project.tree and not project.tree.scale)


def _counted(project: Project, progress: Progress) -> Project:
    from engine.streaming.counting import count_on_all_rows

    return count_on_all_rows(project, progress)


def _grown(project: Project, progress: Progress) -> Project:
    from engine.streaming.growing import grow_on_all_rows

    return grow_on_all_rows(project, progress)


def _add_strip(window: Window) -> None:
    window.notices.addWidget(SampleStrip(window))


FEATURE = Feature(
    commands=(
        Command(
            "count_all_rows",
            "&Count on all rows",
            Menu.TREE,
            lambda window: window.document.run("Count on all rows", _counted, key="all rows"),
            _has_sampled_tree,
            order=12,
            tip="Read the whole source for this tree's exact counts and figures. Its tests stay,"
            " and its leaves take their estimates from all the training rows",
            contextual=True,
        ),
        Command(
            "grow_all_rows",
            "&Grow on all rows",
            Menu.TREE,
            lambda window: window.document.run("Grow on all rows", _grown, key="all rows"),
            _has_sampled_tree,
            order=13,
            tip="Grow the tree again by the Grow settings, on all the training rows of the source",
            contextual=True,
        ),
    ),
    install=_add_strip,
)
