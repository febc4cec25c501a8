"""Scoring a data file: every row and column of it, followed by the model's columns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.table import Table
from engine.data.formulas.columns import IN_SCOPE, as_read, file_columns, out_of_scope, scope_notes
from engine.data.reading.matching import Matched, read_like
from engine.data.reading.texts import as_arrow, blanks_as_nulls, texts_of
from engine.data.writing.tables import check_table_path, write_table
from engine.data.writing.workbook import check_sheet_size
from engine.errors import UserError
from engine.export.outputs import ACTION, distinct_names, output_names
from engine.files import is_same_file
from engine.model.protocol import Model, Prediction
from engine.progress import Progress
from engine.project.project import as_tree

_BLOCK_ROWS = 250_000
# A number that loses nothing by being stored as one: no leading zero, sign or grouping.
_PLAIN_NUMBER = r"^(?:-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d\d?)?)?$"


@dataclass(frozen=True)
class Scored:
    """What scoring found. The counts are of rows, for the columns that the model uses."""

    rows: int
    # By class; empty for a numeric target.
    predicted: dict[str, int]
    unseen: dict[str, int]
    missing: dict[str, int]
    notes: tuple[str, ...]

    def summary(self, path: Path) -> str:
        return f"Scored {counted(self.rows, 'row')} into {path.name}."


def score_file(
    model: Model,
    source: Path,
    path: Path,
    options: ReadOptions = GUESS_ALL,
    progress: Progress | None = None,
    *,
    training: Table | None = None,
    byte_order_mark: bool = True,
) -> Scored:
    """Given the `training` table, values far outside its range are pointed out."""
    progress = progress or Progress()
    check_table_path(path)
    if is_same_file(path, source):
        raise UserError(f"{path.name} is the file being scored. Save the result under a new name.")
    specs, needed = model.schema.specs, model.used_columns()
    matched = read_like(source, specs, needed, options, progress, training)
    if path.suffix.lower() == ".xlsx":
        check_sheet_size(matched.raw)
    prediction = _predict(model, matched.table, progress)
    added = _added_columns(model, prediction, matched.raw.column_names)
    notes = (*matched.notes, *_renaming_note(model, list(added)))
    fate = "scored all the same, and marked"
    if (tree := as_tree(model)) and tree.actions and prediction.leaves is not None:
        (title,) = distinct_names([ACTION], matched.raw.column_names)
        left_out = out_of_scope(matched.table, model.schema.target)
        given = tree.actions_of(prediction.leaves, left_out)
        added[title] = texts_of(tree.actions.names).take(pa.array(given, mask=given < 0))
        if title != ACTION:
            notes += (f"The file has its own {quoted(ACTION)}, so the tree's is {quoted(title)}.",)
        if left_out is not None:
            given, fate = given[~left_out], f"{fate}, with no action"
        if lacking := int((given < 0).sum()):
            notes += (f"The action is blank in {counted(lacking, 'row')}, whose leaf has none.",)
    if (scope := matched.table.scope) is not None:
        (title,) = distinct_names([IN_SCOPE], matched.raw.column_names)
        added[title] = texts_of(scope.levels).take(pa.array(scope.values, mask=scope.missing()))
        notes += tuple(scope_notes(matched.table, fate))
    further = model.further_scores(matched.table)
    titles = distinct_names(further, matched.raw.column_names)
    for title, values in zip(titles, further.values(), strict=True):
        added[title] = pa.array(values, from_pandas=True)
    table = matched.raw if path.suffix.lower() == ".csv" else _with_numbers(matched, progress)
    table = pa.Table.from_arrays([*table.columns, *added.values()], [*table.column_names, *added])
    write_table(path, table, progress, byte_order_mark=byte_order_mark)

    classes, names = model.schema.classes, [specs[at].name for at in file_columns(specs, needed)]
    names += [specs[at].name for at in needed if specs[at].formula]
    tally = np.bincount(prediction.predicted, minlength=len(classes)).tolist() if classes else []
    return Scored(
        table.num_rows,
        dict(zip(classes, tally, strict=True)),
        {name: matched.unseen[name] for name in names if name in matched.unseen},
        {name: matched.missing[name] for name in names if name in matched.missing},
        notes,
    )


def _predict(model: Model, table: Table, progress: Progress) -> Prediction:
    parts = []
    for start in range(0, table.row_count, _BLOCK_ROWS):
        progress.report(start / table.row_count, "Scoring")
        rows = np.arange(start, min(start + _BLOCK_ROWS, table.row_count), dtype=np.int32)
        parts.append(model.predict(table, rows))
    leaves = [part.leaves for part in parts if part.leaves is not None]
    return Prediction(
        np.concatenate([part.scores for part in parts]),
        np.concatenate([part.predicted for part in parts]),
        np.concatenate(leaves) if leaves else None,
    )


def _added_columns(model: Model, prediction: Prediction, inputs: list[str]) -> dict[str, Any]:
    classes = model.schema.classes
    names, predicted = output_names(classes, inputs), as_arrow(prediction.predicted)
    if classes:
        predicted = texts_of(classes).take(predicted)
    added = {names.predicted: predicted}
    for at, name in enumerate(names.probabilities):
        added[name] = as_arrow(prediction.scores[:, at])
    if prediction.leaves is not None:
        added[names.leaf] = as_arrow(prediction.leaves)
    return added


def _renaming_note(model: Model, added: list[str]) -> list[str]:
    predicted, probabilities, leaf = output_names(model.schema.classes)
    renamed = [quoted(name) for name in added if name not in (predicted, *probabilities, leaf)]
    note = f"The file has columns with the usual names, so the model's are {listed(renamed)}."
    return [note] if renamed else []


def _with_numbers(matched: Matched, progress: Progress) -> Any:
    """The input, with columns of plain numbers stored as numbers for a format that has types."""
    names, columns = matched.raw.column_names, matched.raw.columns
    own = as_read(matched.table)
    for at, (name, texts) in enumerate(zip(names, columns, strict=True)):
        progress.check()
        if not pa.types.is_string(texts.type):
            continue
        if not pc.all(pc.match_substring_regex(texts, _PLAIN_NUMBER)).as_py():
            continue
        numbers = blanks_as_nulls(texts).cast(pa.float64())
        # More digits than any number keeps.
        if pc.any(pc.match_substring_regex(texts, r"[1-9](?:\.?\d){17}")).as_py():
            continue
        if name in own:
            read = own[name]
            # To the model, 1.200 may be a level or twelve hundred.
            if not np.array_equal(numbers.to_numpy(), read.values, equal_nan=True):
                continue
        elif pc.any(pc.match_substring_regex(texts, r"\.\d*0$")).as_py():
            continue
        whole = not pc.any(pc.match_substring_regex(texts, "[.eE]")).as_py()
        columns[at] = numbers.cast(pa.int64()) if whole else numbers
    return pa.Table.from_arrays(columns, names)
