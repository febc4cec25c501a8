"""Names to propose for exported files."""

from engine.project.project import Project


def data_stem(project: Project) -> str:
    return project.source_file.stem or "data"
