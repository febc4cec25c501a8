"""Scoring a data file: every row and column of it, followed by the model's columns."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from engine.arrays import Array
from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.sampled import refuse_to_write_into
from engine.data.core.table import Table
from engine.data.formulas.columns import IN_SCOPE, file_columns, out_of_scope
from engine.data.reading.formats.opening import plain_errors
from engine.data.reading.matching import FileLike, Matched
from engine.data.reading.texts import as_arrow, texts_of
from engine.data.writing.tables import check_table_path, write_batches
from engine.errors import UserError
from engine.export.input_columns import InputColumns
from engine.export.outputs import ACTION, distinct_names, output_names
from engine.files import is_same_file
from engine.model.protocol import Model, Prediction
from engine.progress import Progress
from engine.project.project import as_tree


@dataclass(frozen=True)
class Scored:
    """What scoring found. The counts are of rows, for the columns that the model uses."""

    rows: int
    # By class; empty for a numeric target.
    predicted: dict[str, int]
    # Only those that some row was given.
    actions: dict[str, int]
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
    """In constant memory. Given the `training` table, values far outside its range are noted."""
    progress = progress or Progress()
    check_table_path(path)
    if is_same_file(path, source):
        raise UserError(f"{path.name} is the file being scored. Save the result under a new name.")
    refuse_to_write_into(path, source)
    specs, needed = model.schema.specs, model.used_columns()
    with plain_errors(source):
        file = FileLike(source, specs, needed, options, progress, training)

    def write(batches: Callable[[], Iterator[Matched]]) -> _Scorer:
        inputs = InputColumns(file.source, has_types=path.suffix.lower() != ".csv")
        while True:
            scorer = _Scorer(model)
            with suppress(_TypesWidened):
                tables = scorer.tables(batches(), inputs)
                write_batches(path, tables, progress.silent(), byte_order_mark=byte_order_mark)
                return scorer

    scorer = file.streamed(write, "Scoring")
    names = [specs[at].name for at in file_columns(specs, needed)]
    names += [specs[at].name for at in needed if specs[at].formula]
    return Scored(
        scorer.rows,
        dict(zip(model.schema.classes, scorer.predicted.tolist(), strict=True)),
        dict(scorer.actions.most_common()),
        {name: file.unseen[name] for name in names if name in file.unseen},
        {name: file.missing[name] for name in names if name in file.missing},
        (*file.notes, *scorer.notes()),
    )


class _TypesWidened(Exception):
    """What has been written has a column in a type that later rows do not fit."""


class _Scorer:
    """Adds the model's columns to each batch, and counts what they hold."""

    def __init__(self, model: Model) -> None:
        self._model, self._tree = model, as_tree(model)
        self.rows = self._without_action = self._out_of_scope = 0
        self.predicted = np.zeros(len(model.schema.classes), np.int64)
        self.actions = Counter[str]()
        self._naming_notes: list[str] = []
        self._scope_decides = False

    def tables(self, batches: Iterator[Matched], inputs: InputColumns) -> Iterator[Any]:
        for matched in batches:
            if (own := inputs.of(matched)) is None:
                # One more start is enough if it knows the types of all the rest.
                for rest in batches:
                    inputs.of(rest)
                raise _TypesWidened
            added = self._columns(matched.table, own.column_names)
            yield pa.Table.from_arrays([*own.columns, *added.values()], [*own.column_names, *added])

    def _columns(self, table: Table, taken: list[str]) -> dict[str, Any]:
        model, tree = self._model, self._tree
        prediction = model.predict(table, np.arange(table.row_count, dtype=np.int32))
        self.rows += table.row_count
        if len(self.predicted):
            self.predicted += np.bincount(prediction.predicted, minlength=len(self.predicted))
        added = _added_columns(model, prediction, taken)
        self._naming_notes = _renaming_note(model, list(added))
        if tree and tree.actions and prediction.leaves is not None:
            (title,) = distinct_names([ACTION], taken)
            left_out = out_of_scope(table, model.schema.target)
            given = tree.actions_of(prediction.leaves, left_out)
            added[title] = _texts(tree.actions.names, given)
            counts = np.bincount(given[given >= 0]).tolist()
            self.actions += Counter(dict(zip(tree.actions.names, counts, strict=False)))
            if title != ACTION:
                self._naming_notes.append(
                    f"The file has its own {quoted(ACTION)}, so the tree's is {quoted(title)}."
                )
            self._scope_decides = left_out is not None
            self._without_action += int(
                ((given if left_out is None else given[~left_out]) < 0).sum()
            )
        if table.scope is not None:
            (title,) = distinct_names([IN_SCOPE], taken)
            added[title] = _texts(table.scope.levels, table.scope.values)
            self._out_of_scope += 0 if table.in_scope is None else int((~table.in_scope).sum())
        further = model.further_scores(table)
        for title, values in zip(distinct_names(further, taken), further.values(), strict=True):
            added[title] = as_arrow(values, ~np.isnan(values))
        return added

    def notes(self) -> list[str]:
        notes = list(self._naming_notes)
        if count := self._without_action:
            notes.append(f"The action is blank in {counted(count, 'row')}, whose leaf has none.")
        if count := self._out_of_scope:
            fate = "scored all the same, and marked" + ", with no action" * self._scope_decides
            notes.append(f"{counted(count, 'row')} out of scope: {fate}.")
        return notes


def _texts(names: Sequence[str], codes: Array) -> Any:
    return texts_of(names).take(as_arrow(codes, codes >= 0))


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
