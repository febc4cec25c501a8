import pytest

from gui.editing.node_table import shortened_rule


@pytest.mark.parametrize(
    ("room", "expected"),
    [
        (60, "age ≤ 128 and debt > 0.4275 and region in {north, west}"),
        (50, "… and debt > 0.4275 and region in {north, west}"),
        (40, "… and region in {north, west}"),
        (26, "… region in {north, west}"),
        (22, "… region in {north, …"),
        (3, "…"),
    ],
)
def test_a_rule_is_cut_between_conditions_or_else_between_words(room, expected):
    conditions = ["age ≤ 128", "debt > 0.4275", "region in {north, west}"]
    assert shortened_rule(conditions, lambda text: len(text) <= room) == expected
