"""What goes into the bundle beyond PyInstaller's own findings, and what stays out."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from installer.windows.libraries import is_part_of_windows

# PyInstaller's record of a file: its name in the bundle, its source and its kind.
Entry = tuple[str, str, str]

# fmt: off
UNUSED_MODULES = [
    # Development tools, and packages that libraries use only if they happen to be there.
    "_pytest", "pytest", "hypothesis", "mypy", "setuptools", "pkg_resources", "pygments", "rich",
    "duckdb", "jpype", "lightgbm", "openpyxl", "sklearnex", "daal4py", "onedal", "matplotlib",
    # An optional extra, which needs Java.
    "pyspark", "py4j",
    # Readline is under the GPL.
    "readline", "tkinter", "curses", "sqlite3",
    # The program never uses the network. Python's ssl stays, because pyarrow imports it.
    "PySide6.QtNetwork",
    "pyarrow.flight", "pyarrow._flight", "pyarrow._s3fs", "pyarrow._gcsfs", "pyarrow._azurefs",
    "pyarrow._hdfs", "pyarrow.substrait", "pyarrow._substrait", "pyarrow.tests",
    "PySide6.QtQml", "PySide6.QtQuick", "PySide6.QtUiTools", "PySide6.QtDBus",
    "pyqtgraph.examples", "pyqtgraph.opengl",
    # Slides need little of these two, which come with python-pptx.
    "PIL._avif", "PIL._imagingcms", "PIL._imagingft", "PIL._imagingtk", "PIL._webp",
    "lxml.html", "lxml.isoschematron", "lxml.objectify",
    # Kernels run on the program's own threads.
    "numba.np.ufunc.tbbpool", "numba.np.ufunc.omppool",
]
# fmt: on

_UNUSED_FILES = re.compile(
    r"""
      __pycache__ | /tests/ | \.(h|hpp|cc|pxd|pxi|pyx|tp|a|lib)$
    | ^pyarrow/(include|includes|src)/ | arrow_(python_flight|flight|s3|gcs|azure)
    | ^sklearn/datasets/(data|descr|images)/ | ^statsmodels/datasets/
    | ^PySide6/(Qt/)?translations/ | opengl32sw | ^qtawesome/fonts/(?!materialdesignicons6)
    | plugins/(egldeviceintegrations|generic|networkinformation|tls)/
    | plugins/platforms/(lib)?q(direct2d|eglfs|linuxfb|minimal|vkkhrdisplay|vnc)
    | plugins/imageformats/(lib)?q(gif|icns|pdf|tga|tiff|wbmp|webp)
    | virtualkeyboard | Qt6?(EglF[Ss]|Network|Pdf|Qml|Quick|VirtualKeyboard)
    """,
    re.VERBOSE,
)
# A Linux desktop's own libraries must match its drivers, fonts and themes, so they stay out.
# These few are Python's, or are missing from many desktops.
_SYSTEM_LIBRARIES = re.compile(
    r"lib(python|bz2|crypto|ffi|lzma|ssl|xcb-(cursor|icccm|image|keysyms|render-util|util)\.)"
)


def modules_imported_by_name(root: Path) -> list[str]:
    """Panels, commands and model families are imported on first use, unseen by PyInstaller."""
    sources = (path for package in ("engine", "gui") for path in (root / package).rglob("*.py"))
    own = (".".join(path.relative_to(root).with_suffix("").parts) for path in sources)
    return sorted(name.removesuffix(".__init__") for name in own)


def is_system_library(source: PurePath) -> bool:
    return (
        source.as_posix().startswith(("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"))
        and source.name.startswith("lib")
        and "site-packages" not in source.parts
    )


def trimmed(binaries: Iterable[Entry], datas: Iterable[Entry]) -> tuple[list[Entry], list[Entry]]:
    return list(filter(_is_needed, binaries)), list(filter(_is_needed, datas))


def _is_needed(entry: Entry) -> bool:
    name, source = PurePath(entry[0]), PurePath(entry[1])
    if is_system_library(source):
        return bool(_SYSTEM_LIBRARIES.match(name.name))
    return not (is_part_of_windows(name.name) or _UNUSED_FILES.search(name.as_posix()))


def installed_size(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*"))
