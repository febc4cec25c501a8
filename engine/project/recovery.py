"""A folder that holds the latest state of unsaved work."""

import shutil
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from engine.data.core.table import Column
from engine.errors import UserError
from engine.files import replacing
from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.project.project import Project, View


class Snapshot(msgspec.Struct, frozen=True):
    """The index of a recovery folder. It is written last, so it names only whole files."""

    title: str
    # The project's own file, if it had one.
    path: str
    table_file: str
    work_file: str
    # The fingerprints of the project's own file that the window knew.
    file_versions: tuple[str, ...] = ()


class Recovery:
    """A recovery folder. The table is written only when it changes. Safe on any thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._index = folder / "snapshot.json"
        self._writing = threading.Lock()
        self._columns: tuple[Column, ...] = ()

    def snapshot(self) -> Snapshot | None:
        with suppress(OSError, msgspec.MsgspecError):
            return msgspec.json.decode(self._index.read_bytes(), type=Snapshot)
        return None

    @property
    def saved_at(self) -> float:
        return self._index.stat().st_mtime

    def write(
        self,
        project: Project,
        view: View,
        title: str,
        path: Path | None,
        progress: Progress,
        file_versions: tuple[str, ...] = (),
    ) -> None:
        with self._writing:
            last = self.snapshot()
            same_table = last is not None and project.table.columns == self._columns
            kept = {last.table_file, last.work_file} if last else set()
            name = min({"a.zip", "b.zip", "c.zip"} - kept)
            save_project(self.folder / name, project, view, progress, with_columns=not same_table)
            table_file = last.table_file if last and same_table else name
            snapshot = Snapshot(title, str(path or ""), table_file, name, file_versions)
            with replacing(self._index) as draft:
                draft.write_bytes(msgspec.json.encode(snapshot))
            self._columns = project.table.columns
            for old in self.folder.glob("*.zip"):
                if old.name not in (name, table_file):
                    old.unlink()

    def read(self, progress: Progress) -> tuple[Project, View, Path | None]:
        last = self.snapshot()
        if last is None:
            raise UserError("The unsaved work is no longer there.")
        project, view = load_project(
            self.folder / last.work_file, progress, columns_from=self.folder / last.table_file
        )
        self._columns = project.table.columns
        return project, view, Path(last.path) if last.path else None

    def withdraw(self) -> None:
        """Mark the folder as holding nothing to restore, which is quicker than `remove`."""
        with suppress(OSError):
            self._index.unlink()

    def remove(self) -> None:
        with self._writing:
            shutil.rmtree(self.folder, ignore_errors=True)
