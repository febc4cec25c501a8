# The PyInstaller recipe for every platform. installer/build.py runs it, after making the icons
# and compiling the kernels.
import sys
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

ROOT = Path(SPECPATH).parent
sys.path.insert(0, str(ROOT))

from engine import __version__
from installer import contents
from installer.notices import notices
from installer.windows import libraries

ICONS = ROOT / "build" / "icons"

found = Analysis(
    [str(ROOT / "main.py")],
    pathex=[str(ROOT)],
    hiddenimports=[
        *contents.modules_imported_by_name(ROOT),
        *collect_submodules("sqlglot.dialects"),
    ],
    datas=[
        *((str(ROOT / name), name) for name in ("resources", "docs")),
        (str(Path(DISTPATH) / "kernels"), "engine/trees/kernels/compiled"),
        *collect_data_files("pptx", includes=["templates/*"]),
    ],
    excludes=contents.UNUSED_MODULES,
    # The folder of compiled kernels is named by the text of these.
    module_collection_mode={"engine.trees.kernels": "pyz+py", "numba._version": "pyz+py"},
)
binaries, datas = contents.trimmed(found.binaries, found.datas)
notices_file = Path(workpath) / "THIRD-PARTY-NOTICES.txt"
sources = [Path(source) for _, source, _ in (*found.pure, *binaries, *datas) if source]
notices_file.write_text(notices(sources), encoding="utf-8")
datas.append((notices_file.name, str(notices_file), "DATA"))

archive = PYZ(found.pure)


def program(name, **options):
    return EXE(archive, found.scripts, exclude_binaries=True, name=name, upx=False, **options)


if sys.platform == "win32":
    # A Windows program has a console always or never, so batch commands get one of their own.
    icon = str(ICONS / "treewright.ico")
    programs = [
        program("treewright", console=False, icon=icon),
        program("treewright-batch", icon=icon),
    ]
elif sys.platform == "darwin":
    programs = [program("treewright", console=False)]
else:
    programs = [program("treewright")]

folder = COLLECT(*programs, binaries, datas, name="treewright", upx=False)

if sys.platform == "win32":
    faults = libraries.faults(Path(folder.name), lambda path: dict(get_imports(str(path))))
    if faults:
        raise SystemExit("\n".join(faults))

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Treewright.app",
        icon=str(ICONS / "treewright.icns"),
        bundle_identifier="treewright",
        version=__version__,
        info_plist={
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "Treewright project",
                    "CFBundleTypeExtensions": ["treewright"],
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                }
            ],
        },
    )
