import os
import stat
import sys
from pathlib import Path

import pytest

from engine import files
from engine.errors import UserError
from engine.files import open_to_read, portable_stem, replacing
from resources import FOLDER

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks open files")


@pytest.fixture
def as_windows(monkeypatch):
    monkeypatch.setattr(files, "_WINDOWS", True)


@pytest.fixture
def old(tmp_path):
    """A file that must end as it began, alone in its folder."""
    path = tmp_path / "scored.csv"
    path.write_bytes(b"old")
    yield path
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def write(path):
    with replacing(path) as draft:
        draft.write_bytes(b"new")


@on_windows
def test_a_file_that_is_open_elsewhere_is_named_as_such(old):
    with (
        old.open("rb"),
        pytest.raises(UserError, match=r"scored\.csv: another program.*has it open"),
    ):
        write(old)


@on_windows
def test_a_file_held_by_another_program_alone_says_so_when_read(old, cli):
    import _winapi

    handle = _winapi.CreateFile(str(old), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    result = cli("inspect", old)
    _winapi.CloseHandle(handle)
    assert result.status == 2
    assert "has it open" in result.err


def test_a_refused_replacement_means_an_open_file_on_windows(old, as_windows, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(UserError, match="has it open"):
        write(old)


def test_a_read_only_file_is_kept_and_leaves_no_draft(old, monkeypatch):
    old.chmod(stat.S_IREAD)
    if os.access(old, os.W_OK):  # The superuser may write anything.
        monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(UserError, match="it is read-only"):
        write(old)


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(UserError, match="it is a folder"):
        write(tmp_path)


@pytest.mark.parametrize("name", ["con.csv", "NUL", "Aux .xlsx", "com1.tar.gz", "lpt².csv"])
def test_the_names_of_devices_are_refused(tmp_path, as_windows, name):
    with pytest.raises(UserError, match="for a device"):
        write(tmp_path / name)
    with pytest.raises(OSError, match="for a device"):
        open_to_read(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["12:30.csv", "why?.csv", "x<3.csv", 'the "best".csv'])
def test_forbidden_characters_are_named(tmp_path, as_windows, name):
    with pytest.raises(UserError, match="Windows does not allow"):
        write(tmp_path / name)


@pytest.mark.parametrize("name", ["control.csv", "falcon.csv", "com10.csv", "null.csv", "é ≤.csv"])
def test_names_that_only_look_like_them_are_written(tmp_path, as_windows, name):
    write(tmp_path / name)
    assert (tmp_path / name).read_bytes() == b"new"


def test_every_command_refuses_a_device_in_one_line(tmp_path, as_windows, cli):
    iris, project = FOLDER / "samples" / "iris.csv", tmp_path / "iris.treewright"
    fit = ("fit", iris, "--target", "Species", "-o")
    assert cli(*fit, project).status == 0
    for arguments in (
        (*fit, tmp_path / "con.treewright"),
        ("predict", project, iris, "-o", tmp_path / "con.csv"),
        ("export", project, "-o", tmp_path / "con.sql"),
        ("inspect", tmp_path / "con.csv"),
    ):
        result = cli(*arguments)
        assert (result.status, "for a device" in result.err) == (2, True), result.err


def test_proposed_names_suit_every_system():
    assert portable_stem("Paid? yes/no") == "Paid- yes-no"
    assert portable_stem("aux") == "_aux"
    assert portable_stem("Région ≤ 3") == "Région ≤ 3"
