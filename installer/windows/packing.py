"""Packs the bundle as an installer, with NSIS."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path, PureWindowsPath

_SCRIPT = Path(__file__).with_name("treewright.nsi")


def makensis() -> str:
    # NSIS's own installer does not add it to the path.
    usual = Path(os.environ.get("PROGRAMFILES(X86)", "")) / "NSIS"
    if found := shutil.which("makensis") or shutil.which("makensis", path=usual):
        return found
    raise SystemExit("Install NSIS 3 first: see docs/installing.md.")


def removal(bundle: Path) -> str:
    """Instructions that delete the bundle's files by name, and then its folders if empty."""
    lines = []
    for path in sorted(bundle.rglob("*"), reverse=True):
        name = str(PureWindowsPath(path.relative_to(bundle))).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)


def pack(bundle: Path, icon: Path, version: str, folder: Path, quick: bool = False) -> Path:
    setup = folder / f"treewright-{version}-setup.exe"
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch) / "removal.nsh"
        listing.write_text(removal(bundle), encoding="utf-8-sig")
        names = {
            "VERSION": version,
            "FILES": bundle / "*",
            "REMOVAL": listing,
            "ICON": icon,
            "SETUP": setup,
            "COMPRESSOR": "zlib" if quick else "/SOLID lzma",
        }
        defined = [f"-D{name}={value}" for name, value in names.items()]
        subprocess.run([makensis(), "-V2", "-WX", *defined, _SCRIPT], check=True)
    return setup
