"""The colours of classes, the same on screen and in every export."""

import colorsys

# Okabe and Ito's colour-blind-safe set, then four of Paul Tol's.
_CLASS_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9bd2c"),
    *("#882255", "#44aa99", "#6f5fc4", "#999933"),
)


def class_colour(position: int) -> str:
    """As "#rrggbb". Beyond the safe set, hues step by the golden angle."""
    if position < len(_CLASS_COLOURS):
        return _CLASS_COLOURS[position]
    channels = colorsys.hls_to_rgb(position * 0.381966 % 1, 0.42 + 0.1 * (position % 3), 0.55)
    return "#" + "".join(f"{round(channel * 255):02x}" for channel in channels)
