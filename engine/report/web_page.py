"""A report as one HTML file that loads nothing and runs nothing."""

from collections.abc import Callable

import jinja2

from engine.report.blocks import Picture, Report
from resources import FOLDER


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
    return environment.get_template("report.html").render(
        report=report, draw=draw, on_paper=on_paper
    )
