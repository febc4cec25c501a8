"""Installs, uses, upgrades and uninstalls a Windows installer, in a new Wine with no Python.

    xvfb-run -a -s "-screen 0 1366x768x24" python -m installer.windows.check SETUP.exe

Pictures of each step are left in build/check.
"""

import csv
import filecmp
import json
import shutil
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import xlsxwriter
from PIL import ImageGrab

from engine.palette import class_colour
from installer.contents import installed_size
from installer.windows import packing
from installer.windows.wine import FOLDER, ROOT, Wine, install_python, require

PICTURES = ROOT / "build" / "check"
SAMPLES = ROOT / "resources" / "samples"
LARGEST_MB = 603
_PATIENCE_SECONDS = 300
_KEYS = (
    r"HKCU\Software\Classes\.treewright",
    r"HKCU\Software\Classes\Treewright.Project",
    r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\Treewright",
)


def expect(holds: object, what: str) -> None:
    print(f"{'ok' if holds else 'FAILED':<8}{what}", flush=True)
    if not holds:
        picture("failure")
        raise SystemExit(1)


def eventually(holds: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (held := holds()) and time.monotonic() < deadline:
        time.sleep(0.1)
    expect(held, what)


def picture(name: str) -> None:
    ImageGrab.grab().save(PICTURES / f"{name}.png")


def xdotool(*arguments: str) -> str:
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.strip()


def press(*keys: str) -> None:
    xdotool("key", "--delay", "200", *keys)


def title() -> str:
    if not (name := xdotool("getactivewindow", "getwindowname")):
        # When one of Wine's file choosers closes, no window gets the focus back.
        xdotool("search", "--onlyvisible", "--name", "Treewright", "windowactivate")
    return name


def _is_showing(name: str) -> bool:
    return name in title()


def open_dialog(keys: str, name: str) -> None:
    """A command is disabled until its model is ready, so its keys are pressed until they work."""

    def opened() -> bool:
        if name not in title():
            press(keys)
            time.sleep(3)
        return name in title()

    eventually(opened, f"{keys} opens “{name}”")


def shows_a_tree() -> bool:
    """By the bar of the second class, in the middle of the screen."""
    middle = ImageGrab.grab((450, 100, 1000, 450)).convert("RGB")
    return bytes.fromhex(class_colour(1)[1:]) * 30 in middle.tobytes()


def files_in(folder: Path) -> set[Path]:
    return {path for path in folder.rglob("*") if path.is_file()}


class Computer(Wine):
    def __init__(self) -> None:
        super().__init__(FOLDER / "checking")
        shutil.rmtree(self.folder, ignore_errors=True)
        self.create()
        self.keep_running()
        self.user = next(each for each in self.drive.glob("users/*") if each.name != "Public")
        self.programs = self.user / "AppData/Local/Programs/Treewright"
        self.own_folder = self.user / "AppData/Local/treewright"
        self.menu_entry = self.user / (
            "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Treewright.lnk"
        )
        self.work = self.user / "Documents" / "Études de crédit"
        self.work.mkdir()
        self.workbook, self.project = (
            self.work / "prêts été.xlsx",
            self.work / "modèle 1.treewright",
        )

    def named(self, word: str | Path) -> str:
        """Paths are given as Windows has them."""
        if isinstance(word, Path) and word.is_relative_to(self.drive):
            return "\\".join(("C:", *word.relative_to(self.drive).parts))
        return str(word)

    def run(self, *command: str | Path) -> tuple[int, bytes]:
        with self.start(*map(self.named, command)) as running:
            output = running.communicate(timeout=_PATIENCE_SECONDS)[0]
        return running.returncode, output

    def batch(self, *arguments: str | Path, status: int = 0) -> str:
        ended, output = self.run(self.programs / "treewright-batch.exe", *arguments)
        text = output.decode()
        words = " ".join(each.name if isinstance(each, Path) else each for each in arguments)
        expect(ended == status, words if ended == status else f"{words}: {ended} {text}")
        return text

    def leaves(self) -> int:
        return len(json.loads(self.batch("leaves", self.project, "--json"))["leaves"])

    def registered(self) -> list[bool]:
        return [self.run("reg", "query", key)[0] == 0 for key in _KEYS]

    def choose(self, path: Path) -> None:
        """Pasted, since Wine drops accents that are typed on a keyboard without them."""
        copy = ["xclip", "-selection", "clipboard"]
        subprocess.run(copy, input=self.named(path).encode(), stderr=subprocess.DEVNULL, check=True)
        time.sleep(3)
        press("Home", "shift+End", "ctrl+v", "Return")

    def quit(self) -> None:
        press("ctrl+q")
        eventually(
            lambda: not xdotool("search", "--onlyvisible", "--name", "Treewright"),
            "the window closes",
        )


def write_workbook(path: Path) -> None:
    with (
        (SAMPLES / "credit.csv").open(encoding="utf-8") as table,
        xlsxwriter.Workbook(path, {"strings_to_numbers": True}) as book,
    ):
        sheet = book.add_worksheet("Prêts")
        for number, row in enumerate(csv.reader(table)):
            sheet.write_row(number, 0, row)


def install(computer: Computer, setup: Path) -> None:
    expect(b'level="asInvoker"' in setup.read_bytes()[: 1 << 20], "it asks for no administrator")
    before = files_in(computer.drive)
    expect(computer.run(setup, "/S")[0] == 0, "it installs")
    shipped = files_in(computer.programs)
    outside = files_in(computer.drive) - before - shipped
    expect(outside == {computer.menu_entry}, "it adds the Start menu entry, and nothing else")
    expect(all(computer.registered()), "it adds the file type, and an entry in Installed apps")
    expect(computer.run("reg", "query", r"HKLM\Software\Classes\.treewright")[0], "for one user")
    size = installed_size(computer.programs) / 1e6
    expect(size <= LARGEST_MB, f"it takes {size:.0f} MB")
    wines = {path.name.lower(): path for path in files_in(computer.system)}
    copies = [
        path.name
        for path in shipped
        if (same := wines.get(path.name.lower())) and filecmp.cmp(path, same, shallow=False)
    ]
    expect(not copies, f"it holds none of Wine's libraries or stand-ins {' '.join(copies)}")
    expect(not any(computer.programs.rglob("pyspark*")), "it does not hold pyspark")


def use_the_window(computer: Computer) -> None:
    write_workbook(computer.workbook)
    computer.start("start", computer.named(computer.menu_entry))
    eventually(lambda: title().startswith("Treewright"), "the Start menu entry opens the window")
    time.sleep(8)
    picture("1-start")
    open_dialog("ctrl+o", "Open")
    computer.choose(computer.workbook)
    eventually(
        lambda: "prêts" in title() and shows_a_tree(), f"{computer.workbook.name} gives a tree"
    )
    open_dialog("ctrl+s", "Save")
    computer.choose(computer.project)
    eventually(computer.project.exists, "the project is saved")
    grown, saved = computer.leaves(), computer.project.read_bytes()
    eventually(lambda: "modèle 1" in title(), "under its new name")
    picture("2-tree")
    press("ctrl+bracketleft")
    eventually(lambda: "*" in title(), "a split is pruned")
    press("ctrl+s")
    eventually(lambda: computer.project.read_bytes() != saved, "the project is saved again")
    expect(computer.leaves() < grown, "with fewer leaves")
    computer.quit()


def reopen_and_export(computer: Computer, setup: Path) -> None:
    # Windows merges a user's file types into HKCR, and Wine does not.
    for key in _KEYS[:2]:
        computer.run("reg", "copy", key, key.replace(r"HKCU\Software\Classes", "HKCR"), "/s", "/f")
    computer.start("start", computer.named(computer.project))
    eventually(lambda: "modèle 1" in title() and shows_a_tree(), "its file type reopens it")
    picture("3-reopened")
    open_dialog("ctrl+shift+r", "Export the report")
    computer.choose(report := computer.work / "résumé.html")
    eventually(report.exists, "the report is exported")
    eventually(lambda: "modèle 1" in title(), "the window is back")
    expect("<svg" in report.read_text("utf-8"), "with its diagram")
    expect(computer.run(setup, "/S")[0] == 2, "the installer leaves a running program alone")
    press("alt+h", "a")
    eventually(lambda: "About" in title(), "the About box opens")
    press("alt+n")
    eventually(lambda: "notices" in title(), "and its notices")
    time.sleep(2)
    picture("4-notices")
    for name in ("About", "modèle 1"):
        press("Escape")
        eventually(partial(_is_showing, name), f"Escape goes back to “{name}”")
    computer.quit()


def use_the_commands(computer: Computer) -> None:
    """Libraries that are imported late must have reached the bundle too."""
    project, workbook, work = computer.project, computer.workbook, computer.work
    expect("≤" in computer.batch("candidates", project), "piped output has ≤")
    for suffix in ("png", "pdf", "pptx", "xlsx", "sql", "py", "pmml"):
        computer.batch("export", project, "-o", work / f"arbre é.{suffix}")
    expect(zipfile.is_zipfile(work / "arbre é.pptx"), "the slides are whole")
    for suffix in ("parquet", "csv"):
        computer.batch("predict", project, workbook, "-o", scored := work / f"noté.{suffix}")
        computer.batch("inspect", scored)
    (western := work / "régions.csv").write_text("région;coût\nÎle;1,5\nRhône;2,5\n", "cp1252")
    expect("région" in computer.batch("inspect", western), "a Windows code page is read")
    for model in ("forest", "logistic", "svm"):
        other = work / f"{model}.treewright"
        computer.batch("fit", workbook, "--target", "Risk", "--model", model, "-o", other)
    refused = computer.batch("predict", project, workbook, "-o", work / "con.csv", status=2)
    expect("for a device" in refused, "a device's name is explained")
    scored.chmod(0o444)
    refused = computer.batch("predict", project, workbook, "-o", scored, status=2)
    expect("read-only" in refused and not any(work.glob(".*.part*")), "so is a read-only file")
    # Started so, it has neither a console nor a pipe.
    words = ("export", project, "-o", rules := work / "règles.txt")
    ended, _ = computer.run("start", "/wait", computer.programs / "treewright.exe", *words)
    expect(ended == 0 and rules.exists(), "treewright.exe runs a command too")
    expect(not any(computer.own_folder.rglob("kernels-*")), "no kernel had to be compiled")
    logged = "".join(path.read_text("utf-8") for path in computer.own_folder.rglob("*.log"))
    expect(not logged, f"no error was logged {logged}")
    expect(not any(computer.user.rglob("Fonts/*")), "no font was installed")


def other_version(folder: Path) -> Path:
    """An installer from the same script, whose files are not the real one's."""
    stale = folder / "bundle" / "_internal" / "dropped" / "stale.dll"
    stale.parent.mkdir(parents=True)
    stale.touch()
    icon = ROOT / "build" / "icons" / "treewright.ico"
    return packing.pack(folder / "bundle", icon, "0.0.1", folder)


def upgrade_and_uninstall(computer: Computer, setup: Path) -> None:
    programs, leaves = computer.programs, computer.leaves()
    own = {programs / "my notes.txt", programs / "_internal" / "resources" / "my own.treewright"}
    for path in own:
        shutil.copy(computer.project, path)
    whole, documents = files_in(programs), files_in(computer.work)
    expect(computer.run(other_version(computer.folder / "other"), "/S")[0] == 0, "another version")
    left = {path.name for path in files_in(programs) - own}
    expect(left == {"stale.dll", "uninstall-treewright.exe"}, "leaves nothing of this one")
    expect(computer.run(setup, "/S")[0] == 0, "this one upgrades it in place")
    expect(files_in(programs) == whole, "with no stale file, and the user's own files kept")
    expect(computer.leaves() == leaves, "and opens the project")
    computer.run(programs / "uninstall-treewright.exe", "/S")
    eventually(lambda: not any(computer.registered()), "it uninstalls")
    expect(
        set(programs.rglob("*"))
        == own | {programs / "_internal", programs / "_internal" / "resources"},
        "only the user's own files are left",
    )
    expect(not computer.menu_entry.exists(), "the Start menu entry is gone")
    expect(files_in(computer.work) == documents, "the documents are all there")


def main(setup: Path) -> None:
    require("xdotool", "xclip", "openbox")
    install_python()
    shutil.rmtree(PICTURES, ignore_errors=True)
    PICTURES.mkdir(parents=True)
    manager = subprocess.Popen("openbox", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    computer = Computer()
    try:
        install(computer, setup)
        use_the_window(computer)
        reopen_and_export(computer, setup)
        use_the_commands(computer)
        upgrade_and_uninstall(computer, setup)
    finally:
        computer.stop()
        manager.terminate()
    print(f"Everything worked. The pictures are in {PICTURES}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
