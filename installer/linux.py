"""Packs the bundle as a tarball and as a Debian package."""

import os
import platform
import shutil
import subprocess
from pathlib import Path
from string import Template

from engine import __version__
from installer.contents import installed_size

_FILES = Path(__file__).parent / "debian"


def pack(bundle: Path, icon: Path, folder: Path) -> list[Path]:
    _strip_symbols(bundle)
    _add_desktop_files(bundle, icon)
    return [_tarball(bundle, folder), _deb(bundle, folder)]


def _strip_symbols(bundle: Path) -> None:
    """Only where it pays: stripping breaks libraries that a wheel's build has patched."""
    patterns = (
        *("libpython*", "libllvmlite.so", "lib-dynload/*.so"),
        *("libarrow*", "libparquet*", "pyreadstat/*.so"),
    )
    files = [path for each in patterns for path in bundle.rglob(each) if not path.is_symlink()]
    subprocess.run(["strip", "--strip-unneeded", *files], check=True)


def _add_desktop_files(bundle: Path, icon: Path) -> None:
    for source, folder in (
        (_FILES / "treewright.desktop", "share/applications"),
        (_FILES / "treewright.xml", "share/mime/packages"),
        (icon, "share/icons/hicolor/scalable/apps"),
        (_FILES / "add-to-menu.sh", "."),
    ):
        (bundle / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(source, bundle / folder)


def _tarball(bundle: Path, folder: Path) -> Path:
    packed = folder / f"treewright-{__version__}-linux-{platform.machine()}.tar.gz"
    owner = ["--owner=0", "--group=0", "--mode=a+rX,go-w"]
    subprocess.run(["tar", "-czf", packed, *owner, "-C", bundle.parent, bundle.name], check=True)
    return packed


def _deb(bundle: Path, folder: Path) -> Path:
    staging = bundle.with_name("deb")
    shutil.rmtree(staging, ignore_errors=True)
    program = staging / "opt" / "treewright"
    shutil.copytree(bundle, program, symlinks=True, copy_function=os.link)
    (program / "add-to-menu.sh").unlink()
    for name in ("DEBIAN", "usr/bin"):
        (staging / name).mkdir(parents=True)
    (program / "share").rename(staging / "usr" / "share")
    (staging / "usr/bin/treewright").symlink_to("/opt/treewright/treewright")
    documents = staging / "usr/share/doc/treewright"
    documents.mkdir(parents=True)
    shutil.copy(program / "_internal" / "THIRD-PARTY-NOTICES.txt", documents / "copyright")
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    control = Template((_FILES / "control").read_text(encoding="utf-8")).substitute(
        version=__version__,
        architecture=architecture,
        kilobytes=installed_size(staging) // 1024,
        libc=platform.libc_ver()[1],
    )
    (staging / "DEBIAN" / "control").write_text(control, encoding="utf-8")
    subprocess.run(["chmod", "-R", "a+rX,go-w", staging], check=True)
    packed = folder / f"treewright_{__version__}_{architecture}.deb"
    options = ["--root-owner-group", "-Zzstd", "-z9"]
    subprocess.run(["dpkg-deb", *options, "--build", staging, packed], check=True)
    return packed
