"""Builds the bundle and this platform's packages into dist/.

Run it as `uv run --group installer python -m installer.build`.
"""

import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from engine import __version__
from installer import kernels, linux

ROOT = Path(__file__).parents[1]
BUILD, DIST = ROOT / "build", ROOT / "dist"
ICON = ROOT / "resources" / "icons" / "treewright.svg"


def draw_icons() -> None:
    (BUILD / "icons").mkdir(parents=True, exist_ok=True)
    for suffix, side in ((".ico", 256), (".icns", 1024)):
        reader = QImageReader(str(ICON))
        reader.setScaledSize(QSize(side, side))
        if not reader.read().save(str(BUILD / "icons" / f"treewright{suffix}")):
            raise SystemExit(f"The {suffix} icon could not be written.")


def freeze() -> None:
    kernels.compile_into(BUILD / "kernels", kernels.every_processor())
    spec = ROOT / "installer" / "treewright.spec"
    folders = ["--workpath", str(BUILD), "--distpath", str(DIST)]
    subprocess.run([sys.executable, "-m", "PyInstaller", "-y", *folders, spec], check=True)


def pack_for_windows() -> list[Path]:
    script = ROOT / "installer" / "windows" / "treewright.iss"
    subprocess.run(["iscc", f"/DVersion={__version__}", script], check=True)
    return [DIST / f"treewright-{__version__}-setup.exe"]


def pack_for_macos() -> list[Path]:
    image = DIST / f"treewright-{__version__}.dmg"
    source = ["-volname", "Treewright", "-srcfolder", str(DIST / "Treewright.app")]
    subprocess.run(["hdiutil", "create", "-ov", "-format", "UDZO", *source, image], check=True)
    return [image]


def pack_for_linux() -> list[Path]:
    return linux.pack(DIST / "treewright", ICON, BUILD / "deb")


def main() -> None:
    pack = {"win32": pack_for_windows, "darwin": pack_for_macos, "linux": pack_for_linux}
    draw_icons()
    freeze()
    for package in pack[sys.platform]():
        print(f"{package.relative_to(ROOT)}: {package.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
