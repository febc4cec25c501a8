"""A tree as one SELECT: a table of leaves, joined on the CASE that finds each row's leaf."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import groupby

from sqlglot import exp

from engine.data.core.formatting import EPOCH, exact_number
from engine.data.core.naming import quoted
from engine.data.core.table import Kind
from engine.data.formulas.columns import file_columns
from engine.errors import UserError
from engine.export.branches import StepKind, steps
from engine.export.expressions import Expr, Function, Value, all_of, node, operation
from engine.export.outputs import Stored, distinct_names
from engine.export.program import Output, Program, Role
from engine.export.sql_dialects import DIALECTS, Binding, Dialect, dialect_name
from engine.export.sql_expressions import ROW, ExpressionWriter
from engine.export.wording import identifier, one_line, remarks_on
from engine.progress import Progress
from engine.trees.core.conditions import Condition, Interval
from engine.trees.core.tree import Tree

_NAME_PART = r'"((?:[^"]|"")+)"|`([^`]+)`|\[([^]]+)\]|([^.]+)'
_COMPARISONS = (exp.EQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between, exp.Is)
# Keeps the names of values apart from reserved words and from the table's own columns.
_PREFIX = "tw_"
_WIDTH = 92
_ANY_CUT = 73190.0625
_NOT_IN_NAMES = {"mysql": "[\U00010000-\U0010ffff]", "oracle": '["&]'}


def tree_sql(
    tree: Tree, dialect: str, table: str, progress: Progress, stored: Stored = Stored.AS_TRAINED
) -> str:
    """`table` may be qualified, as in sales.orders; quotes keep a dot inside a name."""
    if dialect_name(dialect) not in DIALECTS:
        raise UserError(f"{dialect!r} is not an SQL dialect. Choose from {', '.join(DIALECTS)}.")
    if not table.strip(". ") or not table.isprintable():
        raise UserError("The SQL needs the name of a table.")
    specs = tree.schema.specs
    for at in (*tree.used_columns(), *file_columns(specs, tree.used_columns()), tree.schema.target):
        if any(
            "\0" in text
            for text in (specs[at].as_read.name, *specs[at].as_read.levels, *specs[at].levels)
        ):
            raise UserError(f"SQL cannot hold the NUL character in {specs[at].name!r}.")
    return _Query(Program(tree, stored), DIALECTS[dialect_name(dialect)], table, progress).text()


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _listing(items: Sequence[list[str]]) -> list[str]:
    """Items of one line or more, with commas between them."""
    ends = [","] * (len(items) - 1) + [""]
    return [x for item, end in zip(items, ends, strict=True) for x in (*item[:-1], item[-1] + end)]


def _select(items: Sequence[list[str]], *rest: str) -> list[str]:
    lines = _listing(items)
    if len(lines) == len(items) and len(" ".join(lines)) <= _WIDTH:
        return [" ".join(("SELECT", *lines)), *filter(None, rest)]
    return ["SELECT", *_indented(lines), *filter(None, rest)]


def _bracketed(before: str, query: list[str], after: str = "") -> list[str]:
    if query[0] in ("SELECT", "VALUES"):
        closing = [] if query[-1][0] != " " else [""]
        return _around(f"{before}(", [*query, *closing], f"){after}")
    if len(query) == 1:
        return [f"{before}({query[0]}){after}"]
    return [f"{before}(", *_indented(query), f"){after}"]


def _around(before: str, lines: list[str], after: str = "") -> list[str]:
    lines = [before + lines[0], *lines[1:]]
    return [*lines[:-1], lines[-1] + after]


def _with(tables: dict[str, list[str]]) -> list[str]:
    items = [_bracketed(f"{name} AS ", query) for name, query in tables.items()]
    return _around("WITH ", _listing(items))


class _Query:
    def __init__(self, program: Program, dialect: Dialect, table: str, progress: Progress) -> None:
        self.program, self.dialect, self.progress = program, dialect, progress
        self.sql = ExpressionWriter(dialect)
        parts = [
            double.replace('""', '"') or tick or square or self.sql.stored_name(bare.strip())
            for double, tick, square, bare in re.findall(_NAME_PART, table.strip())
        ]
        self.table = ".".join(map(self.sql.name, parts))
        self._table_names = parts
        # The text around the cut, for each shape of test.
        self._shapes: dict[Interval, list[str]] = {}
        uses = [each.expression for each in program.values]
        uses += [each.source for each in program.outputs if isinstance(each.source, exp.Expr)]
        # The values that serve more than the tree's tests.
        self._used = {use.name for each in uses for use in each.find_all(exp.Var)}
        self._timestamps = self._compared_dates()
        self._check_names()
        self.layers = self._layers()

    def _own(self, name: str) -> str:
        """For a part of the query, which must not hide the user's table."""
        return distinct_names([name], self._table_names, "{}_{}")[0]

    def _check_names(self) -> None:
        cut: dict[bytes, str] = {}
        for value in self.program.values:
            for name in (each.name for each in value.expression.find_all(exp.Column)):
                # PostgreSQL cuts long names, and most others ignore their case.
                key = name if self.dialect.grammar == "postgres" else name.lower()
                other = cut.setdefault(key.encode()[: self.dialect.longest_name], name)
                if other != name:
                    raise UserError(
                        f"{self.dialect.title} cannot tell the columns {quoted(other)} and"
                        f" {quoted(name)} apart. Rename one of them."
                    )

    def _compared_dates(self) -> set[str]:
        """The plain dates that are only compared with constants, and so can stay dates."""
        values = self.program.values
        names = {
            each.name
            for each in values
            if operation(each.expression) == Function.SECONDS
            and isinstance(each.expression.expressions[0], exp.Column)
        }
        return names - self._used

    def _layers(self) -> dict[str, dict[str, tuple[Value, list[str]]]]:
        """By the layer's name and then the column's. A plain column needs no layer."""
        layers: dict[str, dict[str, tuple[Value, list[str]]]] = {}
        values = sorted(self.program.values, key=lambda value: value.layer)
        for _, members in groupby(values, lambda value: value.layer):
            layer = self._own(f"step_{len(layers) + 1}")
            for value in members:
                if value.name in self._timestamps:
                    cell = self.sql(value.expression.expressions[0])
                    lines = [self.sql.template("timestamp", cell)]
                else:
                    lines = self._lines(value.expression)
                if self.dialect.functions.get(operation(value.expression)) == "{0}":
                    self.sql.references[value.name] = lines[0]
                else:
                    name = self.sql.references[value.name] = _PREFIX + value.name
                    layers.setdefault(layer, {})[name] = value, lines
                    if self.dialect.binding is Binding.JSON_TABLE and value.is_text:
                        # Functions of text need its characters, and the tests only its bytes.
                        as_text = f"(CONVERT({name} USING utf8mb4) COLLATE utf8mb4_bin)"
                        self.sql.references[value.name] = (
                            as_text if value.name in self._used else name
                        )
        return layers

    def _lines(self, expression: Expr) -> list[str]:
        if not isinstance(expression, exp.Case):
            return [self.sql(expression)]
        lines = []
        for each in expression.args["ifs"]:
            lines += _around(f"WHEN {self.sql(each.this)} THEN ", self._lines(each.args["true"]))
        if otherwise := expression.args.get("default"):
            lines += _around("ELSE ", self._lines(otherwise))
        return ["CASE", *_indented(lines), "END"]

    def text(self) -> str:
        names, leaves = self._output_names(), self._own("leaves")
        outputs = list(zip(names, self.program.outputs, strict=True))
        tables = {}
        columns = {name: x.source for name, x in outputs if not isinstance(x.source, exp.Expr)}
        heading, rows = self._leaf_table(columns)
        tables[leaves + heading] = rows
        everything, order = f"{ROW}.*", ""
        source = [f"FROM {self._aliased(self.table, ROW)}"]
        if self.dialect.binding is Binding.COLUMNS:
            hidden = [name for layer in self.layers.values() for name in layer]
            steps = {name: self._items(name) for name in self.layers}
            if self.dialect.grammar == "duckdb":
                # Its users expect the rows in their order, which a join does not keep.
                first = next(iter(steps), self._own("step_1"))
                steps.setdefault(first, []).append(["ROW_NUMBER() OVER () AS tw__row"])
                hidden, order = [*hidden, "tw__row"], "ORDER BY tw__row"
            for name, items in steps.items():
                tables[name] = _select([["*"], *items], *source)
                source = [f"FROM {name} AS {ROW}"]
            without = "EXCEPT" if self.dialect.grammar == "bigquery" else "EXCLUDE"
            everything += f" {without} ({', '.join(hidden)})" if hidden else ""
        elif self.dialect.binding is not Binding.SUBQUERY:
            source += [line for name in self.layers for line in self._lateral(name)]
        items = [self._item(name, each, leaves) for name, each in outputs]
        if len(columns) == len(outputs):
            items = [[f"{leaves}.*"]]
        leaf = next(name for name, each in outputs if each.role is Role.LEAF)
        join = _around(f"LEFT JOIN {leaves} ON {leaves}.{leaf} = ", self._scoped(self._leaf_case()))
        query = _select([[everything], *items], *source, *join, order)
        return "\n".join((self._heading(), *_with(tables), *query)) + ";\n"

    def _item(self, name: str, output: Output, leaves: str) -> list[str]:
        if isinstance(output.source, exp.Expr):
            return _around("", self._scoped(self._lines(output.source)), f" AS {name}")
        if output.only_if is None:
            return [f"{leaves}.{name}"]
        holds = self._scoped([self.sql(output.only_if)])
        return _around("CASE WHEN ", holds, f" THEN {leaves}.{name} END AS {name}")

    def _heading(self) -> str:
        tree = self.program.tree
        target = tree.schema.specs[tree.schema.target].name
        about = f"Predicts {target} ({tree.summary()})."
        lines = (f"{about} Written by Treewright for {self.dialect.title}.", *remarks_on(tree))
        # Neither a line break, nor a client's encoding, nor ${name} may take effect in a comment.
        text = "\n".join(f"-- {one_line(line)}" for line in lines).replace("${", "$ {")
        return text.encode("ascii", "backslashreplace").decode()

    def _aliased(self, source: str, name: str) -> str:
        return f"{source} {name}" if self.dialect.grammar == "oracle" else f"{source} AS {name}"

    def _items(self, layer: str) -> list[list[str]]:
        return [_around("", x, f" AS {name}") for name, (_, x) in self.layers[layer].items()]

    def _lateral(self, layer: str) -> list[str]:
        if self.dialect.binding is Binding.LATERAL:
            query = _select(self._items(layer), self.dialect.fence)
            return _bracketed(f"{self.dialect.lateral} ", query, self._aliased("", layer))
        columns = []
        for at, (name, (value, _)) in enumerate(self.layers[layer].items()):
            kind = "DATETIME(6)" if value.name in self._timestamps else "DOUBLE"
            # Bytes, or Zürich would equal Zurich.
            kind = "BLOB" if value.is_text else kind
            columns.append([f"{name} {kind} PATH '$[{at}]'"])
        return [
            "CROSS JOIN JSON_TABLE(JSON_ARRAY(",
            *_indented(_listing([lines for _, lines in self.layers[layer].values()])),
            "), '$' COLUMNS (",
            *_indented(_listing(columns)),
            f")) AS {layer}",
        ]

    def _scoped(self, lines: list[str]) -> list[str]:
        """An expression where it sees the named values."""
        if self.dialect.binding is not Binding.SUBQUERY or not self.layers:
            return lines
        tables, source = {}, ""
        for name in self.layers:
            items = [["*"]] * bool(source) + self._items(name)
            tables[name] = _select(items, source and f"{source} {self.dialect.fence}")
            source = f"FROM {name}"
        return _bracketed("", [*_with(tables), *_around("SELECT ", lines, f" {source}")])

    def _leaf_case(self) -> list[str]:
        tree = self.program.tree
        ids = tree.structure.ids.tolist()
        if len(ids) == 1:
            return [str(ids[0])]
        lines = ["CASE"]
        for step in steps(tree, self.progress, self.dialect.deepest_case - 1):
            margin = "  " * (step.nesting + 1)
            if step.kind is StepKind.CLOSE:
                lines.append(f"{margin}END")
            elif step.conditions:
                holds = self._holds(step.conditions)
                result = "CASE" if step.kind is StepKind.OPEN else ids[step.node]
                lines.append(f"{margin}WHEN {holds} THEN {result}")
            else:
                lines.append(f"{margin}ELSE {ids[step.node]}")
        return [*lines, "END"]

    def _holds(self, conditions: Sequence[Condition]) -> str:
        """Most tests of a large tree differ only in their cut, and sqlglot is slow to write one."""
        first, specs = conditions[0], self.program.tree.schema.specs
        if len(conditions) > 1 or not isinstance(first, Interval):
            return self._written(conditions)
        cuts = [each for each in (first.low, first.high) if math.isfinite(each)]
        spec = specs[first.column]
        is_number = spec.kind is Kind.CONTINUOUS and not spec.has_time
        if len(cuts) != 1 or first.low >= first.high or not is_number:
            return self._written(conditions)
        low, high = (_ANY_CUT if math.isfinite(x) else x for x in (first.low, first.high))
        shape = Interval(first.column, low, high, first.missing)
        if shape not in self._shapes:
            self._shapes[shape] = self._written([shape]).split(exact_number(_ANY_CUT))
        if len(parts := self._shapes[shape]) != 2:
            return self._written(conditions)
        return self.sql.number(exact_number(cuts[0])).join(parts)

    def _written(self, conditions: Sequence[Condition]) -> str:
        return self.sql(self._with_moments(all_of(*map(self.program.holds, conditions)).unnest()))

    def _with_moments(self, condition: Expr) -> Expr:
        """Compares plain dates with dates, and not with seconds."""
        for literal in list(condition.find_all(exp.Literal)) if self._timestamps else ():
            test = literal.parent
            if isinstance(test, _COMPARISONS) and test.this.name in self._timestamps:
                written = self._moment(float(literal.name))
                self.sql.references[written] = written
                literal.replace(exp.Var(this=written))
        return condition

    def _moment(self, seconds: float) -> str:
        """The last microsecond that is not above the cut."""
        micro = round(seconds * 1e6)
        moment = EPOCH + timedelta(microseconds=micro - (micro / 1e6 > seconds))
        # SQLite compares the text.
        text = moment.isoformat(" ", "milliseconds" if self.dialect.grammar == "sqlite" else "auto")
        if "moment" in self.dialect.functions:
            return self.sql.template("moment", f"'{text}'")
        return self.sql(exp.cast(node(text), "timestampntz"))

    def _leaf_table(
        self, columns: dict[str, Sequence[str | float | None]]
    ) -> tuple[str, list[str]]:
        """What follows the table's name, and its query."""
        cells = []
        for values in columns.values():
            self.progress.check()
            cells.append([self._constant(value) for value in values])
            if isinstance(values[0], float) and self.dialect.grammar != "sqlite":
                # The first row sets the type.
                cells[-1][0] = self.sql(exp.cast(node(values[0]), "double"))
        rows = [", ".join(row) for row in zip(*cells, strict=True)]
        if "row" in self.dialect.functions:
            named = zip(cells, columns, strict=True)
            rows[0] = ", ".join(f"{column[0]} AS {name}" for column, name in named)
            first, *others = (self.sql.template("row", row) for row in rows)
            return "", [first, *(f"UNION ALL {row}" for row in others)]
        names = f" ({', '.join(columns)})"
        listing = _indented(_listing([[f"({row})"] for row in rows]))
        if self.dialect.grammar in ("tsql", "snowflake"):
            return "", ["SELECT * FROM (VALUES", *listing, f") AS leaf_rows{names}"]
        return names, ["VALUES", *listing]

    def _constant(self, value: str | float | None) -> str:
        if isinstance(value, str):
            return self.sql.text(value)
        return "NULL" if value is None or math.isnan(value) else self.sql.number(repr(value))

    def _output_names(self) -> list[str]:
        """Within the database's limits, and distinct even where case is ignored."""
        grammar, room = self.dialect.grammar, self.dialect.longest_name
        taken, names = {spec.name for spec in self.program.cells}, []
        for name, *_ in self.program.outputs:
            if grammar == "bigquery":
                # It allows no brackets in a name.
                name = identifier(name)
            elif grammar in _NOT_IN_NAMES:
                name = re.sub(_NOT_IN_NAMES[grammar], "_", name)
            numbered = "{}_{}" if grammar == "bigquery" else "{} ({})"
            shortened = name.encode()[: room - 11].decode(errors="ignore") + "...)"
            choices = (distinct_names([each], taken, numbered)[0] for each in (name, shortened))
            names.append(next(each for each in choices if len(each.encode()) <= room))
            taken.add(names[-1])
        return [self.sql.name(self.sql.stored_name(name)) for name in names]
