"""Names to propose for exported files."""

from pathlib import PurePath

from engine.project.project import Project


def data_stem(project: Project) -> str:
    return PurePath(project.source).stem or "data"
