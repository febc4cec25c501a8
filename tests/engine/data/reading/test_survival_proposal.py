"""A table that plainly holds follow-up times opens on them."""

import pytest

from engine.data.core.options import GUESS_ALL
from engine.data.reading.proposals import prepared, role_notes
from engine.data.reading.read import read_table
from engine.progress import Progress
from tests.tables import real_frame


@pytest.mark.parametrize(
    ("source", "renamed", "asked", "expected"),
    [
        (("survival", "gbsg"), {}, None, ("rfstime", "status")),
        (("survival", "veteran"), {}, None, ("time", "status")),
        (("survival", "gbsg"), {}, "status", ("status", None)),
        (("survival", "gbsg"), {"rfstime": "months"}, None, ("status", None)),
        (("survival", "gbsg"), {"rfstime": "overtime"}, None, ("status", None)),
        (("survival", "gbsg"), {"hormon": "outcome"}, None, ("outcome", None)),
        (("survival", "rotterdam"), {}, None, ("dtime", "death")),
        (("survival", "rotterdam"), {"dtime": "Days to death"}, None, ("Days to death", "death")),
        (("survival", "rotterdam"), {"dtime": "wait time"}, None, ("death", None)),
        # Status is good or bad, and Time is the loan's term.
        (("modeldata", "credit_data"), {}, None, ("Price", None)),
    ],
)
def test_only_a_plain_pair_is_taken_for_survival(tmp_path, source, renamed, asked, expected):
    real_frame(*source).rename(columns=renamed).to_csv(path := tmp_path / "t.csv", index=False)
    table, roles = prepared(read_table(path, GUESS_ALL, Progress()), GUESS_ALL, asked)
    assert (roles.target, roles.event) == expected
    assert any("taken as the time" in x for x in role_notes(table, roles)) == bool(roles.event)
