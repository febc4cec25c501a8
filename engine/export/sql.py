"""A tree as one SELECT that returns a table's columns and the model's."""

import math
import re
from collections.abc import Iterable
from functools import cache

from engine.data.core.formatting import value_text
from engine.data.core.table import Kind
from engine.errors import UserError
from engine.export.branches import (
    Action,
    identifier,
    leaves_of,
    listed_levels,
    one_line,
    steps,
    variable_names,
)
from engine.export.outputs import Outputs, distinct_names, output_names
from engine.export.sql_dialects import DIALECTS, dialect_name
from engine.export.sql_values import (
    NEW_LINE,
    ColumnReader,
    among,
    case,
    number_literal,
    quoted_name,
    text_literal,
)
from engine.progress import Progress
from engine.trees.core.conditions import Condition, Linear, OneOf
from engine.trees.core.tree import Tree

_ROW, _REACHED, _LEAF = "input_row", "reached", "value"
_NAME_PART = r'"((?:[^"]|"")+)"|`([^`]+)`|\[([^]]+)\]|([^.]+)'


def tree_sql(tree: Tree, dialect: str, table: str, progress: Progress) -> str:
    """`table` may be qualified, as in sales.orders; quotes keep a dot inside a name."""
    if dialect_name(dialect) not in DIALECTS:
        raise UserError(f"{dialect!r} is not an SQL dialect. Choose from {', '.join(DIALECTS)}.")
    if not table.strip(". "):
        raise UserError("The SQL needs the name of a table.")
    specs = tree.schema.specs
    for at in (*tree.used_columns(), tree.schema.target):
        if any("\0" in text for text in (table, specs[at].name, *specs[at].levels)):
            raise UserError(f"SQL cannot hold the NUL character in {specs[at].name!r}.")
    return _Query(tree, dialect_name(dialect), progress).over(table)


def _indented(text: str) -> str:
    return "  " + text.replace(NEW_LINE, f"{NEW_LINE}  ")


def _select(items: Iterable[str], source: str = "") -> str:
    listing = _indented(f",{NEW_LINE}".join(items))
    return f"SELECT{NEW_LINE}{listing}" + (f"{NEW_LINE}FROM {source}" if source else "")


def _named(query: str, name: str) -> str:
    return f"({NEW_LINE}{_indented(query)}{NEW_LINE}) AS {name}"


