"""A tree as a PMML 4.4 TreeModel."""

import math
import re
import sys
from collections.abc import Iterable, Iterator

from sqlglot import exp

from engine.data.core.formatting import exact_number
from engine.data.core.naming import XML_FORBIDDEN, quoted
from engine.data.core.table import ColumnSpec
from engine.data.formulas.columns import sources
from engine.errors import UserError
from engine.export.pmml_fields import DerivedFields, content, element, escaped, opening
from engine.export.program import Program, Role
from engine.export.wording import one_line, remarks_on
from engine.progress import Progress
from engine.trees.core.conditions import Condition, Linear, OneOf, branch_condition
from engine.trees.core.tree import Tree

_DEEPEST_MARGIN = 40
_FEATURES = {
    Role.PREDICTED: "predictedValue",
    Role.PROBABILITY: "probability",
    Role.LEAF: "entityId",
    Role.OTHER: "transformedValue",
}


def tree_pmml(tree: Tree, progress: Progress) -> str:
    schema, program = tree.schema, Program(tree)
    target = schema.specs[schema.target]
    read = {cell.name for value in program.values for cell in value.expression.find_all(exp.Column)}
    inputs = [spec for spec in program.cells if spec.name in read]
    computed = sources(schema.specs, (schema.specs[at].name for at in tree.used_columns()))
    _check_expressible(
        target, [*inputs, *(x for x in schema.specs if x.name in computed and x.formula)]
    )
    taken = [each.name for each in (target, *program.cells)] + [x.name for x in program.outputs]
    derived = DerivedFields(program.values, taken)
    nodes = list(_Nodes(program, derived).lines(progress))
    outputs = list(_outputs(program, derived))

    mining = [element("MiningField", name=target.name, usageType="target")]
    mining += [
        element("MiningField", name=spec.name, invalidValueTreatment="asMissing") for spec in inputs
    ]
    fields = [_target_field(target)]
    fields += [_input_field(spec.name, spec.name in derived.text_columns) for spec in inputs]
    model = opening(
        "TreeModel",
        functionName="classification" if schema.has_classes else "regression",
        missingValueStrategy="defaultChild",
        splitCharacteristic="multiSplit"
        if (tree.structure.nodes["branches"] > 2).any()
        else "binarySplit",
    )
    about = one_line(". ".join((tree.summary(), *remarks_on(tree))))
    about = f"{about}. {tree.sampling_note}" if tree.sampling_note else about
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">',
        "  " + element("Header", '<Application name="Treewright"/>', description=about),
        *_section("DataDictionary", fields, "  "),
        f"  {model}",
        *_section("MiningSchema", mining),
        *_section("Output", outputs),
        *_section("LocalTransformations", derived.elements),
        *nodes,
        "  </TreeModel>",
        "</PMML>\n",
    ]
    return "\n".join(lines)


def _check_expressible(target: ColumnSpec, inputs: list[ColumnSpec]) -> None:
    for spec in (target, *inputs):
        others = (old for old, _ in (*spec.text.spellings, *spec.text.named))
        for text in (spec.name, *spec.levels, *others, *spec.text.missing):
            if XML_FORBIDDEN.search(text):
                raise UserError(
                    f"PMML cannot hold the control character in {quoted(one_line(text))}, in the"
                    f" column {quoted(one_line(spec.name))}."
                )


def _section(tag: str, items: list[str], margin: str = "    ") -> list[str]:
    inner = [f"{margin}  {item}" for item in items]
    return [f"{margin}<{tag}>", *inner, f"{margin}</{tag}>"] if items else []


def _outputs(program: Program, derived: DerivedFields) -> Iterator[str]:
    classes = iter(program.tree.schema.classes)
    leaf = next(each.name for each in program.outputs if each.role is Role.LEAF)
    # An output can use only those before it, and the others may need the leaf.
    for name, source, role, only_if in sorted(program.outputs, key=lambda x: x.role is Role.OTHER):
        definition = ""
        if isinstance(source, exp.Expr):
            is_text = program.values.is_text(source)
            definition = element("FieldRef", field=derived.field(source))
        else:
            is_text = role is Role.LEAF or any(isinstance(each, str) for each in source)
            if role is Role.OTHER:
                definition = _lookup(leaf, zip(program.leaves, source, strict=True), is_text)
            if only_if is not None:
                definition = element("Apply", derived(only_if) + definition, function="if")
        yield element(
            "OutputField",
            definition,
            name=name,
            optype="categorical" if is_text else "continuous",
            dataType="string" if is_text else "double",
            feature=_FEATURES[role],
            **({"value": next(classes)} if role is Role.PROBABILITY else {}),
        )


