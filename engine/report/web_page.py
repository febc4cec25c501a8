"""A report as one HTML file that loads nothing and runs nothing."""

import jinja2

from engine.report.blocks import Report
from resources import FOLDER


def report_html(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template("report.html").render(report=report)
