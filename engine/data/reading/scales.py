"""Words that have an order, such as low, medium and high, and words for true and false."""

from __future__ import annotations

import re
from collections.abc import Sequence

# From lowest to highest. Words of one step are joined by a bar.
_SCALES = (
    "none|no, very low|vlow, low|lo, medium low|lower middle, medium|med|mid|middle|moderate|"
    "normal|average, medium high|upper middle, high|hi|upper, very high|vhigh, critical|urgent|"
    "extreme",
    "very small|tiny, small, medium|med|mid, large|big, very large|extra large|huge",
    "xxs, xs, s, m, l, xl, xxl, xxxl",
    "none|absent|normal, slight|minimal, mild, moderate, marked|severe, very severe|critical",
    "very poor|very bad|terrible, poor|bad, below average, fair, average|neutral|ok, "
    "above average, good, very good, excellent, outstanding",
    "never, rarely|seldom, occasionally, sometimes, often|frequently, usually|very often, always",
    "never, yearly, quarterly, monthly, weekly, daily",
    "strongly disagree, disagree, somewhat disagree|slightly disagree, neutral|undecided|"
    "neither agree nor disagree, somewhat agree|slightly agree, agree, strongly agree",
    "very dissatisfied, dissatisfied, somewhat dissatisfied, neutral|"
    "neither satisfied nor dissatisfied, somewhat satisfied, satisfied, very satisfied",
    "very unlikely, unlikely, somewhat unlikely, neutral, somewhat likely, likely, very likely",
    "very weak, weak|light, medium|moderate, strong|heavy, very strong",
    "short, medium, long|tall",
    "cold, cool, mild, warm, hot",
    "bronze, silver, gold, platinum",
    "first, second, third, fourth, fifth",
    "monday|mon, tuesday|tue, wednesday|wed, thursday|thu|thur, friday|fri, saturday|sat, "
    "sunday|sun",
    "january|jan, february|feb, march|mar, april|apr, may, june|jun, july|jul, august|aug, "
    "september|sep, october|oct, november|nov, december|dec",
    "molto basso|molto bassa, basso|bassa|baixo|baixa|bajo|baja, medio|media|médio|média, "
    "alto|alta, molto alto|molto alta",
    "sehr niedrig, niedrig|gering|klein, mittel, hoch|groß, sehr hoch",
    "faible|bas|petit, moyen|moyenne, élevé|élevée|haut|fort|grand",
)
_STEPS = [
    {word: step for step, words in enumerate(scale.split(", ")) for word in words.split("|")}
    for scale in _SCALES
]
_OFF_THE_SCALE = ("na", "n/a", "unknown", "missing", "other", "don't know", "refused", "-")
_TRUE = ("true", "yes", "si", "sì", "sí", "sim", "ja", "oui", "wahr", "vero", "vrai", "verdadeiro")
_FALSE = ("false", "no", "não", "nein", "non", "falsch", "falso", "faux")
TRUTH_WORDS = {
    **dict.fromkeys((*_TRUE, "verdadero", "t", "y", "1", "1.0"), True),
    **dict.fromkeys((*_FALSE, "f", "n", "0", "0.0"), False),
}
# A band such as "<18", "18-25" or "over 60": the side that is open, and the first number.
_BAND = re.compile(r"(<|≤|under|below|less than|up to)?[^\d]{0,12}?(\d+(?:,\d{3})*(?:\.\d+)?)")


def scale_order(levels: Sequence[str]) -> list[int] | None:
    """The positions of the levels from lowest to highest, if they are the steps of one scale."""
    if not 1 < len(levels) < 30:
        return None
    apart = [at for at, x in enumerate(levels) if x.lower() in _OFF_THE_SCALE]
    if apart:
        steps_at = [at for at in range(len(levels)) if at not in apart]
        order = scale_order([levels[at] for at in steps_at])
        return order and [*(steps_at[at] for at in order), *apart]
    words = [re.sub(r"[-_\s]+", " ", level.lower()) for level in levels]
    for steps in _STEPS:
        if all(word in steps for word in words):
            return sorted(range(len(words)), key=lambda at: steps[words[at]])
    bands = [found for word in words if (found := _BAND.match(word))]
    if len(bands) == len(words) and any(found[1] for found in bands):
        keys = [(float(found[2].replace(",", "")), not found[1]) for found in bands]
        return sorted(range(len(words)), key=keys.__getitem__)
    return None


def truth_of(text: str) -> bool | None:
    """What TRUE, 1, Y or yes says, and their opposites; None for any other text."""
    return TRUTH_WORDS.get(text.lower())


def truth_levels(levels: Sequence[str]) -> dict[bool, int]:
    """The code for true and for false, in a column that has those levels and no others."""
    codes = {truth_of(level): code for code, level in enumerate(levels[:3])}
    return {} if None in codes or len(codes) != len(levels) else {bool(k): codes[k] for k in codes}
