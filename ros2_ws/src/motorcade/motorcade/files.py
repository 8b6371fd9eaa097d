"""Reading and writing files so that nothing is half-written or overwritten."""

import itertools
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from motorcade.errors import InputError, MotorcadeError


def read_limited(path: Path, limit_bytes: int) -> bytes:
    """The whole file, unless it is larger than the limit."""
    try:
        with path.open("rb") as file:
            content = file.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > limit_bytes:
        raise InputError(f"{path} is larger than the limit of {limit_bytes // 1024} KiB")
    return content


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """After a crash at any moment, `path` holds its old content or all of the new."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise MotorcadeError(f"cannot write {path}: {error.strerror}") from error


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)


def unused_path(parent: Path, stem: str) -> Path:
    """`parent / stem`, with a number added if that exists."""
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := parent / name).exists())


def choose_run_directory(requested: Path | None, label: str) -> Path:
    """A place for a run's files that holds nothing yet. The first write creates it."""
    if requested is None:
        stem = f"{label}-{time.strftime('%Y%m%d-%H%M%S')}"
        requested = unused_path(Path("runs"), stem)
    nearest = next(path for path in (requested, *requested.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, not a directory")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write to {nearest}")
    if nearest == requested and any(requested.iterdir()):
        raise InputError(f"{requested} is not empty, and a run directory is never overwritten")
    return requested
