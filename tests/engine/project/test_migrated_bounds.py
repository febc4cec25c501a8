import msgspec

from engine.models.forests.settings import ForestSettings
from engine.project.migrations import _bound_forest_depths


def test_a_forest_of_any_depth_that_version_1_allowed_is_still_valid():
    depths = (None, 0, 7, 10**12)
    models = [{"family": "forest", "fields": {"max_depth": depth}} for depth in depths]
    _bound_forest_depths({"models": models})
    opened = [msgspec.convert(model["fields"], ForestSettings).max_depth for model in models]
    assert opened == [None, 0, 7, 10**9]
