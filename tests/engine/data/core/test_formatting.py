"""Only years lose the thousands mark."""

from engine.data.core.formatting import rounded_number
from engine.data.core.ticks import number_ticks


def test_an_amount_has_the_mark_and_a_year_has_none():
    assert [rounded_number(each) for each in (1498, 1987, 72461)] == ["1,498", "1987", "72,461"]
    assert rounded_number(1987, among=(1498, 72461)) == "1,987"
    assert [text for _, text in number_ticks(1990, 2010, 2)] == ["1990", "2000", "2010"]
    assert [text for _, text in number_ticks(0, 4000, 2)] == ["0", "2,000", "4,000"]
