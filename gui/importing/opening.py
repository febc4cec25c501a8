"""Opening data files and pasted tables. The open project stays until the new one is ready."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QGuiApplication

from engine.data.core.naming import listed, quoted
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.sampled import Sampled, sampled_share
from engine.data.core.table import Table
from engine.data.reading.proposals import prepared, role_notes, sounds_like_a_target
from engine.errors import UserError
from engine.progress import Progress
from engine.project.project import Project
from gui.importing.dialog import Origin, name_of, show_options
from gui.importing.question import explain_or_ask
from gui.projects.files import unless_edited_meanwhile
from gui.widgets.dialogs import DATA_PATTERNS, ask, choose_file_to_open, choose_table
from gui.window.main_window import PROJECT_SUFFIX, Window

_CHANNEL = "open"


class _Read(NamedTuple):
    project: Project
    notes: list[str]


def choose_and_open(window: Window) -> None:
    filters = (
        f"Data and projects ({DATA_PATTERNS} *{PROJECT_SUFFIX});;Projects (*{PROJECT_SUFFIX});;"
        "All files (*)"
    )
    if path := choose_file_to_open(window, "Open", filters):
        window.open_path(path)


def choose_and_open_folder(window: Window) -> None:
    if path := choose_table(window, "Open a folder of CSV or Parquet files", folder=True):
        window.open_path(path)


def find_source(window: Window) -> None:
    from engine.project.relocating import with_source_at

    if (project := window.document.project) is None or project.sampled is None:
        return
    title, is_folder = f"Find {project.source_name}", bool(project.sampled.files[0].name)
    if path := choose_table(window, title, folder=is_folder):
        window.document.run(
            "Find the source",
            lambda project, progress: with_source_at(project, path, progress),
            then=lambda: window.notify(f"The source of the sample is now {path}."),
        )


def import_with_options(window: Window) -> None:
    if path := choose_table(window, "Import"):
        show_options(
            window,
            path,
            GUESS_ALL,
            lambda options: window.when_safe_to_leave(
                lambda: open_data(window, path, options=options)
            ),
        )


def paste_table(window: Window) -> None:
    copied = QGuiApplication.clipboard().mimeData()
    if files := [
        url.toLocalFile() for url in (copied.urls() if copied else ()) if url.isLocalFile()
    ]:
        window.open_path(Path(files[0]))
    else:
        text = _copied_table()
        window.when_safe_to_leave(lambda: open_data(window, text))


def _copied_table() -> bytes:
    text = QGuiApplication.clipboard().text()
    if "\n" not in text.strip() and "\r" not in text.strip():
        raise UserError("The clipboard holds no table. Copy the cells, with their column names.")
    return text.encode(errors="replace")


def open_data(
    window: Window, origin: Origin, target: str | None = None, options: ReadOptions = GUESS_ALL
) -> None:
    """Read in the background, asking only if the file is ambiguous, and start a project."""
    begin = partial(_start, window, guessed=target is None)
    start: Callable[[_Read], object] = unless_edited_meanwhile(window, begin)
    _read(
        window,
        origin,
        options,
        lambda chosen, progress: _project(origin, chosen, target, progress),
        start,
    )


def read_again(window: Window) -> None:
    """One step that can be undone. Roles, steps and trees stay, as in a refresh."""
    old = window.document.project
    if old is None:
        return
    origin = Path(old.source) if old.source else _copied_table()
    if isinstance(origin, Path) and not origin.exists():
        raise UserError(f"The data file is no longer at {origin}.")
    show_options(window, origin, old.read_options, partial(_read_again, window, origin, old))


def _read_again(window: Window, origin: Origin, old: Project, options: ReadOptions) -> None:
    from engine.project.refreshing import LaterData, columns_lacking, reread
    from gui.importing.refreshing import carry_on

    history = window.document.history

    def read(progress: Progress) -> LaterData:
        table, sampled = _table(origin, options, progress)
        return reread(old, table, options, sampled)

    def done(later: LaterData) -> None:
        if window.document.history is not history:
            return
        if lacking := columns_lacking(old, later.table):
            question = (
                f"Read in this way, the table has no {listed([quoted(x) for x in lacking])}. It"
                " can only start a new project, without your models and roles."
            )
            start = partial(open_data, window, origin, options=options)
            ask(window, question, {"Start a new project": lambda: window.when_safe_to_leave(start)})
        else:
            carry_on(window, later, "Read the file again")

    window.jobs.start(
        _CHANNEL,
        read,
        done,
        label=f"Opening {name_of(origin)}",
        failed=partial(
            explain_or_ask, window, origin, options, partial(_read_again, window, origin, old)
        ),
    )


def _table(
    origin: Origin, options: ReadOptions, progress: Progress
) -> tuple[Table, Sampled | None]:
    from engine.data.reading.read import read_pasted
    from engine.data.reading.sampling import open_table

    if isinstance(origin, Path):
        return open_table(origin, options, progress)
    return read_pasted(origin.decode(), options, progress), None


def _project(
    origin: Origin, options: ReadOptions, target: str | None, progress: Progress
) -> Project:
    """Runs on a worker."""
    table, sampled = _table(origin, options, progress)
    progress.report(None, "Proposing roles")
    table, roles = prepared(table, options, target, sampled_share(sampled))
    source = str(origin.absolute()) if isinstance(origin, Path) else ""
    return Project.start(table, roles, source, options, sampled=sampled)


def _read(
    window: Window,
    origin: Origin,
    options: ReadOptions,
    make: Callable[[ReadOptions, Progress], Project],
    done: Callable[[_Read], object],
) -> None:
    def work(progress: Progress) -> _Read:
        project = make(options, progress)
        # These look at every row and are then kept, and the panels will ask for them.
        _ = project.problem.schema, project.has_rare_outcome
        return _Read(project, [*project.notes(), *role_notes(project.table, project.problem.roles)])

    def again(chosen: ReadOptions) -> None:
        _read(window, origin, chosen, make, done)

    failed = partial(explain_or_ask, window, origin, options, again)
    label = f"Opening {name_of(origin)}"
    window.jobs.start(_CHANNEL, work, done, label=label, failed=failed)


def _start(window: Window, read: _Read, guessed: bool = False) -> None:
    project, notes = read
    window.start_project(project)
    target, event = project.problem.roles.target, project.problem.roles.event
    # A survival target has a note of its own.
    if guessed and event is None and not sounds_like_a_target(target):
        notes.insert(0, f"{quoted(target)} is a guess at what to predict: change it under Target.")
    if notes:
        window.notify(" ".join(notes))
    if project.source:
        window.file_used.emit(Path(project.source))
