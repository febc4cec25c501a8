"""The quick way to tell that all cells of a column differ gives what hashing them gives."""

from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from engine.data.reading import texts


@given(st.lists(st.text("abé", max_size=12), min_size=1, max_size=12), st.integers(0, 12))
def test_distinct_texts_match_a_dictionary(cells, repeated):
    cells = [*cells, *cells[repeated : repeated + 1]]
    with patch.object(texts, "_MANY_TEXTS", 0):
        found, positions = texts.distinct_texts(texts.texts_of(["sliced off", *cells]).slice(1))
    assert found.to_pylist() == list(dict.fromkeys(cells))
    assert [found.to_pylist()[at] for at in positions] == cells
