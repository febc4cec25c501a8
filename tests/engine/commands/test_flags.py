"""Every declared setting, through the real parser: bad values exit 2, and good ones reopen."""

import math
import random
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from engine.commands.flags import flag_of
from engine.data.core.partition import PartitionSettings
from engine.evaluation.folds import FoldPlan
from engine.models.families import model_kinds
from engine.progress import Progress
from engine.project.file import load_project
from engine.settings import InvalidSetting, declared
from main import __file__ as MAIN

KINDS = model_kinds()
BAD = ("nan", "inf", "-inf", "1e400", "9" * 400, "9" * 5000, "-1", "", "many")


@pytest.fixture
def fit(cli, tmp_path):
    draw = random.Random(0)
    lines = [
        f"{draw.gauss():.3f},{'ab'[at % 2]},{draw.randrange(5)},{at % 3 > 0}" for at in range(40)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["x,y,count,event", *lines]))

    def run(method, *flags):
        numeric = ("--target", "count") * (method in ("linear", "poisson", "cox"))
        more = {"cox": ("--event", "event"), "ordinal": ("--target=count", "--kind=count=ordinal")}
        start = ("fit", tmp_path / "t.csv", "--target=y", "-o", run.path, "--model", method)
        return cli(*start, *numeric, *more.get(method, ()), *flags)

    run.path = tmp_path / "t.treewright"
    return run


def flagged(settings):
    own = declared(type(settings)).values()
    return [each for each in own if each.flag is not None and each.belongs_to(settings)]


def numbers(settings):
    return [each for each in flagged(settings) if each.kind in (int, float)]


def out_of_range(setting):
    ends = [setting.low] * setting.above + [setting.high] * setting.below
    return (*BAD, *ends, setting.low - 1, setting.high * 2)


def assert_refused(result, flag):
    assert (result.status, result.err.count("\n")) == (2, 1), result.err
    assert flag in result.err


@pytest.mark.parametrize("method", KINDS)
def test_values_out_of_range_are_refused(fit, method):
    for setting in numbers(KINDS[method].recipe) + numbers(PartitionSettings()):
        for text in out_of_range(setting):
            assert_refused(fit(method, f"{flag_of(setting)}={text}"), flag_of(setting))
    assert not fit.path.exists()


@pytest.mark.parametrize("method", KINDS)
def test_the_flags_of_other_models_are_refused(fit, method):
    own = {flag_of(each) for each in flagged(KINDS[method].recipe) + flagged(PartitionSettings())}
    others = {flag_of(each): each for kind in KINDS.values() for each in flagged(kind.recipe)}
    for flag in others.keys() - own:
        words = [] if others[flag].kind is bool else (others[flag].metavar or "1").split()
        assert_refused(fit(method, flag, *words), f"{flag} does not apply")
    if method != "tree":
        assert_refused(fit(method, "--preset=cart"), "--preset does not apply")


def test_the_other_commands_refuse_too(fit, cli, tmp_path):
    assert fit("tree", "--holdout=1/4").status == 0
    path, data = fit.path, tmp_path / "t.csv"
    for setting in numbers(FoldPlan()):
        for text in out_of_range(setting):
            assert_refused(cli("evaluate", path, f"{flag_of(setting)}={text}"), flag_of(setting))
    for text in (*BAD, 10**101):
        for *start, flag in (
            ("inspect", data, "--header-row"),
            ("predict", path, data, "-o", tmp_path / "o.csv", "--header-row"),
            ("export", path, "-o", tmp_path / "o.svg", "--depth"),
        ):
            assert_refused(cli(*start, f"{flag}={text}"), flag)
        assert_refused(cli("candidates", path, f"--node={text}"), "node")
        assert_refused(fit("tree", f"--class-weight=a={text}"), "--class-weight")
    assert_refused(cli("inspect", data, "--sheet", "9" * 5000), "--sheet")
    for flags in ("--seed=2", "--leave-one-out --repeats=2", "--sheet=1", "--training --folds=3"):
        assert_refused(cli("evaluate", path, *flags.split()), "--")
    for name, flag in (("o.py", "--table"), ("o.sql", "--title"), ("o.html", "--depth")):
        assert_refused(cli("export", path, "-o", tmp_path / name, flag, 2), "does not apply")
    assert sorted(tmp_path.iterdir()) == [data, path]


# Their highest values take long to fit, and differ in nothing else.
_SLOW = ("trees", "rounds", "passes", "units")


def valid_value(setting, draw):
    if setting.options:
        return draw.choice(setting.options).value
    if setting.kind is bool:
        return draw.random() < 0.5
    low = math.nextafter(setting.low, 1) if setting.above else setting.low
    high = math.nextafter(setting.high, 0) if setting.below else setting.high
    high = 5 if setting.name in _SLOW else high
    return setting.kind(draw.choice([low, high, draw.uniform(low, min(high, 9))]))


@pytest.mark.parametrize("method", KINDS)
def test_valid_values_are_saved_and_reopened(fit, method):
    draw, recipe = random.Random(method), KINDS[method].recipe
    simple = [each for each in flagged(recipe) if each.kind not in (str, tuple)]
    saved = 0
    for _ in range(40 if method == "tree" else 5):
        values = {each.name: valid_value(each, draw) for each in simple}
        wanted = msgspec.structs.replace(recipe, **values)
        used = [each for each in simple if not each.why_unused(wanted)]
        flags = [
            f"{flag_of(each)}={values[each.name]}"
            if each.kind is not bool
            else flag_of(each).replace("--", "--" if values[each.name] else "--no-")
            for each in used
        ]
        result = fit(method, *flags)
        # Some of a tree's settings exclude each other.
        if result.status and method == "tree" and "need" in result.err:
            continue
        assert result.status == 0, (flags, result.err)
        opened = load_project(fit.path, Progress())[0].model.recipe
        assert [getattr(opened, each.name) for each in used] == [values[each.name] for each in used]
        saved += 1
    assert saved >= 5


@pytest.mark.parametrize("settings", [*(kind.recipe for kind in KINDS.values()), FoldPlan()])
def test_settings_made_in_code_or_read_from_a_file_are_checked(settings):
    for setting in numbers(settings):
        for value in (setting.low - 1, setting.high * 2, math.nan):
            with pytest.raises(InvalidSetting, match=f"must be {setting.requirement[:8]}"):
                msgspec.structs.replace(settings, **{setting.name: value})
            with pytest.raises(msgspec.ValidationError):
                stored = msgspec.to_builtins(settings) | {setting.name: value}
                msgspec.convert(stored, type(settings))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_that_cannot_be_written_gives_one_line(fit):
    fit("majority", "--holdout=1/4")
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, MAIN, "evaluate", fit.path]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr == "treewright evaluate: Cannot write the output: No space left on device.\n"


def test_the_engine_never_names_the_window_even_in_a_string():
    sources = (Path(MAIN).parent / "engine").rglob("*.py")
    assert [path for path in sources if re.search(r"\bgui\b", path.read_text("utf-8"))] == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["predict", "--help"]])
def test_help_that_cannot_be_written_is_an_error(arguments):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, MAIN, *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2 and "Cannot write the output" in done.stderr
