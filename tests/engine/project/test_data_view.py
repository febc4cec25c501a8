import csv
import io
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.data.core.partition import Part
from engine.data.core.roles import Role, Roles
from engine.data.core.summaries import summarise
from engine.data.core.table import Kind
from engine.data.reading.browsing import Filter, range_filter, sorted_by
from engine.data.reading.proposals import settle_target
from engine.errors import UserError
from engine.progress import Progress
from engine.project import columns, data_view_output
from engine.project.data_view import Added, Query, make_data_view
from engine.project.overview import Overview, consequences
from engine.project.project import Project
from engine.trees.core.routing import rows_at
from tests.projects import full_project, loans
from tests.tables import project_of, real_frame, table_of

NUMBERS = st.floats(allow_infinity=False) | st.integers(-3, 3)


def sheet_of(project):
    return make_data_view(project, project.model, Progress())


def rows_for(data_view, **query):
    return data_view.rows(Query(**query), None, Progress()).tolist()


@given(
    st.lists(NUMBERS, min_size=1) | st.lists(st.sampled_from(["b", "a", "c", None]), min_size=1),
    st.booleans(),
)
def test_sorting_agrees_with_pandas(values, descending):
    series = pd.Series(values)
    series = series if series.notna().any() else pd.Series([np.nan] * len(values))
    rows = np.arange(len(values), dtype=np.int32)
    expected = series.sort_values(ascending=not descending, kind="stable").index
    assert sorted_by(table_of({"x": series})["x"], rows, descending).tolist() == list(expected)


def test_filters_agree_with_pandas():
    frame, data_view = loans(), sheet_of(full_project(sealed=0))
    since = data_view.table["since"].spec
    for kept, expected in (
        (Filter("income", 11.1, 48.1), frame.income.between(11.1, 48.1)),
        (Filter("income", low=90, missing=True), ~(frame.income < 90)),
        (range_filter(data_view.table["income"].spec, "", "", True), frame.income.isna()),
        (Filter("region", levels=("north",), all_but=False), frame.region == "north"),
        (Filter("region", levels=("north",)), frame.region.notna() & (frame.region != "north")),
        (
            range_filter(since, "2024-02-02", "2024-03", False),
            frame.since.between("2024-02-02", "2024-03-31"),
        ),
    ):
        assert rows_for(data_view, filters=(kept,)) == list(frame.index[expected])
    for low, high in (("soon", ""), ("2025", "2024")):
        with pytest.raises(UserError):
            range_filter(since, low, high, False)


def test_search_finds_texts_numbers_and_periods():
    frame, data_view = loans(), sheet_of(full_project(sealed=0))
    for text, expected in (
        ("SÃO", frame.region == "São Paulo"),
        ("(a1", frame.region == "=SUM(A1)"),
        ("37.1", frame.income == 37.1),
        ("2025-02", frame.since.dt.strftime("%Y-%m") == "2025-02"),
    ):
        assert rows_for(data_view, search=text) == list(frame.index[expected]) != []
    assert rows_for(data_view, search="training") == []


def test_a_query_forgets_what_no_longer_fits():
    filters = (Filter("gone"), Filter("region", low=1), Filter("since", high=1e300))
    query = Query(Part.EXCLUDED, filters, sort="gone")
    assert query.suited_to(sheet_of(full_project())) == Query()


def test_the_sheet_decides_as_the_model_does():
    project = full_project(sealed=0)
    data_view, tree = sheet_of(project), project.tree
    expected = tree.predict(project.table)
    np.testing.assert_array_equal(data_view.column(Added.PREDICTED).values, expected.predicted)
    np.testing.assert_array_equal(data_view.table["p(no)"].values, expected.scores[:, 0])
    for node, node_id in enumerate(tree.structure.ids):
        routed = rows_at(tree.structure, node, project.table, np.arange(60))
        np.testing.assert_array_equal(data_view.rows_at(node_id), routed)


def test_added_columns_keep_clear_of_the_files_names():
    data_view = sheet_of(
        project_of({"leaf": [1, 2, 3, 4], "predicted": [0.5, 1, 2, 4]}, "predicted")
    )
    names = [column.name for column in data_view.table.columns]
    assert names == ["predicted", "predicted (added)", "leaf (added)", "part", "leaf"]


def test_nothing_gives_a_sealed_outcome_away(tmp_path):
    project = full_project()
    sealed = project.partition.rows(Part.SEALED)
    project = columns.with_rows_excluded(project, sealed[:3], True, Progress())
    data_view = sheet_of(project)
    for query in (
        {"search": "yes"},
        {"filters": (Filter("paid", levels=("no",), missing=True),)},
        {"filters": (Filter("leaf", low=0),)},
    ):
        assert set(rows_for(data_view, **query)).isdisjoint(sealed)
    assert rows_for(data_view, sort="paid")[-len(sealed) :] == sealed.tolist()
    assert set(data_view.rows_at(0)).isdisjoint(sealed)
    data_view_output.export_rows(tmp_path / "rows.csv", data_view.table.columns, sealed, Progress())
    assert pd.read_csv(tmp_path / "rows.csv").iloc[:, :4].isna().all(axis=None)
    overview = Overview(project)
    for name in ("paid", "size"):
        overview.summarise(name)
        assert overview.summaries[name].counts[:, :2].sum() == 60 - len(sealed)
        assert overview.summaries[name].missing == 0
    settings = msgspec.structs.replace(project.partition.settings, revealed=True)
    revealed = replace(project, partition=replace(project.partition, settings=settings))
    assert not sheet_of(revealed).table["predicted"].has_missing


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_an_export_holds_the_rows_shown(tmp_path, suffix):
    data_view, path = sheet_of(full_project(sealed=0)), tmp_path / f"rows{suffix}"
    rows = np.array([9, 0, 3, 4], np.int32)
    data_view_output.export_rows(path, data_view.table.columns, rows, Progress())
    found = {
        ".csv": pd.read_csv,
        ".xlsx": partial(pd.read_excel, engine="openpyxl"),
        ".parquet": pd.read_parquet,
    }[suffix](path)
    expected = loans().iloc[rows]
    np.testing.assert_array_equal(found.income, expected.income)
    assert found.region.fillna("").tolist() == ["São Paulo", "north", "", "north"]
    assert pd.to_datetime(found.since).tolist() == expected.since.tolist()