def _lookup(field: str, pairs: Iterable[tuple[int, str | float | None]], is_text: bool) -> str:
    rows = "".join(
        f"\n        <row><leaf>{leaf}</leaf><value>{escaped(str(value))}</value></row>"
        for leaf, value in pairs
        if value is not None and value == value
    )
    table = element("FieldColumnPair", field=field, column="leaf") + element("InlineTable", rows)
    return element(
        "MapValues", table, outputColumn="value", dataType="string" if is_text else "double"
    )


def _target_field(spec: ColumnSpec) -> str:
    if not spec.levels:
        return element("DataField", name=spec.name, optype="continuous", dataType="double")
    values = "".join(element("Value", value=level) for level in spec.levels)
    return element("DataField", values, name=spec.name, optype="categorical", dataType="string")


def _input_field(name: str, is_text: bool) -> str:
    if is_text:
        return element("DataField", name=name, optype="categorical", dataType="string")
    most = sys.float_info.max
    finite = element("Interval", closure="closedClosed", leftMargin=-most, rightMargin=most)
    return element("DataField", finite, name=name, optype="continuous", dataType="double")


class _Nodes:
    def __init__(self, program: Program, derived: DerivedFields) -> None:
        self.tree, self._program, self._derived = program.tree, program, derived
        self._fields: dict[object, str] = {}

    def lines(self, progress: Progress) -> Iterator[str]:
        tree, structure = self.tree, self.tree.structure
        classes, ids, depths = tree.schema.classes, structure.ids.tolist(), structure.depth.tolist()
        rows, predictions = tree.shown_tally.rows.tolist(), tree.node_predictions.tolist()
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
                counts, shares = (
                    tree.shown_tally.counts[node].tolist(),
                    tree.node_scores[node].tolist(),
                )
                for begun, count, share in zip(distributions, counts, shares, strict=True):
                    yield f'{margin}  {begun} recordCount="{count}" probability="{share!r}"/>'
            for closed in range(depth, (depths[node + 1] if node + 1 < len(ids) else 0) - 1, -1):
                yield f"{self._margin(closed)}</Node>"

    @staticmethod
    def _margin(depth: int) -> str:
        return "  " * (2 + min(depth, _DEEPEST_MARGIN))

    def _predicate(self, condition: Condition) -> str:
        """A missing value leaves it unknown, which sends the row to the default child."""
        subject: object = (
            (condition.columns, condition.weights)
            if isinstance(condition, Linear)
            else condition.column
        )
        if subject not in self._fields:
            self._fields[subject] = self._derived.field(self._program.subject(condition), "sum")
        field = self._fields[subject]
        if isinstance(condition, OneOf):
            return _membership(field, self._program.listed(condition), condition.missing)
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


def _membership(field: str, keys: list[str | float], negated: bool) -> str:
    if not keys:
        return "<True/>" if negated else "<False/>"
    is_text = isinstance(keys[0], str)
    texts = [key if isinstance(key, str) else exact_number(key) for key in keys]
    # An array has no escape for a backslash, and engines differ on the others.
    if len(texts) == 1 or any(re.search(r'["\\\t\n\r]|  |]]>', text) for text in texts):
        operator = "notEqual" if negated else "equal"
        each = [element("SimplePredicate", field=field, operator=operator, value=x) for x in texts]
        return _combined("and" if negated else "or", each)
    items = content(" ".join(f'"{text}"' if is_text else text for text in texts))
    array = element("Array", items, n=len(texts), type="string" if is_text else "real")
    operator = "isNotIn" if negated else "isIn"
    return element("SimpleSetPredicate", array, field=field, booleanOperator=operator)


def _without_values(field: str, missing: bool) -> str:
    return element("SimplePredicate", field=field, operator="isMissing") if missing else "<False/>"


def _combined(operator: str, predicates: list[str]) -> str:
    if len(predicates) == 1:
        return predicates[0]
    return element("CompoundPredicate", "".join(predicates), booleanOperator=operator)
