"""Sending the diagram from the window to a file, the clipboard or a printer, in the background."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from PySide6.QtGui import QImage, QPageLayout
from PySide6.QtPrintSupport import QPrinter

from engine.progress import Progress
from engine.project.project import Project
from engine.trees.core.tree import Tree
from engine.trees.diagram.cards import Checks, check_nodes
from gui.canvas.feature import CANVAS
from gui.canvas.settings import read_settings
from gui.rendering.diagram_files import Pages
from gui.rendering.figures import put_on_clipboard
from gui.rendering.options import DiagramOptions
from gui.widgets.dialogs import choose_file_to_save
from gui.widgets.owner import save_in_background

if TYPE_CHECKING:
    from gui.window.main_window import Window

SLIDE_FORMATS = {".pptx": "PowerPoint slides"}


@dataclass(frozen=True)
class DiagramRequest:
    """All that a worker needs to draw the diagram."""

    project: Project
    tree: Tree
    options: DiagramOptions
    held_out: bool

    @property
    def file_stem(self) -> str:
        return f"{self.project.source_file.stem} tree".strip()

    def checks(self) -> Checks | None:
        partition = self.project.partition
        wanted = self.held_out and len(partition.test)
        return check_nodes(self.tree, self.project.problem, partition) if wanted else None

    def pages(self, progress: Progress) -> Pages:
        return Pages(self.tree, self.options, progress, self.checks())

    def save(self, path: Path, progress: Progress) -> None:
        if path.suffix.lower() not in SLIDE_FORMATS:
            self.pages(progress).save(path)
            return
        from gui.rendering.slides import Slides

        Slides(self.tree, self.options, progress, self.checks()).save(path)


def request_as_shown(window: Window) -> DiagramRequest:
    project, tree = window.document.project, window.document.tree
    assert project is not None and tree is not None
    settings = read_settings(window.document.view)
    options = DiagramOptions(
        folded=CANVAS.show(window).canvas.arranger.folded_ids(),
        rated_class=project.rated_class,
        full_cards=settings.full_cards,
        impurity=settings.impurity,
        direction=settings.direction,
    )
    return DiagramRequest(project, tree, options, settings.held_out)


def save(window: Window, request: DiagramRequest, path: Path) -> None:
    save_in_background(window, path, partial(request.save, path), "Exporting the diagram")


def save_slides(window: Window) -> None:
    """The whole tree, with the canvas's cards."""
    request = request_as_shown(window)
    request = replace(request, options=msgspec.structs.replace(request.options, folded=()))
    if path := choose_file_to_save(window, "Export slides", request.file_stem, SLIDE_FORMATS):
        save(window, request, path)


def copy(window: Window, request: DiagramRequest) -> None:
    def draw(progress: Progress) -> tuple[QImage, str]:
        pages = request.pages(progress)
        return pages.image(), pages.svg()

    def offer(drawn: tuple[QImage, str]) -> None:
        put_on_clipboard(*drawn)
        window.statusBar().showMessage("Copied the diagram", 4000)

    window.jobs.start("copy diagram", draw, offer, label="Copying the diagram")


def copy_as_shown(window: Window) -> None:
    copy(window, request_as_shown(window))


def send_to_printer(window: Window, request: DiagramRequest, printer: QPrinter) -> None:
    """On the paper that the printer has, whatever the request says."""
    printer.setFullPage(True)
    paper = printer.pageLayout().fullRect(QPageLayout.Unit.Point)
    numbers = range(printer.fromPage() - 1, printer.toPage()) if printer.fromPage() else None
    # Paper is white already.
    options = msgspec.structs.replace(request.options, transparent=True)

    def work(progress: Progress) -> None:
        pages = Pages(
            request.tree, options, progress, request.checks(), (paper.width(), paper.height())
        )
        pages.paint_pages(printer, numbers=numbers)

    window.jobs.start(
        "print diagram",
        work,
        lambda _: window.statusBar().showMessage("Sent the diagram to the printer", 6000),
        label="Printing the diagram",
    )
