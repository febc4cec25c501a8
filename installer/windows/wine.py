"""A Windows Python with the project's Windows wheels, under Wine.

`python -m installer.windows.wine ARGUMENTS` runs it, making it first if need be.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = Path(os.environ.get("TREEWRIGHT_WINE") or ROOT / "build" / "wine").resolve()
_PYTHON, _ICU = FOLDER / "python", FOLDER / "icu"
_PACKAGES = _PYTHON / "Lib" / "site-packages"
_PYTHON_VERSION = "3.11"
_COMPILER = "x86_64-w64-mingw32-gcc"


class Wine:
    """One make-believe Windows 10, with its own drive C and registry."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.drive = folder / "drive_c"
        self.system = self.drive / "windows" / "system32"
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("PYTHON")},
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(folder),
            "WINEDEBUG": "-all",
            # No offers to download, no entries in the Linux menu, and no debugger on a crash.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;"
            "ucrtbase=n,b;mscms=n",
        }

    def start(self, *command: str | Path) -> subprocess.Popen[bytes]:
        """The output is a pipe, since Wine gives Python no usable handle for anything else."""
        return subprocess.Popen(
            ["wine", *command],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def keep_running(self) -> None:
        """Until `stop`. Otherwise each command starts Wine's services, which then hold its pipe."""
        self._silently("wineserver", "--wait")
        self._silently("wineserver", "--persistent")
        self._silently("wine", "wineboot")

    def _silently(self, *command: str) -> None:
        nowhere = subprocess.DEVNULL
        subprocess.run(command, env=self.environment, stdout=nowhere, stderr=nowhere, check=True)

    def stop(self) -> None:
        """Ends the programs in this Wine, and in no other."""
        subprocess.run(["wineserver", "--kill"], env=self.environment, check=False)

    def create(self) -> None:
        """With stand-ins for the parts of Windows 10 that Wine 8 lacks. They are never shipped."""
        self._silently("wine", "wineboot", "--init")
        self._silently("wine", "winecfg", "-v", "win10")
        # Wine links Documents and the like to the real ones.
        for link in filter(Path.is_symlink, self.drive.glob("users/*/*")):
            link.unlink()
            link.mkdir()
        for font in Path("/usr/share/fonts").rglob("DejaVuSans*.ttf"):
            shutil.copy(font, self.drive / "windows" / "Fonts")
        for library in (_PYTHON / "ucrtbase.dll", *_ICU.glob("Library/bin/icu[ud][ct][0-9]*.dll")):
            (self.system / library.name).unlink(missing_ok=True)
            shutil.copy(library, self.system)
        forwards = self.folder / "icuuc.def"
        forwards.write_text(_icu_forwards(), encoding="ascii")
        for source in (Path(__file__).parent / "stand_ins").glob("*.c"):
            library = self.system / f"{source.stem}.dll"
            library.unlink(missing_ok=True)
            exports = [forwards] if source.stem == forwards.stem else []
            subprocess.run([_COMPILER, "-shared", "-o", library, source, *exports], check=True)


def _icu_forwards() -> str:
    library = next(_ICU.glob("Library/bin/icuuc[0-9]*.dll")).stem
    version = library.removeprefix("icuuc")
    used = re.findall(rb"ucnv_\w+", (_PACKAGES / "PySide6" / "Qt6Core.dll").read_bytes())
    names = sorted({name.decode() for name in used})
    return "EXPORTS\n" + "".join(f"{name} = {library}.{name}_{version}\n" for name in names)


def require(*programs: str) -> None:
    if missing := [name for name in programs if not shutil.which(name)]:
        raise SystemExit(f"Install {', '.join(missing)} first: see docs/installing.md.")


def install_python() -> None:
    """Quick once it is there, when it only follows changes to uv.lock."""
    require("wine", "micromamba", "uv", _COMPILER)
    for folder, package in ((_PYTHON, f"python={_PYTHON_VERSION}"), (_ICU, "icu")):
        if not any(folder.glob("conda-meta/*.json")):
            source = ["--platform", "win-64", "--override-channels", "-c", "conda-forge"]
            subprocess.run(
                ["micromamba", "create", "-qy", "-p", folder, *source, package], check=True
            )
            # pip lands in lib, which Wine could not tell from Lib.
            shutil.rmtree(folder / "lib", ignore_errors=True)
    export = ["uv", "export", "-q", "--frozen", "--no-emit-project", "--group", "installer"]
    locked = subprocess.check_output(export, cwd=ROOT)
    system = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", _PYTHON_VERSION]
    install = ["uv", "pip", "sync", "-q", *system, "--target", str(_PACKAGES), "-"]
    subprocess.run(install, input=locked, check=True)


def run_python(*arguments: str) -> int:
    install_python()
    wine = Wine(FOLDER / "building")
    if not (wine.system / "icuuc.dll").exists():
        wine.create()
    wine.environment["WINEPATH"] = f"Z:{_PYTHON / 'Library' / 'bin'}"
    with wine.start(_PYTHON / "python.exe", *arguments) as running:
        subprocess.run("cat", stdin=running.stdout, check=True)
    return running.returncode


if __name__ == "__main__":
    sys.exit(run_python(*sys.argv[1:]))
