"""The manual's commands run, its flags exist and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from engine import __version__
from engine.commands.running import command_parser
from gui.desktop.pages import DOCS, anchor
from main import COMMANDS
from resources import FOLDER

ROOT = DOCS.parent
PAGES = {path: path.read_text(encoding="utf-8") for path in sorted(DOCS.glob("*.md"))}
README = (ROOT / "README.md").read_text(encoding="utf-8")
BUILD_SCRIPT = (ROOT / "installer" / "build.py").read_text(encoding="utf-8")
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


def parsers():
    """Each command's own, with nothing required."""
    for name, command in COMMANDS.items():
        parser = command_parser(name, command)
        for action in parser._actions:
            action.required = False
        parser.allow_abbrev = False
        yield parser


def parses(parser, flag, words):
    """With the page's own value if it gives a real one, such as `--dates day-first`."""
    action = parser._option_string_actions.get(flag)
    if action is None:
        return False
    count = 1 if action.nargs is None else action.nargs
    written = words[:count] if all(word.islower() for word in words[:count]) else []
    values = written if len(written) == count else [next(iter(action.choices or "2"))] * count
    try:
        return not parser.parse_known_args([flag, *values])[1]
    except SystemExit as stopped:
        return stopped.code == 0


@pytest.mark.parametrize("page", [page.name for page in PAGES])
def test_every_flag_on_the_page_parses(page):
    text, known = PAGES[DOCS / page], list(parsers())
    spans = re.findall(r"`([^`\n]+)`", FENCED.sub("", text)) + "\n".join(
        FENCED.findall(text)
    ).split("\n")
    for span in spans:
        # Other programs have flags too.
        if span.startswith(("uv ", "pip ", "python ", "git ")):
            continue
        for flag, rest in re.findall(r"(?<![\w-])(--[a-z][a-z-]+)(?=([^|\\\]]*))", span):
            if page == "installing.md" and f'"{flag}"' in BUILD_SCRIPT:
                continue
            words = rest.split(" --")[0].split()
            assert flag == "--version" or any(parses(each, flag, words) for each in known), flag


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
