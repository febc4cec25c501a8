"""`fit` on a Parquet file over the budget, beside Spark MLlib's tree, from start to exit."""

import json
import os
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from engine.threads import thread_count
from tests.benchmarks.harness import Figure, run_python

ROWS = int(os.environ.get("TREEWRIGHT_STREAMED_ROWS", 4_000_000))
GROUP_ROWS = 500_000
SETTINGS = ("--prune", "none", "--max-depth", 8, "--min-leaf", 1, "--holdout", 0, "--random-rows")
OURS = """
import resource, subprocess, sys
subprocess.run([sys.executable, "main.py", *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**10)
"""
# With its default of 32 bins, where Treewright has 4,096, and with most of the free memory.
MLLIB = """
import os, signal, sys
import psutil
from pyspark.ml.classification import DecisionTreeClassifier
from pyspark.ml.feature import StringIndexer, VectorAssembler
from pyspark.sql import SparkSession

path, cores, folder, seconds = sys.argv[1:]
signal.signal(signal.SIGALRM, lambda *_: (print("stopped", flush=True), os._exit(0)))
signal.alarm(int(seconds))
spark = SparkSession.builder.config(map={
    "spark.master": f"local[{cores}]", "spark.local.dir": folder,
    "spark.driver.memory": f"{int(0.7 * psutil.virtual_memory().available) >> 20}m",
    "spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
}).getOrCreate()
rows = spark.read.parquet(path)
texts = [name for name, kind in rows.dtypes if kind == "string"]
inputs = [name + "_" * (name in texts) for name in rows.columns if name != "y"]
rows = StringIndexer(inputCols=texts, outputCols=[x + "_" for x in texts]).fit(rows).transform(rows)
rows = VectorAssembler(inputCols=inputs, outputCol="features").transform(rows)
print(DecisionTreeClassifier(labelCol="y_", maxDepth=8).fit(rows).depth)
spark.stop()
"""


def batch_of(random, rows):
    """Six numbers with all values distinct, three with few, two nominal columns and two classes."""
    x = random.normal(size=(6, rows))
    whole = [random.integers(0, count, rows) for count in (12, 90, 2000)]
    codes = [random.integers(0, count, rows, np.int32) for count in (5, 30)]
    lean = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + whole[1] / 45 - (codes[1] % 3 == 0)
    columns = {f"x{at}": each for at, each in enumerate([*x, *whole])}
    labels = (lean + random.logistic(size=rows) > 1).astype(np.int32)
    for name, each in zip(("region", "product", "y"), (*codes, labels), strict=True):
        columns[name] = pa.array([f"{name} {at}" for at in range(30)]).take(each)
    return pa.table(columns)


def write_rows(path, rows):
    random = np.random.default_rng(0)
    with pq.ParquetWriter(path, batch_of(random, 1).schema) as writer:
        for start in range(0, rows, GROUP_ROWS):
            writer.write_table(batch_of(random, min(GROUP_ROWS, rows - start)))


def timed(*arguments, **environment):
    began = time.perf_counter()
    return run_python(*arguments, **environment).splitlines(), time.perf_counter() - began


def ours(path, budget):
    """Seconds, and the most megabytes in memory."""
    flags = ("--target", "y", *SETTINGS, "--memory", budget, "--json")
    (said, peak), seconds = timed("-c", OURS, "fit", path, *flags, "-o", f"{path}.treewright")
    said = json.loads(said)
    assert said["depth"] == 8 and any("grown on all" in note for note in said["notes"]), said
    return seconds, float(peak)


def measure():
    # The smaller file must exceed the budget too.
    fewer = ROWS // 4
    budget = "1GB" if fewer >= 10_000_000 else f"{max(fewer // 10_000, 1)}MB"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.parquet")
        write_rows(path, 100_000)
        # Compiles bytecode and kernels, if need be.
        ours(path, "10MB")
        write_rows(path, fewer)
        quarter, _ = ours(path, budget)
        write_rows(path, ROWS)
        seconds, peak = ours(path, budget)
        name = f"{ROWS:,} × 12 to depth 8, --memory {budget}"
        yield Figure(f"{name}: memory", peak, "budget", 1500, "MB")
        yield Figure(name, seconds, "4 × a quarter of the rows", 4 * quarter)
        if find_spec("pyspark"):
            # On the largest files, a lower bound on its time is enough.
            limit = int(max(3 * seconds, 120))
            arguments = path, thread_count(), folder, limit
            said, peer = timed("-c", MLLIB, *arguments, SPARK_LOCAL_IP="127.0.0.1")
            assert said[-1] in ("8", "stopped")
            ending = "" if said[-1] == "8" else ", stopped unfinished"
            yield Figure(name, seconds, f"Spark MLlib, 32 bins{ending}", peer)
