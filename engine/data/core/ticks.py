"""Round places along an axis, with their captions."""

import math

import numpy as np

from engine.data.core.formatting import DAY, thousands_mark, value_text
from engine.data.core.table import ColumnSpec, Kind

_CALENDAR_STEPS = (
    *(("s", step, 1) for step in (1, 5, 15, 30)),
    *(("m", step, 60) for step in (1, 5, 15, 30)),
    *(("h", step, 3600) for step in (1, 3, 6, 12)),
    *(("D", step, DAY) for step in (1, 2, 7, 14)),
    *(("M", step, 2_629_800) for step in (1, 2, 3, 6)),
    *(("Y", step, 31_557_600) for step in (1, 2, 5, 10, 20, 50, 100, 500, 2000)),
)


def number_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    rough = (high - low) / max(most, 1)
    if not 0 < rough < math.inf:
        return []
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * each for each in (1, 2, 5, 10, 20) if power * each >= rough * 0.999)
    places = max(-math.floor(math.log10(step) + 1e-9), 0)
    plain = places < 9 and max(-low, high) < 1e13
    form = f"z{thousands_mark(low, high)}.{places}f" if plain else ".10g"
    values = (step * at for at in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [(value, format(value, form)) for value in values]


def column_ticks(spec: ColumnSpec, low: float, high: float, most: int) -> list[tuple[float, str]]:
    if spec.kind is Kind.ORDINAL:
        levels = range(max(math.ceil(low), 0), min(math.floor(high) + 1, len(spec.levels)))
        return [(at, spec.levels[at]) for at in levels[:: len(levels) // (2 * most + 1) + 1]]
    if spec.kind is not Kind.DATE and spec.has_time:
        unit = 3_600 if high - low > 3_600 * most / 2 else 60 if high - low > 60 * most / 2 else 1
        places = [round(at * unit, 6) for at, _ in number_ticks(low / unit, high / unit, most)]
        return [(at, value_text(spec, at)) for at in places]
    if spec.kind is not Kind.DATE:
        return number_ticks(low, high, most)
    # Times are read beside each other, so their year is left out.
    return [(at, text[5:] if " " in text else text) for at, text in date_ticks(low, high, most)]


def date_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    fitting = (each for each in _CALENDAR_STEPS if each[1] * each[2] * most >= high - low)
    unit, step, _ = next(fitting, _CALENDAR_STEPS[-1])
    first, last = np.array([low, high]).astype("M8[s]").astype(f"M8[{unit}]").astype(int)
    # Years are counted from 1970, and a round year is wanted.
    start = first - (first + 1970 * (unit == "Y")) % step
    moments = np.arange(start, last + 1, step).astype(f"M8[{unit}]")
    texts = np.datetime_as_string(moments.astype("M8[m]") if unit == "h" else moments).tolist()
    seconds = moments.astype("M8[s]").astype(float).tolist()
    pairs = zip(seconds, texts, strict=True)
    return [(at, text.replace("T", " ")) for at, text in pairs if at >= low]
