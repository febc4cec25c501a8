"""A tree as a PMML 4.4 TreeModel."""

import math
import re
import sys
from collections.abc import Iterator

from engine.data.core.formatting import exact_number
from engine.data.core.naming import XML_FORBIDDEN, quoted
from engine.data.core.table import ColumnSpec, Kind
from engine.errors import UserError
from engine.export.branches import one_line
from engine.export.outputs import output_names
from engine.export.pmml_fields import Transformations, content, element, opening
from engine.export.raw_values import missing_numbers
from engine.progress import Progress
from engine.trees.core.conditions import Condition, Linear, OneOf, branch_condition
from engine.trees.core.tree import Tree

_DEEPEST_MARGIN = 40


def tree_pmml(tree: Tree, progress: Progress) -> str:
    schema = tree.schema
    target, inputs = schema.specs[schema.target], [schema.specs[at] for at in tree.used_columns()]
    _check_expressible(target, inputs)
    names = output_names(schema.classes, (spec.name for spec in schema.specs))
    writer = _Nodes(tree, [spec.name for spec in schema.specs])
    nodes = list(writer.lines(progress))

    mining = [element("MiningField", name=target.name, usageType="target")]
    mining += [
        element("MiningField", name=spec.name, invalidValueTreatment="asMissing") for spec in inputs
    ]
    outputs = [
        _output(names.predicted, "predictedValue", "string" if schema.has_classes else "double")
    ]
    outputs += [
        _output(name, "probability", "double", value=level)
        for name, level in zip(names.probabilities, schema.classes, strict=True)
    ]
    outputs.append(_output(names.leaf, "entityId", "string"))
    fields = [_target_field(target), *map(_input_field, inputs)]
    model = opening(
        "TreeModel",
        functionName="classification" if schema.has_classes else "regression",
        missingValueStrategy="defaultChild",
        splitCharacteristic="multiSplit"
        if (tree.structure.nodes["branches"] > 2).any()
        else "binarySplit",
    )
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">',
        "  " + element("Header", '<Application name="Treewright"/>', description=tree.summary()),
        *_section("DataDictionary", fields, "  "),
        f"  {model}",
        *_section("MiningSchema", mining),
        *_section("Output", outputs),
        *_section("LocalTransformations", writer.transformations.elements),
        *nodes,
        "  </TreeModel>",
        "</PMML>\n",
    ]
    return "\n".join(lines)


def _check_expressible(target: ColumnSpec, inputs: list[ColumnSpec]) -> None:
    for spec in (target, *inputs):
        others = (old for old, _ in spec.text.spellings)
        for text in (spec.name, *spec.levels, *others, *spec.text.missing):
            if XML_FORBIDDEN.search(text):
                raise UserError(
                    f"PMML cannot hold the control character in {quoted(one_line(text))}, in the"
                    f" column {quoted(one_line(spec.name))}."
                )


def _section(tag: str, items: list[str], margin: str = "    ") -> list[str]:
    inner = [f"{margin}  {item}" for item in items]
    return [f"{margin}<{tag}>", *inner, f"{margin}</{tag}>"] if items else []


def _output(name: str, feature: str, kind: str, **more: str) -> str:
    optype = "categorical" if kind == "string" else "continuous"
    return element("OutputField", name=name, optype=optype, dataType=kind, feature=feature, **more)


def _target_field(spec: ColumnSpec) -> str:
    if not spec.levels:
        return element("DataField", name=spec.name, optype="continuous", dataType="double")
    values = "".join(element("Value", value=level) for level in spec.levels)
    return element("DataField", values, name=spec.name, optype="categorical", dataType="string")


def _input_field(spec: ColumnSpec) -> str:
    if spec.kind is not Kind.CONTINUOUS:
        return element("DataField", name=spec.name, optype="categorical", dataType="string")
    most = sys.float_info.max
    finite = element("Interval", closure="closedClosed", leftMargin=-most, rightMargin=most)
    codes = "".join(
        element("Value", value=exact_number(code), property="missing")
        for code in missing_numbers(spec)
    )
    return element(
        "DataField", finite + codes, name=spec.name, optype="continuous", dataType="double"
    )


