"""How the split search scores totals. No other kernel knows one criterion from another.

A split's gain is its children's purity less its parent's. A new measure needs only `purity` and
`set_gain_limits`; the functions after them are shortcuts for the measures that are `incremental`.
"""

import math

from engine.trees.kernels.compiler import inline, inner
from engine.trees.kernels.memory import Pointer, float64s, int64s
from engine.trees.kernels.records import (
    AMOUNT,
    COUNT,
    GAIN_STEPS,
    RANK_SHIFT,
    WEIGHT,
    OpenNode,
    Splitter,
)

# Under POISSON, a row's weight is its expected events and its amount is its events.
SQUARES, ENTROPY, ERROR, POISSON = range(4)
# By the names that core/criteria.py uses.
MEASURES = {"squares": SQUARES, "entropy": ENTROPY, "error": ERROR, "poisson": POISSON}
NO_TABLE = 0


@inline
def xlogx(table: int, value: float) -> float:
    """x log2 x, looked up in the table at this address if there is one (all weights are whole)."""
    if table:
        return float(float64s(table)[int(value)])
    return value * math.log2(value) if value > 0 else 0.0


@inline
def _poisson_purity(expected: float, events: float) -> float:
    return 2 * events * math.log(events / expected) if events > 0 else 0.0


@inner
def purity(splitter: Splitter, first: Pointer, second: Pointer, sign: float) -> float:
    """Minus weight times impurity of the totals first + sign * second, less terms that cancel."""
    weight = float(first[WEIGHT] + sign * second[WEIGHT])
    if weight <= 1e-13 * first[WEIGHT]:
        return 0.0
    criterion, table = splitter["criterion"], splitter["xlogx"]
    if criterion == POISSON:
        return float(_poisson_purity(weight, first[AMOUNT] + sign * second[AMOUNT]))
    squares = logs = largest = amount = 0.0
    for at in range(AMOUNT, AMOUNT + splitter["n_outputs"]):
        amount = float(first[at] + sign * second[at])
        squares += amount * amount
        largest = amount if amount > largest else largest
        if criterion == ENTROPY:
            logs += xlogx(table, amount)
    squares = float(squares * splitter["square_factor"] / weight)
    if criterion == SQUARES:
        return squares
    other = weight - amount if splitter["n_outputs"] == 1 else 0.0
    if criterion == ENTROPY:
        return float(logs + xlogx(table, other) - xlogx(table, weight))
    # Most splits change no error. A trace of Gini picks among them, and outweighs no whole row.
    return (other if other > largest else largest) + 1e-8 * squares


@inner
def set_gain_limits(splitter: Splitter, open_node: OpenNode, sum_of_squares: float) -> None:
    """For an impure node with its purity set. `sum_of_squares` is a numeric target's, or 0."""
    totals, criterion = float64s(open_node["totals"]), splitter["criterion"]
    # No gain exceeds `bound`, and a useless split gains about `noise` over the node's rows.
    bound = impurity = noise = sum_of_squares
    if criterion == ENTROPY:
        bound = totals[WEIGHT] * math.log2(2.0 * splitter["n_outputs"])
        impurity = -open_node["purity"]
        noise = totals[WEIGHT] * (splitter["classes"] - 1) / (2 * math.log(2.0))
    elif criterion == POISSON:
        # Twice Pearson's statistic exceeds the deviance, of which a useless split removes about 1.
        bound = impurity = 2 * sum_of_squares * totals[WEIGHT] / totals[AMOUNT]
        noise = totals[COUNT]
    elif splitter["classes"]:
        bound = totals[WEIGHT]
        pure = 2 * totals[AMOUNT] if splitter["classes"] == 2 and criterion == SQUARES else bound
        noise = pure - open_node["purity"]
        # Under the error criterion, Gini still ranks the splits that leave no errors.
        impurity = bound if criterion == ERROR else noise
    open_node["scale"] = GAIN_STEPS / bound
    open_node["perfect_steps"] = in_steps(impurity, open_node["scale"])
    open_node["chance_gain"] = splitter["chance_charge"] * noise / totals[COUNT]
    size = totals[COUNT if criterion == POISSON else WEIGHT]
    open_node["needed_gain"] = splitter["min_gain"] * size * (1 - 1e-9)


@inline
def two_way_gain(splitter: Splitter, open_node: OpenNode, left: Pointer) -> float:
    right = purity(splitter, float64s(open_node["totals"]), left, -1.0)
    return float(purity(splitter, left, left, 0.0) + right - open_node["purity"])


