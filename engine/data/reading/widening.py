"""Adding the ways in which a later file writes a column to those that are recorded for it.

Exported code reads only what is recorded, and must read the file that a project was refreshed with.
"""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace

from engine.arrays import Array
from engine.data.core.table import ColumnSpec, NumberForm, TextFormat
from engine.data.reading.collecting import Cells
from engine.data.reading.date_text import NUMBER_FORMS, day_first_in
from engine.data.reading.levels import MOST_LEVELS_TIDIED
from engine.data.reading.number_columns import recorded_forms
from engine.data.reading.texts import strings_of


def widened(old: TextFormat, later: TextFormat) -> TextFormat:
    """Where the two conflict, as in the order of day and month, the later one holds."""
    if old.unrecorded or old.date_format in NUMBER_FORMS:
        return old
    orders = {day_first_in(pattern) for pattern in later.patterns} - {None}
    kept = [x for x in old.patterns if not orders or day_first_in(x) in (None, *orders)]
    plain = (NumberForm(decimal="."),)
    forms = {*(old.forms or plain), *(later.forms or plain)}
    marked = any(form.decimal or {*form.grouping} & {*".,"} for form in later.forms)
    mark = later.decimal if marked else old.decimal
    return replace(
        old,
        decimal=mark,
        date_format=later.date_format if later.patterns and later.date_format else old.date_format,
        missing=tuple(dict.fromkeys((*old.missing, *later.missing))),
        named=tuple(sorted((dict(later.named) | dict(old.named)).items())),
        forms=recorded_forms(forms, mark),
        patterns=tuple(sorted({*kept, *later.patterns})),
        unit=old.unit or later.unit,
        full_width=old.full_width or later.full_width,
        strays=old.strays or later.strays,
    )


def with_spellings(spec: ColumnSpec, cells: Cells, codes: Array) -> TextFormat:
    """`codes` has the level that each row was given."""
    if len(cells.texts) > MOST_LEVELS_TIDIED:
        return spec.text
    level_of = np.full(len(cells.texts), -1)
    level_of[cells.codes] = codes
    known = {*spec.levels, *dict(spec.text.spellings)}
    pairs = zip(strings_of(cells.texts), level_of.tolist(), strict=True)
    new = {text: spec.levels[code] for text, code in pairs if code >= 0 and text not in known}
    return replace(spec.text, spellings=(*spec.text.spellings, *new.items()))
