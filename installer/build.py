"""Builds the bundle, and packs it into dist/.

Run it as `uv run --group installer python -m installer.build`.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from engine import __version__
from installer import kernels, linux
from installer.contents import installed_size
from installer.windows import packing, wine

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


def freeze(folder: Path) -> None:
    """Make the bundle `folder`/treewright, for the system that this runs on."""
    draw_icons()
    kernels.compile_into(folder / "kernels", kernels.every_processor())
    spec = ROOT / "installer" / "treewright.spec"
    folders = ["--workpath", str(folder / "work"), "--distpath", str(folder)]
    options = ["-y", "--log-level=WARN", *folders]
    subprocess.run([sys.executable, "-m", "PyInstaller", *options, spec], check=True)


def pack_for_macos(application: Path) -> Path:
    image = DIST / f"treewright-{__version__}.dmg"
    source = ["-volname", "Treewright", "-srcfolder", str(application)]
    subprocess.run(["hdiutil", "create", "-ov", "-format", "UDZO", *source, image], check=True)
    return image


def pack(system: str, bundle: Path, quick: bool) -> list[Path]:
    DIST.mkdir(exist_ok=True)
    if system == "win32":
        return [packing.pack(bundle, BUILD / "icons" / "treewright.ico", __version__, DIST, quick)]
    if system == "darwin":
        return [pack_for_macos(bundle.with_name("Treewright.app"))]
    return linux.pack(bundle, ICON, DIST)


def main() -> None:
    parser = argparse.ArgumentParser(description="Build this system's packages into dist/.")
    parser.add_argument("--windows", action="store_true", help="on Linux, build for Windows")
    parser.add_argument("--quick", action="store_true", help="compress the Windows installer less")
    parser.add_argument("--bundle-only", action="store_true", help="do not pack the bundle")
    options = parser.parse_args()
    system = "win32" if options.windows else sys.platform
    if system == "win32" and not options.bundle_only:
        packing.makensis()  # Its absence should show before the slow part.
    if system == sys.platform:
        freeze(BUILD / system)
    elif wine.run_python("-m", "installer.build", "--bundle-only"):
        raise SystemExit("The bundle could not be built under Wine.")
    if not options.bundle_only:
        bundle = BUILD / system / "treewright"
        for package in pack(system, bundle, options.quick):
            print(f"{package.relative_to(ROOT)}: {package.stat().st_size / 1e6:.0f} MB")
        print(f"Installed: {installed_size(bundle) / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
