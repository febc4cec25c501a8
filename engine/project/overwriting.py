"""Checks that keep a save or an export from destroying data or someone's work."""

import hashlib
import zipfile
from collections.abc import Iterable
from pathlib import Path

from engine.data.core.sampled import refuse_to_write_into
from engine.files import refuse_to_replace
from engine.project.project import Project


def check_output(
    output: Path, project: Project, project_path: Path | None, inputs: Iterable[Path] = ()
) -> None:
    """Raise UserError if `output` is the project, its data file or another file that it reads."""
    if project.source:
        source = Path(project.source)
        if project_path is not None and not source.exists():
            # The folder was moved, perhaps from another system, with the data in it.
            source = project_path.with_name(project.source_file.name)
        refuse_to_replace(output, source, "the project's data file")
        refuse_to_write_into(output, source)
    if project_path is not None:
        refuse_to_replace(output, project_path, "the project")
    for path in (*map(Path, project.other_sources), *inputs):
        refuse_to_replace(output, path, "a data file in use")


def fingerprint(path: Path) -> str:
    """Changes with a project file's content, and not with its dates. Empty if it is unreadable."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [(each.filename, each.CRC, each.file_size) for each in archive.infolist()]
    except (OSError, zipfile.BadZipFile, ValueError, NotImplementedError):
        return ""
    return hashlib.sha256(repr(members).encode()).hexdigest()
