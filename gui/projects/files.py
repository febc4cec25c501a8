"""Opening and saving projects, and asking before unsaved work is lost."""

import threading
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import TypeVar

from PySide6.QtCore import Qt, SignalInstance

from engine.files import is_same_file
from engine.progress import Progress
from engine.project.overwriting import fingerprint
from engine.project.project import Project, View
from gui.document import Document
from gui.projects.view import show_project, view_of
from gui.widgets.dialogs import ask, choose_file_to_save
from gui.window.main_window import Window

Then = Callable[[], object]
Loaded = TypeVar("Loaded")
_SAVING = "saving the project"
# A save that was superseded must not finish after the one that took its place.
_one_at_a_time = threading.Lock()


def title_of(document: Document) -> str:
    source = document.project.source_file.name if document.project else ""
    return PurePath(document.path or source).name or "the pasted table"


def _retry_on(signal: SignalInstance, again: Then) -> None:
    signal.connect(again, Qt.ConnectionType.SingleShotConnection)


def open_project(window: Window, path: Path) -> None:
    from engine.project.file import load_project

    def load(progress: Progress) -> tuple[str, Project, View, str]:
        version, (project, view) = fingerprint(path), load_project(path, progress)
        return version, project, view, project.sampled.trouble() if project.sampled else ""

    def show(loaded: tuple[str, Project, View, str]) -> None:
        version, project, view, trouble = loaded
        show_project(window, project, f"Open {path.name}", path.absolute(), view)
        window.document.file_versions.append(version)
        window.file_used.emit(path)
        if trouble:
            window.notify(
                f"{trouble} The sample still works. For all rows, use Find the sample's source or"
                " Refresh, in the File menu."
            )

    window.jobs.start(
        "open",
        load,
        unless_edited_meanwhile(window, show),
        label=f"Opening {path.name}",
    )


def unless_edited_meanwhile(
    window: Window, replace: Callable[[Loaded], object]
) -> Callable[[Loaded], object]:
    """Wrap what replaces the project after a long job, so that it asks about newer edits."""
    left = window.document.project

    def guarded(loaded: Loaded) -> None:
        if window.document.project is left:
            replace(loaded)
        else:
            when_safe_to_leave(window, lambda: replace(loaded))

    return guarded


def save(window: Window, then: Then | None = None) -> None:
    if window.document.path is None:
        save_as(window, then)
    else:
        save_to(window, window.document.path, then)


def save_as(window: Window, then: Then | None = None) -> None:
    from gui.window.main_window import PROJECT_SUFFIX

    document = window.document
    stem = PurePath(
        document.path or (document.project and document.project.source_file.name) or "Untitled"
    )
    formats = {PROJECT_SUFFIX: "Treewright project"}
    if path := choose_file_to_save(window, "Save the project", stem.stem, formats):
        save_to(window, path, then)


def save_to(window: Window, path: Path, then: Then | None = None) -> None:
    """Save in the background, once the steps already asked for are made.

    Asks first if another window or program has saved over the project's file meanwhile.
    """
    from engine.project.file import save_project

    document = window.document
    history = document.history
    if history is None:
        return

    def again() -> None:
        if document.history is history:
            save_to(window, path, then)

    if document.busy:
        window.statusBar().showMessage("The project will be saved after this step", 3000)
        _retry_on(document.changed, again)
        return
    project, view = history.project, view_of(window)
    own, versions = document.path, document.file_versions

    def write(progress: Progress) -> str:
        """Gives the fingerprint of someone else's save, if that stood in the way."""
        with _one_at_a_time:
            found = fingerprint(path) if own and versions and is_same_file(path, own) else ""
            if found and found not in versions:
                return found
            save_project(path, project, view, progress)
            versions.append(fingerprint(path))
        return ""

    def overwrite(version: str) -> None:
        versions.append(version)
        again()

    def written(foreign_version: str) -> None:
        if foreign_version:
            question = (
                f"{path.name} was saved from somewhere else, such as another window, after you"
                " opened it. Saving over it would discard those changes."
            )
            answers = {
                "Save as a new file…": lambda: save_as(window, then),
                "Overwrite": lambda: overwrite(foreign_version),
            }
            ask(window, question, answers)
            return
        window.file_used.emit(path)
        window.statusBar().showMessage(f"Saved {path.name}", 3000)
        if document.history is history:
            document.mark_saved(project, path)
            if then is not None:
                then()

    window.jobs.start(_SAVING, write, written, label=f"Saving {path.name}")


def when_safe_to_leave(window: Window, leave: Then) -> None:
    def again() -> None:
        when_safe_to_leave(window, leave)

    if window.jobs.running(_SAVING):
        _retry_on(window.jobs.changed, again)
    elif window.document.modified:
        question = f"Save your work on {title_of(window.document)}? Otherwise it will be lost."
        ask(window, question, {"Save": lambda: save(window, again), "Don't save": leave})
    else:
        leave()
