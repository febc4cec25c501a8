"""The bundled sample tables."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from engine.data.core.options import ReadOptions
from engine.data.core.roles import Role
from engine.data.core.table import Kind
from engine.progress import Progress
from engine.project.project import Project
from gui.projects.files import unless_edited_meanwhile
from gui.window.main_window import Window
from resources import FOLDER


class Sample(msgspec.Struct, frozen=True):
    file: str
    title: str
    about: str
    target: str
    credit: str
    licence: str
    picture: tuple[str, str]
    # False leaves it to the menu of all samples.
    on_start_page: bool = True
    event: str | None = None
    kinds: dict[str, Kind] = {}
    orders: dict[str, tuple[str, ...]] = {}
    # The settings of a regression to open on, where a tree would mislead.
    regression: dict[str, str] = {}
    # Those of a tree to open on, and columns to use although they look like identifiers.
    tree: dict[str, Any] = {}
    inputs: frozenset[str] = frozenset()

    @property
    def path(self) -> Path:
        return FOLDER / "samples" / self.file

    @property
    def action_name(self) -> str:
        return f"sample_{self.path.stem}"

    def project(self, progress: Progress) -> Project:
        from engine.data.reading.proposals import prepared
        from engine.data.reading.read import read_table
        from engine.project.columns import reassigned

        options = ReadOptions(kinds=self.kinds, orders=self.orders)
        table, roles = prepared(read_table(self.path, options, progress), options, self.target)
        if self.event is not None:
            roles = reassigned(roles, frozenset([self.event]), Role.EVENT)
        roles = reassigned(roles, self.inputs, Role.INPUT)
        project = Project.start(table, roles, str(self.path), options)
        if self.tree:
            from engine.project.growing import with_tree_settings
            from engine.trees.core.settings import TreeSettings

            return with_tree_settings(msgspec.convert(self.tree, TreeSettings), project, progress)
        if not self.regression:
            return project
        from engine.models.regressions.settings import RegressionSettings
        from engine.project.models import with_fitted

        settings = msgspec.convert(self.regression, RegressionSettings)
        return with_fitted(project, settings, settings.method.caption, progress)


@cache
def samples() -> list[Sample]:
    catalogue = tomllib.loads((FOLDER / "samples" / "catalogue.toml").read_text(encoding="utf-8"))
    return msgspec.convert(catalogue["sample"], list[Sample])


def open_sample(window: Window, sample: Sample) -> None:
    def show(project: Project) -> None:
        window.start_project(project)
        if sample.regression:
            window.show_panel("regression")

    def read() -> None:
        done = unless_edited_meanwhile(window, show)
        window.jobs.start("open", sample.project, done, label=f"Opening {sample.title}")

    window.when_safe_to_leave(read)
