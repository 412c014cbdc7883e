"""File operations that a kill, a full disk or a second run cannot leave half done."""

import contextlib
import ctypes
import errno
import fcntl
import hashlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from bootstrand.errors import InputError


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """A file that takes its name only when it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(folder: Path, operation: int, subject: Path) -> Iterator[None]:
    """Holds `flock` on a folder. The system drops it if the process dies, so none goes stale."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, operation)
        except BlockingIOError:
            raise InputError(
                f"Another run is writing {subject}. Wait for it, or choose another folder."
            ) from None
        except OSError as error:
            # Some network file systems have no locks. Keyed, atomic writes still hold there.
            if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EBADF):
                raise
        yield
    finally:
        os.close(descriptor)


def exchange(first: Path, second: Path) -> None:
    """Swaps two folders, in one step where the system can."""
    current_directory, rename_exchange = -100, 2
    renameat2 = getattr(ctypes.CDLL(None), "renameat2", None)
    arguments = current_directory, bytes(first), current_directory, bytes(second), rename_exchange
    if renameat2 is None or renameat2(*arguments) != 0:
        aside = first.with_name(first.name + ".earlier")
        second.rename(aside)
        first.rename(second)
        aside.rename(first)
