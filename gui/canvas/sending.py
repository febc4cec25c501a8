"""Sending the diagram from the window to a file, the clipboard or a printer, in the background."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path, PurePath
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

if TYPE_CHECKING:
    from gui.window.main_window import Window

SLIDE_FORMATS = {".pptx": "PowerPoint slides"}


@dataclass(frozen=True)
class Order:
    """All that a worker needs to draw the diagram."""

    project: Project
    tree: Tree
    options: DiagramOptions
    held_out: bool

    @property
    def file_stem(self) -> str:
        return f"{PurePath(self.project.source).stem} tree".strip()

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


def order_as_shown(window: Window) -> Order:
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
    return Order(project, tree, options, settings.held_out)


def save(window: Window, order: Order, path: Path) -> None:
    window.jobs.start(
        ("diagram", path),
        lambda progress: order.save(path, progress),
        lambda _: window.statusBar().showMessage(f"Saved {path.name}", 6000),
        label="Exporting the diagram",
    )


def save_slides(window: Window) -> None:
    """The whole tree, with the canvas's cards."""
    order = order_as_shown(window)
    order = replace(order, options=msgspec.structs.replace(order.options, folded=()))
    if path := choose_file_to_save(window, "Export slides", order.file_stem, SLIDE_FORMATS):
        save(window, order, path)


def copy(window: Window, order: Order) -> None:
    def draw(progress: Progress) -> tuple[QImage, str]:
        pages = order.pages(progress)
        return pages.image(), pages.svg()

    def offer(drawn: tuple[QImage, str]) -> None:
        put_on_clipboard(*drawn)
        window.statusBar().showMessage("Copied the diagram", 4000)

    window.jobs.start("copy diagram", draw, offer, label="Copying the diagram")


def copy_as_shown(window: Window) -> None:
    copy(window, order_as_shown(window))


def send_to_printer(window: Window, order: Order, printer: QPrinter) -> None:
    """On the paper that the printer has, whatever the order says."""
    printer.setFullPage(True)
    paper = printer.pageLayout().fullRect(QPageLayout.Unit.Point)
    numbers = range(printer.fromPage() - 1, printer.toPage()) if printer.fromPage() else None
    # Paper is white already.
    options = msgspec.structs.replace(order.options, transparent=True)

    def work(progress: Progress) -> None:
        pages = Pages(
            order.tree, options, progress, order.checks(), (paper.width(), paper.height())
        )
        pages.paint_pages(printer, numbers=numbers)

    window.jobs.start(
        "print diagram",
        work,
        lambda _: window.statusBar().showMessage("Sent the diagram to the printer", 6000),
        label="Printing the diagram",
    )
