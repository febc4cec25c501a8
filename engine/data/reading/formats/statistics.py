"""SPSS, Stata and SAS files, with their value labels, orders and missing codes."""

from __future__ import annotations

import io
from collections import Counter
from pathlib import Path
from typing import Any

import pyreadstat

from engine.data.core.limits import check_memory, check_shape
from engine.data.core.naming import listed, quoted
from engine.data.core.options import ReadOptions
from engine.data.core.table import Kind
from engine.data.reading.formats.cells import cell_array, cell_text
from engine.data.reading.formats.opening import damaged
from engine.data.reading.formats.source import Declared, Source, table_source
from engine.progress import Progress

_READERS = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".por": pyreadstat.read_por,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}
_BYTES_PER_CELL = 48


class _WatchedFile(io.BufferedReader):
    """The library holds the GIL throughout; reading through Python lets other threads run."""

    def __init__(self, path: Path, progress: Progress) -> None:
        super().__init__(io.FileIO(path))
        self._progress, self._size = progress, path.stat().st_size

    def read(self, size: int | None = -1, /) -> bytes:
        self._progress.fraction = 0.7 * self.tell() / self._size
        return b"" if self._progress.cancelled else super().read(size)


def _read(path: Path, progress: Progress, **settings: Any) -> tuple[dict[str, list[Any]], Any]:
    try:
        with _WatchedFile(path, progress) as file:
            columns, meta = _READERS[path.suffix.lower()](file, output_format="dict", **settings)
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        progress.check()
        raise damaged(error) from error
    return columns, meta


def open_statistics(path: Path, options: ReadOptions, progress: Progress) -> Source:
    suffix = path.suffix.lower()
    # These state no number of rows, so only their size shows that some are gone.
    if suffix == ".xpt" and path.stat().st_size % 80:
        raise damaged(ValueError("its last record is not whole"))
    settings: dict[str, Any] = {}
    if suffix != ".por":
        settings["encoding"] = options.encoding
    _, meta = _read(path, progress, metadataonly=True, **settings)
    rows = meta.number_rows or 0
    check_shape(rows, meta.number_columns)
    check_memory(rows * meta.number_columns * _BYTES_PER_CELL)
    if suffix in (".sav", ".zsav"):
        settings["user_missing"] = True
    columns, meta = _read(path, progress, **settings)
    labels = _catalogue_labels(path, meta) if suffix == ".sas7bdat" else meta.variable_value_labels
    header, arrays, declared, coded = list(columns), [], [], []
    for name in header:
        progress.check()
        values = columns.pop(name)
        missing = _missing_codes(values, meta.missing_ranges.get(name, ()))
        if missing:
            values = [None if value in missing else value for value in values]
            coded.append(quoted(name))
        named = {code: text for code, text in labels.get(name, {}).items() if code not in missing}
        values, said = _labelled(values, named, meta.variable_measure.get(name), missing)
        arrays.append(cell_array(values, ".", progress))
        declared.append(said)
    source = table_source(header, arrays)
    source.declared = dict(zip(source.names, declared, strict=True))
    if coded:
        source.notes.append(f"The file's own missing codes were applied in {listed(coded)}.")
    return source


def _catalogue_labels(path: Path, meta: Any) -> dict[str, dict[Any, str]]:
    """SAS keeps value labels in a second file."""
    for catalogue in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalogue.is_file():
            try:
                formats = pyreadstat.read_sas7bcat(catalogue, output_format="dict")[1].value_labels
            except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
                raise damaged(ValueError(f"{catalogue.name}: {error}")) from error
            return {name: formats.get(form, {}) for name, form in meta.variable_to_label.items()}
    return {}


def _missing_codes(values: list[Any], ranges: list[dict[str, Any]]) -> set[Any]:
    codes = {span["lo"] for span in ranges if span["lo"] == span["hi"]}
    for span in ranges:
        if span["lo"] != span["hi"]:
            codes |= {
                value
                for value in values
                if type(value) is float and span["lo"] <= value <= span["hi"]
            }
    return codes


def _labelled(
    values: list[Any], labels: dict[Any, str], measure: str | None, missing: set[Any]
) -> tuple[list[Any], Declared]:
    """Codes replaced by their labels, unless the column is a measurement with a label or two."""
    codes = tuple(sorted(map(cell_text, missing)))
    if not labels and measure != "ordinal":
        is_text = any(type(value) is str for value in values[:100])
        return values, Declared(Kind.NOMINAL if is_text else None, missing=codes)
    present = sorted({value for value in values if value is not None and value == value} - {""})
    unlabelled = sum(value not in labels for value in present)
    is_text = bool(present) and type(present[0]) is str
    if not is_text and unlabelled > (
        20 if measure == "ordinal" else max(len(present) - unlabelled, 0)
    ):
        return values, Declared(missing=codes)
    uses = Counter(text.strip() for text in labels.values())
    level_of = {}
    for code in present:
        text = labels.get(code, "").strip()
        # Two codes with one label stay two levels.
        level_of[code] = (
            f"{text} ({cell_text(code)})" if uses[text] > 1 else text or cell_text(code)
        )
    return [level_of.get(value, "") for value in values], Declared(
        Kind.ORDINAL if measure == "ordinal" else Kind.NOMINAL,
        tuple(level_of.values()),
        tuple((cell_text(code), level) for code, level in level_of.items()),
        codes,
    )
