"""The licences of everything in the bundle that others wrote."""

import json
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from installer.contents import is_system_library
from resources.notices import as_text, standing_notices

_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice)(?!.*\.pyc?$)", re.IGNORECASE)


def notices(sources: Iterable[Path]) -> str:
    """`sources` are the files that went into the bundle."""
    bundled = set(sources)
    return as_text(
        [
            *standing_notices(),
            (f"Python {sys.version.split()[0]}", python_licence()),
            *sorted(_packages(bundled), key=lambda notice: notice[0].lower()),
            *sorted(_conda_libraries(bundled)),
            *sorted(set(_system_libraries(bundled))),
        ]
    )


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def python_licence() -> str:
    """Its place and name depend on the system, and on who built this Python."""
    folders = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    for folder in folders:
        for path in sorted(folder.glob("LICENSE*")):
            return _read(path)
    raise SystemExit(f"Python's licence is in neither {folders[0]} nor {folders[1]}.")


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


def _conda_libraries(bundled: set[Path]) -> Iterator[tuple[str, str]]:
    """A Python from conda-forge has OpenSSL and the like as packages of their own."""
    root = Path(sys.base_prefix)
    for record in root.glob("conda-meta/*.json"):
        package = json.loads(_read(record))
        if package["name"] == "python" or bundled.isdisjoint(root / n for n in package["files"]):
            continue
        files = (Path(package["extracted_package_dir"]) / "info" / "licenses").rglob("*")
        texts = [
            _read(file)
            for file in sorted(files)
            if file.is_file() and file.suffix.lower() != ".rtf"
        ]
        if not texts:
            raise SystemExit(f"The licence of {package['name']} is no longer in conda's cache.")
        yield f"{package['name']} {package['version']}", "\n\n".join(texts)
