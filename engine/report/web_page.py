"""A report as one HTML file that loads nothing and runs nothing."""

import re
from collections.abc import Callable

import jinja2

from engine.report.blocks import Picture, Report
from engine.results import ResultTable
from resources import FOLDER

_LONG_WORD = re.compile(r"\S{20,}")
_JOINT = re.compile(
    r"(?<=[_:])(?=[^\W\d_])|(?<=\w)(?=[\[(])|(?<=[a-z]\.)(?=\w)|(?<=[a-z]{3})(?=[A-Z])"
)


def _breakable(text: str) -> str:
    """With zero-width spaces between the parts of long names. Qt would break them anywhere."""
    return _LONG_WORD.sub(lambda word: _JOINT.sub("\u200b", word[0]), text)


def _has_long_text(table: ResultTable) -> bool:
    return any(len(cell) > 40 for x in table.columns for cell in x.values if isinstance(cell, str))


def report_html(report: Report, draw: Callable[[Picture], str], on_paper: bool = False) -> str:
    """`draw` gives each picture's markup. On paper, it is the simpler HTML that Qt lays out."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["breakable"] = _breakable if on_paper else str
    environment.tests["wordy"] = _has_long_text
    return environment.get_template("report.html").render(
        report=report, draw=draw, on_paper=on_paper
    )
