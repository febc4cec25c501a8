"""The colours of classes, the same on screen and in every export, and mixing colours."""

import colorsys
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats

# The ramp of means and rates has one colour more than this.
RAMP_STEPS = 16
# Okabe and Ito's colour-blind-safe set, then four of Paul Tol's.
_CLASS_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bd2c"),
    *("#882255", "#44aa99", "#6f5fc4", "#999933"),
)
_GREY = "#8fa0ab"
# Actions that readers expect to be green, amber and red.
_USUAL_ACTIONS = {
    **dict.fromkeys(("approve", "accept", "pass", "low risk"), 2),
    **dict.fromkeys(("refer", "review", "medium risk"), 1),
    **dict.fromkeys(("decline", "reject", "deny", "high risk"), 7),
}


def class_colour(position: int) -> str:
    """As "#rrggbb". Beyond the safe set, hues step by the golden angle. Below 0 it is grey."""
    if position < 0:
        return _GREY
    if position < len(_CLASS_COLOURS):
        return _CLASS_COLOURS[position]
    shares = colorsys.hls_to_rgb(position * 0.381966 % 1, 0.42 + 0.1 * (position % 3), 0.55)
    return colour_text(np.multiply(shares, 255))


def action_shades(names: Sequence[str]) -> list[int]:
    """A different position for `class_colour` for each action. Later ones change no earlier one."""
    shades: list[int] = []
    for name in names:
        others = (at for at in count() if at not in _USUAL_ACTIONS.values())
        wanted = chain([_USUAL_ACTIONS.get(name.casefold(), 0)], others)
        shades.append(next(at for at in wanted if at not in shades))
    return shades


def channels(colour: str) -> Floats:
    """The red, green and blue of "#rrggbb", from 0 to 255."""
    return np.array(list(bytes.fromhex(colour[1:])), np.float64)


def colour_text(colour: ArrayLike) -> str:
    return f"#{np.rint(colour).astype(np.uint8).tobytes().hex()}"


def ramp(stops: Sequence[str], shares: ArrayLike) -> Floats:
    """The channels at each share, from 0 to 1, of the way along evenly spaced colours."""
    places, by_channel = np.linspace(0, 1, len(stops)), np.transpose([*map(channels, stops)])
    return np.stack([np.interp(np.asarray(shares), places, each) for each in by_channel], axis=-1)


@lru_cache(64)
def ramp_colour(step: int) -> str:
    """Low means and rates are blue and high ones vermilion, which the colour-blind tell apart."""
    return colour_text(ramp((class_colour(0), _GREY, class_colour(5)), step / RAMP_STEPS))


@lru_cache(4096)
def mixed(base: str, other: str, share: float) -> str:
    return colour_text(ramp((base, other), share))
