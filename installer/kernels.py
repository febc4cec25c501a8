"""Compiles the kernels ahead of use, so that the first tree does not wait for them."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from engine.threads import parallel_map
from engine.trees.kernels.cache import PROCESSORS, cache_folder
from engine.trees.kernels.precompile import FIRST_PARTS, LATER_PARTS, holds_part

ROOT = Path(__file__).parents[1]
# With no features of its own, the processor's name alone decides what the code may use.
_COMPILE = """
import os
os.environ.update(NUMBA_CPU_NAME="{processor}", NUMBA_CPU_FEATURES="")
from engine.trees.kernels.precompile import compile_part
compile_part({part})
"""


def every_processor() -> list[str]:
    """The kinds of processor that a package built here could run on."""
    return list(PROCESSORS) if platform.machine().lower() in ("x86_64", "amd64") else ["generic"]


def compile_into(folder: Path, processors: list[str]) -> None:
    """Lay `folder` out as kernels.cache.SHIPPED is. What it already holds is not compiled again."""
    wanted = {name: folder / name / cache_folder().name for name in processors}
    for outdated in set(folder.glob("*/*")) - set(wanted.values()):
        shutil.rmtree(outdated)

    def compile_one(task: tuple[int, str]) -> None:
        part, name = task
        if holds_part(wanted[name], part):
            return
        environment = {key: os.environ[key] for key in os.environ if not key.startswith("NUMBA_")}
        environment["NUMBA_CACHE_DIR"] = str(folder / name)
        command = [sys.executable, "-c", _COMPILE.format(processor=name, part=part)]
        subprocess.run(command, cwd=ROOT, env=environment, check=False)
        if not holds_part(wanted[name], part):
            raise RuntimeError(f"The kernels could not be compiled for {name} processors.")

    parts = (*FIRST_PARTS, *LATER_PARTS)
    parallel_map(compile_one, [(part, name) for part in parts for name in processors])
