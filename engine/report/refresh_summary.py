"""What a refresh changed: rows, columns, levels, and the leaves whose share or rate moved."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.data.core.formatting import counted, percent, rounded_number
from engine.data.core.naming import listed, quoted
from engine.data.core.partition import Part
from engine.data.core.roles import Role
from engine.data.core.table import Kind
from engine.data.core.versions import conformed
from engine.project.project import as_tree
from engine.project.refreshing import Refreshed, rows_of
from engine.results import ResultColumn, ResultTable
from engine.trees.analysis.drift import Drift, find_drift
from engine.trees.core.carrying import same_target
from engine.trees.core.tree import Tree
from engine.trees.core.wording import rule_text

_MOST_LEAVES, _LEVELS_NAMED = 500, 6


@dataclass(frozen=True)
class RefreshSummary:
    lines: list[str]
    # None if there is no tree, or there are no new rows to compare.
    leaves: ResultTable | None
    # For --json.
    facts: dict[str, Any]

    @property
    def moved_rows(self) -> list[int]:
        return [at for at, leaf in enumerate(self.facts["leaves"]) if leaf["moved"]]


def summarise_refresh(made: Refreshed) -> RefreshSummary:
    before, after = made.before, made.after
    old, new, roles = before.table, after.table, after.problem.roles
    kept = int(np.count_nonzero(made.origins >= 0))
    levels = {
        spec.name: [level for level in spec.levels if level not in known]
        for spec in new.specs
        if spec.name in old and roles.of(spec.name) in (Role.INPUT, Role.TARGET)
        for known in [set(old[spec.name].levels)]
    }
    facts: dict[str, Any] = {
        "rows": new.row_count,
        "rows_kept": kept,
        "rows_added": new.row_count - kept,
        "rows_gone": old.row_count - kept,
        "rows_repeated": made.repeated,
        "columns_added": [spec.name for spec in new.specs if spec.name not in old],
        "columns_gone": [spec.name for spec in old.specs if spec.name not in new],
        "new_levels": {name: each for name, each in levels.items() if each},
        "refitted": [name for name, model in after.models.items() if as_tree(model) is None],
        "leaves": [],
    }
    lines, table = _lines(made, facts), None
    trees = [name for name in (after.active, *after.models) if as_tree(after.models.get(name))]
    tree = as_tree(after.models[trees[0]]) if trees else None
    if tree is not None and (compared := _drift(made, tree)) is not None:
        drift, against = compared
        facts["stability"], facts["leaves"] = drift.stability, _leaves(tree, drift)
        moved = sum(bool(leaf["moved"]) for leaf in facts["leaves"])
        size = counted(tree.structure.leaf_count, "leaf", "leaves")
        classes = after.problem.classes
        positive = classes[after.positive] if classes else ""
        lines.append(
            f"{quoted(trees[0])}, new rows against the earlier {against} rows: {moved:,} of {size}"
            f" moved by more than chance. Stability index {drift.stability:.3f}."
            + f" Rates are of {quoted(positive)}."
            * bool(classes)
        )
        table = _table(facts["leaves"][:_MOST_LEAVES], positive)
    return RefreshSummary(lines, table, facts)


def _names(names: list[str]) -> str:
    return listed([quoted(name) for name in names], _LEVELS_NAMED)


def _lines(made: Refreshed, facts: dict[str, Any]) -> list[str]:
    before, after = made.before, made.after
    lines = [
        f"{counted(facts['rows'], 'row')}: {facts['rows_added']:,} new and"
        f" {facts['rows_kept']:,} from before; {facts['rows_gone']:,} gone."
    ]
    if not facts["rows_kept"]:
        lines[0] = f"{counted(facts['rows'], 'new row')} in place of {facts['rows_gone']:,}."
    if after.sampled is not None:
        lines.append(f"These are {after.sampled.label}, and the trees were recounted on them.")
    if after.partition.own.dealt is not None:
        lines.append("The cases of rows that are new, or whose count changed, were dealt afresh.")
    elif facts["rows_kept"] and before.partition.sizes[Part.TEST]:
        lines[0] += " Rows that were held out stay held out."
    if made.repeated:
        lines.append(
            f"{counted(made.repeated, 'added row')} equal rows that the project had. If the file"
            " holds the old rows too, they now count twice: replace the data with it instead."
        )
    if after.problem.dealing != before.problem.dealing:
        lines.append(after.dealing_line)
    if added := facts["columns_added"]:
        unused = all(after.problem.roles.of(name) is not Role.INPUT for name in added)
        lines.append(f"New columns{', not used as inputs' * unused}: {_names(added)}.")
    if facts["columns_gone"]:
        lines.append(f"Columns gone: {_names(facts['columns_gone'])}.")
    for name, levels in list(facts["new_levels"].items())[:_LEVELS_NAMED]:
        column = after.table[name]
        last = column.kind is Kind.ORDINAL and column.levels[-1] in levels
        lines.append(f"New in {quoted(name)}{', put last in its order' * last}: {_names(levels)}.")
    if more := list(facts["new_levels"])[_LEVELS_NAMED:]:
        lines.append(f"There are new levels in {_names(more)} too.")
    if facts["refitted"]:
        lines.append(f"Fitted again, as only a tree can be recounted: {_names(facts['refitted'])}.")
    return lines


def _drift(made: Refreshed, tree: Tree) -> tuple[Drift, str] | None:
    """The new rows against the held-out ones, since training rates are too hopeful."""
    before, after = made.before, made.after
    parts = after.partition.own.parts
    rows = np.flatnonzero((made.origins < 0) & (parts <= Part.TEST)).astype(np.int32)
    if not len(rows) or not same_target(before.problem.schema, tree.schema):
        return None
    table = conformed(before.problem.table, after.table.specs)
    earlier = replace(before.problem, table=table, roles=after.problem.roles)
    held = before.partition.test
    old = held if len(held) else before.partition.training
    drift = find_drift(tree, earlier, old, rows_of(after.table, rows), after.positive)
    return drift, "held-out" if len(held) else "training"


def _leaves(tree: Tree, drift: Drift) -> list[dict[str, Any]]:
    """Those that moved come first."""
    share, rate, word = drift.share, drift.rate, tree.mean_name.split()[-1]
    moved = share.moved + 2 * (rate.moved if rate else 0)
    nodes = np.flatnonzero(tree.structure.is_leaf)
    leaves: list[dict[str, Any]] = []
    for node in nodes[np.argsort(moved[nodes] == 0, kind="stable")].tolist():
        node_id = int(tree.structure.ids[node])
        worded = len(leaves) < _MOST_LEAVES or moved[node]
        rule = rule_text(tree.structure, node, tree.schema, _LEVELS_NAMED) if worded else ""
        leaves.append(
            {
                "leaf": node_id,
                "name": tree.annotation_at(node).name,
                "rule": rule if node else "All rows",
                "moved": ("", "share", word, "both")[moved[node]],
                "new_rows": int(drift.rows[node]),
                "share": float(share.before[node]),
                "new_share": float(share.after[node]),
                word: float(rate.before[node]) if rate else np.nan,
                f"new_{word}": float(rate.after[node]) if rate else np.nan,
            }
        )
    return leaves


def _table(leaves: list[dict[str, Any]], positive: str) -> ResultTable:
    def column(key: str, form: Any = "", tip: str = "") -> ResultColumn:
        title = key.replace("_", " ").capitalize()
        return ResultColumn(title, [leaf[key] for leaf in leaves], form, tip, "–")

    word, form = ("rate", percent) if positive else ("mean", rounded_number)
    word = "hazard" if "hazard" in leaves[0] else word
    tip = f"Of {positive}" if positive else ""
    columns = [column("leaf", "d"), *[column("name")] * any(leaf["name"] for leaf in leaves)]
    columns += [column("moved"), column("new_rows"), column("share", percent)]
    columns += [column("new_share", percent), column(word, form, tip)]
    return ResultTable("Leaves", [*columns, column(f"new_{word}", form, tip), column("rule")])
