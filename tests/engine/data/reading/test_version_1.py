"""A full tree that 0.1.0 grew on text which is now read differently, and the leaves it gave."""

from engine.data.reading.matching import read_like
from engine.progress import Progress
from engine.project.file import load_project
from tests.reading_helpers import contents


def test_its_file_is_scored_as_it_was_then(data):
    folder = data / "text-saved-by-0.1.0"
    project, _ = load_project(folder / "tree.treewright", Progress())
    table = project.table
    assert table["rate"].values.max() == 44
    again = read_like(folder / "train.csv", table.specs, range(7), training=table).table
    assert contents(again) == contents(table)
    leaves = [int(leaf) for leaf in (folder / "leaves.txt").read_text().split()]
    assert project.model.predict(again).leaves.tolist() == leaves
