import sys
import sysconfig

import pytest

from installer import contents, notices
from installer.windows import libraries, packing


@pytest.mark.parametrize("name", ["LICENSE.txt", "LICENSE_PYTHON.txt", "LICENSE"])
def test_the_licence_of_python_is_found_under_each_of_its_names(tmp_path, monkeypatch, name):
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(tmp_path / "Lib"))
    with pytest.raises(SystemExit, match="licence is in neither"):
        notices.python_licence()
    (tmp_path / name).write_text("PSF")
    assert notices.python_licence() == "PSF"


def test_parts_of_windows_stay_out_of_the_bundle():
    names = ["ucrtbase.dll", "icuuc.dll", "icudt78.dll", "MSCMS.dll", "bcryptprimitives.dll"]
    kept = ["MSVCP140.dll", "PySide6/Qt6Core.dll"]
    binaries, _ = contents.trimmed([(name, name, "BINARY") for name in names + kept], [])
    assert [name for name, *_ in binaries] == kept


def test_libraries_of_wine_and_missing_ones_fail_the_build(tmp_path):
    needs = {
        "Qt6Core.dll": ["KERNEL32.dll", "icuuc.dll", "MSVCP140.dll"],
        "a.pyd": ["vcomp140.dll"],
    }
    for name in (*needs, "mscms.dll"):
        (tmp_path / name).write_bytes(b"MZ")
    (tmp_path / "msvcp140.dll").write_bytes(b"MZ".ljust(64) + b"Wine builtin DLL")
    faults = libraries.faults(tmp_path, lambda path: needs.get(path.name, ()))
    assert sorted(" ".join(fault.split()[:3]) for fault in faults) == [
        "a.pyd needs vcomp140.dll,",
        "mscms.dll belongs to",
        "msvcp140.dll belongs to",
    ]


def test_the_uninstaller_names_each_file_before_its_folder(tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    (tmp_path / "a" / "b" / "$é.txt").touch()
    assert packing.removal(tmp_path).splitlines() == [
        'Delete "$INSTDIR\\a\\b\\$$é.txt"',
        'RMDir "$INSTDIR\\a\\b"',
        'RMDir "$INSTDIR\\a"',
    ]
