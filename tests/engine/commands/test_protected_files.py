import pytest

from engine.data.core.options import GUESS_ALL
from engine.evaluation.choice import LATER_FILE_KEY, TEST_FILE_KEY, SavedTestFile
from engine.progress import Progress
from engine.project.file import save_project
from tests.policies import banded


@pytest.mark.parametrize("key", [TEST_FILE_KEY, LATER_FILE_KEY])
def test_no_export_overwrites_a_file_that_the_project_remembers(cli, tmp_path, key):
    remembered, path = tmp_path / "june.csv", tmp_path / "loans.treewright"
    remembered.write_text("score\n1\n")
    save_project(path, banded(), {key: SavedTestFile.entry(remembered, GUESS_ALL)}, Progress())
    done = cli("export", path, "-o", remembered)
    assert done.status == 2 and "would overwrite" in done.err
    assert remembered.read_text() == "score\n1\n"