class _Query:
    def __init__(self, tree: Tree, dialect: str, progress: Progress) -> None:
        self.tree, self.dialect, self.progress = tree, DIALECTS[dialect], progress
        self.text = cache(lambda text: text_literal(text, self.dialect))
        names = variable_names(tree, (_ROW, _REACHED, _LEAF))
        self.values = {column: self._name(name) for column, name in names.items()}

    def _name(self, name: str) -> str:
        return quoted_name(name, self.dialect)

    def over(self, table: str) -> str:
        parts = (
            (double.replace('""', '"') or tick or square or bare.strip())
            for double, tick, square, bare in re.findall(_NAME_PART, table.strip())
        )
        source = f"{'.'.join(map(self._name, parts))} AS {_ROW}"
        dialect = self.dialect
        if dialect.lateral:
            query = self._leaf_query([], "")
            joined = dialect.lateral.replace("\n", NEW_LINE).format(_indented(query), _REACHED)
            source = f"{source}{NEW_LINE}{joined}"
        else:
            whole_row = f"{dialect.whole_row.format(_ROW)} AS {_ROW}"
            source = _named(self._leaf_query([whole_row], source), _REACHED)
        target = self.tree.schema.specs[self.tree.schema.target].name
        # Neither a line break nor Spark's ${name} may take effect in a comment.
        about = one_line(f"Predicts {target} ({self.tree.summary()})").replace("${", "$ {")
        heading = f"-- {about}. Written by Treewright for {dialect.title}.\n"
        query = _select([f"{_ROW}.*", *self._outputs()], source)
        return heading + query.replace(NEW_LINE, "\n") + ";\n"

    def _leaf_query(self, carried: list[str], source: str) -> str:
        """Layer upon layer, each taking every column one stage nearer to the tested value."""
        specs = self.tree.schema.specs
        stages = {
            value: ColumnReader(
                specs[column], f"{_ROW}.{self._name(specs[column].name)}", value, self.dialect
            ).stages()
            for column, value in self.values.items()
        }
        for layer in range(max(map(len, stages.values()), default=0)):
            items = [
                f"{each[layer]} AS {value}" if layer < len(each) else value
                for value, each in stages.items()
            ]
            query = _select([*carried, *items], source)
            query += self.dialect.fence and f"{NEW_LINE}{self.dialect.fence}"
            source, carried = _named(query, f"reading_{layer + 1}"), [_ROW] * len(carried)
        return _select([*carried, f"{self._leaf_case()} AS {_LEAF}"], source)

    def _leaf_case(self) -> str:
        ids = self.tree.structure.ids.tolist()
        if len(ids) == 1:
            return str(ids[0])
        lines = ["CASE"]
        for step in steps(self.tree, self.progress, self.dialect.deepest_case - 1):
            margin = "  " * (step.nesting + 1)
            holds = " AND ".join(map(self._condition, step.conditions))
            if step.action is Action.CLOSE:
                lines.append(f"{margin}END")
            elif step.action is Action.OPEN:
                lines.append(f"{margin}WHEN {holds} THEN CASE")
            else:
                lines.append(
                    f"{margin}{f'WHEN {holds} THEN' if holds else 'ELSE'} {ids[step.node]}"
                )
        return NEW_LINE.join([*lines, "END"])

    def _condition(self, condition: Condition) -> str:
        if isinstance(condition, OneOf):
            value = self.values[condition.column]
            levels = [self.text(level) for level in listed_levels(condition, self.tree)]
            if not levels:
                return "1 = 1" if condition.missing else "1 = 0"
            holds = among(value, levels, negated=condition.missing)
        else:
            value, holds = self._range(condition)
        return f"({holds} OR {value} IS NULL)" if condition.missing else holds

    def _range(self, condition: Condition) -> tuple[str, str]:
        assert not isinstance(condition, OneOf)
        date = None
        if isinstance(condition, Linear):
            terms = zip(condition.weights, condition.columns, strict=True)
            value = " + ".join(f"{number_literal(by)} * {self.values[at]}" for by, at in terms)
            value = f"({value})"
        else:
            value, spec = self.values[condition.column], self.tree.schema.specs[condition.column]
            date = spec if spec.kind is Kind.DATE else None
        if condition.low >= condition.high:
            return value, "1 = 0"
        bounds = [
            f"{value} {sign} {number_literal(cut)}"
            + (f" /* {value_text(date, cut)} */" if date else "")
            for sign, cut in ((">", condition.low), ("<=", condition.high))
            if math.isfinite(cut)
        ]
        return value, " AND ".join(bounds) or f"{value} IS NOT NULL"

    def _output_names(self) -> Outputs:
        schema = self.tree.schema
        inputs = [spec.name for spec in schema.specs]
        if self.dialect.quoting != "bigquery":
            return output_names(schema.classes, inputs)
        # BigQuery allows no brackets in the name of a column.
        wanted = ["predicted", *(identifier(f"p {name}") for name in schema.classes), "leaf"]
        predicted, *probabilities, leaf = distinct_names(wanted, inputs, "{}_{}")
        return Outputs(predicted, tuple(probabilities), leaf)

    def _outputs(self) -> list[str]:
        tree, names, leaves = self.tree, self._output_names(), leaves_of(self.tree)
        predictions, classes = tree.node_predictions[leaves].tolist(), tree.schema.classes
        if classes:
            predicted = self._by_leaf([self.text(classes[at]) for at in predictions])
        else:
            predicted = self._floats(predictions)
        outputs = [f"{predicted} AS {self._name(names.predicted)}"]
        for at, name in enumerate(names.probabilities):
            self.progress.check()
            shares = self._floats(tree.node_scores[leaves, at].tolist())
            outputs.append(f"{shares} AS {self._name(name)}")
        return [*outputs, f"{_REACHED}.{_LEAF} AS {self._name(names.leaf)}"]

    def _floats(self, numbers: list[float]) -> str:
        chosen = self._by_leaf([number_literal(number) for number in numbers])
        return f"CAST({chosen} AS {self.dialect.float_type})"

    def _by_leaf(self, results: list[str]) -> str:
        """One result per leaf. The commonest needs no list."""
        ids: dict[str, list[str]] = {}
        leaf_ids = self.tree.structure.ids[self.tree.structure.is_leaf].tolist()
        for leaf, result in zip(leaf_ids, results, strict=True):
            ids.setdefault(result, []).append(str(leaf))
        usual = max(ids, key=lambda result: len(ids[result]))
        del ids[usual]
        leaf = f"{_REACHED}.{_LEAF}"
        return case(((among(leaf, each), result) for result, each in ids.items()), usual)
