"""python -m tests.benchmarks [--large] [--rows N] [NAME...]: each figure beside its peer."""

import argparse
import os
import platform
import sys
import time
from contextlib import suppress
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import psutil

from engine.threads import thread_count

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))
# Among other parts, one that takes longer is stopped and counts as failed.
PART_SECONDS = 240


def hardware():
    processor = platform.processor() or platform.machine()
    if sys.platform == "linux":
        facts = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
        processor = next((text.strip() for key, _, text in facts if "model name" in key), processor)
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{processor}, {thread_count()} threads, {memory:.0f} GB, {platform.system()},"
        f" Python {platform.python_version()}, load {psutil.getloadavg()[0]:.1f}"
    )


def shown(value, unit):
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def line_of(figure):
    ratio = f"{figure.ours / figure.peer:.2f}" if figure.peer else ""
    ours, peer = shown(figure.ours, figure.unit), shown(figure.peer, figure.unit)
    return f"{figure.name:<70} {ours:>10} {peer:>10} {ratio:>6}  {figure.peer_name}"


def run(name):
    for figure in import_module(f"tests.benchmarks.bench_{name}").measure():
        print(line_of(figure), flush=True)


def stop(process):
    """With the programs that it started."""
    for each in [*psutil.Process(process.pid).children(recursive=True), process]:
        with suppress(psutil.NoSuchProcess):
            each.kill()
    process.join()


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--large", action="store_true", help="add the slowest, to 10 million rows")
    parser.add_argument("--rows", type=int, default=4_000_000, help="for the streaming part")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"no benchmark is named {', '.join(sorted(unknown))}")
    os.environ["TREEWRIGHT_LARGE_BENCHMARKS"] = "1" if options.large else ""
    os.environ["TREEWRIGHT_STREAMED_ROWS"] = str(options.rows)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    print(hardware())
    print(f"{'':<70} {'ours':>10} {'beside':>10} {'ratio':>6}  (below 1, ours is ahead)")
    failed, started = [], time.perf_counter()
    for name in options.names or NAMES:
        print(f"\n{name}", flush=True)
        # A process each, so that none inherits another's imports, memory or threads.
        began, process = time.perf_counter(), get_context("spawn").Process(target=run, args=[name])
        process.start()
        process.join(None if options.large or len(options.names) == 1 else PART_SECONDS)
        if process.is_alive():
            stop(process)
        print(f"({name} took {time.perf_counter() - began:.0f} s)", flush=True)
        failed += [name] if process.exitcode else []
    print(f"\nIn all: {time.perf_counter() - started:.0f} s")
    return f"Failed: {', '.join(failed)}" if failed else 0
