"""Saving and opening the .treewright file, which docs/project-format.md describes."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import msgspec
import numpy as np
from msgspec.structs import replace

from engine.arrays import Array
from engine.data.core import limits
from engine.data.core.kept_parts import UNDEALT
from engine.data.core.partition import Part, Partition
from engine.data.core.pieces import in_pieces
from engine.data.core.problem import Problem
from engine.data.core.sampled import Sampled
from engine.data.core.table import Column, ColumnSpec, Table
from engine.errors import UserError
from engine.files import open_to_read, replacing
from engine.model.protocol import Model, Packed
from engine.models.families import FAMILIES, model_class
from engine.progress import Progress
from engine.project import manifest as stored
from engine.project.archive import (
    TEXT_RUN,
    Advance,
    narrowest_type,
    read_array,
    read_texts,
    write_array,
    write_texts,
)
from engine.project.manifest import FORMAT, VERSION, Header, Manifest, StoredModel, StoredSample
from engine.project.migrations import migrate
from engine.project.project import Project, View
from engine.threads import map_columns

MANIFEST = "project.json"
PARTITION = "partition.npy"
SEAL = "seal.npy"
KEPT = "kept.npy"
SOURCE_ROWS = "source-rows.npy"
HELD_CASES, SEALED_CASES = "held-cases.npy", "sealed-cases.npy"
MAX_MANIFEST_BYTES = 2**30
# What zipfile, numpy, msgspec and the models raise on content that they cannot make sense of.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, TokenError, SyntaxError),
    *(msgspec.MsgspecError, ValueError, LookupError, TypeError, OverflowError, OSError),
    AttributeError,
)


def _column_member(position: int) -> str:
    return f"columns/{position}.npy"


def _levels_member(position: int) -> str:
    return f"columns/{position}.levels.jsonl"


def _model_member(position: int, array: str) -> str:
    return f"models/{position}/{array}.npy"


def _counter(progress: Progress, total: int) -> Advance:
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress.report(min(done / total, 1.0))

    return advance


def save_project(
    path: Path, project: Project, view: View, progress: Progress, *, with_columns: bool = True
) -> None:
    """Write a project. Without its columns, it opens only beside a file with the same table."""
    packed = [model.pack() for model in project.models.values()]
    manifest = msgspec.json.encode(_manifest(project, packed, view), enc_hook=np.generic.item)
    arrays: dict[str, Array] = {PARTITION: project.partition.own.parts}
    if (seal := project.partition.own.seal) is not None:
        arrays[SEAL] = seal
    if (dealt := project.partition.own.dealt) is not None:
        arrays[HELD_CASES], arrays[SEALED_CASES] = dealt
    if (kept := project.partition.own.kept) is not None:
        arrays[KEPT] = kept
    if project.sampled is not None:
        arrays[SOURCE_ROWS] = project.sampled.rows
    for position, model in enumerate(packed):
        arrays |= {_model_member(position, name): each for name, each in model.arrays.items()}
    columns = [column.values for column in project.table.columns] if with_columns else []
    _check_sizes(len(manifest), sum(each.nbytes for each in (*columns, *arrays.values())))
    advance = _counter(progress, sum(each.size for each in (*columns, *arrays.values())))

    def narrowest(values: Array) -> np.typing.DTypeLike:
        progress.check()
        return narrowest_type(values)

    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), manifest, zipfile.ZIP_DEFLATED, 1)
        for name, array in arrays.items():
            write_array(archive, name, array, array.dtype, advance)
        for position, dtype in enumerate(map_columns(narrowest, columns, project.table.row_count)):
            write_array(archive, _column_member(position), columns[position], dtype, advance)
            if _has_long_levels(spec := project.table.specs[position]):
                write_texts(archive, _levels_member(position), spec.levels, advance)


def _has_long_levels(spec: ColumnSpec) -> bool:
    return len(spec.levels) > TEXT_RUN


def _check_sizes(manifest_bytes: int, array_bytes: int) -> None:
    """Applied on saving too, so that no file is written that would be refused."""
    limits.check_unpacked(manifest_bytes + array_bytes)
    if manifest_bytes > MAX_MANIFEST_BYTES:
        raise UserError(
            f"The project's names and levels take more than {MAX_MANIFEST_BYTES // 2**30} GB,"
            " which is the limit."
        )


def _manifest(project: Project, packed: list[Packed], view: View) -> Manifest:
    specs, sampled = project.table.specs, project.sampled
    return Manifest(
        format=FORMAT,
        version=VERSION,
        source=project.source.encode(errors="replace").decode(),
        read_options=project.read_options,
        rows=project.table.row_count,
        columns=tuple(
            replace(spec, levels=()) if _has_long_levels(spec) else spec for spec in specs
        ),
        long_levels=frozenset(at for at, spec in enumerate(specs) if _has_long_levels(spec)),
        notes=project.table.notes,
        roles=project.problem.roles,
        partition=project.partition.settings,
        dealing=project.problem.dealing,
        positive_class=project.positive_class,
        rate_view=project.rate_view,
        payoffs=project.payoffs,
        other_sources=tuple(x.encode(errors="replace").decode() for x in project.other_sources),
        models=[
            StoredModel(name, model.family, model.decision, each.fields, list(each.arrays))
            for (name, model), each in zip(project.models.items(), packed, strict=True)
        ],
        active=project.active,
        view=view,
        sampled=_stored_sample(sampled) if sampled else None,
    )


def _stored_sample(sampled: Sampled) -> StoredSample:
    path = sampled.path.encode(errors="replace").decode()
    return StoredSample(path, sampled.files, sampled.partial_levels)


def load_project(
    path: Path, progress: Progress, *, columns_from: Path | None = None
) -> tuple[Project, View]:
    """Raises UserError, naming the cause, for any file that is not a whole project."""
    with _opened(path) as archive, _opened(columns_from or path) as column_archive:
        manifest = _read_manifest(archive, path)
        table = _read_table(column_archive, manifest, progress)
        stored.check_formulas(table.specs)
        is_sample = manifest.sampled is not None
        problem = Problem(table, manifest.roles, manifest.dealing, is_sample=is_sample)
        partition = _read_partition(archive, manifest, problem, progress)
        problem, partition = in_pieces(problem, partition)
        models = {
            model.name: _read_model(archive, position, model, problem, partition, progress)
            for position, model in enumerate(manifest.models)
        }
        sampled = _read_sampled(archive, manifest, progress)
    if sampled is not None:
        sampled = sampled.found_beside(path)
    project = Project(
        source=sampled.path if sampled else manifest.source,
        read_options=manifest.read_options,
        problem=problem,
        partition=partition,
        models=models,
        active=manifest.active,
        positive_class=manifest.positive_class,
        rate_view=manifest.rate_view,
        payoffs=manifest.payoffs,
        other_sources=manifest.other_sources,
        sampled=sampled,
    )
    return project.with_caches_filled(), manifest.view


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        file = open_to_read(path)
    except OSError as error:
        raise UserError(f"Cannot open {path}: {error.strerror or error}.") from error
    with file:
        try:
            if file.read(2) != b"PK":
                raise _not_a_project(path)
            with zipfile.ZipFile(file) as archive:
                yield archive
        except _DAMAGE as error:
            raise UserError(f"{path.name} is damaged: {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    if isinstance(error, zipfile.BadZipFile | zlib.error | EOFError):
        return "it was cut short or altered after it was saved"
    if isinstance(error, KeyError):
        return "a part of it is missing"
    return " ".join(str(error).split())[:200].rstrip(".")


def _not_a_project(path: Path) -> UserError:
    return UserError(f"{path.name} is not a Treewright project.")


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    if MANIFEST not in archive.namelist():
        raise _not_a_project(path)
    members = archive.infolist()
    if any(
        each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members
    ):
        raise ValueError("it is compressed in an unknown way")
    size, total = archive.getinfo(MANIFEST).file_size, sum(each.file_size for each in members)
    _check_sizes(size, total - size)
    limits.check_memory(total + 4 * size)
    with archive.open(MANIFEST) as member:
        content = member.read(size)
    header = msgspec.json.decode(content, type=Header)
    if header.format != FORMAT:
        raise _not_a_project(path)
    newer = UserError(
        f"{path.name} was saved by a newer version of Treewright. Update Treewright to open it."
    )
    if header.version > VERSION:
        raise newer
    if header.version < VERSION:
        older = msgspec.json.decode(content)
        migrate(older)
        content = msgspec.json.encode(older)
    manifest = msgspec.json.decode(content, type=Manifest)
    if any(model.family not in FAMILIES for model in manifest.models):
        raise newer
    limits.check_shape(manifest.rows, len(manifest.columns))
    stored.check_manifest(manifest)
    return manifest


def _read_table(archive: zipfile.ZipFile, manifest: Manifest, progress: Progress) -> Table:
    types = [np.dtype("i4" if spec.kind.has_levels else "f8") for spec in manifest.columns]
    size = manifest.rows * sum(dtype.itemsize for dtype in types)
    limits.check_unpacked(size)
    limits.check_memory(size)
    advance = _counter(progress, manifest.rows * len(types))

    def read_column(at: int) -> Column:
        values = read_array(archive, _column_member(at), advance, types[at], manifest.rows)
        spec = manifest.columns[at]
        if at in manifest.long_levels:
            spec = replace(spec, levels=read_texts(archive, _levels_member(at), advance))
        column = Column(spec, values)
        stored.check_column(column)
        return column

    return Table(tuple(map_columns(read_column, range(len(types)), manifest.rows)), manifest.notes)


def _read_sampled(
    archive: zipfile.ZipFile, manifest: Manifest, progress: Progress
) -> Sampled | None:
    if (source := manifest.sampled) is None:
        return None
    rows = read_array(archive, SOURCE_ROWS, lambda _: progress.check(), np.int64, manifest.rows)
    sampled = Sampled(source.path, source.files, rows, source.partial_levels)
    if rows[0] < 0 or rows[-1] >= sampled.total_rows or (np.diff(rows) <= 0).any():
        raise ValueError("the sample's rows are not those of its source")
    return sampled


def _read_partition(
    archive: zipfile.ZipFile, manifest: Manifest, problem: Problem, progress: Progress
) -> Partition:
    parts = read_array(archive, PARTITION, lambda _: progress.check(), np.int8, manifest.rows)
    stored.check_parts(parts, problem)
    seal = parts == Part.SEALED
    if SEAL in archive.namelist():
        seal |= read_array(archive, SEAL, lambda _: progress.check(), np.bool_, manifest.rows)
    kept = None
    if KEPT in archive.namelist():
        kept = read_array(archive, KEPT, lambda _: progress.check(), np.int8, manifest.rows)
        if ((kept < 0) | (kept > Part.SEALED) & (kept != UNDEALT)).any():
            raise ValueError("the partition is invalid")
    dealt = None
    if HELD_CASES in archive.namelist():
        dealt = np.array(
            [
                read_array(archive, name, lambda _: progress.check(), np.int64, manifest.rows)
                for name in (HELD_CASES, SEALED_CASES)
            ]
        )
        stored.check_dealt(dealt, parts, problem)
    return Partition(
        manifest.partition, parts, seal if manifest.partition.sealed else None, dealt, kept=kept
    )


def _read_model(
    archive: zipfile.ZipFile,
    position: int,
    model: StoredModel,
    problem: Problem,
    partition: Partition,
    progress: Progress,
) -> Model:
    progress.report(None)
    stored.check_decision(model.decision, len(problem.classes))
    if not len(partition.training):
        raise ValueError("it has no training rows")
    arrays = {
        name: read_array(archive, _model_member(position, name), lambda _: progress.check())
        for name in model.arrays
    }
    packed = Packed(model.fields, arrays)
    unpacked = model_class(model.family).unpack(packed, problem, partition.training, progress)
    return unpacked.deciding(model.decision)
