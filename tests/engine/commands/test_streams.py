import errno
import io
import sys
from types import SimpleNamespace

import pytest

from engine.commands import streams
from main import main


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("âge ≤ 30,地域\n1,a\n2,b\n3,a\n", encoding="utf-8")
    return str(path)


@pytest.mark.parametrize(("more", "status"), [([], 0), (["--json"], 0), ([], 2)])
def test_a_command_runs_without_streams(table, monkeypatch, more, status):
    monkeypatch.setattr(streams, "_joined_console", lambda: False)
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert main(["inspect", table if status == 0 else f"{table}.gone", *more]) == status


def test_piped_output_is_utf8_whatever_the_code_page(table, monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdout", pipe)
    assert main(["inspect", table]) == 0
    printed = pipe.buffer.getvalue().decode()
    assert "âge ≤ 30" in printed
    assert "地域" in printed


def test_a_closed_pipe_on_windows_is_no_error(monkeypatch, tmp_path):
    def closed(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    with (tmp_path / "out").open("w") as output, monkeypatch.context() as patch:
        patch.setattr(
            streams, "sys", SimpleNamespace(platform="win32", stdout=output, stderr=output)
        )
        patch.setattr(sys, "stdout", SimpleNamespace(write=closed, fileno=output.fileno))
        with pytest.raises(SystemExit, match="0"):
            main(["--version"])
