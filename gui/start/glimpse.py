"""A few rows of a sample as dots, read without the table readers so that the page is quick."""

import csv
import random
from contextlib import suppress
from typing import NamedTuple

from gui.start.samples import Sample

_MOST_DOTS = 260
_MOST_CLASSES = 6


class Glimpse(NamedTuple):
    rows: int
    columns: int
    # (x, y, class position), with x and y from 0 to 1.
    dots: list[tuple[float, float, int]]


def glimpse(sample: Sample) -> Glimpse:
    with sample.path.open(encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file)
    wanted = [names.index(name) for name in (*sample.picture, sample.event or sample.target)]
    picked = ([row[at] for at in wanted] for row in rows[:: len(rows) // _MOST_DOTS + 1])
    across, up, labels = zip(*filter(all, picked), strict=True)
    classes = sorted(set(labels))
    colours = [classes.index(each) if len(classes) <= _MOST_CLASSES else 0 for each in labels]
    scatter = random.Random(1)
    dots = zip(_places(across, scatter), _places(up, scatter), colours, strict=True)
    return Glimpse(len(rows), len(names), list(dots))


def _places(cells: tuple[str, ...], scatter: random.Random) -> list[float]:
    """Numbers in proportion; levels side by side, each scattered over its own band."""
    with suppress(ValueError):
        numbers = [float(cell) for cell in cells]
        low, high = min(numbers), max(numbers)
        return [(number - low) / (high - low) for number in numbers]
    levels = sorted(set(cells))
    return [(levels.index(cell) + scatter.uniform(0.14, 0.86)) / len(levels) for cell in cells]
