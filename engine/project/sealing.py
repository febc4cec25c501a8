"""A final set of rows that nothing sees until it is revealed."""

from dataclasses import replace

import msgspec

from engine.data.core.partition import Part
from engine.errors import UserError
from engine.progress import Progress
from engine.project.project import Project


def sealed(project: Project, share: float, progress: Progress) -> Project:
    """Set this share of the rows aside, and refit every model without them."""
    settings = msgspec.structs.replace(project.partition.settings, sealed=share, revealed=False)
    changed = project.with_data(progress, partition=settings)
    if not changed.partition.sizes[Part.SEALED]:
        raise UserError("The table has too few rows to seal that share of them.")
    return changed


def revealed(project: Project) -> Project:
    """Reveal the sealed rows. Nothing is refitted, so they judge the models as they stand."""
    settings = msgspec.structs.replace(project.partition.settings, revealed=True)
    return replace(project, partition=replace(project.partition, settings=settings))
