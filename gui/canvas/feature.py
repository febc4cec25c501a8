"""The Tree tab, and the commands that show, export and print the diagram."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from gui.canvas.maximise import is_maximised, toggle_maximised
from gui.canvas.settings import ZOOM_STEP, read_settings
from gui.document import Document
from gui.rendering.options import Direction
from gui.window.actions import Area, Command, Feature, Menu, PanelSpec, has_tree, late

if TYPE_CHECKING:
    from gui.canvas.panel import CanvasPanel
    from gui.canvas.tree_canvas import TreeCanvas
    from gui.window.main_window import Window


CANVAS: PanelSpec[CanvasPanel] = PanelSpec(
    "canvas", "Tree", Area.CENTRE, late("gui.canvas.panel:CanvasPanel"), 10
)


def _has_inner_node(document: Document) -> bool:
    tree, node = document.tree, document.node
    return tree is not None and node is not None and not tree.structure.is_leaf[node]


def _has_held_out_rows(document: Document) -> bool:
    project = document.project
    return has_tree(document) and project is not None and len(project.partition.test) > 0


def _has_classes(document: Document) -> bool:
    return document.tree is not None and document.tree.schema.has_classes


def _shows_rates(window: Window) -> bool:
    return window.document.project is not None and window.document.project.shows_rates


def _switch_rates(window: Window) -> None:
    wanted = not _shows_rates(window)
    window.document.run(
        "Show rates on cards" if wanted else "Show classes on cards",
        lambda project, _: replace(project, rate_view=wanted),
    )


def _view(
    name: str,
    text: str,
    order: int,
    call: Callable[[TreeCanvas], object],
    *,
    shortcut: str = "",
    icon: str = "",
    tip: str = "",
    enabled: Callable[[Document], bool] = has_tree,
    checked: Callable[[Window], bool] | None = None,
) -> Command:
    def run(window: Window) -> object:
        return call(CANVAS.show(window).canvas)

    return Command(name, text, Menu.VIEW, run, enabled, shortcut, icon, "", order, tip, checked)


def _switch(
    name: str,
    text: str,
    order: int,
    setting: str,
    enabled: Callable[[Document], bool] = has_tree,
    submenu: str = "&Cards",
) -> Command:
    command = _view(
        name,
        text,
        order,
        lambda canvas: canvas.change(**{setting: not getattr(canvas.arranger.settings, setting)}),
        enabled=enabled,
        checked=lambda window: getattr(read_settings(window.document.view), setting),
    )
    return replace(command, submenu=submenu)


FEATURE = Feature(
    commands=(
        Command(
            "export_diagram",
            "Export &diagram…",
            Menu.FILE,
            late("gui.canvas.export_dialog:open_export_dialog"),
            has_tree,
            shortcut="Ctrl+E",
            icon="mdi6.image-outline",
            toolbar="Export diagram",
            order=30,
            tip="Save the tree as SVG, PNG or PDF",
        ),
        Command(
            "export_slides",
            "&Export slides…",
            Menu.FILE,
            late("gui.canvas.sending:save_slides"),
            has_tree,
            icon="mdi6.presentation",
            order=31,
            tip="Save the tree for PowerPoint, as shapes that can be edited",
        ),
        Command(
            "print_diagram",
            "&Print diagram…",
            Menu.FILE,
            late("gui.canvas.export_dialog:open_print_dialog"),
            has_tree,
            shortcut=QKeySequence.StandardKey.Print,
            icon="mdi6.printer-outline",
            order=32,
        ),
        Command(
            "copy_diagram",
            "&Copy diagram",
            Menu.EDIT,
            late("gui.canvas.sending:copy_as_shown"),
            has_tree,
            shortcut="Ctrl+Shift+C",
            order=25,
            tip="Copy the tree as a picture, folded as it is on the canvas",
        ),
        _view(
            "zoom_in",
            "Zoom &in",
            10,
            lambda canvas: canvas.view.zoom_by(ZOOM_STEP),
            shortcut="Ctrl++; Ctrl+=",
            icon="mdi6.magnify-plus-outline",
        ),
        _view(
            "zoom_out",
            "Zoom &out",
            11,
            lambda canvas: canvas.view.zoom_by(1 / ZOOM_STEP),
            shortcut="Ctrl+-",
            icon="mdi6.magnify-minus-outline",
        ),
        _view(
            "fit_tree",
            "&Fit to window",
            12,
            lambda canvas: canvas.arranger.fit(),
            shortcut="Ctrl+0",
            icon="mdi6.fit-to-screen-outline",
        ),
        _view(
            "actual_size",
            "Actual &size",
            13,
            lambda canvas: canvas.view.zoom_by(1 / canvas.view.camera.zoom),
            shortcut="Ctrl+1",
        ),
        _view(
            "find_node", "Find &node", 14, lambda canvas: canvas.start_search(), shortcut="Ctrl+F"
        ),
        Command(
            "enlarge_tree",
            "&Enlarge the canvas",
            Menu.VIEW,
            toggle_maximised,
            order=15,
            shortcut="Ctrl+Shift+T",
            icon="mdi6.arrow-expand",
            tip="Hide or show the panels around the tree",
            checked=is_maximised,
        ),
        _view(
            "fold_node",
            "Fol&d or unfold\tSpace",
            20,
            lambda canvas: canvas.fold_selected(wholly=False),
            enabled=_has_inner_node,
        ),
        _view(
            "unfold_below",
            "Unfold all &below",
            21,
            lambda canvas: canvas.fold_selected(wholly=True),
            enabled=_has_inner_node,
        ),
        _view("unfold_all", "&Unfold all", 22, lambda canvas: canvas.arranger.unfold_all()),
        _view(
            "fold_to_fit",
            "Fold &to fit",
            23,
            lambda canvas: canvas.arranger.limit_depth(None),
            tip="Fold the smallest branches until the tree can be read",
        ),
        _view(
            "left_to_right",
            "&Left to right",
            30,
            lambda canvas: canvas.arranger.turn(),
            checked=lambda window: read_settings(window.document.view).direction is Direction.RIGHT,
        ),
        Command(
            "rates_on_cards",
            "&Rates on cards",
            Menu.VIEW,
            _switch_rates,
            _has_classes,
            icon="mdi6.percent-outline",
            order=31,
            tip="Head and colour each card by the rate of the positive class",
            checked=_shows_rates,
            submenu="&Cards",
        ),
        _switch("full_cards", "Full &cards", 31, "full_cards"),
        _switch(
            "held_out_on_cards", "&Held-out figures on cards", 32, "held_out", _has_held_out_rows
        ),
        _switch("impurity_on_cards", "&Impurity on cards", 32, "impurity"),
        _switch("overview_map", "Overview &map", 33, "overview", submenu=""),
    ),
    panels=(CANVAS,),
)
