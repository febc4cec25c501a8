"""Show how a data file is read: its rows, and each column's kind, role and missing values."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from engine.commands.reading_flags import add_reading_flags, reading_options
from engine.commands.running import Outcome
from engine.data.core.formatting import counted, rounded_number, value_text
from engine.data.core.naming import listed
from engine.data.core.roles import Roles
from engine.data.core.sampled import sampled_share
from engine.data.core.table import Column, Kind
from engine.data.reading.proposals import prepared, propose_roles, role_notes
from engine.data.reading.sampling import open_table
from engine.results import ResultTable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", type=Path, metavar="DATA", help="the data file, or a folder of them"
    )
    parser.add_argument("--target", metavar="COL", help="the target, in place of the proposed one")
    add_reading_flags(parser)


def run(arguments: argparse.Namespace) -> Outcome:
    options = reading_options(arguments)
    table, sampled = open_table(arguments.data, options)
    if arguments.target is None:
        # A mere proposal does not change what the file holds.
        roles = propose_roles(table, share=sampled_share(sampled))
    else:
        table, roles = prepared(table, options, arguments.target, sampled_share(sampled))
    notes = [*table.notes, *role_notes(table, roles, name_flags=True)]
    if untargeted := int(table[roles.target].missing().sum()):
        notes.append(f"The target “{roles.target}” is missing in {counted(untargeted, 'row')}.")
    columns = [_described(column, roles) for column in table.columns]
    lines = [
        [each["name"], each["kind"], each["role"], each["missing"], _values_text(each)]
        for each in columns
    ]
    rows = sampled.total_rows if sampled else table.row_count
    size = f"{counted(rows, 'row')}, {counted(len(columns), 'column')}"
    if sampled:
        notes.insert(
            0,
            "The table exceeds the memory budget. Kinds and levels are from all rows; counts,"
            f" means and ranges are from {sampled.label}.",
        )
    text = ResultTable.of_rows("", ("Column", "Kind", "Role", "Missing", "Values"), lines).text()
    data = {"rows": rows, "notes": notes, "columns": columns}
    data |= {"sample_rows": table.row_count} if sampled else {}
    return Outcome(data, f"{size}\n\n{text}", notes)


def _described(column: Column, roles: Roles) -> dict[str, Any]:
    present = column.present()
    described: dict[str, Any] = {
        "name": column.name,
        "kind": column.kind.value,
        "role": roles.of(column.name).value,
        "missing": len(column.values) - len(present),
    }
    if column.spec.label:
        described["label"] = column.spec.label
    if column.kind.has_levels:
        counts = np.bincount(present, minlength=len(column.levels))
        return described | {"levels": column.levels, "counts": counts.tolist()}
    if not len(present):
        return described | {"mean": None}
    ends: list[Any] = [float(present.min()), float(present.max())]
    if column.kind is Kind.DATE:
        ends = [value_text(column.spec, end) for end in ends]
    return described | {
        "mean": float((present / len(present)).sum()),
        "min": ends[0],
        "max": ends[1],
    }


def _values_text(described: dict[str, Any]) -> str:
    if "levels" in described:
        levels = described["levels"]
        shown = [" ".join(level.split())[:30] for level in levels[:6]]
        return listed([*shown, *levels[6:]], 6)
    if "min" not in described:
        return ""
    if described["kind"] == Kind.DATE:
        return f"{described['min']} to {described['max']}"
    figures = [described[key] for key in ("min", "max", "mean")]
    low, high, mean = (rounded_number(each, among=figures) for each in figures)
    return f"{low} to {high}, mean {mean}"