class _Nodes:
    def __init__(self, tree: Tree, taken: list[str]) -> None:
        self.tree, self.transformations = tree, Transformations(taken)
        specs = tree.schema.specs
        self._fields = {at: self.transformations.value(specs[at]) for at in tree.used_columns()}
        self._sums: dict[object, str] = {}

    def lines(self, progress: Progress) -> Iterator[str]:
        tree, structure = self.tree, self.tree.structure
        classes, ids, depths = tree.schema.classes, structure.ids.tolist(), structure.depth.tolist()
        rows, predictions = tree.tally.rows.tolist(), tree.node_predictions.tolist()
        distributions = [opening("ScoreDistribution", value=name)[:-1] for name in classes]
        scores = [opening("Node", score=name)[:-1] for name in classes]
        predicates = {0: "<True/>"}
        for node, depth in enumerate(depths):
            progress.report(node / len(ids))
            margin, split, chosen = self._margin(depth), structure.split(node), predictions[node]
            start = scores[chosen] if classes else f'<Node score="{chosen!r}"'
            default = ""
            if split is not None:
                children = structure.children(node).tolist()
                default = f' defaultChild="{ids[children[split.missing]]}"'
                for branch, child in enumerate(children):
                    predicates[child] = self._predicate(
                        branch_condition(split, branch, tree.schema)
                    )
            yield f'{margin}{start} id="{ids[node]}" recordCount="{rows[node]}"{default}>'
            yield f"{margin}  {predicates.pop(node)}"
            if classes:
                counts, shares = tree.tally.counts[node].tolist(), tree.node_scores[node].tolist()
                for begun, count, share in zip(distributions, counts, shares, strict=True):
                    yield f'{margin}  {begun} recordCount="{count}" probability="{share!r}"/>'
            for closed in range(depth, (depths[node + 1] if node + 1 < len(ids) else 0) - 1, -1):
                yield f"{self._margin(closed)}</Node>"

    @staticmethod
    def _margin(depth: int) -> str:
        return "  " * (2 + min(depth, _DEEPEST_MARGIN))

    def _predicate(self, condition: Condition) -> str:
        """A missing value leaves it unknown, which sends the row to the default child."""
        if isinstance(condition, OneOf):
            return self._membership(condition)
        if isinstance(condition, Linear):
            key = (condition.columns, condition.weights)
            if key not in self._sums:
                fields = (self._fields[column] for column in condition.columns)
                self._sums[key] = self.transformations.weighted_sum(fields, condition.weights)
            field = self._sums[key]
        else:
            field = self._fields[condition.column]
        if condition.low >= condition.high:
            return _without_values(field, condition.missing)
        bounds = [
            element("SimplePredicate", field=field, operator=operator, value=exact_number(cut))
            for operator, cut in (("greaterThan", condition.low), ("lessOrEqual", condition.high))
            if math.isfinite(cut)
        ]
        if bounds:
            return _combined("and", bounds)
        present = element("SimplePredicate", field=field, operator="isNotMissing")
        return "<True/>" if condition.missing else present

    def _membership(self, condition: OneOf) -> str:
        field, spec = self._fields[condition.column], self.tree.schema.specs[condition.column]
        levels = [spec.levels[at] for at in sorted(condition.levels)]
        if not levels:
            return _without_values(field, condition.missing)
        # An array has no escape for a backslash, and engines differ on the others.
        if len(levels) == 1 or any(re.search(r'["\\\t\n\r]|  |]]>', level) for level in levels):
            each = (
                element("SimplePredicate", field=field, operator="equal", value=level)
                for level in levels
            )
            return _combined("or", list(each))
        items = content(" ".join(f'"{level}"' for level in levels))
        array = element("Array", items, n=len(levels), type="string")
        return element("SimpleSetPredicate", array, field=field, booleanOperator="isIn")


def _without_values(field: str, missing: bool) -> str:
    return element("SimplePredicate", field=field, operator="isMissing") if missing else "<False/>"


def _combined(operator: str, predicates: list[str]) -> str:
    if len(predicates) == 1:
        return predicates[0]
    return element("CompoundPredicate", "".join(predicates), booleanOperator=operator)
