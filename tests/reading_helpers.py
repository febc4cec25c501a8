"""Shared by the tests of the file readers."""

import openpyxl

from engine.data.core.formatting import value_text
from engine.data.core.options import ReadOptions
from engine.data.reading.matching import read_like
from engine.data.reading.read import read_table


def written(folder, content, name="table.csv", encoding="utf-8"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def read(folder, content, name="table.csv", **options):
    return read_table(written(folder, content, name), ReadOptions(**options))


def cells(column):
    return [value_text(column.spec, value) for value in column.values]


def contents(table):
    return [(column.name, column.kind.value, cells(column)) for column in table.columns]


def one_column(folder, texts, **options):
    """The texts as the column "x" of a semicolon file, and that file's notes."""
    table = read(folder, "x;y\n" + "".join(f"{text};k\n" for text in texts), **options)
    return table["x"], " ".join(table.notes)


def workbook(folder, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(list(row))
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"


def scored(folder, table, text):
    """The text as a file to be scored by a model that needs all of the table's columns."""
    path = written(folder, text, "new.csv")
    return read_like(path, table.specs, range(len(table.specs)), training=table).table
