"""A tree as a SAS DATA step."""

import math
from collections.abc import Iterator, Sequence

from sqlglot import exp

from engine.data.core.formatting import exact_number
from engine.export.branches import StepKind, steps
from engine.export.program import Program, Role
from engine.export.sas_expressions import Statements
from engine.export.sas_text import comment, literal, new_name, pieces, stored_name, wrapped
from engine.export.wording import remarks_on
from engine.progress import Progress
from engine.trees.core.tree import Tree

_SHORTEST_TEXT = 200
_ENCODING_CHECK = (
    "if _n_ = 1 and klength('é') ne 1 then do;",
    "  put 'ERROR: This program is in UTF-8, and was read in another encoding.';",
    "  abort;",
    "end;",
)


def tree_sas(tree: Tree, progress: Progress) -> str:
    program = Program(tree)
    columns = [spec.name for spec in program.cells]
    taken, prefix = {stored_name(name).lower() for name in columns}, "_tw_"
    while any(name.startswith(prefix) for name in taken):
        prefix = f"{prefix[:-1]}x_"
    names = [new_name(each.name, taken) for each in program.outputs]
    leaf = names[[each.role for each in program.outputs].index(Role.LEAF)]

    code = Statements(program.values, columns, prefix)
    for value in program.values:
        code.assign(code.names[value.name], value.expression)
    by_leaf = {}
    for name, output in zip(names, program.outputs, strict=True):
        if isinstance(output.source, exp.Expr):
            code.assign(name, output.source)
        elif name != leaf:
            by_leaf[name] = output.source
    tests = list(_tests(program, code, leaf, progress))
    results = list(_results(program, leaf, by_leaf))
    results += [
        f"if not ({code(each.only_if)}) then {_assignment(name, None)}"
        for name, each in zip(names, program.outputs, strict=True)
        if each.only_if is not None
    ]

    # A longer cell is cut short, but stays longer than any text that it is compared with.
    room = max(2 * code.longest_text, _SHORTEST_TEXT)
    lengths = (
        f"{name} {_length(program, each.source, room)}"
        for name, each in zip(names, program.outputs, strict=True)
    )
    head = ["set &tw_in;"]
    if code.cells:
        head += comment(
            "Stops with an error if a variable is absent, which would count as missing."
        )
        head.append(f"if 0 then set &tw_in (keep={' '.join(code.cells.values())});")
    head.append(f"length {' '.join(lengths)};")
    head += [
        f"label {name} = {literal(each.name)};"
        for name, each in zip(names, program.outputs, strict=True)
        if name != each.name and len(pieces(each.name)) == 1
    ]
    head += [f"length {' '.join(code.texts)} ${room};"] * bool(code.texts)
    head += [f"drop {prefix}:;"] * bool(code.names)
    reading = [
        *comment("The values that the tree tests. Dates are seconds since 1970."),
        *code.lines,
    ]
    parts = [head, reading * bool(code.lines), tests, results]
    if not all(line.isascii() for part in parts for line in part):
        head += _ENCODING_CHECK
    body = "\n\n".join(
        "\n".join(line for each in part for line in wrapped(f"  {each}")) for part in parts if part
    )
    return "\n".join([*_opening(tree, code.cells), "", "data &tw_out;", body, "run;", ""])


def _opening(tree: Tree, cells: dict[str, str]) -> list[str]:
    target = tree.schema.specs[tree.schema.target].name
    lines = comment("A decision tree, written by Treewright for SAS 9.4M3 or later.")
    lines += comment(f"Predicts: {target} ({tree.summary()})")
    lines += [line for each in remarks_on(tree) for line in comment(each)]
    for column in cells:
        if stored_name(column) != column:
            lines += comment(f"The variable {stored_name(column)} is the column {column}")
    lines += ["", *comment("The data set to score, and the one to write.")]
    lines += ["%let tw_in = work.data;", "%let tw_out = work.scored;"]
    return lines + ["options validvarname=any;"] * any("'" in each for each in cells.values())


def _length(program: Program, source: Sequence[str | float | None] | exp.Expr, room: int) -> str:
    """Without one, a character variable is as long as its first value."""
    if isinstance(source, exp.Expr):
        return f"${room}" if program.values.is_text(source) else "8"
    sizes = [len(each.encode()) for each in source if isinstance(each, str)]
    return f"${max(*sizes, 1)}" if sizes else "8"


def _tests(program: Program, code: Statements, leaf: str, progress: Progress) -> Iterator[str]:
    ids, is_first = program.tree.structure.ids.tolist(), True
    for kind, nesting, conditions, node in steps(program.tree, progress):
        line = "  " * nesting + "else " * (not is_first and kind is not StepKind.CLOSE)
        remarks = []
        if conditions:
            (condition,) = conditions
            holds = program.holds(condition)
            remarks = [x for part in holds.walk() for x in part.comments or ()]
            line += f"if {code(holds)} then "
        line += {StepKind.GIVE: f"{leaf} = {ids[node]};", StepKind.OPEN: "do;"}.get(kind, "end;")
        yield " ".join([line, *comment(", ".join(remarks))])
        is_first = kind is StepKind.OPEN


def _results(
    program: Program, leaf: str, outputs: dict[str, Sequence[str | float | None]]
) -> Iterator[str]:
    yield f"select ({leaf});"
    for at, number in enumerate(program.leaves):
        yield f"  when ({number}) do;"
        yield from (f"    {_assignment(name, values[at])}" for name, values in outputs.items())
        yield "  end;"
    yield "end;"


def _assignment(name: str, value: str | float | None) -> str:
    if isinstance(value, str):
        return f"{name} = {literal(value)};"
    is_known = value is not None and math.isfinite(value)
    return f"{name} = {exact_number(value or 0)};" if is_known else f"call missing({name});"
