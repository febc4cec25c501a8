import json

import pytest

from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.trees.kernels import precompile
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


@pytest.mark.parametrize("damaged", [False, True])
def test_a_damaged_cache_is_compiled_again(tmp_path, monkeypatch, damaged):
    folder, started = tmp_path / "kernels", []
    monkeypatch.setattr(precompile, "cache_folder", lambda: folder)
    monkeypatch.setattr(precompile, "_compilers", {})
    monkeypatch.setattr(precompile, "_start", started.append)
    index = folder / "source" / "module.route-12.py311.nbi"
    index.parent.mkdir(parents=True)
    index.write_bytes(b"whole")
    for part, names in enumerate(([], ["route"])):
        (folder / f"part-{part}.json").write_text(json.dumps([names, precompile._checksums(names)]))
    if damaged:
        index.write_bytes(b"")
    precompile.wait_for_kernels(Progress())
    assert started == ([0, 1] if damaged else [])
    assert index.exists() != damaged
