"""The licences of everything in the bundle that others wrote."""

import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from installer.contents import is_system_library

_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice)(?!.*\.pyc?$)", re.IGNORECASE)
_KEPT_HERE = Path(__file__).parent / "licences"


def notices(sources: Iterable[Path]) -> str:
    """`sources` are the files that went into the bundle."""
    bundled = set(sources)
    sections = [
        ("Treewright includes the following software", _read(_KEPT_HERE / "summary.txt")),
        *((path.stem, _read(path)) for path in sorted(_KEPT_HERE.glob("*-*.txt"))),
        (f"Python {sys.version.split()[0]}", _python_licence()),
        *sorted(_packages(bundled)),
        *sorted(set(_system_libraries(bundled))),
    ]
    rule = "=" * 80
    return "\n".join(f"{rule}\n{title}\n{rule}\n\n{text.strip()}\n" for title, text in sections)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _python_licence() -> str:
    folder = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    return _read(Path(folder) / "LICENSE.txt")


def _packages(bundled: set[Path]) -> Iterator[tuple[str, str]]:
    for package in metadata.distributions():
        files = [Path(str(file.locate())) for file in package.files or ()]
        # PyInstaller's loader is part of the program file.
        if package.name != "pyinstaller" and bundled.isdisjoint(files):
            continue
        facts = package.metadata.json
        named = str(facts.get("license_expression") or facts.get("license") or "")
        texts = dict.fromkeys(_read(file) for file in files if _LICENCE_FILE.match(file.name))
        yield f"{package.name} {package.version}", "\n\n".join([named, *texts])


def _system_libraries(bundled: set[Path]) -> Iterator[tuple[str, str]]:
    for library in filter(is_system_library, bundled):
        owner = subprocess.check_output(["dpkg-query", "--search", library.name], text=True)
        package = owner.partition(":")[0]
        yield package, _read(Path("/usr/share/doc") / package / "copyright")
