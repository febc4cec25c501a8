"""The diagram's colours, as "#rrggbb"."""

from dataclasses import dataclass

from engine.palette import RAMP_STEPS, class_colour, mixed, ramp_colour
from gui.theme import LIGHT, Colours

_PAPER_GREYS = Colours(
    *("#ffffff", "#ffffff", "#f8f8f8", "#d6d6d6", "#111111", "#555555", "#a6a6a6"),
    *("#111111", "#e8e8e8", "#ffffff", "#111111", "#e8e8e8"),
    dark=False,
)


@dataclass(frozen=True)
class Palette:
    colours: Colours
    # 0 where shades are steps on the ramp.
    class_count: int
    grey: bool = False

    @staticmethod
    def for_paper(class_count: int, grey: bool) -> "Palette":
        return Palette(_PAPER_GREYS if grey else LIGHT, class_count, grey)

    @property
    def quiet(self) -> str:
        """The colour of small figures that must still be read on a tinted card."""
        return mixed(self.colours.muted, self.colours.text, 0.25 if self.class_count else 0.6)

    def strong(self, shade: int) -> str:
        if not self.class_count:
            place = shade / RAMP_STEPS
            if self.grey:
                return mixed("#bdbdbd", "#222222", place)
            return self._lifted(ramp_colour(shade))
        if self.grey:
            # Neighbours in a class bar are half the scale apart.
            rank = shade // 2 + shade % 2 * ((self.class_count + 1) // 2)
            return mixed("#2b2b2b", "#bdbdbd", rank / max(self.class_count - 1, 1))
        return self._lifted(class_colour(shade))

    def tint(self, shade: int, strength: float) -> str:
        return mixed(self.colours.surface, self.strong(shade), strength)

    def branch(self, shade: int) -> str:
        return "#949494" if self.grey else self.tint(shade, 0.62)

    def leaf(self, shade: int) -> tuple[str, str]:
        """The fill and the outline of a leaf's card."""
        strength = 0.24 if self.colours.dark else 0.15
        # On a ramp the fill is all that tells neighbouring shades apart.
        fill = self.tint(shade, strength if self.class_count or self.grey else strength + 0.16)
        return fill, "#333333" if self.grey else self.tint(shade, 0.85)

    def _lifted(self, colour: str) -> str:
        return mixed(colour, "#ffffff", 0.2) if self.colours.dark else colour
