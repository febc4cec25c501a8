"""Whatever a column holds, its own file is scored with the values that training had."""

import random

import pytest

from engine.data.reading.matching import read_like
from engine.errors import UserError
from tests.reading_helpers import contents, read

FORMS = [
    "{n}", "{n}.{m}", "{n},{m}", "{n},{m:03}", "{n}.{m:03}", "-{n}", "({n})", "${n}.5",
    "{n} kr", "{n}%", "{n},5 %", "{n}‰", "{n} mm", "{n}.5cm", "{n} kg", "{n} lb", "{n} apples",
    "{n}K", "€{n}M", ">{n}", "<0.{m}", "{n}+", "inf", "-Inf", "{n}e{d}", "{d}E{d}", "１{d}",
    "0{n}", "{d}:{m:02}", "{n}:{m:02}", "{d}:{m:02}:{m:02}", "{d}:{m:02} PM", "{d}h {m}m",
    "2024-0{d}-1{d}", "2024-0{d}-0{d}", "2{d}/0{d}/2024", "2{d}/0{d}/{m:02}", "0{d}/2{d}/{n}",
    "45{m:03}", "{d} Mar 2024", "yes", "N", "TRUE", "Low", "low.", "NA", "?", "", "word",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(3))
def test_random_mixtures(tmp_path, seed):
    draw = random.Random(seed)
    for _ in range(50):
        forms = draw.sample(FORMS, draw.randint(1, 3))
        chosen = draw.choices(
            forms, [30, draw.choice([1, 30]), 2][: len(forms)], k=draw.choice([3, 40])
        )
        texts = [
            form.format(n=draw.randint(10, 99), m=draw.randint(0, 59), d=draw.randint(1, 8))
            for form in chosen
        ]
        try:
            table = read(tmp_path, "y;x\n" + "".join(f"k;{text}\n" for text in texts))
        except UserError:
            continue
        needed = range(len(table.specs))
        again = read_like(tmp_path / "table.csv", table.specs, needed, training=table).table
        assert contents(again) == contents(table), forms
