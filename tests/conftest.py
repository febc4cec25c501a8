import json
import os
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import platformdirs
import pytest
from hypothesis import HealthCheck, settings

import engine  # noqa: F401 (before numpy, as in the program)
from tests import HOME_VARIABLES
from tests.guard_bands import checked_kernels

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "WINDIR" in os.environ:  # There, the offscreen platform finds no fonts by itself.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"]) / "Fonts"))
# Compiled kernels outlive the per-test home folder.
os.environ.setdefault("NUMBA_CACHE_DIR", platformdirs.user_cache_dir("treewright", False))

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _private_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in HOME_VARIABLES:
        monkeypatch.setenv(name, str(home / name))


@pytest.fixture(autouse=True)
def _checked_kernels(request):
    """The engine's tests of trees and forests run with guard bands around the kernels' buffers."""
    folders = request.path.relative_to(Path(__file__).parent).parts
    checked = folders[0] == "engine" and (folders[1] == "trees" or "forest" in request.path.name)
    with checked_kernels() if checked else nullcontext():
        yield


@pytest.fixture(scope="session")
def data():
    return Path(__file__).parent / "data"


@pytest.fixture
def cli(capsys):
    """Run a batch command. The result has `status`, `out`, `err` and, with --json, `json`."""
    from main import main

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stopped:
            status = stopped.code
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in arguments and status == 0 else None
        return SimpleNamespace(status=status, out=out, err=err, json=parsed)

    return run
