"""The columns that scoring adds, named alike in files, SQL, Python and PMML."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from engine.settings import Choice

ACTION = "action"


class Stored(Choice):
    """How the table that exported code scores holds its numbers and dates."""

    AS_TRAINED = (
        "as-trained",
        "As in the data file",
        "Only columns that the file wrote as formatted text, such as 1.200 €, are converted.",
    )
    TYPED = (
        "typed",
        "In number and date types",
        "Nothing is converted from text, which gives the shortest query.",
    )
    TEXT = ("text", "As text", "Plain numbers are converted too. Other text counts as missing.")


class Outputs(NamedTuple):
    predicted: str
    # One per class.
    probabilities: tuple[str, ...]
    leaf: str


def distinct_names(wanted: Iterable[str], taken: Iterable[str], form: str = "{} ({})") -> list[str]:
    """`form` numbers a name that is taken. Case makes no difference."""
    used = {name.lower() for name in taken}
    names = []
    for stem in wanted:
        name, copy = stem, 1
        while name.lower() in used:
            copy += 1
            name = form.format(stem, copy)
        used.add(name.lower())
        names.append(name)
    return names


def output_names(classes: Sequence[str], inputs: Iterable[str] = ()) -> Outputs:
    """An input column keeps its name, so an added column that would share it is numbered."""
    taken = set(inputs)
    wanted = ["predicted", *(f"p({name})" for name in classes), "leaf"]
    predicted, *probabilities, leaf = (
        distinct_names([name], taken)[0] if name in taken else name for name in wanted
    )
    return Outputs(predicted, tuple(probabilities), leaf)
