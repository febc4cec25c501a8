import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.trees.growing.significance import alike_branches, significance
from engine.trees.kernels import cache, precompile
from engine.trees.kernels.compiler import kernel
from engine.trees.kernels.signatures import PARTS
from engine.trees.kernels.thresholds import cut_between
from tests.engine.trees.growing.brute_force import random_frame
from tests.tables import all_rows, grown, problem_of

ROOT = Path(__file__).parents[4]


def test_real_use_needs_no_kernel_that_was_not_compiled_ahead():
    precompile.load_kernels(Progress(), range(len(PARTS)))
    for classes in (0, 3):
        problem = problem_of(random_frame(0, 300, classes, weighted=True), "y", weight="w")
        for settings in ({}, {"prune": "pessimistic"}, {"intervals": "equal-width"}):
            grown(problem, **settings).predict(problem.table)
        significance(grown(problem, criterion="chi-square", prune="none").tally)
        alike_branches(grown(problem, max_leaves=3).tally, 0, 0.05)
        ForestSettings(trees=2).fit(problem, all_rows(problem), Progress())
    assert {len(kernel.signatures) for part in PARTS for kernel in part if callable(kernel)} == {1}


def test_a_part_with_any_file_damaged_is_compiled_again(tmp_path, monkeypatch):
    parts = range(len(PARTS))
    precompile.load_kernels(Progress(), parts)
    folders = (cache.cache_folder(), *map(cache.shipped_folder, cache.PROCESSORS))
    for part in parts:
        whole = next(each for each in folders if precompile.holds_part(each, part))
        names = cache.read_checked(whole / f"part-{part}").decode().split()
        assert len(names) >= len(PARTS[part])
        for name in (*names, f"part-{part}"):
            shutil.copy(whole / name, tmp_path)
    started = []
    monkeypatch.setattr(cache, "SHIPPED", tmp_path / "none")
    monkeypatch.setattr(precompile, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(precompile, "_start", started.append)

    def compiles():
        started.clear()
        monkeypatch.setattr(precompile, "_compilers", {})
        precompile.start_compiling(parts)
        return bool(started)

    assert not compiles()
    for path in tmp_path.iterdir():
        content = path.read_bytes()
        path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
        assert compiles(), path.name
        path.write_bytes(content)


def test_loading_does_not_import_the_compiler():
    precompile.load_kernels(Progress())
    script = (
        "import sys; from engine.progress import Progress\n"
        "from engine.trees.kernels.precompile import load_kernels\n"
        "load_kernels(Progress())\n"
        "assert not {'numba.np.arraymath', 'scipy.linalg'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_the_folder_name_follows_the_text_of_the_sources_and_not_their_place(tmp_path, monkeypatch):
    name = cache.cache_folder().name
    for source in Path(cache.__file__).parent.glob("*.py"):
        shutil.copy(source, tmp_path)
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "cache.py"))
    assert cache._folder_name.__wrapped__() == name
    (tmp_path / "totals.py").write_text("")
    assert cache._folder_name.__wrapped__() != name


def test_code_for_newer_processors_is_not_chosen_on_older_ones():
    needed = cache.PROCESSORS["x86-64-v3"].split()
    features = ",".join(f"+{each}" for each in needed)
    assert cache.processors_for(features) == ["x86-64-v3", "generic"]
    for each in needed:
        assert cache.processors_for(f"{features},".replace(f"+{each},", f"-{each},")) == ["generic"]
    assert cache.processors_for("") == ["generic"]


def doubled(value):
    return 2 * value


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    return tmp_path


def test_shipped_code_runs_after_a_move_and_nothing_is_compiled(
    tmp_path_factory, own_cache, monkeypatch
):
    built, installed = tmp_path_factory.mktemp("built"), tmp_path_factory.mktemp("installed")
    script = (
        "from engine.trees.kernels import compiler, thresholds\n"
        "compiler.KernelCache.uses_shipped = False\n"
        "thresholds.cut_between(1.0, 2.0, False)"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(built), "NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=environment, check=True)
    built.rename(installed / "generic")
    monkeypatch.setattr(cache, "SHIPPED", installed)
    loaded = kernel(cut_between.py_func)
    assert loaded(1.0, 2.0, False) == 1.5
    assert loaded.stats.cache_hits.total() == 1
    assert not list(own_cache.iterdir())


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_file_cut_short_is_compiled_and_cached_again(own_cache, kept):
    assert kernel(doubled)(1) == 2
    (path,) = own_cache.iterdir()
    os.truncate(path, int(path.stat().st_size * kept))
    for hits in (0, 1):
        compiled = kernel(doubled)
        assert compiled(2) == 4
        assert compiled.stats.cache_hits.total() == hits


@pytest.mark.parametrize("failing", ["os.replace", "os.fsync"])
def test_kernels_run_on_a_full_disk(own_cache, monkeypatch, failing):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(failing, full)
    assert kernel(doubled)(3) == 6
    assert not list(own_cache.iterdir())
