"""Brings the manifest of an older project file, as plain JSON, up to today's format."""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def _bound_forest_depths(manifest: Json) -> None:
    """A forest's depth had no upper bound. No tree comes near this one."""
    for model in manifest["models"]:
        if model["family"] == "forest" and (depth := model["fields"].get("max_depth")):
            model["fields"]["max_depth"] = min(depth, 1_000_000_000)


def _keep_text_formats(manifest: Json) -> None:
    """12% was 12, and the forms that a column's text had were not recorded."""
    manifest["read_options"]["percent_points"] = True
    for column in manifest["columns"]:
        column.setdefault("text", {})["unrecorded"] = True


def _keep_tree_estimates(manifest: Json) -> None:
    """Probabilities were weighted by class, and smoothing could overturn a leaf's majority."""
    for model in manifest["models"]:
        if model["family"] == "tree":
            model["fields"]["version_1_estimates"] = True


def _keep_trees_of_plain_times(manifest: Json) -> None:
    """A tree took survival times as plain numbers, whether censored or not."""
    for model in manifest["models"]:
        if model["family"] == "tree" and manifest["roles"].get("event") is not None:
            model["fields"]["settings"]["ignores_censoring"] = True


# The steps from version 1 to version 2, in order. Each changes the manifest in place. A key that
# was renamed needs one, and so does a default that changed: write in the value that version 1
# meant. A step may trust the layout, since an error in it reports the file as damaged.
_FROM_VERSION_1: tuple[Callable[[Json], None], ...] = (
    _bound_forest_depths,
    _keep_text_formats,
    _keep_tree_estimates,
    _keep_trees_of_plain_times,
)


def migrate(manifest: Json) -> None:
    if manifest["version"] == 1:
        for step in _FROM_VERSION_1:
            step(manifest)
        manifest["version"] = 2
