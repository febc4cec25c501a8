"""Checks that the bundle holds no library of Wine's, and needs none that Windows lacks."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

# Parts of Windows 10, which must be the user's own. The first row has stand-ins under Wine.
_WINDOWS = re.compile(
    r"""( bcryptprimitives | icu(uc|dt)\d* | mscms | ucrtbase
        | api-ms-win-[\w-]+ | advapi32 | authz | bcrypt | comctl32 | comdlg32 | crypt32 | d2d1
        | d3d(9|11|12) | dbghelp | dwmapi | dwrite | dxgi | gdi32 | imm32 | iphlpapi | kernel32
        | mpr | msvcrt | ncrypt | netapi32 | ntdll | ole32 | oleaut32 | opengl32 | pdh | powrprof
        | propsys | psapi | rpcrt4 | secur32 | setupapi | shcore | shell32 | shlwapi
        | uiautomationcore | user32 | userenv | uxtheme | version | winhttp | wininet | winmm
        | ws2_32 | wsock32 | wtsapi32
        )\.dll | winspool\.drv""",
    re.VERBOSE | re.IGNORECASE,
)
_WINE_MARK = re.compile(rb"Wine (builtin|placeholder) DLL")


def is_part_of_windows(name: str) -> bool:
    return bool(_WINDOWS.fullmatch(name))


def faults(bundle: Path, imports_of: Callable[[Path], Iterable[str]]) -> list[str]:
    """Wine supplies more than Windows does, such as msvcp140.dll, so a run there proves little."""
    binaries = [
        path for path in bundle.rglob("*") if path.suffix.lower() in (".dll", ".pyd", ".exe")
    ]
    held = {path.name.lower() for path in binaries}
    found = []
    for path in binaries:
        with path.open("rb") as file:
            if is_part_of_windows(path.name) or _WINE_MARK.search(file.read(128)):
                found.append(f"{path.name} belongs to Windows or Wine, and must not be shipped.")
        found += [
            f"{path.name} needs {name}, which neither the bundle nor Windows has."
            for name in imports_of(path)
            if name.lower() not in held and not is_part_of_windows(name)
        ]
    return found
