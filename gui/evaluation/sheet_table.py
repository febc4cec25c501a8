"""Putting a sheet of figures in a result table."""

from engine.evaluation.tabulating import Sheet
from gui.widgets.tables import ResultColumn, ResultTable


def show_sheet(table: ResultTable, sheet: Sheet, bold: int | None = None) -> None:
    names = ResultColumn(sheet.corner, sheet.names, order=range(len(sheet.names)))
    figures = (ResultColumn(each.title, each.values, each.text, each.tip) for each in sheet.columns)
    table.show_columns([names, *figures], footer=sheet.footer, bold=() if bold is None else [bold])
