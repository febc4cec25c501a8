"""What a sample knows of the table on disk from which it was drawn."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import msgspec

from engine.arrays import Ints
from engine.data.core.options import PARQUET_SUFFIXES, TEXT_SUFFIXES
from engine.errors import UserError
from engine.files import check_name


class SourceFile(msgspec.Struct, frozen=True):
    """One file of a source, as it was when it was read."""

    # Its path within the source's folder; empty if the source is this file itself.
    name: str
    size: int
    modified_ns: int
    rows: int = 0


@dataclass(frozen=True, eq=False)
class Sampled:
    """The source of a table that holds only a uniform random sample of its rows."""

    path: str
    files: tuple[SourceFile, ...]
    # Each sample row's number in the source, ascending, counted from 0 through all files.
    rows: Ints
    # Columns, by their names in the file, with so many levels that only the sample's are known.
    partial_levels: frozenset[str] = frozenset()

    @property
    def total_rows(self) -> int:
        return sum(file.rows for file in self.files)

    @property
    def label(self) -> str:
        return f"a random sample of {len(self.rows):,} of {self.total_rows:,} rows"

    def trouble(self) -> str:
        """Why the source cannot be scanned; empty if it can."""
        path = Path(self.path)
        try:
            now = source_files(path)
        except OSError as error:
            gone = isinstance(error, FileNotFoundError | NotADirectoryError)
            cause = f"is no longer in {path.parent}" if gone else f"cannot be read ({error})"
            return f"The source of the sample, {path.name}, {cause}."
        then = tuple(msgspec.structs.replace(file, rows=0) for file in self.files)
        if now == then:
            return ""
        name = min(file.name for file in set(now) ^ set(then))
        where = f" ({name} differs)" if name else ""
        return f"The source of the sample, {path.name}, has changed since it was read{where}."

    def found_beside(self, project_path: Path) -> Sampled:
        """With its new path, if the source was moved along with the project."""
        beside = project_path.absolute().with_name(PureWindowsPath(self.path).name or "_")
        moved = replace(self, path=str(beside))
        return moved if self.trouble() and not moved.trouble() else self

    def check(self) -> None:
        if trouble := self.trouble():
            raise UserError(trouble)


def sampled_share(sampled: Sampled | None) -> float:
    """The share of the source's rows that the table holds."""
    return 1.0 if sampled is None else len(sampled.rows) / sampled.total_rows


def source_files(path: Path) -> tuple[SourceFile, ...]:
    """A file, or the data files at any depth of a folder, sorted and with their rows uncounted."""
    check_name(path)
    names = sorted(_data_files(path)) if path.is_dir() else [""]
    # Beside other tables, a .txt file is a note about them.
    names = [name for name in names if not name.lower().endswith(".txt")] or names
    found = ((name, (path / name).stat()) for name in names)
    return tuple(SourceFile(name, status.st_size, status.st_mtime_ns) for name, status in found)


def refuse_to_write_into(output: Path, folder: Path) -> None:
    """A table that is saved in a folder of data would replace some of its rows, or add to them."""
    is_data = output.suffix.lower() in (*PARQUET_SUFFIXES, *TEXT_SUFFIXES)
    if is_data and folder.is_dir() and folder.resolve() in output.resolve().parents:
        raise UserError(
            f"{output.name} would become part of the data in {folder.name}. Save it elsewhere."
        )


def _data_files(folder: Path, within: str = "") -> list[str]:
    """As in Spark and Hive, names that begin with a dot or an underscore are not data."""
    names = []
    for each in (folder / within).iterdir():
        if each.name.startswith(".") or (each.name.startswith("_") and "=" not in each.name):
            continue
        if each.is_dir():
            names += [] if each.is_symlink() else _data_files(folder, f"{within}{each.name}/")
        elif each.suffix.lower() in (*PARQUET_SUFFIXES, *TEXT_SUFFIXES) and each.stat().st_size:
            names.append(within + each.name)
    return names
