import errno
import os
import shutil

import numba
import pytest

from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.trees.kernels import precompile
from engine.trees.kernels.cache import cache_folder
from engine.trees.kernels.compiler import kernel
from engine.trees.kernels.signatures import PARTS
from tests.engine.trees.growing.brute_force import random_frame
from tests.tables import all_rows, grown, problem_of


def test_real_use_needs_no_kernel_that_was_not_compiled_ahead():
    precompile.load_kernels(Progress(), range(len(PARTS)))
    for classes in (0, 3):
        problem = problem_of(random_frame(0, 300, classes, weighted=True), "y", weight="w")
        for settings in ({}, {"prune": "pessimistic"}, {"intervals": "equal-width"}):
            grown(problem, **settings).predict(problem.table)
        ForestSettings(trees=2).fit(problem, all_rows(problem), Progress())
    assert {len(kernel.signatures) for part in PARTS for kernel in part if callable(kernel)} == {1}


def test_the_checksums_cover_every_file_that_numba_writes(tmp_path, monkeypatch):
    precompile.load_kernels(Progress(), range(len(PARTS)))
    folder, started = shutil.copytree(cache_folder(), tmp_path / "kernels"), []
    monkeypatch.setattr(precompile, "cache_folder", lambda: folder)
    monkeypatch.setattr(precompile, "_start", started.append)
    removed = []
    monkeypatch.setattr(shutil, "rmtree", lambda path, **_: removed.append(path))

    def check():
        started.clear()
        removed.clear()
        monkeypatch.setattr(precompile, "_compilers", {})
        precompile.start_compiling(range(len(PARTS)))
        return bool(started), folder in removed

    assert check() == (False, False)
    files = list(folder.glob("*/*"))
    assert len(files) >= 2 * sum(map(len, PARTS))
    for path in files:
        whole = path.read_bytes()
        path.write_bytes(whole[:-1])
        assert check() == (True, True), path.name
        path.write_bytes(whole)


def doubled(value):
    return 2 * value


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_file_cut_short_is_compiled_and_cached_again(own_cache, suffix, kept):
    assert kernel(doubled)(1) == 2
    (path,) = own_cache.glob(f"*/*.{suffix}")
    os.truncate(path, int(path.stat().st_size * kept))
    for hits in (0, 1):
        compiled = kernel(doubled)
        assert compiled(2) == 4
        assert compiled.stats.cache_hits.total() == hits


@pytest.mark.parametrize("failing", ["os.replace", "os.makedirs"])
def test_kernels_run_on_a_full_disk(own_cache, monkeypatch, failing):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(failing, full)
    assert kernel(doubled)(3) == 6
    assert not list(own_cache.glob("*/*"))
