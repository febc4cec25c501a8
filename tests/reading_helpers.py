"""Shared by the tests of the file readers."""

from engine.data.core.formatting import value_text
from engine.data.core.options import ReadOptions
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
