"""An analysis as HTML or as an Excel workbook."""

from html import escape
from math import isfinite
from pathlib import Path

from engine.errors import UserError
from engine.files import replacing
from engine.regression_analysis import tables
from engine.regression_analysis.results import Analysis
from engine.regression_analysis.tables import Field, Sheet
from engine.report.forest_plot_svg import forest_drawings

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1d232b; max-width: 62em; margin: 2em auto;
  padding: 0 1em }
svg { display: block; max-width: 100%; height: auto }
h1 { font-size: 1.5em } h3 { margin: 1.8em 0 .4em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th { color: #5d6875; font-weight: 500; border-bottom: 1px solid #a5adb8 }
th, td { padding: 3px 10px; text-align: left } td { border-bottom: 1px solid #eceef1 }
"""


def write_analysis(path: Path, analysis: Analysis) -> None:
    if path.suffix.lower() not in (".xlsx", ".html"):
        raise UserError(f"Cannot write {path.name}: a regression is saved as .xlsx or .html.")
    with replacing(path) as draft:
        if path.suffix.lower() == ".xlsx":
            draft.write_bytes(_workbook(analysis))
        else:
            title = escape(analysis.title)
            draft.write_text(
                f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}'
                f"</title><style>{_STYLE}</style></head>\n<body><h1>{title}</h1>\n"
                f"{html_fragment(analysis, titled=False)}\n</body></html>\n",
                encoding="utf-8",
            )


def _workbook(analysis: Analysis) -> bytes:
    from io import BytesIO

    import xlsxwriter

    words = [analysis.title, analysis.rows_text, *tables.sentences(analysis)]
    words += [tables.SELECTION_PROVISO] if analysis.steps else []
    for heading, lines in tables.equations(analysis).items():
        words += [f"{heading}:", *lines]
    memory = BytesIO()
    with xlsxwriter.Workbook(memory, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True, "bottom": 1})
        for table in (
            *tables.all_sheets(analysis, True),
            Sheet("In words", [Field("In words", words)]),
        ):
            page = book.add_worksheet(table.title)
            page.freeze_panes(1, 0)
            for column, field in enumerate(table.fields):
                page.write_string(0, column, field.title, bold)
                for row, value in enumerate(field.values, 1):
                    if isinstance(value, str):
                        page.write_string(row, column, value[:32_767])
                    elif isfinite(value):
                        page.write_number(row, column, value)
            page.autofit()
    return memory.getvalue()


def html_fragment(analysis: Analysis, titled: bool = True) -> str:
    """Headings, tables and the forest plot, with all text escaped and no style sheet needed."""
    parts = [f"<p><b>{escape(analysis.title)}</b></p>"] if titled else []
    parts.append(f"<p>{escape(analysis.rows_text)}</p>")
    parts += [
        f"<p><b>{escape(each.title)}.</b> {escape(each.text)}</p>" for each in analysis.concerns
    ]
    if drawings := forest_drawings(analysis):
        parts += ["<h3>Effects</h3>", *drawings]
    items = "".join(f"<li>{escape(each)}</li>" for each in tables.sentences(analysis))
    parts.append(f"<h3>In words</h3><ul>{items}</ul>" if items else "")
    for table in tables.all_sheets(analysis, False):
        parts += [f"<h3>{table.title}</h3>", _table(table)]
    parts.append(f"<p>{tables.SELECTION_PROVISO}</p>" if analysis.steps else "")
    for heading, lines in tables.equations(analysis).items():
        parts += [f"<h3>{heading}</h3>", *(f"<p>{escape(line)}</p>" for line in lines)]
    return "\n".join(filter(None, parts))


def _cell(text: str, tag: str = "td", right: bool = False) -> str:
    style = "text-align:right;white-space:nowrap" if right else "text-align:left"
    return f'<{tag} style="{style}">{escape(text)}</{tag}>'


def _table(table: Sheet) -> str:
    numeric = [not isinstance(field.values[0], str) for field in table.fields]

    def row(texts: list[str], tag: str) -> str:
        cells = (_cell(text, tag, right) for text, right in zip(texts, numeric, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    head = row(table.header, "th")
    body = "\n".join(row(texts, "td") for texts in table.shown())
    return f"<table><thead>{head}</thead><tbody>\n{body}\n</tbody></table>"
