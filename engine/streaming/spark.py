"""Running passes on Spark. Its tasks run the same code as this machine's threads do."""

from __future__ import annotations

import logging
import os
import pickle
import re
import shutil
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pyarrow as pa

from engine.arrays import Array
from engine.data.core.naming import quoted
from engine.errors import UserError
from engine.progress import Progress
from engine.streaming.grow_coding import Block, Coder
from engine.streaming.grow_jobs import Job, added
from engine.streaming.grow_storing import RunJob
from engine.streaming.passes import Counter, DealtBatch, Pass

_ROWS_PER_TASK = 20_000_000
_SETTINGS = {
    "spark.app.name": "Treewright",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    # Each of Spark's rows is a whole block of ours.
    "spark.sql.execution.arrow.maxRecordsPerBatch": "1",
    "spark.sql.inMemoryColumnarStorage.batchSize": "1",
    "spark.executorEnv.PYTHONPATH": str(Path(__file__).parents[2]),
    "spark.executorEnv.TREEWRIGHT_THREADS": "1",
}
_ON_THIS_MACHINE = {"spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1"}


def check_spark() -> None:
    if find_spec("pyspark") is None:
        raise UserError(
            "--spark needs PySpark, which the installers do not include. Install Treewright with"
            " its spark extra: pip install '.[spark]' in its source folder."
        )
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        where = f"in JAVA_HOME, {home}" if home else "on the PATH, and JAVA_HOME is not set"
        raise UserError(f"--spark needs Java 17 or later, but there is none {where}.")


@contextmanager
def spark_workers(master: str) -> Iterator[Spark]:
    check_spark()
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    settings = {**_SETTINGS, "spark.master": master}
    if re.fullmatch(r"local(\[.*\])?", master):
        settings |= _ON_THIS_MACHINE
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    logging.getLogger("py4j").setLevel(logging.CRITICAL)
    # No pandas data passes through Spark.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    try:
        with SparkSession.builder.config(map=settings).getOrCreate() as session:
            yield Spark(session)
    except (Py4JError, PySparkException, ConnectionError) as error:
        raise UserError(_cause(master, str(error))) from error


def _cause(master: str, trace: str) -> str:
    """A task's own message, or else the innermost error in Spark's trace."""
    if own := re.search(r"^engine\.errors\.UserError: (.+)", trace, re.MULTILINE):
        return own[1].strip()
    causes = re.findall(r"^\w+Error: .+", trace, re.MULTILINE)
    causes = causes or re.findall(r"\w+(?:Exception|Error): .+", trace) or [trace.strip()]
    return f"Spark at {quoted(master)} failed. {causes[-1][:300]}"


class Spark:
    # A result passes through the JVM's heap several times, and that is 1 GB by default.
    most_bytes = 1 << 26

    def __init__(self, session: Any) -> None:
        self._session = session

    def run_pass(self, source: Pass, counter: Counter, progress: Progress) -> list[Array]:
        progress.report(None)
        return _reduced(self._fragments(source), partial(_count, source, counter), added)

    @contextmanager
    def coded(self, source: Pass, coder: Coder, progress: Progress) -> Iterator[RunJob]:
        from pyspark import StorageLevel

        blocks = self._fragments(source).mapInArrow(partial(_code, source, coder), "cell binary")
        cores = self._session.sparkContext.defaultParallelism
        if len(source.fragments) < cores:
            # One task reads a whole CSV file, but all can share the passes over its blocks.
            blocks = blocks.repartition(2 * cores)
        blocks.persist(StorageLevel.DISK_ONLY)

        def run(job: Job, progress: Progress) -> list[Array]:
            progress.report(None)
            return _reduced(blocks, partial(_run, job), job.merge)

        yield run
        blocks.unpersist()

    def _fragments(self, source: Pass) -> Any:
        """Their numbers. Every task sends back a whole result, so there are not many tasks."""
        count, cores = len(source.fragments), self._session.sparkContext.defaultParallelism
        tasks = min(count, max(2 * cores, source.total_rows // _ROWS_PER_TASK))
        return self._session.range(0, count, 1, tasks)


def _reduced(
    frame: Any,
    task: Callable[[Iterable[pa.RecordBatch]], Iterator[pa.RecordBatch]],
    merge: Callable[[list[Array], list[Array]], list[Array]],
) -> list[Array]:
    results = frame.mapInArrow(task, "cell binary").rdd.map(lambda row: pickle.loads(row.cell))
    merged: list[Array] = results.treeReduce(merge)
    return merged


def _one_cell(content: bytes) -> pa.RecordBatch:
    return pa.record_batch({"cell": pa.array([content], pa.binary())})


def _batches(source: Pass, numbers: Iterable[pa.RecordBatch]) -> Iterator[DealtBatch]:
    for each in numbers:
        for number in each["id"].to_pylist():
            yield from source.batches(source.fragments[number])


def _count(
    source: Pass, counter: Counter, numbers: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    totals = counter.start()
    for batch in _batches(source, numbers):
        counter.add(totals, batch)
    yield _one_cell(pickle.dumps(totals))


def _code(
    source: Pass, coder: Coder, numbers: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in _batches(source, numbers):
        if len(batch.training):
            yield _one_cell(coder.block(batch).packed())


def _run(job: Job, stored: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    blocks = (Block.unpacked(cell.as_py()) for each in stored for cell in each["cell"])
    yield _one_cell(pickle.dumps(job.run(blocks)))
