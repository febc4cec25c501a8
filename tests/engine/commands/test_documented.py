"""The manual's commands run, its flags exist and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from engine import __version__
from engine.commands.running import COMMANDS
from gui.desktop.pages import DOCS, anchor
from resources import FOLDER

ROOT = DOCS.parent
PAGES = {path: path.read_text(encoding="utf-8") for path in sorted(DOCS.glob("*.md"))}
README = (ROOT / "README.md").read_text(encoding="utf-8")
FENCED = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)


def commands_in(text):
    lines = "\n".join(FENCED.findall(text)).replace("\\\n", "").splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("treewright ")
    ]


@pytest.mark.parametrize("page", [page.name for page in PAGES if commands_in(PAGES[page])])
def test_the_commands_run_as_written(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FOLDER / "samples", tmp_path / "samples"))
    shutil.copy("credit.csv", "march.csv")
    assert cli("fit", "credit.csv", "--target", "Risk", "-o", "credit.treewright").status == 0
    for arguments in commands_in(PAGES[DOCS / page]):
        assert arguments[0] in (*COMMANDS, "--version"), "this would open the window"
        result = cli(*arguments)
        assert result.status == 0, (arguments, result.err)
        if "-o" in arguments:
            assert Path(arguments[arguments.index("-o") + 1]).stat().st_size
        else:
            assert result.out


def test_the_documented_flags_exist(cli):
    helps = cli("--help").out + "".join(cli(name, "--help").out for name in COMMANDS)
    flag = re.compile(r"(?<![\w-])--[a-z][a-z-]+")
    documented = flag.findall(PAGES[DOCS / "commands.md"])
    assert set(documented) <= set(flag.findall(helps))


def test_the_version_is_in_the_changelog(cli):
    assert cli("--version").out == f"Treewright {__version__}\n"
    assert f"\n## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


def test_links_and_pictures_lead_somewhere():
    broken = []
    for page, text in {**PAGES, ROOT / "README.md": README}.items():
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", FENCED.sub("", text)):
            name, _, heading = link.partition("#")
            target = (page.parent / name).resolve() if name else page
            headings = map(anchor, re.findall(r"^#+ (.*)", PAGES.get(target, ""), re.MULTILINE))
            # An installed manual has only its own folder.
            shipped = target.exists() and target.is_relative_to(page.parent)
            if not shipped or (heading and heading not in headings):
                broken.append((page.name, link))
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES if f"](docs/{page.name}) |" not in README] == []
