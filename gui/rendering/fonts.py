"""Fonts, and measuring and wrapping text in them. Sizes are a figure's pixels."""

import re
from enum import Enum
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontInfo, QFontMetricsF, QTextLayout, QTextOption

# Line ends and tabs become spaces. The other controls are not allowed in XML.
_SPACES = re.compile("[\t-\r\x85\u2028\u2029]")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Lines break at spaces, but not at these. Only a name too long for any line is broken inside.
_BREAK, _JOIN = "\u200b", "\u2060"
_WIDEST_NAME = 240
_INSIDE_WORDS = re.compile(r"(?<=[!-/:-@\[-`{-~–—])(?=[^ ])|(?<=[^ ])(?=[(\[{$+\\])")
_UNBROKEN = re.compile(r"(?<= [≤≥<>≠=]) |(?<= or) (?=missing$)")
_INSIDE_LEVELS = re.compile(r"(?<!,) (?![≤≥<>≠={]|(?:not )?in \{|or\smissing$)")
_SET = re.compile(r"\{[^{}]{1,24}\}")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_BEFORE_SYNTAX = re.compile(r"^|(?= [≤≥<>≠=−+×]|[,}])")
_MOST_REMEMBERED = 50_000


class Style(Enum):
    """(size, bold, line height)"""

    TITLE = (17, True, 25)
    GLANCE = (19, True, 24)
    LARGE_BOLD = (16, True, 20)
    LARGE = (16, False, 20)
    HEADING = (12, True, 15)
    LABEL = (12, False, 14)
    SMALL = (11, False, 13)
    TINY = (9, False, 11)

    def __init__(self, size: int, bold: bool, height: int) -> None:
        self.size, self.bold, self.height = size, bold, height
        self.baseline = height / 2 + 0.36 * size


class Block(NamedTuple):
    """Wrapped text. The lines, joined, are the whole text."""

    lines: tuple[str, ...]
    style: Style
    width: float

    @property
    def height(self) -> float:
        return len(self.lines) * self.style.height


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", _SPACES.sub(" ", text))


def in_reading_order(line: str, style: Style) -> str:
    """A test runs left to right whatever its script, or "1 < x ≤ 2" would be shuffled."""
    if style is Style.LABEL and _RIGHT_TO_LEFT.search(line):
        return _BEFORE_SYNTAX.sub("\u200e", line)
    return line


def _glued(text: str, name: str) -> str:
    """With no-break spaces where a line must not end."""
    text = _UNBROKEN.sub("\xa0", text).replace(name, name.replace(" ", "\xa0"))
    return _INSIDE_LEVELS.sub("\xa0", text) if name else text


class Fonts:
    """Measures and wraps text. Use each from a single thread."""

    def __init__(self, family: str = "") -> None:
        """In the system's font, unless a `family` is named."""
        self.fonts = {style: plain_font(style.size, style.bold) for style in Style}
        for font in self.fonts.values() if family else ():
            font.setFamily(family)
        self.family = QFontInfo(self.fonts[Style.LABEL]).family()
        self._metrics = {style: QFontMetricsF(font) for style, font in self.fonts.items()}
        # Not lru_cache: its cycle would leave these fonts to be freed on another thread.
        self._widths: dict[tuple[str, Style], float] = {}
        self._blocks: dict[tuple[str, Style, float, str], Block] = {}

    def width(self, text: str, style: Style) -> float:
        if (width := self._widths.get((text, style))) is None:
            if len(self._widths) > _MOST_REMEMBERED:
                self._widths.clear()
                self._blocks.clear()
            width = self._widths[text, style] = self._metrics[style].horizontalAdvance(text)
        return width

    def elided(self, text: str, style: Style, width: float, in_middle: bool = False) -> str:
        text, mode = printable(text), Qt.TextElideMode
        if self.width(text, style) <= width:
            return text
        cut = mode.ElideMiddle if in_middle else mode.ElideRight
        return self._metrics[style].elidedText(text, cut, width)

    def balanced(self, text: str, style: Style, usual: float, name: str = "") -> Block:
        """Text wrapped to about `usual` width, or wider to avoid many lines or a broken name."""
        text, name = printable(text), printable(name)
        if (whole := self.width(text, style)) <= usual:
            return Block((text,), style, whole)
        name = name if self.width(name, style) < _WIDEST_NAME else ""
        longest = max(self.width(word, style) for word in _glued(text, name).split(" ")) + 2
        limit = max(usual, min(longest, _WIDEST_NAME + 20), min(whole / 2.5, 210), 7 * whole**0.5)
        return self.wrapped(text, style, limit, name)

    def wrapped(self, text: str, style: Style, limit: float, name: str = "") -> Block:
        """Given a column's `name`, the text is a test, whose names each stay on one line."""
        text = printable(text)
        if (whole := self.width(text, style)) <= limit:
            return Block((text,), style, whole)
        if (key := (text, style, limit, name)) not in self._blocks:
            plain = text.replace(_BREAK, "").replace(_JOIN, "")
            marked = " ".join(
                _INSIDE_WORDS.sub(_JOIN, word)
                if self.width(word, style) <= limit
                else word.replace("_", f"_{_BREAK}").replace("\xa0", " ")
                for word in _glued(plain, name).split(" ")
            )
            lines = self._lines(plain, marked, style, limit)
            # A short set of levels reads best on one line, if that costs no extra line.
            found = _SET.search(marked)
            if found and self.width(found[0], style) < limit:
                glued = marked.replace(found[0], found[0].replace(" ", "\xa0"))
                lines = min(self._lines(plain, glued, style, limit), lines, key=len)
            width = max(self.width(line.rstrip(), style) for line in lines)
            self._blocks[key] = Block(lines, style, width)
        return self._blocks[key]

    def _lines(self, plain: str, marked: str, style: Style, limit: float) -> tuple[str, ...]:
        """`plain`, cut where Qt breaks `marked`."""
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout = QTextLayout(marked, self.fonts[style])
        layout.setTextOption(option)
        layout.beginLayout()
        units, lines, taken = marked.encode("utf-16-le"), [], 0
        while (line := layout.createLine()).isValid():
            line.setLineWidth(limit)
            part = units[2 * line.textStart() : 2 * (line.textStart() + line.textLength())]
            length = len(part.decode("utf-16-le").replace(_BREAK, "").replace(_JOIN, ""))
            lines.append(plain[taken : taken + length])
            taken += length
        layout.endLayout()
        return tuple(lines)


def plain_font(size: int, bold: bool = False) -> QFont:
    font = QFont()
    font.setPixelSize(size)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    # Unhinted text has the same width at every zoom and on every device.
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return font
