"""SPSS, Stata and SAS files, with their value labels, orders and missing codes."""

from __future__ import annotations

import io
import struct
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from engine.data.core.limits import check_shape
from engine.data.core.memory import check_loadable
from engine.data.core.naming import listed, quoted
from engine.data.core.options import ReadOptions
from engine.data.core.table import Kind
from engine.data.reading.formats.cells import cell_array, cell_text
from engine.data.reading.formats.opening import damaged
from engine.data.reading.formats.source import Declared, Source, table_source
from engine.data.reading.formats.statistics_dates import as_moments, counts_of
from engine.data.reading.number_text import is_number
from engine.progress import Progress

_READERS = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".por": pyreadstat.read_por,
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
}
_PROGRAMS = {
    **dict.fromkeys((".sav", ".zsav", ".por"), "spss"),
    ".dta": "stata",
    **dict.fromkeys((".sas7bdat", ".xpt"), "sas"),
}
_BYTES_PER_CELL = 48
_MOST_CODES = 20
# For the open end of a range: a project file cannot hold infinity.
_LARGEST = sys.float_info.max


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
    check_loadable(rows * meta.number_columns * _BYTES_PER_CELL)
    if suffix in (".sav", ".zsav"):
        settings["user_missing"] = True
    columns, meta = _read(path, progress, disable_datetime_conversion=True, **settings)
    labels = _catalogue_labels(path, meta) if suffix == ".sas7bdat" else meta.variable_value_labels
    program, weight = _PROGRAMS[suffix], _weight_variable(path, meta)
    header, arrays, declared, coded = list(columns), [], [], []
    for name in header:
        progress.check()
        array, said = _column(
            name, columns.pop(name), labels.get(name, {}), meta, program, progress
        )
        if said.missing:
            coded.append(quoted(name))
        label = (meta.column_names_to_labels.get(name) or "").strip()
        arrays.append(array)
        declared.append(
            replace(said, label=label * (label != name), role="weight" * (name == weight))
        )
    source = table_source(header, arrays)
    source.declared = dict(zip(source.names, declared, strict=True))
    source.since_1960 = program != "spss"
    if coded:
        source.notes.append(f"The file's own missing codes were applied in {listed(coded)}.")
    return source


def _column(
    name: str,
    stored: list[Any],
    labels: dict[Any, str],
    meta: Any,
    program: str,
    progress: Progress,
) -> tuple[Any, Declared]:
    spans = [(span["lo"], span["hi"]) for span in meta.missing_ranges.get(name, ())]
    ranges = tuple((max(low, -_LARGEST), min(high, _LARGEST)) for low, high in spans if low != high)
    missing = {low for low, high in spans if low == high}
    missing.update(
        code
        for low, high in ranges
        for code in {*stored, *labels}
        if type(code) is float and low <= code <= high
    )
    values = [None if value in missing else value for value in stored] if missing else stored
    named = {code: text for code, text in labels.items() if code not in missing}
    is_text = meta.readstat_variable_types[name] == "string"
    unit = None if is_text else counts_of(program, meta.original_variable_types.get(name))
    if unit:
        array, said = as_moments(np.array(values, float), unit), Declared()
    else:
        values, said = _labelled(values, named, meta.variable_measure.get(name), is_text)
        array = cell_array(values, ".", progress)
    # A file saved with its labels has "Refused" where this one has 9.
    words = {labels[code].strip() for code in missing if code in labels} - {"", *said.order}
    return array, replace(
        said,
        missing=(*sorted(map(cell_text, missing)), *sorted(words)),
        missing_ranges=() if unit else ranges,
        stored=cell_array(stored, ".", progress)
        if not is_text and (unit or values is not stored)
        else None,
    )


def _weight_variable(path: Path, meta: Any) -> str | None:
    """The variable of SPSS's WEIGHT BY. The header counts it in slots of eight bytes."""
    if path.suffix.lower() not in (".sav", ".zsav"):
        return None
    with path.open("rb") as file:
        header = file.read(176)
        order = "<" if header[64] else ">"
        (slot,), numbers = struct.unpack_from(f"{order}i", header, 76), 0
        for _ in range(slot):
            kind, width, has_label, codes = struct.unpack(f"{order}4i16x", file.read(32).ljust(32))
            if kind != 2:
                return None
            label = struct.unpack(f"{order}i", file.read(4))[0] if has_label else 0
            file.seek((label + 3) // 4 * 4 + 8 * abs(codes), io.SEEK_CUR)
            numbers += width == 0
    names = [name for name in meta.column_names if meta.readstat_variable_types[name] != "string"]
    return names[numbers - 1] if 0 < numbers <= len(names) else None


def _catalogue_labels(path: Path, meta: Any) -> dict[str, dict[Any, str]]:
    """SAS keeps value labels in a second file."""
    for catalogue in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalogue.is_file():
            try:
                formats = pyreadstat.read_sas7bcat(catalogue, output_format="dict")[1].value_labels
            except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
                raise damaged(ValueError(f"{catalogue.name}: {error}")) from error
            formats = {form.upper(): labels for form, labels in formats.items()}
            # A column names its format with a width, as in $A6.
            return {
                name: formats.get(form.upper().rstrip("0123456789."), {})
                for name, form in meta.variable_to_label.items()
            }
    return {}


def _labelled(
    values: list[Any], labels: dict[Any, str], measure: str | None, is_text: bool
) -> tuple[list[Any], Declared]:
    """Codes replaced by their labels, unless the column is a measurement with a label or two."""
    if not labels and measure != "ordinal" and (is_text or measure != "nominal"):
        return values, Declared(Kind.NOMINAL if is_text else None)
    present = sorted({value for value in values if value is not None and value == value} - {""})
    unlabelled = [value for value in present if value not in labels]
    most = {"ordinal": _MOST_CODES, "nominal": _MOST_CODES, "scale": 0}.get(
        measure or "", len(present) - len(unlabelled)
    )
    # Many files call every variable nominal, so amounts are still told by their values.
    amounts = measure == "nominal" and not is_text and any(value % 1 for value in unlabelled)
    if not is_text and (len(unlabelled) > most or amounts):
        numbered = [
            (cell_text(code), text.strip())
            for code, text in labels.items()
            if not isinstance(code, str)
        ]
        return values, Declared(
            labels=tuple(pair for pair in numbered if pair[1] and not is_number(pair[1]))
        )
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
    )