@inline
def levels_gain(splitter: Splitter, open_node: OpenNode, size: int) -> tuple[float, int]:
    """Under SQUARES, the gain of a branch for each level in splitter.cells, and how many those are.

    No split into fewer groups gains more.
    """
    cells, stats = int64s(splitter["cells"]), float64s(splitter["stats_by_cell"])
    totals, gain, levels = float64s(open_node["totals"]), 0.0, 0
    if splitter["n_outputs"] == 1:
        mean = totals[AMOUNT] / totals[WEIGHT]
        for at in range(size):
            excess = stats[3 * at + AMOUNT] - mean * stats[3 * at + WEIGHT]
            gain += excess * excess / stats[3 * at + WEIGHT]
        return gain * splitter["square_factor"], size
    weight = squares = 0.0
    for at in range(size):
        ends = int((at + 1 == size) | ((cells[at] ^ cells[at + 1]) >> RANK_SHIFT != 0))
        weight += stats[3 * at + WEIGHT]
        squares += stats[3 * at + AMOUNT] * stats[3 * at + AMOUNT]
        gain, levels = gain + ends * squares / weight, levels + ends
        weight, squares = (1 - ends) * weight, (1 - ends) * squares
    return gain - open_node["purity"], levels


@inline
def two_way_split_info(splitter: Splitter, open_node: OpenNode, left_weight: float) -> float:
    """Weight times the entropy of the sides' weights."""
    table, whole = splitter["xlogx"], float64s(open_node["totals"])[WEIGHT]
    return float(
        xlogx(table, whole) - xlogx(table, left_weight) - xlogx(table, whole - left_weight)
    )


@inline
def in_steps(gain: float, scale: float) -> int:
    """A gain as an integer; see GAIN_STEPS."""
    steps = gain * scale + 0.5
    steps = steps if steps > 0.0 else 0.0
    return int(steps if steps < GAIN_STEPS else GAIN_STEPS)


@inline
def incremental(criterion: int) -> bool:
    """Whether the gain is convex in the totals, and has the running forms below."""
    return (criterion == SQUARES) | (criterion == ENTROPY) | (criterion == POISSON)


@inline
def node_term(splitter: Splitter, open_node: OpenNode, criterion: int) -> float:
    """The part of `one_output_gain` that is the same for all cuts of a node."""
    weight = float64s(open_node["totals"])[WEIGHT]
    return float(
        splitter["square_factor"] / weight if criterion == SQUARES else open_node["purity"]
    )


@inline
def one_output_gain(
    criterion: int, table: int, weight: float, amount: float, rest: float, other: float, term: float
) -> float:
    """For the sides (weight, amount) and (rest, other). `term` is the `node_term`."""
    if criterion == SQUARES:
        difference = amount * rest - weight * other
        return difference * difference * term / (weight * rest)
    if criterion == POISSON:
        return float(_poisson_purity(weight, amount) + _poisson_purity(rest, other) - term)
    gain = xlogx(table, amount) + xlogx(table, weight - amount) - xlogx(table, weight)
    return gain + xlogx(table, other) + xlogx(table, rest - other) - xlogx(table, rest) - term


@inline
def falls_short(
    criterion: int, weight: float, amount: float, rest: float, other: float, gain: float
) -> bool:
    """Whether a bound that needs no logarithm shows `one_output_gain` to be below `gain`."""
    if criterion != POISSON:
        return False
    # A side with x events where m are due adds at most 2 (x − m)² / (m + min(x, m)).
    rate = (amount + other) / (weight + rest)
    left, right = weight * rate, rest * rate
    excess = amount - left
    left, right = left + min(amount, left), right + min(other, right)
    return 2 * excess * excess * (left + right) < gain * left * right


@inline
def class_term_change(criterion: int, table: int, amount: float, added: float) -> float:
    """What a side's sum of class terms gains when a class's weight goes from `amount` up."""
    if criterion == SQUARES:
        return added * (2 * amount + added)
    return xlogx(table, amount + added) - xlogx(table, amount)


@inline
def sides_purity(
    criterion: int, table: int, weight: float, left_terms: float, rest: float, right_terms: float
) -> float:
    """With three classes or more: of both sides, from their weights and sums of class terms."""
    if criterion == SQUARES:
        return (left_terms * rest + right_terms * weight) / (weight * rest)
    return left_terms + right_terms - xlogx(table, weight) - xlogx(table, rest)