def test_copied_text_stays_text(monkeypatch):
    table = table_of({"=name": ["=1+1", 'a\t"b"\nc', None], "n": [0.1 + 0.2, np.nan, -2e22]})
    rows = np.arange(3)
    text = data_view_output.copied_rows(table.columns, rows, Progress())
    assert list(csv.reader(io.StringIO(text), "excel-tab")) == [
        ["'=name", "n"],
        ["'=1+1", "0.30000000000000004"],
        ['a\t"b"\nc', ""],
        ["", "-2e+22"],
    ]
    assert data_view_output.copied_rows(table.columns, rows[:0], Progress()) == "'=name\tn\n"
    monkeypatch.setattr(data_view_output, "MOST_COPIED_CELLS", 5)
    with pytest.raises(UserError, match="Export"):
        data_view_output.copied_rows(table.columns, rows, Progress())


def test_summaries_agree_with_pandas():
    frame = real_frame("palmerpenguins", "penguins")
    table = table_of(frame)
    bills = summarise(table["bill_length_mm"], table["species"])
    described = frame.bill_length_mm.describe()[["mean", "std", "min", "max", "50%"]]
    assert [float(value) for _, value in bills.figures] == pytest.approx(list(described), abs=0.005)
    binned = pd.cut(frame.bill_length_mm, range(32, 61, 2), right=False)
    np.testing.assert_array_equal(
        bills.counts[:, :3], frame.groupby([binned, "species"], observed=False).size().unstack()
    )
    assert (bills.missing, bills.labels[0], bills.class_means[0]) == (2, "32 to under 34", "38.79")
    sexes = summarise(table["sex"], table["species"])
    np.testing.assert_array_equal(sexes.counts[:, :3], pd.crosstab(frame.sex, frame.species))


@given(st.lists(NUMBERS, min_size=1))
def test_every_row_is_in_a_bar_or_counted_as_missing(values):
    table = table_of(
        {"x": np.array(values, float), "y": [f"c{at % 2}" for at in range(len(values))]}
    )
    summary = summarise(table["x"], table["y"])
    assert summary.counts.sum() + summary.missing == len(values)
    assert len(summary.labels) == len(summary.counts) <= 26


def test_many_levels_share_bars():
    names = [f"v{at:03}" for at in range(100)]
    table = table_of(
        {"x": names + names[-1:], "o": pd.Categorical(names + names[-1:], ordered=True)}
    )
    nominal, ordinal = (summarise(table[name], table["x"]) for name in "xo")
    assert (nominal.labels[0], nominal.labels[-1], nominal.counts[-1, 0]) == (
        "v099",
        "89 others",
        89,
    )
    assert (ordinal.labels[0], ordinal.counts.sum()) == ("v000 to v008", 101)


def test_a_new_target_is_settled_and_the_old_one_is_numbers_again():
    at = np.arange(40)
    table = table_of({"x": at * 0.5, "flag": at % 2, "twin": at % 2 * 5, "stars": at % 5})
    project = Project.start(settle_target(table, "stars"), Roles("stars"))
    changed = columns.with_target(project, "flag", Progress())
    assert changed.problem.classes == changed.model.schema.classes == ("0", "1")
    np.testing.assert_array_equal(changed.table["stars"].values, at % 5)
    assert changed.table["stars"].kind is Kind.CONTINUOUS
    assert not any("stars" in note for note in changed.table.notes)
    assert any("twin" in note for note in consequences(project, changed))
    chosen = columns.with_kind(changed, "flag", Kind.CONTINUOUS, Progress())
    back = columns.with_target(columns.with_target(chosen, "x", Progress()), "flag", Progress())
    assert back.problem.classes == ()


def test_a_column_has_one_role():
    project = project_of(loans().assign(w=1.5), "paid")
    for role in (Role.WEIGHT, Role.IGNORED, Role.IDENTIFIER, Role.EVENT, Role.INPUT):
        project = columns.with_role(project, ["w"], role, Progress())
        assert project.problem.roles.of("w") is role
    assert project.problem.roles == Roles("paid")
    for names, role in (
        (["paid"], Role.INPUT),
        (["region"], Role.WEIGHT),
        (["since"], Role.TARGET),
        (["w"], Role.TARGET),
        (["size", "region"], Role.TARGET),
    ):
        with pytest.raises(UserError):
            columns.with_role(project, names, role, Progress())


def test_choices_are_kept_for_reading_again():
    project, order = project_of(loans(), "paid"), ("large", "small", "medium")
    project = columns.with_kind(project, "size", Kind.ORDINAL, Progress(), order)
    project = columns.with_missing_codes(project, "income", ["37.1"], Progress())
    assert project.table["size"].levels == project.read_options.orders["size"] == order
    assert project.read_options.missing == {"income": ("37.1",)}
    assert np.isnan(project.table["income"].values[1])
    project = columns.with_kind(project, "size", Kind.NOMINAL, Progress())
    assert project.read_options.kind_of("size") is Kind.NOMINAL
