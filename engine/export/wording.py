"""Titles, remarks and names that all exports of a tree share."""

import re
import unicodedata

from engine.data.core.formatting import rounded_number
from engine.data.formulas.columns import rule_for_new_rows
from engine.data.formulas.wording import definitions, formula_text
from engine.trees.core.tree import Tree
from engine.trees.editing.risk_groups import RISK_GROUPS


def definitions_in(tree: Tree) -> list[str]:
    return definitions(tree.schema.specs, (tree.schema.target, *tree.used_columns()))


def tree_title(tree: Tree) -> str:
    """For a slide or a report, such as "Policy for status"."""
    target = tree.schema.specs[tree.schema.target].name
    kind = "Policy" if tree.actions else "Decision tree"
    if tree.scale is None:
        return f"{kind} for {target}"
    used = {tree.actions.names[at] for at in tree.used_actions.tolist() if at >= 0}
    if used and used <= set().union(*RISK_GROUPS.values()):
        kind = "Risk groups"
    return f"{kind} for survival ({target})"


def remarks_on(tree: Tree) -> list[str]:
    """For the head of exported code: what it leaves to the person who runs it."""
    specs = tree.schema.specs
    rule = next((spec.formula for spec in specs if spec.is_scope), None)
    if rule is None or rule_for_new_rows(specs, tree.schema.target) is not None:
        return []
    return [
        "The rule for the rows in scope is not applied here, since it needs the outcome: "
        + formula_text(rule, specs)
    ]


def leaves_of(tree: Tree) -> list[int]:
    leaves: list[int] = tree.structure.is_leaf.nonzero()[0].tolist()
    return leaves


def identifier(name: str) -> str:
    """Something like the name that any language accepts."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    word = re.sub("[^A-Za-z0-9]+", "_", plain).strip("_").lower()[:40]
    return word if word[:1].isalpha() else f"x_{word}".rstrip("_")


def one_line(text: str) -> str:
    """With line breaks and other unprintable characters spelled out."""
    return "".join(sign if sign.isprintable() else repr(sign)[1:-1] for sign in text)


def prediction_texts(tree: Tree) -> list[str]:
    """What each node predicts, for reading: a class or a rounded mean."""
    classes, predictions = tree.schema.classes, tree.node_predictions.tolist()
    return [classes[each] if classes else rounded_number(each, 6) for each in predictions]
