"""Reading a million-row CSV, typed, beside pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from engine.data.reading.read import read_table
from tests.benchmarks.harness import Figure, best_time, write_csv

ROWS = 1_000_000


def write_files(folder, rows=ROWS):
    """Six measurements, three counts, three categories and a date: clean, and as Italian Excel."""
    random = np.random.default_rng(0)
    columns = {f"x{at}": np.round(random.normal(500, 300, rows), 2) for at in range(6)}
    columns |= {f"n{at}": random.integers(0, 10 ** (at + 1), rows) for at in range(3)}
    for name, count in (("region", 20), ("product", 500), ("y", 2)):
        levels = np.array([f"{name}_{at}" for at in range(count)])
        columns[name] = levels[random.integers(0, count, rows)]
    columns["day"] = np.datetime64("2020-01-01") + random.integers(0, 1500, rows)
    clean, italian = folder / "clean.csv", folder / "italian.csv"
    pyarrow.csv.write_csv(pa.table(columns), clean, pyarrow.csv.WriteOptions(quoting_style="none"))
    text = clean.read_bytes().replace(b",", b";").replace(b".", b",")
    italian.write_bytes(text.replace(b"\n", b"\r\n"))
    return clean, italian


def measure():
    with tempfile.TemporaryDirectory() as folder:
        clean, italian = write_files(Path(folder))
        peer = best_time(lambda: pd.read_csv(clean))
        for name, path in (("clean", clean), ("semicolon, decimal comma", italian)):
            ours = best_time(lambda path=path: read_table(path))
            yield Figure(f"read a million-row CSV, {name}", ours, "pandas.read_csv (clean)", peer)
        ids = [f"C{at:09d}" for at in np.random.default_rng(0).permutation(ROWS)]
        path = write_csv(Path(folder), pyarrow.csv.read_csv(clean).append_column("id", [ids]))
        ours, peer = best_time(lambda: read_table(path)), best_time(lambda: pd.read_csv(path))
        yield Figure("read a million-row CSV, with unique text ids", ours, "pandas.read_csv", peer)
