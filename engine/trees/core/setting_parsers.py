"""Tree settings that name classes or columns, from the text of their flags."""

from engine.data.core.naming import quoted
from engine.data.core.problem import Problem
from engine.data.core.table import Kind
from engine.errors import UserError


def _class_position(name: str, problem: Problem) -> int:
    if name not in problem.classes:
        raise UserError(f"The target {problem.roles.target!r} has no class {name!r}.")
    return problem.classes.index(name)


def parse_class_weights(texts: list[str], problem: Problem) -> tuple[float, ...]:
    weights = [1.0] * len(problem.classes)
    for name, _, weight in (text.rpartition("=") for text in texts):
        weights[_class_position(name, problem)] = float(weight)
    return tuple(weights)


def parse_costs(triples: list[list[str]], problem: Problem) -> tuple[tuple[float, ...], ...]:
    costs = [[float(row != column) for column in problem.classes] for row in problem.classes]
    for actual, predicted, cost in triples:
        costs[_class_position(actual, problem)][_class_position(predicted, problem)] = float(cost)
    return tuple(map(tuple, costs))


def _by_input(texts: list[str], problem: Problem, form: str) -> dict[str, str]:
    """From flags of the form COL=VALUE."""
    found: dict[str, str] = {}
    for name, _, value in (text.rpartition("=") for text in texts):
        if not name:
            raise UserError(f"{quoted(value)} should have the form {form}.")
        if problem.table.position(name) not in problem.inputs:
            raise UserError(f"{quoted(name)} is not an input column, so it can have no constraint.")
        if found.setdefault(problem.table[name].name, value) != value:
            raise UserError(f"{quoted(name)} was given two values for one constraint.")
    return found


def parse_directions(texts: list[str], problem: Problem) -> tuple[tuple[str, str], ...]:
    found = _by_input(texts, problem, "COL=up or COL=down")
    for name, direction in found.items():
        if direction not in ("up", "down"):
            raise UserError(f"The direction of {quoted(name)} must be up or down.")
        if problem.table[name].kind is Kind.NOMINAL:
            raise UserError(f"{quoted(name)} has no order for a rate to rise or fall with.")
    return tuple(found.items())


def parse_steps(texts: list[str], problem: Problem) -> tuple[tuple[str, float], ...]:
    found = _by_input(texts, problem, "COL=STEP")
    for name in found:
        if problem.table[name].kind is not Kind.CONTINUOUS:
            raise UserError(f"{quoted(name)} is not a number, so its cuts cannot be rounded.")
    return tuple((name, float(step)) for name, step in found.items())
