"""The open tabs and the selected node, which are saved along with each panel's own view."""

from copy import deepcopy
from pathlib import Path

import msgspec

from engine.project.project import Project, View, saved_in
from gui.window.main_window import Window

_KEY = "window"


class _Place(msgspec.Struct):
    tabs: list[str] = []
    node: int | None = None


def view_of(window: Window) -> View:
    """A copy of the window's view state, which a worker thread may read."""
    bench = window.workbench
    tabs = [
        name
        for name, page in bench.pages.items()
        if bench.tabs[page.spec.area].currentWidget() is page
    ]
    place = msgspec.to_builtins(_Place(tabs, window.document.selected_id))
    return {**deepcopy(window.document.view), _KEY: place}


def show_project(
    window: Window, project: Project, label: str, path: Path | None, view: View
) -> None:
    place, bench, tree = saved_in(view, _KEY, _Place()), window.workbench, project.tree
    view.pop(_KEY, None)
    window.document.open(project, label, path, view)
    for name, page in bench.pages.items():
        if name in place.tabs:
            bench.tabs[page.spec.area].setCurrentWidget(page)
    if tree is not None and place.node is not None and place.node in tree.structure.ids:
        window.document.select_node(place.node)
